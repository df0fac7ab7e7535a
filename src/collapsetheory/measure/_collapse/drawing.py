"""The figure of `Collapse.plot`, from plain numbers."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Annotated, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.figures import COLOURS, new_figure
from collapsetheory.measure._collapse.registry import CollapsePanel
from collapsetheory.measure._ticks import name_ticks

Lines: TypeAlias = Mapping[str, Annotated[FloatArray, "layer"]]  # by their labels
Spectra: TypeAlias = Annotated[FloatArray, "layer", "class"]

_COLUMNS = 2
_PANEL_WIDTH = 4.5  # in inches
_PANEL_HEIGHT = 3.25
_MARKERS = "os^vD"
_HEADROOM = 1.1
_DECADES = 4  # of singular values that the colours tell apart
_LEAST_RATIO = 1e-8  # stands in for a singular value of zero, which has no logarithm


def draw_collapse(
    layers: Sequence[str], panels: Mapping[CollapsePanel, Lines], spectra: Spectra
) -> Figure:
    """Panels of measures by layer, and a last one with the spectrum of each layer."""
    rows = math.ceil((len(panels) + 1) / _COLUMNS)
    figure = new_figure(_COLUMNS * _PANEL_WIDTH, rows * _PANEL_HEIGHT)
    for place, panel in enumerate(sorted(panels, key=lambda each: each.position), start=1):
        _draw_lines(figure.add_subplot(rows, _COLUMNS, place), layers, panel, panels[panel])
    _draw_spectra(figure, figure.add_subplot(rows, _COLUMNS, len(panels) + 1), layers, spectra)
    return figure


def _draw_lines(axes: Axes, layers: Sequence[str], panel: CollapsePanel, lines: Lines) -> None:
    for (label, line), colour, marker in zip(lines.items(), cycle(COLOURS), cycle(_MARKERS)):
        axes.plot(line, marker=marker, markersize=4, color=colour, label=label)
    values = np.concatenate(list(lines.values()))
    values = values[np.isfinite(values)]
    if panel.logarithmic and values.size > 0 and values.min() > 0:
        axes.set_yscale("log")
    else:
        top = values.max(initial=0)
        axes.set_ylim(_HEADROOM * values.min(initial=0), _HEADROOM * top if top > 0 else 1)
    axes.set(title=panel.title, xlim=(-0.5, len(layers) - 0.5))
    axes.legend(frameon=False)
    name_ticks(axes.xaxis, layers)


def _draw_spectra(figure: Figure, axes: Axes, layers: Sequence[str], spectra: Spectra) -> None:
    with np.errstate(invalid="ignore"):  # a layer of zeros stays blank
        decades = np.log10(np.maximum(spectra / spectra[:, :1], _LEAST_RATIO))
    image = axes.imshow(
        decades.T,
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, len(layers) - 0.5, spectra.shape[1] + 0.5, 0.5),
        vmin=-_DECADES,
        vmax=0,
    )
    axes.set(title="Singular values of the class means", ylabel="index")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    name_ticks(axes.xaxis, layers)
    figure.colorbar(image, label="log₁₀ of the ratio to the largest", extend="min")
