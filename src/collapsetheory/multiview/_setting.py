"""A setting: the parameters that the user gives, the constants that follow, and the presets."""

from collections.abc import Mapping
from dataclasses import InitVar, dataclass, fields
from types import MappingProxyType
from typing import Literal, Self, TypeAlias

from collapsetheory._core.checks import choice, number, whole
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._constants import EXTRA_STEPS_OF, RULES, Constant
from collapsetheory.multiview._marks import is_marked, marked
from collapsetheory.multiview._parameters import CHECKS, Parameters

Preset: TypeAlias = Literal["quick", "full", "paper"]

_PRESETS: dict[Preset, dict[str, object]] = {
    "quick": {},
    "full": {"data_seeds": 12},
    "paper": {
        "power": 4,
        "dimension": 4096,
        # The rest is small and hasty, since a step's cost grows as the square of the patches.
        "classes": 10,
        "train_samples": 125,
        "mu": 0.008,
        "foreign": 3,
        "view_patches": 4,
        "neurons": 128,
        "init_scale": 0.06,
        "steps": 150,
        "cap": 0.75,
        "teacher_scale": 5,
        "push_lr": 165,
        "distill_steps": 350,
        "extra_distill_steps": 3000,
        "members": 10,
        "pairs": 14,
        "single_view_tests": 2500,
        "multi_view_tests": 20_000,
    },
}


@dataclass(frozen=True, kw_only=True)
class Setting(Parameters):
    """The data, the network, the training and the size of an experiment.

    The defaults are the preset ``quick``. A strength is drawn uniformly from its tuple. A field
    whose default is None, but for `dimension`, is derived from the others unless it is given.
    ``dataclasses.replace`` derives such a field again, unless it gives it or has ``derived={}``.

    Attributes:
        classes: k. Each class owns V orthonormal features, its views.
        views: V.
        mu: The share of single-view samples, in training and test data alike.
        foreign: s. A sample holds each feature of the other classes with probability s/k.
        train_samples: The size of the training set. ``round(mu * train_samples)`` are single-view.
        dimension: d, or None for infinitely many dimensions.
        view_patches: The number of patches that share a full-strength view equally.
        view_strengths: A full-strength view, summed over its patches.
        foreign_strengths: A foreign feature in a multi-view sample, on one patch.
        faded_strengths: A faded view of a single-view sample, on one patch.
        faint_strengths: A foreign feature in a single-view sample, on one patch.
        noise_norm: The norm of each sample's one patch of pure noise. In finitely many dimensions
            the noise is Gaussian, and this is its root mean square.
        patch_noise_norm: Likewise, of the noise on every other patch. It needs a `dimension`.
        feature_noise: γ. Every patch gets a uniform number from 0 to γ along each feature. It needs
            a `dimension`.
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
        gate: Whether the push leaves out a logit that is at or above the cap.
        push_lr: η′, the rate of the push toward soft labels.
        distill_steps: The steps that every student takes.
        extra_distill_steps: At most this many more, until it fits its labels and follows its
            teacher. It is 0 by default if `distill_steps` is given.
        self_distill_steps: The steps of self-distillation that every model takes.
        extra_self_distill_steps: At most this many more, until it follows its teacher. It is 0 by
            default if `self_distill_steps` is given.
        data_seeds: The independent training sets of an experiment.
        members: The models trained on labels for each set. They form its ensemble.
        students: The students of each ensemble.
        pairs: The pairs of members that are self-distilled for each set.
        single_view_tests: The fresh single-view test samples for each set.
        multi_view_tests: The fresh multi-view test samples for each set.
        derived: The fields that were derived, with their values.

    Examples:
        >>> Setting(classes=40).lr / Setting(classes=20).lr
        2.0
        >>> Setting.preset("full", classes=10, lr=300).lr
        300.0
    """

    # This is no field, so it is no part of `asdict` or of equality, but `replace` hands it on.
    derived: InitVar[Mapping[str, Constant]] = MappingProxyType({})

    def __post_init__(self, derived: Mapping[str, Constant]) -> None:
        left_out = [name for name in RULES if getattr(self, name) is None]
        handed_on = [name for name in derived if self._is_still(name, derived[name])]
        for field in fields(Parameters):
            if field.name not in left_out:
                self._check_and_set(field.name, getattr(self, field.name))

        to_derive = [name for name in RULES if name in left_out or name in handed_on]
        for name in to_derive:
            # A number of distillation steps that the user gives is exact.
            follows_given_steps = name in EXTRA_STEPS_OF and EXTRA_STEPS_OF[name] not in to_derive
            self._derive(name, 0 if follows_given_steps else RULES[name](self))
        found = {name: getattr(self, name) for name in to_derive}
        for name, value in found.items():
            object.__setattr__(self, name, marked(value))
        object.__setattr__(self, "derived", found)
        self._check_together()

    def __deepcopy__(self, memo: object) -> Self:
        """A setting never changes, and a copy of its fields would lose their marks."""
        return self

    @classmethod
    def preset(cls, name: Preset = "quick", /, **changes: object) -> Self:
        """Return the preset ``quick``, ``full`` or ``paper``, with any fields changed.

        Examples:
            >>> Setting.preset("full").data_seeds, Setting.preset("paper").power
            (12, 4.0)
        """
        base = _PRESETS[choice("preset", name, _PRESETS)]
        for changed in changes:
            choice("a parameter's name", changed, [field.name for field in fields(cls)])
        return cls(**(base | changes))  # type: ignore[arg-type]  # each field checks its value

    def _is_still(self, name: str, derived_value: Constant) -> bool:
        """Whether `replace` has handed a derived field on, and the user has not given it anew."""
        value = getattr(self, name)
        return is_marked(value) and value == derived_value

    def _check_and_set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, CHECKS[name](name, value))

    def _derive(self, name: str, value: Constant) -> None:
        try:
            self._check_and_set(name, value)
        except InputError as error:
            raise InputError(f"{error}, as derived from the other fields; give {name}") from None

    def _check_together(self) -> None:
        number("foreign", self.foreign, 0, self.classes)  # s/k is a probability
        if self.dimension is not None:
            whole("dimension", self.dimension, self.feature_count + 1)  # the one is for noise
            return
        for name in ("patch_noise_norm", "feature_noise"):
            if getattr(self, name) > 0:
                raise InputError(
                    f"{name}={getattr(self, name):g} needs a finite dimension; "
                    "set dimension too, or start from the preset 'paper'"
                )
