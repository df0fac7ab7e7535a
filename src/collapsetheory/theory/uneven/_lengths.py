"""A direct sum at its best class lengths, classifier and bias.

Multiplying a column of X by s_k multiplies that class's mean in every layer by s_k. A block's
factors are cheapest when X and W1 share the singular values of W1 X evenly and all L have the same
norm. Their penalty is then

    (L λ̄/2) (‖W1 X diag(s)‖_*² ‖W2‖² ⋯ ‖W_{L-1}‖²)^(1/L),

with the nuclear norm. In DNC each class is a block of its own. Within a piece, classes of one size
share their s.
"""

import math

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray
from collapsetheory.theory.arithmetic import floats
from collapsetheory.theory.blocks import Factors, Means, directions
from collapsetheory.theory.uneven._network import Network, Piece
from collapsetheory.theory.uneven._quasi_newton import Arrays, minimised
from collapsetheory.theory.uneven._reduced import Reduced

_EVALUATIONS_A_ROUND = 40  # between two searches for classes to drop
_FADED = 1e-4  # a class whose s is this share of the largest in its block is on its way to zero


class _Block:
    """A piece's factors, and what they cost at any lengths of its classes."""

    def __init__(self, piece: Piece, factors: Factors) -> None:
        self.classes, self.is_orthogonal = piece.classes, piece.is_orthogonal
        self._factors, self._L = factors, len(factors)
        if self.is_orthogonal:
            self._products = np.prod([factor.diagonal() for factor in factors], axis=0)
        else:
            self._basis, triangle = np.linalg.qr(factors[1])
            self._second_layer = triangle @ factors[0]  # W1 X, in that basis
            self._log_rest = math.fsum(math.log(np.vdot(W, W)) for W in factors[2:])

    def costs(self, lengths: FloatArray) -> FloatArray:
        """Return each class's part of a factor's squared norm, which is its penalty's slope too."""
        if self.is_orthogonal:
            return floats((self._products * lengths) ** (2 / self._L))
        if not lengths.any():
            return lengths
        _, values, right = np.linalg.svd(self._second_layer * lengths, full_matrices=False)
        return floats(values @ right**2 / values.sum() * self._squared_norm(values))

    def cheapest(self, lengths: FloatArray) -> Factors:
        """Return the factors that have those costs."""
        if self.is_orthogonal:
            return [np.diag(np.sqrt(self.costs(lengths)))] * self._L
        factors = [np.zeros_like(factor) for factor in self._factors]
        if not lengths.any():
            return factors
        left, values, right = np.linalg.svd(self._second_layer * lengths, full_matrices=False)
        factors[0][: len(values)] = np.sqrt(values)[:, None] * right * (lengths > 0)
        factors[1][:, : len(values)] = self._basis @ left * np.sqrt(values)
        factors[2:] = self._factors[2:]
        norm = math.sqrt(self._squared_norm(values))
        return [factor * (norm / np.linalg.norm(factor)) for factor in factors]

    def _squared_norm(self, values: FloatArray) -> float:
        return float(np.exp((2 * np.log(values.sum()) + self._log_rest) / self._L))


