"""Newton's method on a classifier's cross-entropy, plus a power of its squared norm:

    fit(u) + price ‖u‖^(2q) / (2q).

At q = 1 that is a ridge penalty, and the problem is convex. At q = 1/(L+1) it is the penalty of a
network whose other factors keep in balance with the classifier.
"""

from typing import NamedTuple

import numpy as np

from collapsetheory._core.arrays import BoolArray
from collapsetheory.theory.arithmetic import Digits, Number
from collapsetheory.theory.blocks import Numbers, numbers
from collapsetheory.theory.classifiers._program import (
    Coordinates,
    MarginProgram,
    PerMargin,
    PerOrbit,
    PerProblem,
    inner,
)

_MOST_STEPS = 200  # about 4 are usual
_MOST_HALVINGS = 40
_ROUNDING = 1e-14  # of the objective, relative
_LEAST_CONVEXITY = 0.05  # along u, as a share of the ridge problem's; below it a step is shortened
_MOST_REFINEMENTS = 500  # each gains about 20 digits


class Penalty(NamedTuple):
    """price ‖u‖^(2q) / (2q), where q is the `power`."""

    price: PerProblem
    power: PerProblem

    def at(self, classifiers: Coordinates) -> PerProblem:
        """Return its value."""
        return self.price * inner(classifiers, classifiers) ** self.power / (2 * self.power)

    def ridge(self, classifiers: Coordinates) -> PerProblem:
        """Return the μ for which its gradient is μ u."""
        return self.price * inner(classifiers, classifiers) ** (self.power - 1)


class Softmax(NamedTuple):
    """A classifier's fit, and the probabilities of the wrong classes and of the right one."""

    fit: PerProblem
    wrong: PerMargin
    right: PerOrbit


class Descent(NamedTuple):
    """Where Newton's method ended.

    Attributes:
        classifiers: u.
        fit: Its fit.
        tangents: By how much u grows as the logarithm of the ridge falls by 1.
        converged: Whether the last step promised less than the tolerance.
    """

    classifiers: Coordinates
    fit: PerProblem
    tangents: Coordinates
    converged: BoolArray


def softmax(program: MarginProgram, classifiers: Coordinates) -> Softmax:
    """Evaluate classifiers, without overflow, and to full relative accuracy at a tiny fit."""
    exponents = np.where(program.counts > 0, -program.margins(classifiers), -np.inf)
    shift = exponents.max(axis=2, initial=0)
    tails = program.counts * np.exp(exponents - shift[..., None])
    excess = tails.sum(axis=2) + np.expm1(-shift)
    fit = inner(program.shares, shift + np.log1p(excess))
    return Softmax(fit, tails / (1 + excess[..., None]), np.exp(-shift) / (1 + excess))


class Newton:
    """One step's matrices, at given classifiers."""

    def __init__(
        self, program: MarginProgram, penalty: Penalty, classifiers: Coordinates, seen: Softmax
    ) -> None:
        ridge = penalty.ridge(classifiers)
        weights = program.shares[..., None] * seen.wrong
        of_right = np.maximum(program.shares * seen.right, np.finfo(float).tiny ** 0.5)
        self._solve = program.solver(ridge, weights, 1 / of_right)
        self._classifiers = classifiers
        self._concavity = 2 * (1 - penalty.power) / inner(classifiers, classifiers)
        self.decay = ridge[:, None] * classifiers
        self.gradient = self.decay - program.pull(weights)

    def step(self, gradient: Coordinates) -> tuple[Coordinates, Coordinates]:
        """Return the step for a gradient, and the tangent.

        The Hessian is the ridge problem's, less a term of rank one along u.
        """
        solved = self._solve(np.stack([-gradient, self.decay], axis=2))
        plain, tangent = solved[:, :, 0], solved[:, :, 1]
        convexity = 1 - self._concavity * inner(self._classifiers, tangent)
        further = self._concavity * inner(self._classifiers, plain)
        further /= np.where(convexity > 0, np.maximum(convexity, _LEAST_CONVEXITY), 1)
        return plain + further[:, None] * tangent, tangent


