"""The lottery's law against experiments that differ in one parameter."""

import math
from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from collapsetheory._core.checks import choice, figure_width, instance, shown
from collapsetheory._core.errors import InputError
from collapsetheory._core.figures import add_legend, palette, plain_number, printed, round_ticks
from collapsetheory.multiview import Result, Setting, lottery_rate
from collapsetheory.plots.multiview._errors import (
    ENSEMBLES,
    FORMULA_WIDTH,
    LOTTERY_LABEL,
    SELF_DISTILLED,
    SINGLE_MODELS,
    STUDENTS,
    draw_errors,
)

_ONE_ROW_FROM = 5.0  # inches. In a narrower figure, one panel is above the other
_PANEL_SHAPE = {1: 1.05, 2: 0.8}  # height over width, with the legend, by the number of rows
_MOST_TICKS = 6
_BAR_HALF_WIDTH = 0.35  # of a prediction, if the values are 1 apart
_SIDE_STEP = 0.15  # which parts an ensemble from its students

# Here ensembles stand beside single models, so they need a marker of their own.
_ENSEMBLES = replace(ENSEMBLES, colour=palette.GREYS[1], marker="^")


def law(results: Sequence[Result], parameter: str, *, width: float = 5.5) -> Figure:
    """Draw `rates_panel` and `law_panel` in a figure that is `width` inches wide."""
    rows, columns = (1, 2) if figure_width(width) >= _ONE_ROW_FROM else (2, 1)
    with printed(width, _PANEL_SHAPE[rows] * width / columns * rows) as figure:
        first, second = figure.subplots(rows, columns)
        rates_panel(first, results, parameter, legend=False)
        law_panel(second, results, legend=False)
        add_legend(figure)
    return figure


def rates_panel(
    axes: Axes, results: Sequence[Result], parameter: str, *, legend: bool = True
) -> None:
    """Draw each learner's single-view error and the lottery's rate, at each value of a parameter.

    `parameter` is a field of `Setting`. The results stand evenly spaced, in their order.
    """
    instance("axes", axes, Axes)
    _check_results(results)
    choice("parameter", parameter, [field.name for field in fields(Setting)])
    for place, result in enumerate(results):
        setting, learners = result.setting, result.learners
        rates = [lottery_rate(members, setting) for members in (1, 2, setting.members)]
        axes.hlines(
            rates,
            place - _BAR_HALF_WIDTH,
            place + _BAR_HALF_WIDTH,
            color=palette.FORMULA,
            linewidth=FORMULA_WIDTH,
            label=LOTTERY_LABEL if place == 0 else "",
        )
        for series, measured, position in (
            (SINGLE_MODELS, learners["single"], float(place)),
            (SELF_DISTILLED, learners["self_distilled"], float(place)),
            (_ENSEMBLES, learners["ensemble"], place - _SIDE_STEP),
            (STUDENTS, learners["distilled"], place + _SIDE_STEP),
        ):
            draw_errors(axes, series, {position: measured.single_view_error}, setting)

    ticked = range(0, len(results), math.ceil(len(results) / _MOST_TICKS))
    axes.set_xticks(ticked, [_value_of(results[place].setting, parameter) for place in ticked])
    axes.set(xlabel=parameter, ylabel="single-view error")
    round_ticks(axes.yaxis)
    if legend:
        add_legend(axes)


def law_panel(axes: Axes, results: Sequence[Result], *, legend: bool = True) -> None:
    """Draw measured against predicted single-view error, for every ensemble size and learner."""
    instance("axes", axes, Axes)
    _check_results(results)
    for result in results:
        setting, learners = result.setting, result.learners
        for size, errors in result.by_ensemble_size.items():
            series = SINGLE_MODELS if size == 1 else _ENSEMBLES
            draw_errors(axes, series, {lottery_rate(size, setting): errors}, setting)
        for series, measured, members in (
            (SELF_DISTILLED, learners["self_distilled"], 2),
            (STUDENTS, learners["distilled"], setting.members),
        ):
            predicted = lottery_rate(members, setting)
            draw_errors(axes, series, {predicted: measured.single_view_error}, setting)

    diagonal = np.array([0, max(lottery_rate(1, result.setting) for result in results)])
    axes.plot(
        diagonal, diagonal, color=palette.FORMULA, linewidth=FORMULA_WIDTH, label=LOTTERY_LABEL
    )
    axes.set(xlabel="predicted error", ylabel="measured error")
    round_ticks(axes.xaxis)
    round_ticks(axes.yaxis)
    if legend:
        add_legend(axes)


def _check_results(results: Sequence[Result]) -> None:
    if not isinstance(results, Sequence) or not results:
        raise InputError(f"results must be a list of at least one Result, got {shown(results)}")
    for result in results:
        instance("each of results", result, Result)


def _value_of(setting: Setting, parameter: str) -> str:
    value = getattr(setting, parameter)
    if value is None:
        return "∞"
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, tuple):
        return "\n".join(map(plain_number, value))
    return plain_number(value)
