"""PWCCA: canonical correlations, weighted by how much of the first layer's activity they carry."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory.measure._input import ChannelAxes, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._similarity.arrays import pair_value, read_pair
from collapsetheory.measure._similarity.canonical import (
    ColumnSpaces,
    spaces_from_covariances,
    spaces_from_samples,
)
from collapsetheory.measure._similarity.covariances import (
    Covariances,
)
from collapsetheory.measure._similarity.registry import (
    SIMILARITY_MEASURES,
    PairValue,
    SimilarityMeasure,
    SimilarityMethod,
    SimilaritySettings,
)
from collapsetheory.measure._similarity.samples import PairedSamples


def pwcca(
    X: ArrayLike, Y: ArrayLike, *, spatial: Spatial | None = None, channel_axis: ChannelAxes = None
) -> float:
    """Projection-weighted mean canonical correlation of X and Y. Arguments are as in `cka`.

    The weight of a correlation is Σ_j |⟨h, x_j⟩|, where h is its canonical variable of X, of norm
    1, and x_j is a centred neuron of X. The first argument gives the weights, whichever is wider,
    so the measure is not symmetric. It is undefined where `cca` is. Source: Morcos et al. 2018.

    Examples:
        >>> X = [[3, 0], [-3, 0], [0, 1], [0, -1], [0, 0], [0, 0]]
        >>> round(pwcca(X, [[1, 0], [-1, 0], [0, 0], [0, 0], [0, 1], [0, -1]]), 12)
        0.75
    """
    return pair_value(SimilarityMethod(PWCCA), read_pair(X, Y, spatial, channel_axis))


def _weighted_mean(spaces: ColumnSpaces, row: int, column: int) -> float:
    variables, cosines, _ = np.linalg.svd(spaces.overlap(row, column), full_matrices=False)
    weights = np.abs(spaces.first[row].loadings @ variables).sum(axis=0)
    return float(np.average(np.minimum(cosines, 1.0), weights=weights))


def _from_samples(samples: PairedSamples, settings: SimilaritySettings) -> PairValue:
    return partial(_weighted_mean, spaces_from_samples(samples, variance=None))


def _from_covariances(sums: Covariances, settings: SimilaritySettings) -> PairValue:
    return partial(_weighted_mean, spaces_from_covariances(sums, variance=None))


PWCCA = SIMILARITY_MEASURES.register(
    SimilarityMeasure(
        name="pwcca",
        label="PWCCA",
        formula="Σ α_i ρ_i / Σ α_i, with α_i = Σ_j |⟨h_i, x_j⟩|",
        citation="Morcos et al. 2018",
        scale=MeasureScale(MeasureKind.SIMILARITY, 0, 1),
        function=pwcca,
        from_samples=_from_samples,
        from_covariances=_from_covariances,
        position=40,
    )
)
