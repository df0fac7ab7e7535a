"""What an experiment returns: measurements, the predictions beside them, and what broke."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from scipy.special import betaincinv

from collapsetheory._core.archive import FileFormat
from collapsetheory._core.checks import positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath
from collapsetheory._core.statistics import half_interval
from collapsetheory.multiview._measurement import Measurement, checked_measurement, checked_rates
from collapsetheory.multiview._predictions import implied_rate, lottery_rate
from collapsetheory.multiview._setting import Setting

_FORMAT = FileFormat("multi-view result", 1, compressed=True)
_ENOUGH_SEEDS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The measurements of `run_experiment`.

    Attributes:
        setting: What was run.
        seeds: The data seeds.
        learners: ``single``, ``ensemble``, ``distilled`` and ``self_distilled``.
        pairs: For each self-distilled model, the member that it was and the one that taught it.
        by_ensemble_size: The single-view errors, (data seeds, ensembles), of disjoint ensembles.
        by_init_scale: The single-view errors, (data seeds, models), of single models at σ₀ and at
            larger scales.
    """

    setting: Setting
    seeds: list[int]
    learners: dict[str, Measurement]
    pairs: list[tuple[int, int]]
    by_ensemble_size: dict[int, np.ndarray]
    by_init_scale: dict[float, np.ndarray]

    def __repr__(self) -> str:
        rates = (f"{name} {m.single_view_error.mean():.4f}" for name, m in self.learners.items())
        return f"<single-view errors: {', '.join(rates)}>"

    def summary(self) -> dict[str, Any]:
        """Return means, 95% intervals, predictions and problems, as JSON can hold them."""
        members = self.setting.members
        unions = {"single": 1, "ensemble": members, "distilled": members, "self_distilled": 2}
        return {
            "format_version": _FORMAT.version,
            **{name: self._figures(self.learners[name], size) for name, size in unions.items()},
            "problems": self.problems(),
            "seeds": self.seeds,
            "setting": asdict(self.setting),
        }

    def problems(self) -> dict[str, str]:
        """Return the ways in which the run left the theory's regime, each with a sentence.

        The keys are ``mu``, ``both_views``, ``no_view``, ``missed_views``, ``not_fitted`` and
        ``multi_view_error``. There are none for a run inside the regime.
        """
        found, setting = {}, self.setting
        share = round(setting.mu * setting.train_samples) / setting.train_samples
        if abs(share - setting.mu) > 1e-9:
            found["mu"] = f"mu is {share:.4g} in the training set and {setting.mu:.4g} in the tests"
        views = self.learners["single"].learned_views.sum(-1)
        if (both := np.mean(views == 2)) > 0.1:
            found["both_views"] = f"single models learned both views of {both:.1%} of the classes"
        if neither := np.mean(views == 0):
            found["no_view"] = f"single models learned no view of {neither:.1%} of the classes"
        taught = self.learners["ensemble"].learned_views
        if missed := np.mean(taught & ~self.learners["distilled"].learned_views):
            found["missed_views"] = f"students missed {missed:.1%} of the views, though taught them"
        items = self.learners.items()
        if names := [name for name, m in items if m.train_accuracy.min() < 1]:
            found["not_fitted"] = f"the training set was not fitted: {', '.join(names)}"
        if names := [name for name, m in items if m.multi_view_error.mean() > 0.0005]:
            found["multi_view_error"] = f"multi-view error is over 0.0005: {', '.join(names)}"
        return found

    def save(self, path: StrPath) -> None:
        """Write a versioned .npz file, which `load` reads."""
        _FORMAT.save(path, self.to_content())

    @classmethod
    def load(cls, path: StrPath) -> "Result":
        """Read what `save` wrote."""
        content = _FORMAT.load(path)
        try:
            return cls.from_content(content)
        except InputError as error:
            raise InputError(f"cannot read {path}: {error}") from None

    def to_content(self) -> dict[str, Any]:
        """Return the result as lists, dictionaries and arrays, as a job of a sweep must."""
        curves = {name: list(getattr(self, name).items()) for name in _CURVES}
        return {**vars(self), "setting": asdict(self.setting), **curves}

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> "Result":
        """Undo `to_content`."""
        try:
            saved = content["setting"]
            setting = Setting(**{each.name: saved[each.name] for each in fields(Setting)})
            seeds = [whole("a seed", seed, 0) for seed in content["seeds"]]
            learners = {
                name: checked_measurement(
                    name, content["learners"][name], len(seeds), setting.classes
                )
                for name in ("single", "ensemble", "distilled", "self_distilled")
            }
            pairs = [
                (whole("a member", student, 0), whole("a member", teacher, 0))
                for student, teacher in content["pairs"]
            ]
            sizes, scales = (
                {
                    (whole if name == _CURVES[0] else positive)(name, x): checked_rates(
                        name, rates, len(seeds)
                    )
                    for x, rates in content[name]
                }
                for name in _CURVES
            )
        except KeyError as error:
            raise InputError(f"a multi-view result must have the part {error}") from None
        except (TypeError, ValueError, IndexError) as error:
            raise InputError(f"a part of the multi-view result is damaged: {error}") from None
        return cls(setting, seeds, learners, pairs, sizes, scales)

    def _figures(self, measured: Measurement, union: int) -> dict[str, Any]:
        setting = self.setting
        single, multi = measured.single_view_error, measured.multi_view_error
        single_span = rate_interval(single, setting.single_view_tests)
        multi_span = rate_interval(multi, setting.multi_view_tests)
        odds = (1 - setting.mu) / setting.mu
        return {
            "error_over_mu": float(single.mean() + odds * multi.mean()),
            "single_view_error": float(single.mean()),
            "multi_view_error": float(multi.mean()),
            "train_accuracy": float(measured.train_accuracy.mean()),
            "intervals": {
                "error_over_mu": (np.add(single_span, odds * np.array(multi_span))).tolist(),
                "single_view_error": single_span,
                "multi_view_error": multi_span,
            },
            "predicted": {
                "limit": lottery_rate(union),
                "finite_size": lottery_rate(union, setting),
                "from_learned_views": float(implied_rate(measured.learned_views, setting).mean()),
            },
            "models": single.size,
        }


_CURVES = ("by_ensemble_size", "by_init_scale")


def rate_interval(errors: np.ndarray, tests: int) -> list[float]:
    """Return a 95% interval for the mean of (data seeds, models) error rates.

    It covers two intervals. One is Student's, over the data seeds' means, or over the models if
    there are under five seeds. The other is Clopper and Pearson's, for `tests` samples a seed, so
    that a measured rate of zero still has an upper bound.

    Examples:
        >>> round(rate_interval(np.zeros((1, 4)), 1000)[1], 4)
        0.0037
    """
    mean, total = errors.mean(), tests * len(errors)
    wrong = mean * total
    low = betaincinv(wrong, total - wrong + 1, 0.025) if mean > 0 else 0.0
    high = betaincinv(wrong + 1, total - wrong, 0.975) if mean < 1 else 1.0
    units = errors.mean(1) if len(errors) >= _ENOUGH_SEEDS else errors.ravel()
    if len(units) > 1:
        half = half_interval(units)
        low, high = min(low, mean - half), max(high, mean + half)
    return [max(float(low), 0.0), min(float(high), 1.0)]
