"""Figures of a multi-view experiment."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from collapsetheory._core.figures import COLOURS, new_figure
from collapsetheory.multiview import Result, lottery_rate, rate_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_VIEWS = {"neither": "#000000", "first view": COLOURS[0], "second": COLOURS[4], "both": "#CDEBDD"}
_ENOUGH_MISSES = 5
_NO_BAR = f"no interval: under {_ENOUGH_MISSES} miss a view"


def learned_views(result: Result) -> Figure:
    """Draw which views of each class every model learned, on the first data seed."""
    views = {name: m.learned_views[0] @ [1, 2] for name, m in result.learners.items()}
    figure = new_figure(9, 3.8)
    widths = [max(len(codes), 3) for codes in views.values()]
    panels = figure.subplots(1, len(views), sharey=True, width_ratios=widths)
    colours = ListedColormap(list(_VIEWS.values()))
    for axes, (name, codes) in zip(panels, views.items(), strict=True):
        edges = (np.arange(size + 1) - 0.5 for size in codes.shape)
        axes.pcolormesh(*edges, codes.T, cmap=colours, vmin=0, vmax=3, edgecolor="w", linewidth=0.4)
        axes.set_title(name.replace("_", "-"), fontsize="medium")
        axes.set_xticks([])
    panels[0].set(xlabel="models", ylabel="class")
    panels[0].yaxis.set_major_locator(MaxNLocator(integer=True))
    panels[-1].set_xlabel("models, each taught by one other")
    handles = [Patch(color=colour, label=label) for label, colour in _VIEWS.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)
    return figure


def ensemble_size(result: Result) -> Figure:
    """Draw the single-view error against the ensemble's size, beside the lottery's rate."""
    figure = new_figure(5.5, 3.6)
    axes = figure.subplots()
    sizes = range(1, result.setting.members + 1)
    rates = [lottery_rate(size, result.setting) for size in sizes]
    axes.plot(sizes, rates, color=COLOURS[1], label="lottery, at this size")
    _points(axes, result.by_ensemble_size, result, "ensembles")
    selves = {2.2: result.learners["self_distilled"].single_view_error}
    _points(axes, selves, result, "self-distilled", COLOURS[2], "s")
    students = {sizes[-1] + 0.4: result.learners["distilled"].single_view_error}
    _points(axes, students, result, "distilled", COLOURS[3], "D")
    axes.set_yscale("symlog", linthresh=0.01, linscale=0.6)
    axes.set_yticks([0, 0.01, 0.03, 0.1, 0.25, 0.5], ["0", "0.01", "0.03", "0.1", "0.25", "0.5"])
    axes.set(xlabel="members", ylabel="single-view error (linear below 0.01)", ylim=(-0.001, 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
    return figure


def approach_to_limit(result: Result) -> Figure:
    """Draw one model's single-view error as the initial weights shrink."""
    figure = new_figure(5.5, 3.6)
    axes = figure.subplots()
    axes.axhline(lottery_rate(), color=COLOURS[6], linestyle=":", label="limit")
    axes.axhline(lottery_rate(1, result.setting), color=COLOURS[1], label="lottery, at this size")
    _points(axes, result.by_init_scale, result, "single models")
    axes.set(xscale="log", xlabel="initial scale σ₀", ylabel="single-view error")
    axes.set_xticks(list(result.by_init_scale), [f"{scale:.3g}" for scale in result.by_init_scale])
    axes.minorticks_off()
    axes.invert_xaxis()
    axes.legend(frameon=False, loc="lower right")
    return figure


def _points(
    axes: Axes,
    errors: Mapping[Any, np.ndarray],
    result: Result,
    label: str,
    colour: str = COLOURS[0],
    marker: str = "o",
) -> None:
    """Errors come a view at a time, so their spread is known only if several models miss one."""
    half_a_view = 0.25 / result.setting.classes
    style: dict[str, Any] = {"marker": marker, "color": colour, "markersize": 4, "linestyle": ""}
    axes.plot([], [], label=label, **style)
    for x, values in errors.items():
        mean = values.mean()
        if np.count_nonzero(values > half_a_view) >= _ENOUGH_MISSES:
            low, high = rate_interval(values, result.setting.single_view_tests)
            axes.errorbar(x, mean, [[mean - low], [high - mean]], **style)
        else:
            axes.plot(x, mean, markerfacecolor="white", **style)
            if _NO_BAR not in axes.get_legend_handles_labels()[1]:
                axes.plot([], [], "o", color="grey", mfc="white", markersize=4, label=_NO_BAR)
