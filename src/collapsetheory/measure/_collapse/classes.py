"""One layer's class means and variances, and what is rounding in them."""

from functools import cached_property
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import DOUBLE, DOUBLE_EPS, Precision, Rounding
from collapsetheory.measure._collapse.sums import ClassSums, FirstPass
from collapsetheory.measure._input import LabelVector
from collapsetheory.measure._undefined import UndefinedError

Means: TypeAlias = Annotated[FloatArray, "class", "feature"]

_MEAN_ERROR = 16 * DOUBLE_EPS  # of our own float64 sums, relative to the size of their terms


class MeanSpan(NamedTuple):
    """The space that the centred class means span.

    Attributes:
        spreads: The singular values of the centred means, largest first.
        axes: An orthonormal basis, with a column for each of those.
        origin: The global mean in that basis.
        centres: The centred means in that basis.
    """

    spreads: Annotated[FloatArray, "axis"]
    axes: Annotated[FloatArray, "feature", "axis"]
    origin: Annotated[FloatArray, "axis"]
    centres: Annotated[FloatArray, "class", "axis"]


class ClassStatistics:
    """What the first pass tells of one layer. The classes are in the order of their labels.

    Σ_W averages over samples. Σ_B and the global mean give every class the same weight.

    Attributes:
        name: How messages refer to the layer.
        labels: The classes.
        counts: The number of samples in each.
        means: Their uncentred means.
        variances: The mean squared distance of each one's samples from its mean.
        within: Σ_W, if the first pass kept the outer products.
    """

    def __init__(self, first_pass: FirstPass) -> None:
        if len(first_pass.classes) < 2:
            only = next(iter(first_pass.classes))
            raise InputError(f"labels must have at least two classes, got only {only!r}")
        self.name = first_pass.name
        self.labels: LabelVector = np.array(sorted(first_pass.classes))
        classes = [first_pass.classes[label] for label in self.labels.tolist()]
        self.counts: Annotated[IntArray, "class"] = np.array([sums.count for sums in classes])

        anchors = np.array([sums.anchor for sums in classes])
        shifts = np.array([sums.total for sums in classes]) / self.counts[:, None]
        self.means: Means = anchors + shifts
        self._centred: Means = anchors - anchors[0] + shifts  # a common offset cancels exactly
        self._centred -= self._centred.mean(axis=0)

        squares = np.array([sums.squares for sums in classes]) / self.counts
        self.variances: FloatArray = np.maximum(squares - np.sum(shifts**2, axis=1), 0.0)
        self.within: Annotated[FloatArray, "feature", "feature"] | None = None
        if first_pass.outer_products is not None:
            scatter = first_pass.outer_products - (shifts.T * self.counts) @ shifts
            self.within = scatter / self.counts.sum()

        size = np.hypot(np.linalg.norm(anchors), np.sqrt(squares.sum()))
        self._resolution = float(_MEAN_ERROR * size)  # means closer than this are equal
        self._rounding = self._rounding_of(first_pass.precision, classes, shifts)

    @property
    def K(self) -> int:
        """The number of classes."""
        return len(self.labels)

    @property
    def width(self) -> int:
        """The number of features."""
        return int(self.means.shape[1])

    def centred_means(self) -> Means:
        """The means less the global mean. It is undefined if they all coincide."""
        if self._vanishes(self._centred):
            raise UndefinedError(f"undefined: every class has the same mean in {self.name}")
        return self._centred

    def nonzero_means(self) -> Means:
        """The uncentred means. It is undefined if they all vanish."""
        if self._vanishes(self.means):
            raise UndefinedError(f"undefined: every class mean is zero in {self.name}")
        return self.means

    def coincide(self, first: int, second: int) -> bool:
        """Whether the means of two classes, given by their indices, differ only by rounding."""
        gap = np.abs(self._centred[first] - self._centred[second])
        if np.linalg.norm(gap) <= self._resolution:
            return True
        if self._rounding is None:
            return False
        errors = self._rounding.errors
        return bool(np.all(gap <= 2 * (errors[first] + errors[second])))

    @cached_property
    def spectrum(self) -> Annotated[FloatArray, "class"]:
        """The K singular values of the uncentred means, with zeros for those that are rounding."""
        values = np.linalg.svd(self.means, compute_uv=False)
        if self._rounding is not None:
            values = values[: max(self._rounding.rank(self.means), 1)]
        return np.concatenate([values, np.zeros(self.K - len(values))])

    def nonzero_spectrum(self) -> Annotated[FloatArray, "class"]:
        """The `spectrum`. It is undefined if the means all vanish."""
        self.nonzero_means()
        return self.spectrum

    @cached_property
    def span(self) -> MeanSpan:
        """The span of the centred means, without the directions that are rounding."""
        centred = self.centred_means()
        axes, spreads, _ = np.linalg.svd(centred.T, full_matrices=False)
        noise = max(self._resolution, spreads[0] * len(spreads) * DOUBLE_EPS)
        rank = min(int(np.count_nonzero(spreads > noise)), self.K - 1)
        if self._rounding is not None:
            rank = min(rank, self._rounding.rank(centred))
        rank = max(rank, 1)
        axes = np.ascontiguousarray(axes[:, :rank])
        return MeanSpan(spreads[:rank], axes, self.means.mean(axis=0) @ axes, centred @ axes)

    def _vanishes(self, means: Means) -> bool:
        if np.linalg.norm(means) <= self._resolution:
            return True
        return self._rounding is not None and self._rounding.explains(means)

    def _rounding_of(
        self, precision: Precision, classes: list[ClassSums], shifts: Means
    ) -> Rounding | None:
        """The errors that the means inherit from the samples; None if those are exact."""
        if precision == DOUBLE:
            return None
        if not precision.coarse:
            return Rounding(precision, self.means**2 + self.variances[:, None] / self.width)
        # Coarse errors are large enough to hide signal, so here it matters that they average out.
        variances = np.array([sums.feature_squares / sums.count for sums in classes]) - shifts**2
        ties = np.array([sums.ties / sums.count for sums in classes])
        return Rounding(precision, self.means**2 + variances, ties)
