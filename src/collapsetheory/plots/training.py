"""Figures of training runs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from collapsetheory._core.figures import COLOURS, new_figure
from collapsetheory.solvers import Runs, RunsSummary, gram_matrices

__all__ = ["draw", "endings"]

_MOST_RUNS = 50
_MOST_LAYERS = 6
_REFERENCE_STYLES = ("-", "-", ":", "--")  # the later references may lie on the earlier ones
_LOSS_MARGINS = (0.9, 1.25)  # of the axis, below the lowest final loss and above the highest
_SMALL_TEXT = 8
_HISTOGRAM_BINS = 60


def draw(runs: Runs) -> Figure:
    """Draw the losses against the closed forms, and the best run's DNC1, spectra and Grams.

    Examples:
        >>> import collapsetheory as ct
        >>> draw(ct.train(ct.DUFM(L=2, K=3), steps=100)).axes[0].get_title()
        'Loss'
    """
    figure = new_figure(10, 5.8)
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=(1.3, 1))[:, 0]
    loss_axes, collapse_axes, spectrum_axes = top.subplots(1, 3)
    L = runs.problem(runs.best).L
    layers = np.unique(np.linspace(0, L - 1, _MOST_LAYERS).round().astype(int)).tolist()
    _draw_losses(loss_axes, runs)
    _draw_collapse(collapse_axes, runs, layers)
    _draw_spectra(spectrum_axes, runs, layers)
    _draw_grams(bottom.subplots(1, len(layers), squeeze=False)[0], runs, layers)
    return figure


def endings(summary: RunsSummary, reference: str = "best known") -> Figure:
    """Draw a histogram of how far above a reference the runs of `Runs.summary` ended.

    Examples:
        >>> import collapsetheory as ct
        >>> summary = ct.train(ct.DUFM(L=2, K=3), runs=2, steps=100).summary()
        >>> endings(summary).axes[0].get_ylabel()
        'runs'
    """
    figure = new_figure(6, 3)
    axes = figure.subplots()
    gaps = summary.gaps[reference]
    axes.hist(100 * gaps, _HISTOGRAM_BINS, color="0.6")
    for (name, own), colour, style in zip(
        summary.gaps.items(), COLOURS, _REFERENCE_STYLES, strict=False
    ):
        if name != "lower bound":
            level = (1 + gaps[0]) / (1 + own[0]) - 1
            axes.axvline(100 * level, color=colour, linestyle=style, label=name)
    axes.set(xlabel=f"final loss above the {reference} solution (%)", ylabel="runs")
    axes.legend(fontsize=_SMALL_TEXT)
    return figure


def _draw_losses(axes: Axes, runs: Runs) -> None:
    history, shown = runs.history, runs.losses.argsort()[:_MOST_RUNS]
    for run in shown:
        steps = np.minimum(history.steps, runs.steps[run])
        measured = ~np.isnan(history.loss[run])
        axes.plot(steps[measured], history.loss[run, measured], color="0.6", linewidth=0.7)
    references = runs.compare(runs.best).references
    references.pop("lower bound", None)
    for (name, loss), colour, style in zip(
        references.items(), COLOURS, _REFERENCE_STYLES, strict=False
    ):
        axes.axhline(loss, color=colour, linestyle=style, label=name)
    levels = [*references.values(), *runs.losses[shown][np.isfinite(runs.losses[shown])]]
    below, above = _LOSS_MARGINS
    axes.set(title="Loss", xlabel="step", ylim=(below * min(levels), above * max(levels)))
    axes.locator_params("x", nbins=4)
    if references:
        axes.legend(fontsize=_SMALL_TEXT)


def _draw_collapse(axes: Axes, runs: Runs, layers: Sequence[int]) -> None:
    history, best = runs.history, runs.best
    steps = np.minimum(history.steps, runs.steps[best])
    for l, colour in zip(layers, COLOURS, strict=False):
        axes.plot(steps, history.dnc1[best, :, l], color=colour, label=f"layer {l + 1}")
    axes.set(title="DNC1 of the best run", xlabel="step")
    if (history.dnc1[best] > 0).any():
        axes.set_yscale("log")
    if runs.collapsed_at[best] >= 0:
        axes.axvline(runs.collapsed_at[best], color="0.5", ls=":", label="class means from here")
    axes.legend(fontsize=_SMALL_TEXT)


def _draw_spectra(axes: Axes, runs: Runs, layers: Sequence[int]) -> None:
    last = np.searchsorted(runs.history.steps, runs.steps[runs.best])
    spectra = runs.history.singular_values[runs.best, last]
    for l, colour in zip(layers, COLOURS, strict=False):
        axes.plot(range(1, len(spectra[l]) + 1), spectra[l], "o-", markersize=3, color=colour)
    axes.set(title="Its class means' singular values", xlabel="index")


def _draw_grams(row: Sequence[Axes], runs: Runs, layers: Sequence[int]) -> None:
    grams = gram_matrices(runs.problem(runs.best), runs.weights(runs.best))
    for axes, l in zip(row, layers, strict=True):
        limit = np.abs(grams[l]).max() or 1
        image = axes.imshow(grams[l], cmap="RdBu_r", vmin=-limit, vmax=limit)
        axes.set(xticks=[], yticks=[])
        axes.set_title(f"Gram, layer {l + 1}", fontsize=_SMALL_TEXT + 1)
        axes.figure.colorbar(image, ax=axes, shrink=0.7)
