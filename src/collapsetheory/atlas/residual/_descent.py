"""A short descent on the class means and blocks of residual networks.

The classifier is a ridge regression throughout, so a small decay does not slow it. A count of
operations sets the number of steps, so the result does not depend on the clock.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from collapsetheory._core.arrays import FloatArray
from collapsetheory.atlas._adam import adam
from collapsetheory.atlas.residual._amplified import Amplified
from collapsetheory.atlas.residual._network import ResidualNetwork
from collapsetheory.theory.blocks import Factors, directions
from collapsetheory.theory.model import DUFM, FOUND_BY_SEARCH, padded

Stacks: TypeAlias = list[NDArray[np.float64]]  # of each matrix: network, row, column
Matrices: TypeAlias = Sequence[FloatArray]  # or stacks of them

_BUDGET = 1.2e11  # in floating-point operations of matrix products: about 3 s
_WORK_PER_ENTRY = 300  # Adam's step on one weight takes as long as so many of those
_WORK_PER_BLOCK = 3e5  # and so do numpy's calls for one block
_FEWEST_STEPS, _MOST_STEPS = 150, 1200
_ENOUGH_STEPS = 500  # for one start; the budget is shared only if each gets so many
_MOST_STARTS = 4
_RATE = 0.1  # of the root mean square of M1's entries, in the variables of `_Landscape`
_NOISE = 0.02  # of each matrix's root mean square; it wakes spare neurons, and breaks symmetries


class Descended(ResidualNetwork):
    """Given class means and blocks, under their best classifier. Its scale is the norm of M1."""

    def __init__(self, problem: DUFM, factors: Sequence[FloatArray], origin: str) -> None:
        self.problem, self.origin, self.citation = problem, origin, FOUND_BY_SEARCH
        last_means = problem.architecture.features(list(factors))[-1]
        left, values, right = np.linalg.svd(last_means, full_matrices=False)
        ridge = problem.K * problem.weight_decays[-1]
        self._weights = [*factors, (right.T * values / (values**2 + ridge)) @ left.T]
        # From the spectrum, since under a tiny decay the outputs' rounding would swamp the fit.
        self.fit = float(np.mean((ridge / (values**2 + ridge)) ** 2)) / 2
        squares = [np.vdot(matrix, matrix) for matrix in self._weights]
        self.penalty = float(np.dot(problem.collapsed_decays, squares)) / 2
        self.scales = (float(np.linalg.norm(factors[0])),)

    @property
    def widths(self) -> tuple[int, ...]:
        return (len(self._weights[0]),) * self.problem.L

    def _collapsed_weights(self) -> list[FloatArray]:
        return [matrix.copy() for matrix in self._weights]


def work_of_a_step(p: DUFM, width: int) -> float:
    """Estimate the time of one step on one network, in floating-point operations."""
    return p.L * (width**2 * (6 * p.K + _WORK_PER_ENTRY) + _WORK_PER_BLOCK)


def affordable_steps(p: DUFM, width: int) -> int:
    """Return the steps that the budget allows one network, or 0 if they are too few to help."""
    steps = int(_BUDGET / work_of_a_step(p, width))
    return steps if steps >= _FEWEST_STEPS else 0


def descents_from(p: DUFM, starts: Sequence[Amplified], width: int) -> list[Descended]:
    """Descend from as many of the first starts as the budget allows, each at the given width."""
    steps = affordable_steps(p, width)
    starts = starts[: min(max(steps // _ENOUGH_STEPS, 1), _MOST_STARTS)]
    landscape = _Landscape(p, starts[0].loss)
    rng = np.random.default_rng(0)
    points: list[Factors] = [
        [
            matrix + rng.normal(0, _NOISE * np.sqrt(np.mean(matrix**2)), matrix.shape)
            for matrix in landscape.point(_resized(start, width))
        ]
        for start in starts
    ]
    steps = min(steps // len(starts), _MOST_STEPS)
    ends = adam(points, landscape.write_gradient, steps, _RATE, np.float64)
    return [
        Descended(p, landscape.factors(end), f"descent from {start.origin}")
        for start, end in zip(starts, ends, strict=True)
    ]


def cut_to_width(solution: Amplified) -> Descended:
    """Drop the neurons that its problem has no room for, and fit the classifier again."""
    p = solution.problem
    factors = _resized(solution, p.width or solution.width)
    return Descended(p, factors, f"{solution.origin}, cut to width {p.width}")


class _Landscape:
    """The objective over a typical loss, in variables whose penalty is half their square."""

    def __init__(self, p: DUFM, typical_loss: float) -> None:
        self._units = list(np.sqrt(typical_loss / p.collapsed_decays[:-1]))
        self._ridge = p.K * p.weight_decays[-1] * np.eye(p.K)
        self._weight = p.weight_decays[-1] / typical_loss

    def point(self, factors: Sequence[FloatArray]) -> list[FloatArray]:
        return [factor / unit for factor, unit in zip(factors, self._units, strict=True)]

    def factors(self, point: Sequence[FloatArray]) -> list[FloatArray]:
        return [variable * unit for variable, unit in zip(point, self._units, strict=True)]

    def write_gradient(self, stacks: Stacks, gradients: Stacks) -> None:
        """The fit and the classifier's penalty add up to λ_L/2 tr (M_L' M_L + K λ_L I)⁻¹."""
        layers, masks = forward(self._units, stacks)
        inverse = np.linalg.inv(layers[-1].mT @ layers[-1] + self._ridge)
        slope = -(layers[-1] @ inverse) @ (self._weight * inverse)
        slopes = backward(self._units, stacks, layers, masks, slope)
        for gradient, values in zip(gradients, slopes, strict=True):
            gradient[:] = values


def forward(units: Sequence[FloatArray], variables: Matrices) -> tuple[Matrices, Matrices]:
    """Return each layer's class means, and each block's unit wherever its ReLU passes.

    M1 and the blocks are the `variables` times their `units`.
    """
    layers, masks = [units[0] * variables[0]], []
    for unit, variable in zip(units[1:], variables[1:], strict=True):
        branch = variable @ layers[-1]
        masks.append(unit * (branch > 0))
        layers.append(layers[-1] + masks[-1] * branch)
    return layers, masks


def backward(
    units: Sequence[FloatArray],
    variables: Matrices,
    layers: Matrices,
    masks: Matrices,
    slope: FloatArray,
) -> Stacks:
    """Turn a gradient in the last class means into one in the variables, and add their decay."""
    gradients: Stacks = []
    for l in reversed(range(1, len(variables))):
        of_branch = masks[l - 1] * slope
        gradients.insert(0, of_branch @ layers[l - 1].mT + variables[l])
        slope = slope + variables[l].mT @ of_branch
    return [units[0] * slope + variables[0], *gradients]


def _resized(start: Amplified, width: int) -> list[FloatArray]:
    """Return M1 and the blocks at a width, with the last neurons that best span the classes."""
    from scipy.linalg import qr

    p, weights = start.problem, start._collapsed_weights()
    if start.width <= width:
        return padded(weights, [width] * p.L)[:-1]
    means, earlier = p.architecture.features(weights)[-1], sum(start.core.widths[:-1])
    spanned = directions(means[:earlier]).right
    unspanned = means[earlier:] - means[earlier:] @ spanned.T @ spanned
    *_, best_first = qr(unspanned.T, mode="r", pivoting=True)
    kept = np.append(np.arange(earlier), earlier + best_first)[:width]
    M1, *blocks, _ = weights
    return [M1[kept], *(W[np.ix_(kept, kept)] for W in blocks)]
