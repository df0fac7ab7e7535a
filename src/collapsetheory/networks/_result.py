"""The result of an experiment."""

from dataclasses import asdict, dataclass

import numpy as np
from tabulate import tabulate

from collapsetheory._core.archive import FileFormat
from collapsetheory._core.files import StrPath
from collapsetheory._core.statistics import half_interval
from collapsetheory.networks._experiment import Experiment

FORMAT = FileFormat("network experiment", 1)


@dataclass(frozen=True, eq=False)
class Result:
    """What an experiment measured. The first axis of every array runs over the seeds.

    Attributes:
        settings: What was run.
        seeds: With which seeds.
        scores: ``scores[model][measure]``, the numbers of the table.
        curves: ``curves[model][name]``, values by step, layer or level, for the figure.
    """

    settings: Experiment
    seeds: tuple[int, ...]
    scores: dict[str, dict[str, np.ndarray]]
    curves: dict[str, dict[str, np.ndarray]]

    def table(self) -> str:
        """Return the scores as Markdown tables: means, ± half a 95% Student interval.

        A tuned setting is listed by seed, since its mean is a value that was never tried.
        """
        tables: dict[str, list[dict[str, str]]] = {}  # rows with one first measure share a table
        for model, scores in self.scores.items():
            row = {"model": model, **{name: _cell(name, values) for name, values in scores.items()}}
            tables.setdefault(next(iter(scores)), []).append(row)
        return "\n\n".join(
            tabulate(rows, "keys", tablefmt="github", disable_numparse=True)
            for rows in tables.values()
        )

    def save(self, path: StrPath) -> None:
        """Write everything to a pickle-free .npz file, which `load_result` reads."""
        FORMAT.save(path, {"experiment": self.settings.name, **asdict(self)})


def _cell(measure: str, values: np.ndarray) -> str:
    if len(np.unique(values)) == 1:
        return f"{values[0]:.4g}"
    if measure.startswith("tuned"):
        return ", ".join(f"{value:g}" for value in values)
    return f"{values.mean():.4g} ± {half_interval(values):.2g}"
