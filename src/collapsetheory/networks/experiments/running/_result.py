"""The result of an experiment: its table, and its file."""

from dataclasses import asdict, dataclass
from typing import Annotated

import numpy as np

from collapsetheory._core.archive import Content, FileFormat
from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath
from collapsetheory._core.statistics import half_interval
from collapsetheory._core.tables import Alignment, render_table
from collapsetheory.networks.experiments.base import ArraysByModel, Experiment, settings_from

_FORMAT = FileFormat("network experiment", 1)
_PARTS = ("experiment", "settings", "seeds", "scores", "curves")


@dataclass(frozen=True, eq=False)
class Result:
    """What an experiment measured. The first axis of every array runs over the seeds.

    Attributes:
        settings: What was run.
        seeds: With which seeds.
        scores: ``scores[model][measure]``, the numbers of the table.
        curves: ``curves[model][name]``, values by step, layer or level, for the figure.
        images: A digest of the data set's images and labels, or None if that is not known.
    """

    settings: Experiment
    seeds: tuple[int, ...]
    scores: ArraysByModel
    curves: ArraysByModel
    images: str | None = None

    def table(self) -> str:
        """Return the scores as Markdown tables: means, ± half a 95% Student interval.

        Models with the same first measure share a table. A measure whose name begins with "tuned"
        is a setting, and is listed by seed, since its mean is a value that was never tried.

        Examples:
            >>> from collapsetheory.networks import preset
            >>> scores = {"plain": {"error": np.array([9.0, 10.0, 11.0])}}
            >>> print(Result(preset("degradation"), (0, 1, 2), scores, curves={}).table())
            | model   | error    |
            |---------|----------|
            | plain   | 10 ± 2.5 |
        """
        groups: dict[str, ArraysByModel] = {}
        for model, scores in self.scores.items():
            first_measure = next(iter(scores))
            groups.setdefault(first_measure, {})[model] = scores
        return "\n\n".join(_table(group) for group in groups.values())

    def save(self, path: StrPath) -> None:
        """Write everything to a pickle-free .npz file, which `load_result` reads."""
        _FORMAT.save(path, {"experiment": self.settings.name, **asdict(self)})


def load_result(path: StrPath) -> Result:
    """Read what `Result.save`, or the command ``collapsetheory experiment``, wrote.

    Raises:
        InputError: The file is damaged, or a part of it is missing.

    Examples:
        >>> from tempfile import TemporaryDirectory
        >>> from collapsetheory.networks import preset
        >>> result = Result(preset("degradation"), (7,), {"plain": {"error": np.ones(1)}}, {})
        >>> with TemporaryDirectory() as folder:
        ...     result.save(f"{folder}/result.npz")
        ...     load_result(f"{folder}/result.npz").seeds
        (7,)
    """
    content = _FORMAT.load(path)
    try:
        return _result_from(content)
    except InputError as error:
        raise InputError(
            f"{path} is not a whole result: {error}. Restore it, or run the experiment again"
        ) from None


def _result_from(content: Content) -> Result:
    for part in _PARTS:
        if part not in content:
            raise InputError(f"it has no {part}")
    settings = settings_from(content["experiment"], content["settings"])
    seeds = content["seeds"]
    if not isinstance(seeds, list) or not all(isinstance(seed, int) for seed in seeds):
        raise InputError("its seeds must be a list of whole numbers")
    if not content["scores"] or not _fits(content["scores"], len(seeds), axes=1):
        raise InputError(f"each score must have a number for each of its {len(seeds)} seeds")
    if not _fits(content["curves"], len(seeds), axes=2):
        raise InputError(f"each curve must have a row for each of its {len(seeds)} seeds")
    images = content.get("images")
    return Result(settings, tuple(seeds), content["scores"], content["curves"], images)


def _fits(table: object, seeds: int, axes: int) -> bool:
    """Whether `table` is an `ArraysByModel` for so many seeds, with at least so many axes."""
    if not isinstance(table, dict):
        return False
    if not all(isinstance(row, dict) and row for row in table.values()):
        return False
    return all(
        isinstance(array, np.ndarray)
        and np.issubdtype(array.dtype, np.number)
        and array.ndim >= axes
        and len(array) == seeds
        for row in table.values()
        for array in row.values()
    )


def _table(scores: ArraysByModel) -> str:
    measures = list(dict.fromkeys(measure for row in scores.values() for measure in row))
    rows = []
    for model, row in scores.items():
        cells = {measure: _cell(measure, values) for measure, values in row.items()}
        rows.append([model, *(cells.get(measure) for measure in measures)])
    header = ["model", *measures]
    align: list[Alignment] = ["left" for _ in header]
    return render_table(header, rows, style="github", align=align)


def _cell(measure: str, values: Annotated[FloatArray, "seed"]) -> str:
    if len(np.unique(values)) == 1:
        return f"{values[0]:.4g}"
    if measure.startswith("tuned"):
        return ", ".join(f"{value:g}" for value in values)
    return f"{values.mean():.4g} ± {half_interval(values):.2g}"
