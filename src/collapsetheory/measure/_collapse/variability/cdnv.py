"""The class-distance normalised variance: NC1, pair of classes by pair."""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.classes import ClassStatistics, Means
from collapsetheory.measure._collapse.layer import MeasuredLayer
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    VARIABILITY_PANEL,
    CollapseMeasure,
)
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._spans import spans, tile_rows
from collapsetheory.measure._undefined import UndefinedError

# A squared distance below this share of the two squared norms has lost four digits to cancellation.
_CANCELLED = 1e-4


def cdnv(
    X: ArrayLike, labels: Labels, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> float:
    """Class-distance normalised variance (Galanti et al. 2022). Arguments are as in `nc1`.

    It is the mean over pairs of classes of (Var_a + Var_b) / (2 ‖μ_a − μ_b‖²), where Var is a
    class's mean squared distance from its mean. It is undefined if two means coincide.

    Examples:
        >>> cdnv([-3, -1, 1, 3], [0, 0, 1, 1])
        0.0625
    """
    return labelled(X, labels, spatial, channel_axis).value(CDNV)


def _from_layer(layer: MeasuredLayer) -> float:
    classes = layer.classes
    M = classes.centred_means()
    norms = np.vecdot(M, M)
    total = 0.0
    for rows in spans(classes.K, tile_rows(classes.K)):
        gaps = _squared_gaps(M, norms, rows)
        row, column = divmod(int(gaps.argmin()), classes.K)
        _check_apart(classes, rows.start + row, column)
        total += float(np.sum(classes.variances[rows, None] / gaps))
    return total / (classes.K * (classes.K - 1))


def _squared_gaps(
    M: Means, norms: Annotated[FloatArray, "class"], rows: slice
) -> Annotated[FloatArray, "row", "class"]:
    """‖μ_a − μ_b‖² from some classes to all, and infinity from a class to itself."""
    sizes = np.add.outer(norms[rows], norms)
    gaps: FloatArray = sizes - 2 * M[rows] @ M.T
    np.fill_diagonal(gaps[:, rows], np.inf)
    cancelled = gaps <= _CANCELLED * sizes
    for row in np.flatnonzero(cancelled.any(axis=1)):
        differences = M[cancelled[row]] - M[rows][row]
        gaps[row, cancelled[row]] = np.vecdot(differences, differences)
    return gaps


def _check_apart(classes: ClassStatistics, first: int, second: int) -> None:
    if classes.coincide(first, second):
        one, other = classes.labels[[first, second]].tolist()
        raise UndefinedError(
            f"undefined: classes {one!r} and {other!r} have the same mean in {classes.name}"
        )


CDNV = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="cdnv",
        label="CDNV",
        formula="mean over pairs of (Var_a + Var_b) / (2 ‖μ_a − μ_b‖²)",
        citation="Galanti et al. 2022",
        scale=MeasureScale(MeasureKind.DISTANCE),
        function=cdnv,
        from_layer=_from_layer,
        panel=VARIABILITY_PANEL,
        position=30,
    )
)
