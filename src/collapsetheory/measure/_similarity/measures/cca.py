"""The mean canonical correlation: whether two layers hold the same linear information."""

from numpy.typing import ArrayLike

from collapsetheory.measure._input import ChannelAxes, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._similarity.arrays import pair_value, read_pair
from collapsetheory.measure._similarity.canonical import (
    Canonical,
    check_variance,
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


def cca(
    X: ArrayLike, Y: ArrayLike, *, spatial: Spatial | None = None, channel_axis: ChannelAxes = None
) -> float:
    """Mean canonical correlation of X and Y. Arguments are as in `cka`.

    It ignores any invertible affine map of either input, dead or duplicated neurons, and
    directions that are only rounding. The mean is over the smaller of the two ranks.

    Raises:
        UndefinedError: An input is constant, or the samples do not outnumber the two ranks
            together, so that some correlations would be 1 for any data.

    Examples:
        >>> round(cca([1, 2, 3, 4], [1, 3, 2, 4]), 12)
        0.8
    """
    return pair_value(SimilarityMethod(CCA), read_pair(X, Y, spatial, channel_axis))


def canonical_correlations(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    variance: float | None = None,
    spatial: Spatial | None = None,
    channel_axis: ChannelAxes = None,
) -> Canonical:
    """The correlations that `cca` averages, and their directions; with `variance`, `svcca`'s.

    Examples:
        >>> canonical_correlations([1, 2, 3, 4], [1, 3, 2, 4]).correlations
        array([0.8])
    """
    if variance is not None:
        check_variance(variance)
    return spaces_from_samples(read_pair(X, Y, spatial, channel_axis), variance).canonical(0, 0)


def _from_samples(samples: PairedSamples, settings: SimilaritySettings) -> PairValue:
    return spaces_from_samples(samples, variance=None).mean_correlation


def _from_covariances(sums: Covariances, settings: SimilaritySettings) -> PairValue:
    return spaces_from_covariances(sums, variance=None).mean_correlation


CCA = SIMILARITY_MEASURES.register(
    SimilarityMeasure(
        name="cca",
        label="CCA",
        formula="mean of the canonical correlations ρ_i",
        citation="as in Raghu et al. 2017",
        scale=MeasureScale(MeasureKind.SIMILARITY, 0, 1),
        function=cca,
        from_samples=_from_samples,
        from_covariances=_from_covariances,
        position=20,
    )
)
