"""The rule by which a setting's constants follow from its sizes.

While a weight w is small it grows as w^(q−1), so the time that it takes to become large is about
w^(2−q) / (q − 2), over its rate. Each constant sets one such time against another, or one trained
logit against another. P is the patches of a view, and t the threshold. A view's *input* is
⟨w, x⟩ / t on one of its patches.

`RULES`, at the end, lists the rule of each derived field of `Setting`, which defines the letters.
"""

import math
from collections.abc import Callable
from statistics import NormalDist, fmean
from typing import TypeAlias

from collapsetheory.multiview._parameters import Parameters

Constant: TypeAlias = float | tuple[float, ...]

# The data.
_FOREIGN_COUNT = 4.0  # s. Under 2% of the single-view samples then hold no learned foreign feature
_CAUTIOUS_FOREIGN_COUNT = 3.2  # where the push more easily teaches a feature that only co-occurs
_STEEP_POWER = 4  # above it, or with more than two views, s is the cautious one
_CLASSES_FOR_FULL_COUNT = 10  # with fewer, s shrinks in proportion
_FOREIGN_RATE = 0.8  # how fast a foreign feature teaches, if a view's rate is 1
_STRONGEST_FOREIGN = 0.4  # over a view's strength. Only views on one or two patches reach it
_STRENGTH_SPREAD = 1.05  # the greater foreign strength over the lesser
_FAINT_TEACHING = 0.5  # a teacher's scaled logit on a faint feature, over the cap
_FADED_SHARE = 0.6  # of the faint strength
_MEMORISING_TIME = 2.11  # of one sample's noise, if the time to learn a view is 1
_PATCH_NOISE = 0.1  # what a patch's noise adds to a trained input, over the input at the start

# Training.
_INPUT_STEP = 2.0  # the most that one step adds to a view's input
# To learn a class's best view. Near ties then teach about 3% of the classes a second one.
_STEPS_PER_RIVAL_VIEW = 300
_MOST_EXTRA_TIME = 20  # of a phase, if the time to learn a view is 1. Few need over 6
_LEAST_START = 1e-4  # of a view's input, which would underflow near q = 2
_TRAINED_LOGIT = 15.0  # about the most that labels leave on a view
_PUSHED_LOGIT = 4.5  # what the push leaves on one. Being lower, it overrules no label
_TEACHER_MARGIN = 1.5  # by which a view that only one member has clears the cap
_PUSH_RATE = 0.3  # of a missing view, if its rate under labels is 1. So the labels act first

# The neurons, fitted to where students begin to learn a feature that only co-occurs with a view.
_CHANCE_DEVIATIONS = 3.5  # how far the most frequent of such features stands out
_CHANCE_SAMPLES = 5  # and in how many more samples it is, where a view is foreign in very few
_MOST_CROWDING = 0.7  # of the share of a view's samples that hold that feature
_NEURONS_AT_CUBIC = 250  # at q = 3 and a crowding of 1
_NEURON_FACTOR_PER_POWER = 4  # for each further unit of q
_HIGHEST_FITTED_POWER = 5
_CROWDING_EXPONENT = 1.5
_NEURON_MULTIPLE = 64  # which fills a processor's vectors
_MOST_ENSEMBLE_WEIGHTS = 6 * 10**8  # 2.4 GB

# The size of the experiment.
_MISSED_BY_ALL = 1e-6  # the chance that no member has a given view, in a fair lottery
_SAMPLES_FOR_FAIRNESS = 20  # of a class. With fewer, the training set favours one of its views
_SINGLE_CLASSES = 350  # over all members. They give an interval of about ± 0.01
_SELF_DISTILLED_CLASSES = 1400  # over all pairs. They give an interval of about ± 0.014

_WEAKEST = 1e-3  # in place of a strength of zero, from which nothing can be learned at any rate


def _foreign(setting: Parameters) -> float:
    needs_caution = setting.power > _STEEP_POWER or setting.views > 2
    count = _CAUTIOUS_FOREIGN_COUNT if needs_caution else _FOREIGN_COUNT
    return count * min(setting.classes / _CLASSES_FOR_FULL_COUNT, 1)


