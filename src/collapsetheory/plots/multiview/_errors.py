"""How measured error rates are drawn."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, TypeVar

import numpy as np
from matplotlib.axes import Axes

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.figures import palette
from collapsetheory.multiview import Setting, rate_interval

Position = TypeVar("Position", int, float)

FORMULA_WIDTH = 0.8
MARKER_SIZE = 3.5
LOTTERY_LABEL = "lottery, at this size"

# Errors come a view at a time, so their spread is known only if several models miss one.
_ENOUGH_MISSES = 5


@dataclass(frozen=True)
class Series:
    """How one kind of learner is drawn."""

    label: str
    colour: str
    marker: str


SINGLE_MODELS = Series("single models", palette.GREYS[0], "o")
ENSEMBLES = Series("ensembles", palette.GREYS[0], "o")
SELF_DISTILLED = Series("self-distilled", palette.METHOD, "s")
STUDENTS = Series("distilled", palette.METHOD, "D")
_WITHOUT_INTERVAL = Series(
    f"no interval: under {_ENOUGH_MISSES} miss a view", palette.GREYS[0], "o"
)


def draw_errors(
    axes: Axes,
    series: Series,
    errors_at: Mapping[Position, Annotated[FloatArray, "data seed", "model"]],
    setting: Setting,
) -> None:
    """Draw the mean error at each position: with its interval, or hollow where that is unknown."""
    error_of_one_view = 1 / setting.feature_count
    _add_key_once(axes, series, series.colour)
    for position, errors in errors_at.items():
        mean = float(errors.mean())
        if np.count_nonzero(errors > error_of_one_view / 2) >= _ENOUGH_MISSES:
            low, high = rate_interval(errors, setting.single_view_tests)
            bar = [[mean - low], [high - mean]]
            axes.errorbar(
                position, mean, bar, fmt=series.marker, color=series.colour, ms=MARKER_SIZE
            )
        else:
            axes.plot(
                position, mean, series.marker, color=series.colour, ms=MARKER_SIZE, mfc="white"
            )
            _add_key_once(axes, _WITHOUT_INTERVAL, "white")


def _add_key_once(axes: Axes, series: Series, fill: str) -> None:
    _, labels = axes.get_legend_handles_labels()
    if series.label not in labels:
        axes.plot(
            [], [], series.marker, color=series.colour, ms=MARKER_SIZE, mfc=fill, label=series.label
        )
