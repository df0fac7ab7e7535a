"""The figure of `Similarity.plot`, from plain numbers."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from collapsetheory._core.figures import new_figure
from collapsetheory._core.rounding import Matrix
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._ticks import name_ticks

_UNDEFINED_GREY = "0.8"
_MOST_WRITTEN = 12  # the values fit in a matrix with at most so many rows and columns
_DARK = 0.6  # cells below this point of the colour map take white text


def draw_heat_map(
    values: Matrix,
    *,
    rows: Sequence[str],
    columns: Sequence[str],
    axis_titles: tuple[str, str],
    label: str,
    scale: MeasureScale,
) -> Figure:
    """A heat map over the measure's range, bright where layers are alike and grey if undefined."""
    figure = new_figure(6.5, 5.2)
    axes = figure.subplots()
    defined = values[~np.isnan(values)]
    lowest = float(defined.min(initial=0))
    highest = scale.most if math.isfinite(scale.most) else float(defined.max(initial=1))
    is_distance = scale.kind is MeasureKind.DISTANCE
    colours = colormaps["magma_r" if is_distance else "magma"]
    image = axes.imshow(
        values,
        cmap=colours.with_extremes(bad=_UNDEFINED_GREY),
        vmin=lowest,
        vmax=highest,
        aspect="auto",
        interpolation="nearest",
    )
    if max(values.shape) <= _MOST_WRITTEN:
        heights = (values - lowest) / (highest - lowest)
        _write_values(axes, values, brightness=1 - heights if is_distance else heights)
    axes.set(ylabel=axis_titles[0], xlabel=axis_titles[1])
    name_ticks(axes.xaxis, columns)
    name_ticks(axes.yaxis, rows)
    figure.colorbar(image, label=label)
    return figure


def _write_values(axes: Axes, values: Matrix, brightness: Matrix) -> None:
    for (row, column), value in np.ndenumerate(values):
        text = "undef." if np.isnan(value) else f"{value:.2f}"
        colour = "white" if brightness[row, column] < _DARK else "black"
        axes.text(column, row, text, ha="center", va="center", fontsize=8, color=colour)
