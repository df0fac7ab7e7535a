"""One layer's class means and variances, and what is rounding in them.

The uncentred means are the only matrix of classes × width that is made here. Whatever else has
that shape comes a block of classes at a time.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.ranks import rank_of
from collapsetheory._core.rounding import (
    DOUBLE,
    DOUBLE_EPS,
    Matrix,
    Rounding,
    entry_errors,
    largest_size,
)
from collapsetheory.measure._collapse.gathering.class_index import LeftOut, positions_in
from collapsetheory.measure._collapse.sums import FirstPass
from collapsetheory.measure._input import LabelVector, check_size
from collapsetheory.measure._spans import CACHED_VALUES, spans
from collapsetheory.measure._undefined import UndefinedError

Means: TypeAlias = Annotated[FloatArray, "class", "feature"]
ClassValues: TypeAlias = Annotated[FloatArray, "class"]
SomeClasses: TypeAlias = slice | IntArray  # as indices of the sorted labels

_MEAN_ERROR = 16 * DOUBLE_EPS  # of our own float64 sums, relative to the size of their terms
_SHORT_SUM = 256  # terms; the error of a longer sum grows with the root of its length
CLASSES_IN_A_PRODUCT = 2048  # or in a QR decomposition; more would take memory and gain little


class MeanSpan(NamedTuple):
    """The space that the centred class means span.

    Attributes:
        spreads: The singular values of the centred means, largest first.
        axes: An orthonormal basis, with a column for each of those.
    """

    spreads: Annotated[FloatArray, "axis"]
    axes: Annotated[FloatArray, "feature", "axis"]

    def leading(self, tolerance: float) -> "MeanSpan":
        """The part with spreads above `tolerance` times the largest; at least one axis."""
        rank = max(int(rank_of(self.spreads, tolerance)), 1)
        return MeanSpan(self.spreads[:rank], self.axes[:, :rank])


class ClassStatistics:
    """What the first pass tells of one layer, on the host. It holds until the next batch is added.

    The classes are in the order of their labels. Σ_W averages over samples. Σ_B and the global
    mean give every class the same weight. With fewer than two classes, only the attributes hold.

    Args:
        first_pass: The sums.
        min_count: Classes with fewer samples are left out.
        outside: The statistics of data from outside the classes, taken as one class.

    Attributes:
        name: How messages refer to the layer.
        place: Where its features are.
        labels: The classes.
        counts: The number of samples in each.
        left_out: How many classes and samples do not count.
        means: The uncentred means.
        variances: The mean squared distance of each class's samples from its mean.
        has_mixed_scatter: Whether outer products would hold classes that are left out.
    """

    def __init__(
        self, first_pass: FirstPass, min_count: int = 1, outside: "ClassStatistics | None" = None
    ) -> None:
        index = first_pass.index
        is_kept = index.counts >= min_count
        rare_counts = index.counts[~is_kept]
        self.name = first_pass.name
        self.place = first_pass.place
        self.min_count = min_count
        self.outside = outside
        self.labels: LabelVector = index.labels[is_kept]
        self.counts: Annotated[IntArray, "class"] = index.counts[is_kept]
        self.left_out = LeftOut(len(rare_counts), int(rare_counts.sum()), first_pass.ignored_count)
        self._rare_labels = index.labels[~is_kept]
        self._ignored = first_pass.ignored
        self._precision = first_pass.precision
        self._slots = index.slots[is_kept]
        self._sums = first_pass.fetch()
        if outside is not None and self.width not in (0, outside.width):
            raise InputError(
                f"{outside.name} must have the {self.width} features of {self.name}, "
                f"got {outside.width}"
            )

        self.has_mixed_scatter = bool(np.any(rare_counts > 1))  # one sample has no scatter
        self._outer_products = None if self.has_mixed_scatter else first_pass.outer_products

        self.means: Means = np.empty((self.K, self.width))
        squares = self._sums.squares[self._slots] / self.counts
        self.variances: ClassValues = squares.copy()
        for block in self.blocks():
            shifts = self._shifts(block)
            np.add(self._sums.anchors[self._slots[block]], shifts, out=self.means[block])
            self.variances[block] = np.maximum(squares[block] - np.vecdot(shifts, shifts), 0.0)
        if self.K > 0:  # the sizes of features that came unchecked
            sizes = [self.means.max(), -self.means.min(), np.sqrt(squares.max() / self.width)]
            check_size(self.name, largest_size(self.name, np.array(sizes)))
        size = np.sqrt(np.sum(self.norms**2 + squares * (1 + self.counts / _SHORT_SUM)))
        self._resolution = float(_MEAN_ERROR * size)  # means closer than this are equal

    @property
    def K(self) -> int:
        """The number of classes."""
        return len(self.labels)

    @property
    def width(self) -> int:
        """The number of features."""
        return int(self._sums.totals.shape[1])

    def blocks(self) -> list[slice]:
        """The classes, in blocks whose means stay in the cache."""
        return spans(self.K, CACHED_VALUES // max(self.width, 1))

    def indices_of(self, labels: LabelVector) -> Annotated[IntArray, "sample"]:
        """The class of each sample of a second pass, or -1 if it is left out."""
        indices = positions_in(self.labels, labels)
        others = labels[indices < 0]
        if np.any(self._ignored.kept(others) & (positions_in(self._rare_labels, others) < 0)):
            raise InputError("the loader must give the same classes on its second pass")
        return indices

    @cached_property
    def norms(self) -> ClassValues:
        """The length of each uncentred mean."""
        return _lengths(self.means)

    @cached_property
    def global_mean(self) -> Annotated[FloatArray, "feature"]:
        """The mean of the class means."""
        return self._first_anchor + self._centre

    def centred(self, classes: SomeClasses) -> Means:
        """Some class means less the global mean, as a new array."""
        means = self._from_first_anchor(classes)
        means -= self._centre
        return means

    def check_distinct(self) -> None:
        """Raise `UndefinedError` if the means all coincide."""
        if self._coincide:
            raise UndefinedError(f"undefined: every class has the same mean in {self.name}")

    def check_nonzero(self) -> None:
        """Raise `UndefinedError` if the means all vanish."""
        if self.norms.max() <= self.noise_reach and self._vanishes(self._root):
            raise UndefinedError(f"undefined: every class mean is zero in {self.name}")

    def centred_norms(self) -> ClassValues:
        """The length of each centred mean, after `check_distinct`."""
        self.check_distinct()
        return self._centred_norms

    def centred_means(self) -> Means:
        """All the centred means, as a new array, after `check_distinct`."""
        self.check_distinct()
        return self.centred(slice(None))

    def nonzero_means(self) -> Means:
        """The uncentred means, after `check_nonzero`."""
        self.check_nonzero()
        return self.means

    def cancel(self, classes: IntArray, factors: FloatArray, *, centred: bool = True) -> bool:
        """Whether the means of a few classes, times these factors, sum to nothing but rounding."""
        total = factors @ (self.centred(classes) if centred else self.means[classes])
        if np.linalg.norm(total) <= self._resolution * np.abs(factors).max():
            return True
        if self._rounding is None:
            return False
        errors = np.abs(factors) @ self._errors(classes)
        if centred:
            errors += abs(factors.sum()) * self._rounding.mean_row_errors
        return bool(np.all(np.abs(total) <= 2 * errors))

    @property
    def noise_reach(self) -> float:
        """No larger singular value of the means can be errors, whether ours or the input's."""
        return max(self._resolution, 0.0 if self._rounding is None else self._rounding.reach)

    @cached_property
    def _centred_root(self) -> Matrix:
        """The centred means M̄, or with more classes than features a smaller R with RᵀR = M̄ᵀM̄."""
        if self.width >= self.K:
            return self.centred(slice(None))
        root: Matrix = np.zeros((0, self.width))
        for block in spans(self.K, max(CLASSES_IN_A_PRODUCT, 2 * self.width)):
            root = triangular_factor(np.vstack([root, self.centred(block)]))
        return root

    @cached_property
    def _root(self) -> Matrix:
        """It is one row longer than the centred root, since MᵀM = M̄ᵀM̄ + Kμμᵀ."""
        if self.width >= self.K:
            return self.means
        return np.vstack([self._centred_root, np.sqrt(self.K) * self.global_mean])

    @cached_property
    def spectrum(self) -> ClassValues:
        """The K singular values of the uncentred means, with zeros for those that are rounding."""
        values = np.linalg.svd(self._root, compute_uv=False)
        values = values[: self._rank_above_rounding(self._root, values)]
        return np.concatenate([values, np.zeros(self.K - len(values))])

    @cached_property
    def span(self) -> MeanSpan:
        """The span of the centred means, without the directions that are rounding."""
        self.check_distinct()
        axes, spreads, _ = np.linalg.svd(self._centred_root.T, full_matrices=False)
        noise = max(self._resolution, spreads[0] * len(spreads) * DOUBLE_EPS)
        rank = max(min(int(np.count_nonzero(spreads > noise)), self.K - 1), 1)
        rank = self._rank_above_rounding(self._centred_root, spreads[:rank])
        return MeanSpan(spreads[:rank], axes[:, :rank])

    @cached_property
    def within(self) -> Annotated[FloatArray, "feature", "feature"] | None:
        """Σ_W, if the first pass kept the outer products of just these classes."""
        if self._outer_products is None:
            return None
        scatter = self.place.fetch(self._outer_products).copy()
        for block in spans(self.K, CLASSES_IN_A_PRODUCT):
            shifts = self._shifts(block) * np.sqrt(self.counts[block, None])
            scatter -= shifts.T @ shifts
        within: FloatArray = scatter / self.counts.sum()
        return within

    def _shifts(self, classes: SomeClasses) -> Means:
        """Each mean less its class's anchor."""
        return self._sums.totals[self._slots[classes]] / self.counts[classes, None]

    @cached_property
    def _first_anchor(self) -> Annotated[FloatArray, "feature"]:
        return np.array(self._sums.anchors[self._slots[0]], dtype=float)

    def _from_first_anchor(self, classes: SomeClasses) -> Means:
        """Means less one sample, in which a common offset cancels exactly."""
        means: Means = self._sums.anchors[self._slots[classes]] - self._first_anchor
        means += self._shifts(classes)
        return means

    @cached_property
    def _centre(self) -> Annotated[FloatArray, "feature"]:
        """The global mean less that sample."""
        totals = [self._from_first_anchor(block).sum(axis=0) for block in self.blocks()]
        centre: FloatArray = np.sum(totals, axis=0) / self.K
        return centre

    @cached_property
    def _centred_norms(self) -> ClassValues:
        return np.concatenate([_lengths(self.centred(block)) for block in self.blocks()])

    @cached_property
    def _coincide(self) -> bool:
        return self._centred_norms.max() <= self.noise_reach and self._vanishes(self._centred_root)

    def _vanishes(self, root: Matrix) -> bool:
        if np.linalg.norm(root) <= self._resolution:
            return True
        return self._rounding is not None and self._rounding.explains(root)

    def _rank_above_rounding(self, root: Matrix, values: FloatArray) -> int:
        """How many of a root's leading singular values are not rounding; at least one."""
        if self._rounding is None or values[-1] > self._rounding.reach:
            return len(values)
        return max(min(self._rounding.rank(root), len(values)), 1)

    @cached_property
    def _rounding(self) -> Rounding | None:
        """What the means' errors can explain; None if the samples are exact."""
        return None if self._precision == DOUBLE else Rounding(self._errors_by_block)

    def _errors_by_block(self) -> Iterator[Means]:
        return map(self._errors, self.blocks())

    def _errors(self, classes: SomeClasses) -> Means:
        """The errors that some means inherit from their samples."""
        squares = self.means[classes] ** 2
        variances = self.variances[classes, None]
        if not self._precision.coarse:
            return entry_errors(self._precision, squares + variances / self.width)
        # Coarse errors are large enough to hide signal, so here it matters that they average out.
        slots, counts = self._slots[classes], self.counts[classes, None]
        by_feature = self._sums.feature_squares[slots] / counts - self._shifts(classes) ** 2
        squares += np.clip(by_feature, 0.0, variances)  # the float32 sums may have overflowed
        return entry_errors(self._precision, squares, self._sums.ties[slots] / counts)


def triangular_factor(A: Matrix) -> Matrix:
    """The upper triangular R of A = QR, so that RᵀR = AᵀA."""
    return np.asarray(np.linalg.qr(A, mode="r"))


def _lengths(rows: Means) -> ClassValues:
    lengths: ClassValues = np.sqrt(np.vecdot(rows, rows))  # `norm` would copy the matrix
    return lengths