def descend(
    program: MarginProgram, penalty: Penalty, starts: Coordinates, tolerance: float
) -> Descent:
    """Go from non-zero starts to local minima.

    Args:
        program: The problems.
        penalty: That of each.
        starts: One for each.
        tolerance: The last step promises less than this share of the fit, and of the penalty.
    """
    classifiers, seen = starts, softmax(program, starts)
    count = len(starts)
    found = Descent(starts.copy(), seen.fit.copy(), 0 * starts, np.zeros(count, dtype=bool))
    active = np.arange(count)
    for _ in range(_MOST_STEPS):
        try:
            newton = Newton(program, penalty, classifiers, seen)
            step, tangents = newton.step(newton.gradient)
        except np.linalg.LinAlgError:  # classes too close for floats; the result says so
            break
        scale = np.minimum(seen.fit, inner(newton.decay, classifiers))
        converged = np.abs(inner(newton.gradient, step)) <= tolerance * scale
        moved, seen = downhill(program, penalty, classifiers, seen, step)
        for field, values in zip(found, (moved, seen.fit, tangents, converged), strict=True):
            field[active] = values

        has_moved = (moved != classifiers).any(axis=1)
        going = np.flatnonzero(~converged & has_moved & (scale > _ROUNDING * seen.fit))
        if not going.size:
            break
        classifiers = moved[going]
        if going.size < active.size:
            program, active = program.take(going), active[going]
            penalty = Penalty(*(part[going] for part in penalty))
            seen = Softmax(*(part[going] for part in seen))
    return found


def downhill(
    program: MarginProgram,
    penalty: Penalty,
    classifiers: Coordinates,
    seen: Softmax,
    step: Coordinates,
) -> tuple[Coordinates, Softmax]:
    """Halve each step until it does not raise the objective, and take it."""
    limit = (seen.fit + penalty.at(classifiers)) * (1 + _ROUNDING)
    lengths = np.ones(len(step))
    for halvings in range(_MOST_HALVINGS + 1):
        moved = classifiers + lengths[:, None] * step
        seen = softmax(program, moved)
        too_long = ~(seen.fit + penalty.at(moved) <= limit)
        if not too_long.any():
            break
        lengths[too_long] *= 0.5 if halvings < _MOST_HALVINGS - 1 else 0
    return moved, seen


def refined_loss(
    digits: Digits, program: MarginProgram, L: int, price: Number, start: Coordinates
) -> Number:
    """Return the objective at q = 1/(L+1) to many digits, at a minimum that floats have found.

    The gradient is computed in `digits`, and the steps in floats. An error in the classifier enters
    the objective as its square.
    """
    in_floats, power = program.in_floats(), digits.number(1) / (L + 1)
    penalty = Penalty(np.array([float(price)]), np.array([float(power)]))
    newton = Newton(in_floats, penalty, start, softmax(in_floats, start))
    exp, log1p = np.frompyfunc(digits.exp, 1, 1), np.frompyfunc(digits.log1p, 1, 1)
    exists = in_floats.counts > 0
    classifier: Numbers = numbers(digits, start)
    for _ in range(_MOST_REFINEMENTS):
        tails = program.counts * exp(-np.where(exists, program.margins(classifier), 0))
        totals = tails.sum(axis=2)
        norm = inner(classifier, classifier)[0]
        loss: Number = inner(program.shares, log1p(totals))[0] + norm**power * price / (2 * power)
        weights = tails * (program.shares / (1 + totals))[..., None]
        gradient = classifier * (price * norm ** (power - 1)) - program.pull(weights)
        size = np.abs(gradient).max() or 1
        step = numbers(digits, newton.step((gradient / size).astype(float))[0]) * size
        if abs(inner(gradient, step)[0]) <= loss / 2**digits.bits:
            return loss
        classifier = classifier + step
    raise ArithmeticError("the refinement of a classifier did not converge")
