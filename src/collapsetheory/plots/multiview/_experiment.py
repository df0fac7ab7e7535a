"""Figures of one multi-view experiment."""

from typing import Annotated

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from collapsetheory._core.arrays import BoolArray, IntArray
from collapsetheory._core.checks import choice, figure_width, instance
from collapsetheory._core.figures import (
    add_key,
    add_legend,
    log_ticks,
    palette,
    plain_number,
    printed,
    round_ticks,
    whole_ticks,
)
from collapsetheory.multiview import Result, lottery_rate
from collapsetheory.plots.multiview._errors import (
    ENSEMBLES,
    FORMULA_WIDTH,
    LOTTERY_LABEL,
    SELF_DISTILLED,
    SINGLE_MODELS,
    STUDENTS,
    draw_errors,
)

# In the order of the codes of `_view_codes`.
_VIEW_NAMES = ("neither", "first view", "second", "both")
_COUNT_NAMES = ("no view", "one", "several", "all")  # where a class has more than two
_GRID_WIDTH = 0.3  # of the lines between cells, in points
_MOST_CELLS_WITH_GRID = 40  # along either side

# In inches.
_ONE_ROW_FROM = 5.5  # a narrower figure has its four learners in two rows
_VIEWS_HEIGHT = 2.5
_NARROW_VIEWS_HEIGHT = 1.6  # of each of two rows
_NARROWEST_SHARE = 0.35  # a panel's width over that of the widest, to leave room for its title

_CURVE_SHAPE = 0.6  # height over width
_ERROR_TICKS = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_LINEAR_BELOW = 0.01  # so that an error of 0 has a place on a logarithmic axis
# These learners stand a little to the right of the ensemble whose views they should have.
_SELF_DISTILLED_POSITION = 2.2
_STUDENT_SHIFT = 0.4


def learned_views(result: Result, *, width: float = 5.5) -> Figure:
    """Draw `learned_views_panel` for every learner, in a figure that is `width` inches wide."""
    instance("result", result, Result)
    models = {name: len(found.learned_views[0]) for name, found in result.learners.items()}
    names = list(models)
    with printed(width, _VIEWS_HEIGHT) as figure:
        rows = [names]
        if width < _ONE_ROW_FROM:  # the learners with many models on the left
            rows = [["single", "ensemble"], ["self_distilled", "distilled"]]
            figure.set_figheight(len(rows) * _NARROW_VIEWS_HEIGHT)
        shares = [max(models[name] / max(models.values()), _NARROWEST_SHARE) for name in rows[0]]
        panels = figure.subplots(len(rows), len(shares), squeeze=False, width_ratios=shares)
        for (row, column), axes in np.ndenumerate(panels):
            learned_views_panel(axes, result, rows[row][column], legend=False)
            if column > 0:
                axes.set(ylabel="", yticks=[])
        add_legend(figure)
    return figure


def ensemble_size(result: Result, *, width: float = 5.5) -> Figure:
    """Draw `ensemble_size_panel` as a figure that is `width` inches wide."""
    instance("result", result, Result)
    with printed(width, _CURVE_SHAPE * figure_width(width)) as figure:
        ensemble_size_panel(figure.subplots(), result)
    return figure


def approach_to_limit(result: Result, *, width: float = 5.5) -> Figure:
    """Draw `approach_to_limit_panel` as a figure that is `width` inches wide."""
    instance("result", result, Result)
    with printed(width, _CURVE_SHAPE * figure_width(width)) as figure:
        approach_to_limit_panel(figure.subplots(), result)
    return figure