def _foreign_strengths(setting: Parameters) -> tuple[float, ...]:
    """One patch of strength f teaches at f^q, and a view's P patches at P^(1−q)."""
    q = setting.power
    balanced = (_FOREIGN_RATE * setting.view_patches ** (1 - q)) ** (1 / q)
    middle = _view_strength(setting) * min(balanced, _STRONGEST_FOREIGN)
    return middle / math.sqrt(_STRENGTH_SPREAD), middle * math.sqrt(_STRENGTH_SPREAD)


def _faint_strengths(setting: Parameters) -> tuple[float, ...]:
    """As strong as can be, short of showing in a soft label."""
    logit = _FAINT_TEACHING * setting.cap / setting.teacher_scale
    return (_inverse_activation(logit, setting) / _weight_for(_TRAINED_LOGIT, setting),)


def _faded_strengths(setting: Parameters) -> tuple[float, ...]:
    return (_FADED_SHARE * fmean(setting.faint_strengths),)


def _noise_norm(setting: Parameters) -> float:
    """One sample in N teaches its noise at ‖ξ‖^q, and one in k teaches a view at P^(1−q)."""
    q, samples_a_class = setting.power, setting.train_samples / setting.classes
    rate = samples_a_class * setting.view_patches ** (1 - q) / _MEMORISING_TIME
    return _view_strength(setting) * math.pow(rate, 1 / q)


def _patch_noise_norm(setting: Parameters) -> float:
    """A trained neuron reads this noise on a second view's patches, and must not learn it so."""
    if setting.dimension is None:
        return 0.0
    view_on_a_patch = _view_strength(setting) / setting.view_patches
    deviation = _PATCH_NOISE * _starting_input(setting) * view_on_a_patch
    return deviation * math.sqrt(setting.dimension)


def _neurons(setting: Parameters) -> int:
    """With more neurons, the largest initial weight differs less from one feature to the next.

    A missing view then outgrows the features that share some of its samples. The crowding
    estimates the largest such share.
    """
    samples = setting.train_samples
    share = min(max(setting.foreign, 1) / setting.classes, 1)  # of the samples that hold a feature
    by_chance = _CHANCE_DEVIATIONS / math.sqrt(samples) + _CHANCE_SAMPLES / (share * samples)
    crowding = min(share + by_chance, _MOST_CROWDING)
    above_cubic = min(setting.power, _HIGHEST_FITTED_POWER) - 3
    steepness = _NEURON_FACTOR_PER_POWER**above_cubic
    wanted = _NEURONS_AT_CUBIC * steepness * crowding**_CROWDING_EXPONENT

    weights_per_neuron = setting.members * setting.classes * setting.directions(samples)
    wanted_multiples = math.ceil(wanted / _NEURON_MULTIPLE)
    affordable_multiples = _MOST_ENSEMBLE_WEIGHTS // weights_per_neuron // _NEURON_MULTIPLE
    return _NEURON_MULTIPLE * max(min(wanted_multiples, affordable_multiples), 1)


def _init_scale(setting: Parameters) -> float:
    """The largest of m initial weights, and not a typical one, decides when a view is learned."""
    # A standard normal number exceeds this once in 2(m + 1) draws. It is positive at m = 1 too.
    typical_maximum = NormalDist().inv_cdf(1 - 1 / (2 * setting.neurons + 2))
    return _starting_input(setting) * _view_weight(setting) / typical_maximum


def _lr(setting: Parameters) -> float:
    """One sample in k holds a view, so a step adds up to lr / k times its strength to a weight."""
    return _INPUT_STEP * setting.classes * _view_weight(setting) / _view_strength(setting)


def _extra_steps(setting: Parameters) -> int:
    return _MOST_EXTRA_TIME * _steps_to_learn(setting)


def _distill_steps(setting: Parameters) -> int:
    """The labels' steps, and then those of the slower push."""
    return round(_steps_to_learn(setting) * (1 + 1 / _PUSH_RATE))


def _cap(setting: Parameters) -> float:
    """The logit on a foreign feature, of a neuron at which the push should stop."""
    return _activation(_foreign_strength(setting) * _weight_for(_PUSHED_LOGIT, setting), setting)


def _teacher_scale(setting: Parameters) -> float:
    """The mean over the members divides a logit that only one of them has by their number."""
    return _TEACHER_MARGIN * setting.members


