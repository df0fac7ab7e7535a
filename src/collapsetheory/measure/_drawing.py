"""The figures of the two results. Layer names are drawn as they are, never as mathematics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from collapsetheory._core.figures import COLOURS, new_figure

if TYPE_CHECKING:
    from collapsetheory.measure._results import Collapse, Similarity

_PANELS = {
    "Within-class variability": {"nc1": "NC1", "nc1_pinv": "NC1, pseudo-inverse", "cdnv": "CDNV"},
    "Distance of the class means": {
        "frame_distance": "to an orthogonal frame",
        "etf_distance": "to a simplex ETF",
    },
    "Rank of the class means": {"rank": "rank", "effective_rank": "effective rank"},
}
_MOST_NAMES = 40
_FLOOR = 1e-8  # of the relative singular values drawn


def draw_collapse(result: "Collapse") -> Figure:
    """Three panels of measures by layer, and the spectrum of each layer."""
    figure, names = new_figure(9, 6.5), list(result)
    *panels, spectra = figure.subplots(2, 2).flat
    for axes, (title, measures) in zip(panels, _PANELS.items(), strict=True):
        values = np.array([[getattr(result[n], m) for n in names] for m in measures], dtype=float)
        for line, label, colour, mark in zip(
            values, measures.values(), COLOURS, "os^", strict=False
        ):
            axes.plot(line, marker=mark, markersize=4, color=colour, label=label)
        if axes is panels[0] and (values > 0).any() and not (values == 0).any():
            axes.set_yscale("log")
        else:
            axes.set_ylim(0, 1.1 * np.nanmax(values, initial=0) or 1)
        axes.set(title=title, xlim=(-0.5, len(names) - 0.5))
        axes.legend(frameon=False)
        _name_ticks(axes.xaxis, names)

    s = np.array([result[name].singular_values for name in names])
    with np.errstate(invalid="ignore"):
        shares = np.log10(np.maximum(s / s[:, :1], _FLOOR))
    image = spectra.imshow(
        shares.T,
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, len(names) - 0.5, s.shape[1] + 0.5, 0.5),
        vmin=-4,
        vmax=0,
    )
    spectra.set(title="Singular values of the class means", ylabel="index")
    spectra.yaxis.set_major_locator(MaxNLocator(integer=True))
    _name_ticks(spectra.xaxis, names)
    figure.colorbar(image, label="log₁₀ of the ratio to the largest", extend="min")
    return figure


def draw_similarity(result: "Similarity") -> Figure:
    """A heat map from 0 to 1, with the values written in if they fit. Undefined is grey."""
    figure, values = new_figure(6.5, 5.2), result.values
    axes = figure.subplots()
    image = axes.imshow(
        values,
        cmap=colormaps["magma"].with_extremes(bad="0.8"),
        vmin=values[values < 0].min(initial=0),
        vmax=1,
        aspect="auto",
        interpolation="nearest",
    )
    if max(values.shape) <= 12:
        for (i, j), value in np.ndenumerate(values):
            text = "undef." if np.isnan(value) else f"{value:.2f}"
            colour = "white" if value < 0.6 else "black"
            axes.text(j, i, text, ha="center", va="center", fontsize=8, color=colour)
    axes.set(ylabel=result.axes[0], xlabel=result.axes[1])
    _name_ticks(axes.xaxis, result.columns)
    _name_ticks(axes.yaxis, result.rows)
    figure.colorbar(image, label=result.method)
    return figure


def _name_ticks(axis: Axis, names: Sequence[str]) -> None:
    ticks = range(0, len(names), -(-len(names) // _MOST_NAMES))
    labels = [names[i] if len(names[i]) <= 30 else "…" + names[i][-29:] for i in ticks]
    slanted = axis is axis.axes.xaxis and sum(map(len, labels)) > 24
    slant: dict = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axis.set_ticks(ticks, labels, parse_math=False, usetex=False, fontsize=8, **slant)