class _Lengths:
    """The objective over λ̄, in the logarithms of the lengths and the last layer's variables.

    Attributes:
        groups: For each class, which length it has.
        is_kept: Whether each class is away from zero.
        readers: Orthonormal columns on which the classifier reads the last layer.
        means: The last class means in that basis, at lengths of 1.
    """

    def __init__(self, reduced: Reduced, network: Network) -> None:
        self._reduced, self._network = reduced, network
        means = reduced.layers(network.factors)[-1]
        self.is_kept: BoolArray = np.count_nonzero(means, axis=0) > 0
        self._blocks: dict[int, _Block] = {}
        owners = np.full(reduced.K, -1)
        for position, (piece, places) in enumerate(network.places()):
            if self.is_kept[piece.classes].any():
                factors = [W[place] for W, place in zip(network.factors, places, strict=True)]
                self._blocks[position] = _Block(piece, factors)
                owners[piece.classes] = position
        kinds = np.stack([owners, reduced.shares], axis=1)
        self.groups = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()

        # Principal axes keep the classifier's entries apart, as its descent needs.
        if all(block.is_orthogonal for block in self._blocks.values()):
            self.readers: FloatArray = np.eye(len(means))
        elif reduced.has_ridge:  # any basis will do, and this one is quicker
            self.readers = np.linalg.qr(means[:, self.is_kept]).Q
        else:
            self.readers = directions(means[:, self.is_kept]).left
        self.means: Means = self.readers.T @ means

    def start(self) -> Arrays:
        """Return the variables of the network as it came."""
        logs, network = np.zeros(self.groups.max() + 1), self._network
        if self._reduced.has_ridge:
            return [logs]
        return [logs, network.classifier @ self.readers, network.bias]

    def __call__(self, variables: Arrays) -> tuple[FloatArray, Arrays]:
        lengths = self._lengths(variables)
        means, costs = self.means * lengths, self._costs(lengths)
        last = self._reduced.last_layer(means, variables[1:])
        of_logs = np.bincount(self.groups, last.in_log_lengths() + costs)
        return last.value + self._reduced.L / 2 * costs.sum(), [floats(of_logs), *last.gradients]

    def curvatures(self, variables: Arrays) -> Arrays:
        """Estimate the second derivatives. A dropped class has none, and gets 1."""
        lengths = self._lengths(variables)
        of_classes, others = 2 * self._costs(lengths), []
        if not self._reduced.has_ridge:
            of_fit, *others = self._reduced.curvatures(self.means * lengths, *variables[1:])
            of_classes += of_fit
        of_logs = np.bincount(self.groups, of_classes)
        return [np.where(of_logs > 0, of_logs, 1), *others]

    def drop(self, variables: Arrays) -> bool:
        """Drop the blocks that cost more than they gain at the present bias. Say if any did."""
        reduced, lengths = self._reduced, self._lengths(variables)
        means, decay = self.means * lengths, reduced.searched_decay
        classifier, bias = reduced.classifier_and_bias(means, variables[1:], decay)
        at_zero = reduced.fits(np.repeat(bias, reduced.K, axis=1)).values
        gains = reduced.shares * (at_zero - reduced.fits(classifier @ means + bias).values)
        profits = gains - (reduced.L + 1) / 2 * decay * self._costs(lengths)
        was_kept = self.is_kept.copy()
        for block in self._blocks.values():
            own = block.classes
            if block.is_orthogonal:
                self.is_kept[own] &= np.bincount(self.groups, profits)[self.groups[own]] > 0
            else:
                has_faded = lengths[own] < _FADED * lengths[own].max()
                self.is_kept[own] &= (profits[own].sum() > 0) & ~has_faded
        return bool((was_kept != self.is_kept).any())

    def network(self, variables: Arrays) -> Network:
        """Return the network of the variables."""
        lengths, start = self._lengths(variables), self._network
        factors = [np.zeros_like(factor) for factor in start.factors]
        for position, (piece, places) in enumerate(start.places()):
            if position in self._blocks:
                own = self._blocks[position].cheapest(lengths[piece.classes])
                for factor, place, matrix in zip(factors, places, own, strict=True):
                    factor[place] = matrix
        reduced, means = self._reduced, self.means * lengths
        classifier, bias = reduced.classifier_and_bias(means, variables[1:], reduced.decay)
        fires = reduced.layers(factors)[-1].any(axis=1)
        classifier = classifier @ self.readers.T * fires
        return start._replace(factors=factors, classifier=classifier, bias=bias)

    def _lengths(self, variables: Arrays) -> FloatArray:
        return np.where(self.is_kept, np.exp(variables[0])[self.groups], 0)

    def _costs(self, lengths: FloatArray) -> FloatArray:
        costs = np.zeros(len(lengths))
        for block in self._blocks.values():
            costs[block.classes] = block.costs(lengths[block.classes])
        return costs


def refitted(reduced: Reduced, network: Network, evaluations: int) -> Network:
    """Descend on a network's class lengths, classifier and bias, and drop what does not pay.

    Args:
        reduced: The problem.
        network: The start. With one weight matrix, its pieces must be orthogonal.
        evaluations: About the most gradients to take.
    """
    objective = _Lengths(reduced, network)
    variables = objective.start()
    while evaluations > 0:
        budget = min(evaluations, _EVALUATIONS_A_ROUND)
        descent = minimised(objective, variables, objective.curvatures(variables), budget)
        variables, evaluations = descent.arrays, evaluations - budget
        if not objective.drop(variables) and descent.is_at_rest:
            break
    return min(objective.network(variables), network, key=reduced.loss)


def at_rest(reduced: Reduced, network: Network) -> Network:
    """Return `refitted`, with enough gradients to reach the minimum."""
    return refitted(reduced, network, reduced.evaluations_to_rest(network))
