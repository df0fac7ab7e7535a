"""Figures of a multi-view experiment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory._core.figures import COLOURS, new_figure
from collapsetheory.multiview import Result, Setting, lottery_rate, rate_interval

__all__ = ["approach_to_limit", "ensemble_size", "learned_views"]

Position = TypeVar("Position", int, float)

_BLUE, _VERMILION, _GREEN, _PURPLE, _ORANGE, _SKY_BLUE, _BLACK = COLOURS
# In the order of the codes of `_view_codes`.
_VIEW_COLOURS = {"neither": _BLACK, "first view": _BLUE, "second": _ORANGE, "both": "#CDEBDD"}
_NARROWEST_PANEL = 3  # in columns, to leave room for its title

_MARKER_SIZE = 4
_LOTTERY_LABEL = "lottery, at this size"
_ERROR_TICKS = (0, 0.01, 0.03, 0.1, 0.25, 0.5)
_LINEAR_BELOW = 0.01  # so that an error of 0 has a place on a logarithmic axis
# These learners stand a little to the right of the ensemble whose views they should have.
_SELF_DISTILLED_POSITION = 2.2
_STUDENT_SHIFT = 0.4

# Errors come a view at a time, so their spread is known only if several models miss one.
_ENOUGH_MISSES = 5
_NO_INTERVAL_LABEL = f"no interval: under {_ENOUGH_MISSES} miss a view"


@dataclass(frozen=True)
class _Series:
    """How one kind of learner is drawn."""

    label: str
    colour: str
    marker: str


_SINGLE_MODELS = _Series("single models", _BLUE, "o")
_ENSEMBLES = _Series("ensembles", _BLUE, "o")
_SELF_DISTILLED = _Series("self-distilled", _GREEN, "s")
_STUDENTS = _Series("distilled", _PURPLE, "D")


def learned_views(result: Result) -> Figure:
    """Draw which views of each class every model learned, on the first data seed."""
    codes_by_learner = {
        name: _view_codes(measured.learned_views[0]) for name, measured in result.learners.items()
    }
    figure = new_figure(width=9, height=3.8)
    widths = [max(len(codes), _NARROWEST_PANEL) for codes in codes_by_learner.values()]
    panels = figure.subplots(1, len(widths), sharey=True, width_ratios=widths)
    for axes, (name, codes) in zip(panels, codes_by_learner.items(), strict=True):
        _draw_view_codes(axes, codes)
        axes.set_title(name.replace("_", "-"), fontsize="medium")
    panels[0].set(xlabel="models", ylabel="class")
    panels[0].yaxis.set_major_locator(MaxNLocator(integer=True))
    panels[-1].set_xlabel("models, each taught by one other")
    handles = [Patch(color=colour, label=label) for label, colour in _VIEW_COLOURS.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)
    return figure


def ensemble_size(result: Result) -> Figure:
    """Draw the single-view error against the ensemble's size, beside the lottery's rate."""
    setting = result.setting
    figure, axes = _new_curve()
    sizes = range(1, setting.members + 1)
    rates = [lottery_rate(size, setting) for size in sizes]
    axes.plot(sizes, rates, color=_VERMILION, label=_LOTTERY_LABEL)

    self_distilled = result.learners["self_distilled"].single_view_error
    students = result.learners["distilled"].single_view_error
    _draw_errors(axes, _ENSEMBLES, result.by_ensemble_size, setting)
    _draw_errors(axes, _SELF_DISTILLED, {_SELF_DISTILLED_POSITION: self_distilled}, setting)
    _draw_errors(axes, _STUDENTS, {setting.members + _STUDENT_SHIFT: students}, setting)

    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.6)
    axes.set_yticks(_ERROR_TICKS, [f"{tick:g}" for tick in _ERROR_TICKS])
    axes.set_ylim(-_LINEAR_BELOW / 10, 1)
    axes.set(xlabel="members", ylabel=f"single-view error (linear below {_LINEAR_BELOW})")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
    return figure


def approach_to_limit(result: Result) -> Figure:
    """Draw one model's single-view error as the initial weights shrink."""
    figure, axes = _new_curve()
    axes.axhline(lottery_rate(), color=_BLACK, linestyle=":", label="limit")
    axes.axhline(lottery_rate(1, result.setting), color=_VERMILION, label=_LOTTERY_LABEL)
    _draw_errors(axes, _SINGLE_MODELS, result.by_init_scale, result.setting)

    scales = list(result.by_init_scale)
    axes.set(xscale="log", xlabel="initial scale σ₀", ylabel="single-view error")
    axes.set_xticks(scales, [f"{scale:.3g}" for scale in scales])
    axes.minorticks_off()
    axes.invert_xaxis()
    axes.legend(frameon=False, loc="lower right")
    return figure


def _view_codes(
    learned: Annotated[BoolArray, "model", "class", "view"],
) -> Annotated[IntArray, "model", "class"]:
    """Return 0 for neither view, 1 for the first alone, 2 for the second alone and 3 for both."""
    return np.where(learned[..., 0], 1, 0) + np.where(learned[..., 1], 2, 0)


def _draw_view_codes(axes: Axes, codes: Annotated[IntArray, "model", "class"]) -> None:
    """Draw a column for each model, with a cell for each class."""
    models, classes = codes.shape
    axes.pcolormesh(
        np.arange(models + 1) - 0.5,
        np.arange(classes + 1) - 0.5,
        codes.T,
        cmap=ListedColormap(list(_VIEW_COLOURS.values())),
        vmin=0,
        vmax=len(_VIEW_COLOURS) - 1,
        edgecolor="white",
        linewidth=0.4,
    )
    axes.set_xticks([])


def _new_curve() -> tuple[Figure, Axes]:
    figure = new_figure(width=5.5, height=3.6)
    return figure, figure.subplots()


def _draw_errors(
    axes: Axes,
    series: _Series,
    errors_at: Mapping[Position, Annotated[FloatArray, "data seed", "model"]],
    setting: Setting,
) -> None:
    """Draw the mean error at each position: with its interval, or hollow where that is unknown."""
    error_of_one_view = lottery_rate() / setting.classes
    axes.plot([], [], series.marker, color=series.colour, ms=_MARKER_SIZE, label=series.label)
    for position, errors in errors_at.items():
        mean = float(errors.mean())
        if np.count_nonzero(errors > error_of_one_view / 2) >= _ENOUGH_MISSES:
            low, high = rate_interval(errors, setting.single_view_tests)
            bar = [[mean - low], [high - mean]]
            axes.errorbar(
                position, mean, bar, fmt=series.marker, color=series.colour, ms=_MARKER_SIZE
            )
        else:
            axes.plot(
                position, mean, series.marker, color=series.colour, ms=_MARKER_SIZE, mfc="white"
            )
            _explain_hollow_markers(axes)


def _explain_hollow_markers(axes: Axes) -> None:
    _, labels = axes.get_legend_handles_labels()
    if _NO_INTERVAL_LABEL not in labels:
        axes.plot([], [], "o", color="grey", ms=_MARKER_SIZE, mfc="white", label=_NO_INTERVAL_LABEL)
