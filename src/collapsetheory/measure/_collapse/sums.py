"""The first pass over labelled features: sums by class, batch by batch, in float64."""

from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.rounding import Precision
from collapsetheory.measure._input import FeatureMatrix, LabelVector
from collapsetheory.measure._spans import CACHED_VALUES, spans

Point: TypeAlias = Annotated[FloatArray, "feature"]


class ClassSums:
    """Sums over the samples of one class, each less the first, so that offsets cost no precision.

    Attributes:
        anchor: The first sample.
        total: The sum of the differences from it.
        squares: The sum of their squared norms.
        feature_squares: Their squares, feature by feature. Gathered for coarse input only.
        ties: How many of them are zero, feature by feature. Likewise.
    """

    def __init__(self, anchor: Point) -> None:
        self.anchor = anchor.astype(float)
        self.count = 0
        self.total = np.zeros(len(anchor))
        self.squares = 0.0
        self.feature_squares: Point | float = 0.0
        self.ties: Point | float = 0.0

    def add(self, differences: FeatureMatrix, by_feature: bool) -> None:
        """Count some samples, given as their differences from the anchor."""
        self.count += len(differences)
        self.total += np.ones(len(differences)) @ differences
        self.squares += float(np.vecdot(differences, differences).sum())
        if by_feature:
            self.feature_squares += np.einsum("ij,ij->j", differences, differences)
            self.ties += np.count_nonzero(differences == 0, axis=0)


class FirstPass:
    """One layer's sums by class. Its memory is classes × width, however many samples come.

    Args:
        name: How messages refer to the layer.
        precision: Of its features.
        scatter: Also sum the outer products, which take width × width. They can stand in for a
            second pass where the data comes only once.
    """

    def __init__(self, name: str, precision: Precision, *, scatter: bool = False) -> None:
        self.name = name
        self.precision = precision
        self.classes: dict[int | str, ClassSums] = {}
        self.outer_products: Annotated[FloatArray, "feature", "feature"] | None = None
        self._wants_scatter = scatter

    def add(self, rows: FeatureMatrix, labels: LabelVector) -> None:
        """Count a batch of at least one sample."""
        order = np.argsort(labels, kind="stable")
        present, starts = np.unique(labels[order], return_index=True)
        by_feature = self.precision.coarse
        blocks = []
        for label, members in zip(present.tolist(), np.split(order, starts[1:]), strict=True):
            if label not in self.classes:
                self.classes[label] = ClassSums(rows[members[0]])
            sums = self.classes[label]
            for span in spans(len(members), CACHED_VALUES // rows.shape[1]):
                differences = rows[members[span]].astype(float, copy=False)
                differences -= sums.anchor
                sums.add(differences, by_feature)
                if self._wants_scatter:
                    blocks.append(differences)
        if self._wants_scatter:
            self._add_outer_products(np.concatenate(blocks))

    def _add_outer_products(self, differences: FeatureMatrix) -> None:
        if self.outer_products is None:
            self.outer_products = differences.T @ differences
        else:
            self.outer_products += differences.T @ differences
