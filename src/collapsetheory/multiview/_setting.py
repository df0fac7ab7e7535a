"""Every parameter of the multi-view model, and the presets."""

from dataclasses import dataclass, replace
from typing import Any

from collapsetheory._core.checks import choice, number, positive, whole
from collapsetheory._core.errors import InputError

MAX_WEIGHTS = 10**9  # in the networks of one data seed; the presets have under 5 * 10**7
PRESETS: dict[str, dict[str, Any]] = {"quick": {}, "full": {"data_seeds": 12, "pairs": 20}}

_WHOLE = {  # the least and the most
    "classes": (2, 1000),
    "train_samples": (1, 10**6),
    "view_patches": (1, 10**4),
    "neurons": (1, 10**5),
    "steps": (0, 10**8),
    "extra_steps": (0, 10**8),
    "distill_steps": (0, 10**8),
    "self_distill_steps": (0, 10**8),
    "data_seeds": (1, 10**4),
    "members": (2, 10**4),
    "students": (1, 10**4),
    "pairs": (1, 10**4),
    "single_view_tests": (1, 10**10),
    "multi_view_tests": (1, 10**10),
}
_POSITIVE = ("mu", "threshold", "init_scale", "lr", "teacher_scale", "cap", "beta", "push_lr")
_STRENGTHS = ("view_strengths", "foreign_strengths", "faded_strengths", "faint_strengths")


@dataclass(frozen=True, kw_only=True)
class Setting:
    """The data, the network, the training and the size of an experiment.

    The defaults are the preset ``quick``. A strength is drawn uniformly from its tuple.

    Attributes:
        classes: k. Each class owns two orthonormal features, its views.
        mu: The share of single-view samples, in training and test data alike.
        foreign: s. A sample holds each feature of the other classes with probability s/k.
        train_samples: The size of the training set. ``round(mu * train_samples)`` are single-view.
        view_patches: The number of patches that share a full-strength view equally.
        view_strengths: A full-strength view, summed over its patches.
        foreign_strengths: A foreign feature in a multi-view sample, on one patch.
        faded_strengths: The faded view of a single-view sample, on one patch.
        faint_strengths: A foreign feature in a single-view sample, on one patch.
        noise_norm: The norm of each sample's one patch of pure noise.
        neurons: m, the neurons of each class.
        power: q. The activation grows as z^q up to `threshold`, then linearly.
        threshold: t.
        init_scale: σ₀, the standard deviation of each initial weight.
        lr: The rate of full-batch descent on the mean cross-entropy.
        steps: The steps on labels that every model takes.
        extra_steps: At most this many more, until each training label has a probability over 1/2.
        teacher_scale: A teacher's logits are this times the mean of its members' logits.
        cap: Soft labels are ``softmax(beta * min(logits / cap, 1))``.
        beta: See `cap`.
        push_lr: η′, the rate of the push toward soft labels.
        distill_steps: The steps of a student.
        self_distill_steps: The steps of self-distillation.
        data_seeds: The independent training sets of an experiment.
        members: The models trained on labels for each set. They form its ensemble.
        students: The students of each ensemble.
        pairs: The pairs of members that are self-distilled for each set.
        single_view_tests: The fresh single-view test samples for each set.
        multi_view_tests: The fresh multi-view test samples for each set.

    Examples:
        >>> Setting.preset("full", classes=10).classes
        10
    """

    classes: int = 20
    mu: float = 0.01
    foreign: float = 4.0
    train_samples: int = 800
    view_patches: int = 16
    view_strengths: tuple[float, ...] = (1.0, 1.05)
    foreign_strengths: tuple[float, ...] = (0.15, 0.16)
    faded_strengths: tuple[float, ...] = (0.005,)
    faint_strengths: tuple[float, ...] = (0.025,)
    noise_norm: float = 0.42

    neurons: int = 48
    power: float = 3.0
    threshold: float = 1.0
    init_scale: float = 0.012

    lr: float = 650.0
    steps: int = 500
    extra_steps: int = 3000
    teacher_scale: float = 60.0
    cap: float = 10.0
    beta: float = 20.0
    push_lr: float = 1600.0
    distill_steps: int = 1400
    self_distill_steps: int = 700

    data_seeds: int = 1
    members: int = 20
    students: int = 2
    pairs: int = 16
    single_view_tests: int = 20_000
    multi_view_tests: int = 500_000

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            **{name: whole(name, getattr(self, name), *span) for name, span in _WHOLE.items()},
            **{name: positive(name, getattr(self, name)) for name in _POSITIVE},
            **{name: _strengths(name, getattr(self, name)) for name in _STRENGTHS},
            "noise_norm": number("noise_norm", self.noise_norm, 0),
            "power": number("power", self.power, 2, 16),
        }
        checked["foreign"] = number("foreign", self.foreign, 0, checked["classes"])
        number("mu", self.mu, 0, 1)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def preset(cls, name: str = "quick", /, **changes: Any) -> "Setting":
        """Return the preset ``quick`` or ``full``, with any fields changed."""
        base = cls(**PRESETS[choice("preset", name, PRESETS)])
        for field in changes:
            choice("a parameter's name", field, vars(base))
        return replace(base, **changes)


def weight_count(setting: Setting, models: int, samples: int) -> int:
    """Return the number of weights in `models` networks, and refuse too many."""
    count = models * setting.classes * setting.neurons * (2 * setting.classes + samples)
    if count > MAX_WEIGHTS:
        raise InputError(
            f"models × classes × neurons × (2 classes + samples) must be at most {MAX_WEIGHTS:,}, "
            f"got {count:,}; use fewer models, neurons or samples at a time"
        )
    return count


def _strengths(name: str, values: Any) -> tuple[float, ...]:
    if not isinstance(values, tuple | list) or not 1 <= len(values) <= 32:
        raise InputError(f"{name} must be a list of 1 to 32 numbers, such as [0.5], got {values!r}")
    return tuple(number(f"each of {name}", value, 0) for value in values)
