"""L-BFGS on a list of arrays. scipy has it too, but takes longer to load than this takes to run."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray

Arrays: TypeAlias = list[FloatArray]

_MEMORY = 6  # steps
_ENOUGH_FALL = 1e-4  # of what the slope promises (Armijo's rule)
_SHORTENING = 0.3
_AT_REST = 1e-14  # the promised fall, as a share of the value


class Descent(NamedTuple):
    """Where a descent ended, the value there, and whether it came to rest."""

    arrays: Arrays
    value: float
    is_at_rest: bool


@np.errstate(all="ignore")  # a step that overflows is shortened
def minimised(
    objective: Callable[[Arrays], tuple[FloatArray, Arrays]],
    start: Sequence[FloatArray],
    curvatures: Sequence[FloatArray],
    evaluations: int,
) -> Descent:
    """Descend from `start`. The value never rises.

    Args:
        objective: Returns a positive value, and its gradient in each array.
        start: The arrays.
        curvatures: Rough second derivatives in each entry.
        evaluations: The most calls of `objective`, after the first.

    Examples:
        >>> bowl = lambda x: (1 + x[0] @ x[0], [2 * x[0]])
        >>> minimised(bowl, [np.array([3.0])], [np.ones(1)], evaluations=9).value
        1.0
    """
    ends = np.cumsum([array.size for array in start])[:-1]
    units = 1 / np.sqrt(_flat(curvatures))

    def arrays_at(point: FloatArray) -> Arrays:
        parts = np.split(point * units, ends)
        return [part.reshape(array.shape) for part, array in zip(parts, start, strict=True)]

    def evaluate(point: FloatArray) -> tuple[float, FloatArray]:
        try:
            value, gradients = objective(arrays_at(point))
        except np.linalg.LinAlgError:
            return np.inf, np.zeros_like(point)
        return float(value), _flat(gradients) * units

    point = _flat(start) / units
    value, gradient = evaluate(point)
    history: deque[tuple[FloatArray, FloatArray, float]] = deque(maxlen=_MEMORY)
    step = -gradient
    for _ in range(evaluations):
        promised = -float(gradient @ step)
        if not promised > _AT_REST * value:
            return Descent(arrays_at(point), value, is_at_rest=True)
        new_value, new_gradient = evaluate(point + step)
        if not new_value <= value - _ENOUGH_FALL * promised:
            step = _SHORTENING * step
            continue
        change = new_gradient - gradient
        if (bend := float(step @ change)) > 0:
            history.append((step, change, bend))
        point, value, gradient = point + step, new_value, new_gradient
        step = _newton_step(gradient, history)
    return Descent(arrays_at(point), value, is_at_rest=False)


def _newton_step(
    gradient: FloatArray, history: Sequence[tuple[FloatArray, FloatArray, float]]
) -> FloatArray:
    """Nocedal's two loops, over the past steps, their changes of gradient and the products."""
    direction, weights = -gradient, []
    for step, change, bend in reversed(history):
        weights.append(step @ direction / bend)
        direction -= weights[-1] * change
    if history:
        _, change, bend = history[-1]
        direction *= bend / (change @ change)
    for (step, change, bend), weight in zip(history, reversed(weights), strict=True):
        direction += (weight - change @ direction / bend) * step
    return direction


def _flat(arrays: Sequence[FloatArray]) -> FloatArray:
    return np.concatenate([array.ravel() for array in arrays])
