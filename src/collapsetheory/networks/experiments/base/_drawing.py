"""The marks that experiments' figures share. Importing this module does not load matplotlib."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.statistics import half_interval
from collapsetheory.networks.experiments.base._findings import Findings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEGEND_TEXT = "small"


def colour(index: int) -> str:
    """Return a colour of the package's palette, which repeats if it has to."""
    from collapsetheory._core.figures import COLOURS  # it loads matplotlib

    return COLOURS[index % len(COLOURS)]


def draw_band(
    axes: "Axes",
    positions: ArrayLike,
    values: Annotated[FloatArray, "seed", "position"],
    shade: str,
    label: str,
    style: str = "-",
) -> None:
    """Draw the mean over the seeds as a line, in a band from the lowest seed to the highest."""
    axes.plot(positions, values.mean(0), style, color=shade, label=label, markersize=4)
    axes.fill_between(positions, values.min(0), values.max(0), color=shade, alpha=0.2, linewidth=0)


def draw_intervals(axes: "Axes", findings: Findings, models: Sequence[str], measure: str) -> None:
    """Draw a row for each model, from the top, with a score's mean and its 95% interval."""
    values = findings.across(models, measure)
    axes.errorbar(values.mean(0), models, xerr=half_interval(values), fmt="o", color=colour(0))
    axes.set(xlabel=measure, ylim=(len(models) - 0.5, -0.5))
    axes.grid(alpha=0.3)


def draw_legend(axes: "Axes") -> None:
    """Name the lines of a panel."""
    axes.legend(fontsize=LEGEND_TEXT, frameon=False)
