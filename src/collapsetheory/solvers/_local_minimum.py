"""A test of whether a network is a local minimum.

A Hessian cannot decide this. Closed forms sit on many ReLU kinks, where the objective has a
different quadratic piece on each side, and trying every piece is exponential. So the objective
itself, with its true ReLUs, is minimised over small balls from many random starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import number, whole
from collapsetheory._core.devices import DeviceChoice, choose_device
from collapsetheory.solvers._ball_search import BallSearch
from collapsetheory.theory import DUFM, Solution
from collapsetheory.theory.model import check_problem, check_size

_BALLS = np.array([1, 0.1, 0.01])  # their radii, as shares of the largest
_SMALLEST_RADIUS = 1e-5  # below it, the smallest ball's gain is lost in rounding
_ROUNDING = 1e-13  # the least relative decrease that counts
_MOST_STARTS = 10**4
_LEAST_STEPS = 10
_COPIES_PER_START = 20  # arrays like the weights that the search holds, over the three balls
_LEVELLED_OFF = 2  # away from a minimum, a ball ten times as wide gains ten times as much or more


@dataclass(frozen=True)
class LocalTest:
    """The lowest points found in three balls around a network.

    Attributes:
        radii: Of the balls, falling, relative to the weights' norm.
        decreases: How far the objective falls in each, relative to its value. 0 means not at all.
        direction: Arrays that lower the objective when added to the weights, from the smallest ball
            that has any; or None. The decrease was confirmed by `DUFM.objective`.
    """

    radii: tuple[float, ...]
    decreases: tuple[float, ...]
    direction: list[FloatArray] | None

    @property
    def is_minimum(self) -> bool:
        """Whether the two smaller balls hold no lower point. This is evidence, and not a proof."""
        return not any(self.decreases[1:])

    @property
    def near_minimum(self) -> bool:
        """Whether the largest ball gains under twice what the next does, as after training."""
        return self.is_minimum or self.decreases[0] < _LEVELLED_OFF * self.decreases[1]


def local_minimum(
    p: DUFM,
    weights: Solution | Sequence[ArrayLike],
    *,
    radius: float = 1e-2,
    starts: int = 8,
    steps: int = 2000,
    seed: int = 0,
    device: DeviceChoice = None,
) -> LocalTest:
    """Look for a lower point near a network θ: minimise F(θ + d) over ‖d‖ ≤ r ‖θ‖, in float64.

    Args:
        p: The problem.
        weights: ``[H1, W1, ..., WL]`` or a solution. Without LayerNorm, pad them to let new
            neurons grow.
        radius: The r of the largest ball. The others are a tenth and a hundredth of it.
        starts: Random starts in each ball.
        steps: Of projected Adam from each start.
        seed: Of the starts.
        device: The default is a GPU if there is one.

    Examples:
        >>> p = DUFM(L=1, K=3, weight_decay=0.01)
        >>> local_minimum(p, [np.zeros((3, 3))] * 2, steps=100).is_minimum  # a saddle
        False
    """
    check_problem(p)
    centre = p.checked(weights.weights() if isinstance(weights, Solution) else weights)
    radii = number("radius", radius, _SMALLEST_RADIUS, 1) * _BALLS
    starts = whole("starts", starts, most=_MOST_STARTS)
    steps = whole("steps", steps, _LEAST_STEPS)
    rng = np.random.default_rng(whole("seed", seed, 0))
    check_size(_COPIES_PER_START * starts * sum(matrix.size for matrix in centre))
    where = choose_device(device)

    points = BallSearch(p, centre, radii.repeat(starts), steps, rng).lowest_points(where)
    at_centre = p.objective(centre)
    decreases = []
    direction: list[FloatArray] | None = None
    for ball in range(len(radii)):
        moves: list[list[FloatArray]] = [
            [found - given for found, given in zip(point, centre, strict=True)]
            for point in points[ball * starts : (ball + 1) * starts]
        ]
        losses = [p.objective(_moved(centre, move)) for move in moves]
        gains = [1 - loss / at_centre if at_centre else 0.0 for loss in losses]
        best = int(np.argmax(gains))
        if gains[best] > _ROUNDING:
            decreases.append(float(gains[best]))
            direction = moves[best]
        else:
            decreases.append(0.0)
    return LocalTest(tuple(radii.tolist()), tuple(decreases), direction)


def _moved(weights: Sequence[FloatArray], move: Sequence[FloatArray]) -> list[FloatArray]:
    return [matrix + change for matrix, change in zip(weights, move, strict=True)]
