"""The Procrustes distance: what is left between two layers after the best rotation."""

import math

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory.measure._input import ChannelAxes, FeatureMatrix, LayerFeatures, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._similarity.arrays import pair_value, read_pair
from collapsetheory.measure._similarity.covariances import Covariances, LayerSums
from collapsetheory.measure._similarity.registry import (
    SIMILARITY_MEASURES,
    PairValue,
    SimilarityMeasure,
    SimilarityMethod,
    SimilaritySettings,
)
from collapsetheory.measure._similarity.samples import PairedSamples, centred, on_both_sides

# Below this distance, √(2 − 2 cosine) has lost four digits to cancellation.
_NEAR = 1e-2


def procrustes(
    X: ArrayLike, Y: ArrayLike, *, spatial: Spatial | None = None, channel_axis: ChannelAxes = None
) -> float:
    """The least ‖X̂Q − Ŷ‖ over orthogonal Q, which is √(2 − 2 Σ σ_i(X̂ᵀŶ)).

    X̂ and Ŷ are X and Y, centred and scaled to a Frobenius norm of 1, the narrower one with columns
    of zeros added. It is a metric, up to offsets, rotations, reflections and the overall scale: 0
    for layers that differ only by those, and √2 for uncorrelated ones. Like biased CKA, it finds
    independent layers close if they are wide. Arguments are as in `cka`.

    Raises:
        UndefinedError: An input is constant.

    Examples:
        >>> round(procrustes([1, 2, 3, 4], [1, 3, 2, 4]) ** 2, 12)  # 2 − 2 × a correlation of 0.8
        0.4
    """
    return pair_value(SimilarityMethod(PROCRUSTES), read_pair(X, Y, spatial, channel_axis))


def _from_samples(samples: PairedSamples, settings: SimilaritySettings) -> PairValue:
    first, second = on_both_sides(_shape_of, samples.first, samples.second)
    return lambda row, column: _distance(first[row], second[column])


def _shape_of(layer: LayerFeatures) -> FeatureMatrix:
    """The centred samples at a norm of 1, rotated into no more features than there are samples."""
    points = centred(layer.rows)
    if layer.width > len(points):
        points = np.transpose(np.linalg.qr(points.T, mode="r"))
    if points.any():
        points /= np.linalg.norm(points)
    return points


def _distance(X: FeatureMatrix, Y: FeatureMatrix) -> float:
    narrow, wide = sorted([X, Y], key=lambda points: points.shape[1])
    products = narrow.T @ wide
    distance = _from_cosine(float(np.linalg.norm(products, "nuc")))
    if distance > _NEAR:
        return distance
    left, _, right = np.linalg.svd(products, full_matrices=False)
    return float(np.linalg.norm(narrow @ (left @ right) - wide))


def _from_covariances(sums: Covariances, settings: SimilaritySettings) -> PairValue:
    """Without the samples there is no residual to take, so 0 is found only to about 1e-7."""
    first, second = on_both_sides(_norm_of, sums.first, sums.second)

    def distance(row: int, column: int) -> float:
        nuclear_norm = float(np.linalg.norm(sums.cross(row, column), "nuc"))
        return _from_cosine(nuclear_norm / (first[row] * second[column]))

    return distance


def _norm_of(sums: LayerSums) -> float:
    return math.sqrt(max(float(np.trace(sums.scatter())), 0.0))


def _from_cosine(cosine: float) -> float:
    return math.sqrt(max(2 - 2 * cosine, 0.0))


PROCRUSTES = SIMILARITY_MEASURES.register(
    SimilarityMeasure(
        name="procrustes",
        label="Procrustes distance",
        formula="least ‖X̂Q − Ŷ‖ over orthogonal Q, for X̂ and Ŷ centred and of norm 1",
        citation="the orthogonal Procrustes problem, Schönemann 1966",
        scale=MeasureScale(MeasureKind.DISTANCE, 0, math.sqrt(2)),
        function=procrustes,
        from_samples=_from_samples,
        from_covariances=_from_covariances,
    )
)
