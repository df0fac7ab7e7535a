"""Figures of training runs and of a solution's geometry."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from collapsetheory._core.figures import COLOURS, new_figure
from collapsetheory.solvers import Runs, gram_matrices

_MOST_RUNS, _MOST_LAYERS = 50, 6


def draw(runs: Runs) -> Figure:
    """Draw the losses against the closed forms, and the best run's DNC1, spectra and Grams."""
    figure, best = new_figure(10, 5.8), runs.best
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=(1.3, 1))[:, 0]
    loss, collapse, spectra = top.subplots(1, 3)
    p, history = runs.problem(best), runs.history
    layers = np.unique(np.linspace(0, p.L - 1, _MOST_LAYERS).round().astype(int))
    _losses(loss, runs)
    last = np.searchsorted(history.steps, runs.steps[best])
    for l, colour in zip(layers, COLOURS, strict=False):
        style = {"color": colour, "label": f"layer {l + 1}"}
        collapse.plot(history.steps, history.dnc1[best, :, l], **style)
        spectra.plot(range(1, p.K + 1), history.singular_values[best, last, l], "o-", ms=3, **style)
    collapse.set(title="DNC1 of the best run", xlabel="step")
    if (history.dnc1[best] > 0).any():
        collapse.set_yscale("log")
    if runs.collapsed_at[best] >= 0:
        collapse.axvline(
            runs.collapsed_at[best], color="0.5", ls=":", label="class means from here"
        )
    collapse.legend(fontsize=8)
    spectra.set(title="Its class means' singular values", xlabel="index")
    grams = gram_matrices(p, runs.weights(best))
    _grams(bottom.subplots(1, len(layers), squeeze=False)[0], grams, layers)
    return figure


def _losses(axes: Axes, runs: Runs) -> None:
    history, shown = runs.history, runs.losses.argsort()[:_MOST_RUNS]
    axes.plot(history.steps, history.loss[shown].T, color="0.6", linewidth=0.7)
    lines = runs.compare(runs.best).references
    lines.pop("lower bound", None)
    for (name, value), colour, style in zip(
        lines.items(), COLOURS, ("-", "-", ":", "--"), strict=False
    ):
        axes.axhline(value, color=colour, linestyle=style, label=name)
    levels = [*lines.values(), *runs.losses[shown][np.isfinite(runs.losses[shown])]]
    axes.set(title="Loss", xlabel="step", ylim=(0.9 * min(levels), 1.25 * max(levels)))
    axes.locator_params("x", nbins=4)
    if lines:
        axes.legend(fontsize=8)


def _grams(row: Sequence[Axes], grams: Sequence[np.ndarray], layers: np.ndarray) -> None:
    for axes, l in zip(row, layers, strict=True):
        limit = np.abs(grams[l]).max() or 1
        image = axes.imshow(grams[l], cmap="RdBu_r", vmin=-limit, vmax=limit)
        axes.set(title=f"Gram matrix, layer {l + 1}", xticks=[], yticks=[])
        axes.title.set_fontsize(9)
        axes.figure.colorbar(image, ax=axes, shrink=0.7)
