"""What an experiment returns, and its file."""

from dataclasses import asdict, dataclass, fields
from typing import Self, get_args

from collapsetheory._core.archive import Content, FileFormat
from collapsetheory._core.checks import positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath
from collapsetheory.multiview._constants import RULES
from collapsetheory.multiview._random import checked_seed
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.experiment._measurement import (
    Learner,
    Measurement,
    Rates,
    checked_measurement,
    checked_rates,
)
from collapsetheory.multiview.experiment._regime import regime_problems
from collapsetheory.multiview.experiment._summary import Summary, summarise

# What every experiment in version 1 of the format ran with.
_FIXED_IN_VERSION_1 = {
    "views": 2,
    "dimension": None,
    "patch_noise_norm": 0.0,
    "feature_noise": 0.0,
    "gate": True,
    "extra_distill_steps": 0,
    "extra_self_distill_steps": 0,
}


def _from_version_1(content: Content) -> Content:
    saved = content.get("setting")
    if not isinstance(saved, dict):
        return content  # which loading then refuses
    return content | {"setting": _FIXED_IN_VERSION_1 | saved}


_FORMAT = FileFormat("multi-view result", 2, {1: _from_version_1}, compressed=True)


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
    learners: dict[Learner, Measurement]
    pairs: list[tuple[int, int]]
    by_ensemble_size: dict[int, Rates]
    by_init_scale: dict[float, Rates]

    def __repr__(self) -> str:
        rates = [
            f"{name} {measured.single_view_error.mean():.4f}"
            for name, measured in self.learners.items()
        ]
        return f"<single-view errors: {', '.join(rates)}>"

    def summary(self) -> Summary:
        """Return means, 95% intervals, predictions and problems, as JSON can hold them."""
        setting, learners = self.setting, self.learners
        return Summary(
            format_version=_FORMAT.version,
            single=summarise("single", learners["single"], setting),
            ensemble=summarise("ensemble", learners["ensemble"], setting),
            distilled=summarise("distilled", learners["distilled"], setting),
            self_distilled=summarise("self_distilled", learners["self_distilled"], setting),
            problems=self.problems(),
            seeds=self.seeds,
            setting=asdict(setting),
        )

    def problems(self) -> dict[str, str]:
        """Return the ways in which the run left the theory's regime, each with a sentence.

        The sentence says what happened and which setting to change. The manual lists the keys.
        There are none for a run inside the regime.
        """
        return regime_problems(self.setting, self.learners)

    def save(self, path: StrPath) -> None:
        """Write a versioned .npz file, which `load` reads."""
        _FORMAT.save(path, self.to_content())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote. A file that is damaged, or lacks a part, is refused."""
        content = _FORMAT.load(path)
        try:
            return cls.from_content(content)
        except InputError as error:
            raise InputError(f"cannot read {path}: {error}") from None

    def to_content(self) -> Content:
        """Return the result as lists, dictionaries and arrays, as a job of a sweep must."""
        return {
            "version": _FORMAT.version,
            "setting": asdict(self.setting),
            "seeds": self.seeds,
            "learners": self.learners,
            "pairs": self.pairs,
            "by_ensemble_size": list(self.by_ensemble_size.items()),
            "by_init_scale": list(self.by_init_scale.items()),
        }

    @classmethod
    def from_content(cls, content: Content) -> Self:
        """Undo `to_content`."""
        try:
            if "version" not in content:  # as in the jobs of a sweep that version 1 kept
                content = _from_version_1(content)
            return cls._from_checked_parts(content)
        except KeyError as error:
            raise InputError(f"a multi-view result must have the part {error}") from None
        except (TypeError, ValueError, IndexError) as error:
            raise InputError(f"a part of the multi-view result is damaged: {error}") from None

    @classmethod
    def _from_checked_parts(cls, content: Content) -> Self:
        # Every field is asked for, since a default may not be what the experiment ran with.
        saved_setting = {field.name: content["setting"][field.name] for field in fields(Setting)}
        left_to_derive = [name for name in RULES if saved_setting[name] is None]
        if left_to_derive:
            raise InputError(f"the setting must give {', '.join(left_to_derive)}")
        setting = Setting(**saved_setting)
        seeds = [checked_seed(seed) for seed in content["seeds"]]
        learners = {
            name: checked_measurement(name, content["learners"][name], len(seeds), setting)
            for name in get_args(Learner)
        }
        pairs = [
            (whole("a pair's member", student, 0), whole("a pair's member", teacher, 0))
            for student, teacher in content["pairs"]
        ]
        by_ensemble_size = {
            whole("an ensemble's size", size): checked_rates("by_ensemble_size", rates, len(seeds))
            for size, rates in content["by_ensemble_size"]
        }
        by_init_scale = {
            positive("an initial scale", scale): checked_rates("by_init_scale", rates, len(seeds))
            for scale, rates in content["by_init_scale"]
        }
        return cls(setting, seeds, learners, pairs, by_ensemble_size, by_init_scale)