def _push_lr(setting: Parameters) -> float:
    """A share s/k of the samples hold a view as foreign, and V s + 1 classes share a soft label."""
    q, s = setting.power, max(setting.foreign, 1)
    relative_strength = _foreign_strength(setting) / _view_strength(setting)
    foreign_rate = math.pow(relative_strength, q) * math.pow(setting.view_patches, q - 1)
    return _PUSH_RATE * setting.lr * (setting.views + 1 / s) / max(foreign_rate, _WEAKEST)


def _members(setting: Parameters) -> int:
    """Enough to know every view together, and to measure one model's error."""
    if_fair = math.log(_MISSED_BY_ALL) / math.log(1 - 1 / setting.views)
    samples_a_class = max(setting.train_samples / setting.classes, 1)
    to_cover_views = if_fair * max(math.sqrt(_SAMPLES_FOR_FAIRNESS / samples_a_class), 1)
    return math.ceil(max(to_cover_views, _SINGLE_CLASSES / setting.classes))


def _pairs(setting: Parameters) -> int:
    distinct_pairs = math.comb(setting.members, 2)
    return min(math.ceil(_SELF_DISTILLED_CLASSES / setting.classes), distinct_pairs)


def _view_strength(setting: Parameters) -> float:
    return max(fmean(setting.view_strengths), _WEAKEST)


def _foreign_strength(setting: Parameters) -> float:
    return max(fmean(setting.foreign_strengths), _WEAKEST)


def _view_weight(setting: Parameters) -> float:
    """The weight at which a view's input is 1."""
    return setting.view_patches * setting.threshold / _view_strength(setting)


def _weight_for(view_logit: float, setting: Parameters) -> float:
    """The weight at which one neuron has this logit on a view."""
    patches = setting.view_patches
    on_a_patch = _inverse_activation(view_logit / patches, setting)
    return on_a_patch * patches / _view_strength(setting)


def _activation(z: float, setting: Parameters) -> float:
    """`smoothed_relu` of one positive number, for a setting that is not yet whole."""
    q, t = setting.power, setting.threshold
    clipped = min(z, t)
    return (z - (1 - 1 / q) * clipped) * math.pow(clipped / t, q - 1)


def _inverse_activation(activation: float, setting: Parameters) -> float:
    """The z at which `_activation` has this value."""
    q, t = setting.power, setting.threshold
    if activation < t / q:
        return t * math.pow(q * activation / t, 1 / q)
    return activation + (1 - 1 / q) * t


def _steps_to_learn(setting: Parameters) -> int:
    """Each further view is one more chance of a near tie, and a longer race has fewer."""
    return _STEPS_PER_RIVAL_VIEW * (setting.views - 1)


def _starting_input(setting: Parameters) -> float:
    """The input from which a view is learned in the intended number of steps.

    An input u that grows by a·u^(q−1) each step is 1 after T steps if u^(2−q) = 1 + (q − 2)·a·T.
    """
    excess = setting.power - 2
    if excess == 0:
        return _LEAST_START
    growth = _INPUT_STEP * _steps_to_learn(setting)
    return max(math.pow(1 + excess * growth, -1 / excess), _LEAST_START)


# A rule may read the fields that have none, and those above it.
RULES: dict[str, Callable[[Parameters], Constant]] = {
    "members": _members,
    "pairs": _pairs,
    "foreign": _foreign,
    "foreign_strengths": _foreign_strengths,
    "cap": _cap,
    "teacher_scale": _teacher_scale,
    "faint_strengths": _faint_strengths,
    "faded_strengths": _faded_strengths,
    "noise_norm": _noise_norm,
    "patch_noise_norm": _patch_noise_norm,
    "neurons": _neurons,
    "init_scale": _init_scale,
    "lr": _lr,
    "push_lr": _push_lr,
    "steps": _steps_to_learn,
    "distill_steps": _distill_steps,
    "self_distill_steps": _steps_to_learn,
    "extra_steps": _extra_steps,
    "extra_distill_steps": _extra_steps,
    "extra_self_distill_steps": _extra_steps,
}

# For the extra steps of each kind of distillation, the steps that they follow.
EXTRA_STEPS_OF = {
    "extra_distill_steps": "distill_steps",
    "extra_self_distill_steps": "self_distill_steps",
}