def learned_views_panel(axes: Axes, result: Result, learner: str, *, legend: bool = True) -> None:
    """Draw which views of each class a learner's models learned, on the first data seed.

    `learner` is "single", "ensemble", "distilled" or "self_distilled". A column is a model.
    """
    instance("axes", axes, Axes)
    instance("result", result, Result)
    measured = result.learners[choice("learner", learner, result.learners)]
    codes = _view_codes(measured.learned_views[0])
    models, classes = codes.shape
    axes.pcolormesh(
        np.arange(models + 1) - 0.5,
        np.arange(classes + 1) - 0.5,
        codes.T,
        cmap=ListedColormap(palette.VIEWS),
        vmin=0,
        vmax=len(palette.VIEWS) - 1,
        edgecolor="white",
        linewidth=_GRID_WIDTH if max(codes.shape) <= _MOST_CELLS_WITH_GRID else 0,
    )
    names = _VIEW_NAMES if result.setting.views == 2 else _COUNT_NAMES
    for name, colour in zip(names, palette.VIEWS, strict=True):
        add_key(axes, name, colour)
    axes.set(title=learner.replace("_", "-"), xlabel="models", ylabel="class", xticks=[])
    whole_ticks(axes.yaxis)
    if legend:
        add_legend(axes)


def ensemble_size_panel(axes: Axes, result: Result, *, legend: bool = True) -> None:
    """Draw the single-view error against the ensemble's size, beside the lottery's rate.

    The axis of the error is linear below 0.01, and logarithmic above.
    """
    instance("axes", axes, Axes)
    instance("result", result, Result)
    setting = result.setting
    sizes = range(1, setting.members + 1)
    rates = [lottery_rate(size, setting) for size in sizes]
    axes.plot(sizes, rates, color=palette.FORMULA, linewidth=FORMULA_WIDTH, label=LOTTERY_LABEL)

    self_distilled = result.learners["self_distilled"].single_view_error
    students = result.learners["distilled"].single_view_error
    draw_errors(axes, ENSEMBLES, result.by_ensemble_size, setting)
    draw_errors(axes, SELF_DISTILLED, {_SELF_DISTILLED_POSITION: self_distilled}, setting)
    draw_errors(axes, STUDENTS, {setting.members + _STUDENT_SHIFT: students}, setting)

    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.6)
    axes.set_yticks(_ERROR_TICKS, [plain_number(tick) for tick in _ERROR_TICKS])
    axes.minorticks_off()
    axes.set_ylim(-_LINEAR_BELOW / 5, 1)
    axes.set(xlabel="members", ylabel=f"single-view error\n(linear below {_LINEAR_BELOW})")
    whole_ticks(axes.xaxis)
    if legend:
        add_legend(axes)


def approach_to_limit_panel(axes: Axes, result: Result, *, legend: bool = True) -> None:
    """Draw one model's single-view error as the initial weights shrink."""
    instance("axes", axes, Axes)
    instance("result", result, Result)
    limit = lottery_rate(views=result.setting.views)
    at_this_size = lottery_rate(1, result.setting)
    axes.axhline(limit, color=palette.FORMULA, linestyle=":", label="limit")
    axes.axhline(at_this_size, color=palette.FORMULA, lw=FORMULA_WIDTH, label=LOTTERY_LABEL)
    draw_errors(axes, SINGLE_MODELS, result.by_init_scale, result.setting)

    axes.set(xscale="log", xlabel="initial scale", ylabel="single-view error")
    axes.invert_xaxis()
    log_ticks(axes.xaxis)
    round_ticks(axes.yaxis)
    if legend:
        add_legend(axes)


def _view_codes(
    learned: Annotated[BoolArray, "model", "class", "view"],
) -> Annotated[IntArray, "model", "class"]:
    """Return the place in `_VIEW_NAMES` or, with more than two views, in `_COUNT_NAMES`."""
    if learned.shape[-1] == 2:
        return np.where(learned[..., 0], 1, 0) + np.where(learned[..., 1], 2, 0)
    up_to_several = np.minimum(learned.sum(-1), _COUNT_NAMES.index("several"))
    return np.where(learned.all(-1), _COUNT_NAMES.index("all"), up_to_several)
