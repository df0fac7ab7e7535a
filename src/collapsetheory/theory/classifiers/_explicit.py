"""The classifiers of a block that is known by its matrices."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory.theory._citations import FOUND_BY_SEARCH
from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Number
from collapsetheory.theory.blocks import (
    Block,
    Deepened,
    ExactMatrix,
    Means,
    Witness,
    directions,
    integer_array,
    numbers,
    square_roots,
)
from collapsetheory.theory.classifiers._at_a_decay import Fitted, best_classifiers, minima_from
from collapsetheory.theory.classifiers._dense import DenseProgram
from collapsetheory.theory.classifiers._max_margin import MaxMargin, least_margins, max_margin
from collapsetheory.theory.classifiers._program import (
    Coordinates,
    MarginProgram,
    MatrixProgram,
    PerProblem,
    inner,
)
from collapsetheory.theory.classifiers._quick_measures import usual_mean_margin
from collapsetheory.theory.classifiers._readout import Exactly, ProgramReadout, Rows, exact_numbers

_PARALLEL = 1e-14  # two classes whose cosine is this close to 1 cannot be told apart in floats
_FINEST_EXACT_ENTRY = 2**-20  # a closed form's means are taken as exact if they are multiples of it


class Trained(Witness):
    """A witness that comes with logits, so that its loss is no higher than they make it.

    Attributes:
        logits: Of each class's row (rows) on each class (columns), at the scale that they had.
    """

    def __init__(
        self,
        matrices: Sequence[ExactMatrix],
        name: str,
        logits: FloatArray,
        citation: str = FOUND_BY_SEARCH,
    ) -> None:
        super().__init__(matrices, name, citation)
        self.logits = logits

    def __reduce__(self) -> tuple[type["Trained"], tuple[object, ...]]:
        return type(self), (self.matrices, self.name, self.logits, self.citation)


class DenseReadout(ProgramReadout):
    """All classifiers. Their rows lie in the span of the last class means."""

    def __init__(self, block: Block, K: int) -> None:
        super().__init__(block, K)
        self._span = directions(block.last_means())

    @property
    def step_work(self) -> float:
        """The multiplications in one of Newton's steps, roughly."""
        own, rank = self.block.K, len(self._span.values)
        return float(own * own * rank * (own + rank))

    @property
    def program(self) -> MarginProgram:
        return self._dense

    @cached_property
    def _dense(self) -> DenseProgram:
        _, values, right = self._span
        points = right.T * values if values.size else np.zeros((self.block.K, 1))
        return DenseProgram.of(FLOAT, points, self.K)

    def _rows_of(self, classifier: Coordinates) -> Rows:
        rows: Rows = self._dense.rows(classifier)[0] @ self._span.left.T
        return rows

    def _exactly(self, arithmetic: Arithmetic, classifier: Coordinates) -> Exactly:
        """In the neurons' own coordinates, since the span is known only in floats."""
        means, log_cost = _exact_means(arithmetic, self.block)
        program = DenseProgram.of(arithmetic, means.T, self.K)
        rows = DenseReadout._rows_of(self, classifier) * np.abs(self.block.last_means()).max()
        return Exactly(program, log_cost, program.in_floats().coordinates(rows))

    @cached_property
    def _max_margin(self) -> MaxMargin:
        """The classes' own directions show whether there is one, and stand in if none is found."""
        own = self._own_directions()
        least = least_margins(self._dense, own)
        if not least[0] > _PARALLEL * np.abs(self._dense.points).max():
            return MaxMargin(own, np.array([np.inf]), np.zeros(1))
        own = own / least[0]
        found = max_margin(self.program)
        return (
            found if found.norms <= inner(own, own) else MaxMargin(own, inner(own, own), np.ones(1))
        )

    def _minimum(self, L: PerProblem, price: PerProblem) -> Fitted:
        best = best_classifiers(self.program, L, price)
        given = self._given()
        if given is None:
            return best
        from_given = minima_from(self.program, L, price, np.zeros(1, dtype=int), given)
        return min(best, from_given, key=lambda found: (found.fit + found.penalty).item())

    def _own_directions(self) -> Coordinates:
        """Each class's row is its own mean's direction, and the shared row is zero."""
        points = self._dense.points
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        return self._centred(points / np.where(lengths > 0, lengths, 1))

    def _given(self) -> Coordinates | None:
        """The classifier that came with the block, unless there is none or it is zero."""
        block = self.block.core if isinstance(self.block, Deepened) else self.block
        if not isinstance(block, Trained) or not self._span.values.size:
            return None
        given = self._centred(block.logits @ self._span.right.T / self._span.values)
        return given if 0 < inner(given, given)[0] < math.inf else None

    def _centred(self, own_rows: FloatArray) -> Coordinates:
        """Add a shared row of zeros, and take the mean of all K rows from each."""
        mean = own_rows.sum(axis=0) / self.K
        shared = -mean if self.block.K < self.K else np.zeros_like(mean)
        return self._dense.coordinates(np.vstack([own_rows - mean, shared]))


class RayReadout(DenseReadout):
    """The multiples of one classifier, for a block that is too large for more.

    It is the one that came with the block, or else that of the classes' own directions.
    """

    is_complete = False

    def __init__(self, block: Block, K: int, *, prefers_given: bool) -> None:
        super().__init__(block, K)
        given = self._given() if prefers_given else None
        classifier = self._own_directions() if given is None else given
        length = math.sqrt(inner(classifier, classifier)[0])
        self._direction = classifier / (length or 1)
        self._given_length = None if given is None else length

    @cached_property
    def program(self) -> MarginProgram:
        return _along(self._dense, self._direction)

    def _rows_of(self, classifier: Coordinates) -> Rows:
        return super()._rows_of(classifier * self._direction)

    def _exactly(self, arithmetic: Arithmetic, classifier: Coordinates) -> Exactly:
        program, log_cost, direction = super()._exactly(arithmetic, self._direction)
        exact = exact_numbers(arithmetic, direction)
        length = square_roots(arithmetic, inner(exact, exact))
        return Exactly(_along(program, exact / length), log_cost, classifier * float(length[0]))

    @cached_property
    def _max_margin(self) -> MaxMargin:
        least = least_margins(self.program, np.ones((1, 1)))
        size = 1 / least if least[0] > _PARALLEL else np.array([np.inf])
        return MaxMargin(size[:, None], size**2, np.ones(1))

    def _minimum(self, L: PerProblem, price: PerProblem) -> Fitted:
        """One descent is enough in one variable."""
        length, program = self._given_length, self.program
        if length is None:
            margins = program.margins(np.ones((1, 1)))
            mean_margin = inner(program.counts, margins)[0] / program.counts.sum()
            wanted = usual_mean_margin(price[0] / self.K)
            length = wanted / mean_margin if mean_margin > _PARALLEL else 0
        starts = np.array([[length]] if length else []).reshape(-1, 1)
        return minima_from(program, L, price, np.zeros(len(starts), dtype=int), starts)


def _along(program: MarginProgram, direction: Coordinates) -> MatrixProgram:
    return MatrixProgram(program.shares, program.counts, program.margins(direction)[..., None])


def _exact_means(arithmetic: Arithmetic, block: Block) -> tuple[Means, Number]:
    """A block's last class means over their largest entry, and the log C that makes them."""
    if isinstance(block, Deepened):  # its copies change the cost alone
        means, log_cost = _exact_means(arithmetic, block.core)
        return means, log_cost + block.log_cost(arithmetic) - block.core.log_cost(arithmetic)
    if isinstance(block, Witness):
        network = block.integers
        exact = numbers(arithmetic, integer_array(network.last_means))
        log_cost = arithmetic.log(arithmetic.number(math.prod(network.norms)))
    else:
        means = block.last_means()
        if (means % _FINEST_EXACT_ENTRY).any():
            raise InputError(
                f"under cross-entropy, the class means of {block.name} are known only in floats; "
                "use ct.from_weights on its weights"
            )
        exact, log_cost = exact_numbers(arithmetic, means), block.log_cost(arithmetic)
    largest = abs(exact.flat[np.abs(block.last_means()).argmax()])
    return exact / largest, log_cost - 2 * arithmetic.log(largest)
