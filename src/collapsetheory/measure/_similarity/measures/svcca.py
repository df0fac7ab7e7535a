"""SVCCA: the mean canonical correlation, without each layer's weakest directions."""

from numpy.typing import ArrayLike

from collapsetheory.measure._input import ChannelAxes, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._similarity.arrays import pair_value, read_pair
from collapsetheory.measure._similarity.canonical import (
    check_variance,
    spaces_from_covariances,
    spaces_from_samples,
)
from collapsetheory.measure._similarity.covariances import (
    Covariances,
)
from collapsetheory.measure._similarity.registry import (
    SIMILARITY_MEASURES,
    Option,
    PairValue,
    SimilarityMeasure,
    SimilarityMethod,
    SimilaritySettings,
)
from collapsetheory.measure._similarity.samples import PairedSamples


def svcca(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    variance: float = 0.99,
    spatial: Spatial | None = None,
    channel_axis: ChannelAxes = None,
) -> float:
    """Mean canonical correlation of the leading principal components of X and of Y.

    Each input keeps the fewest components that hold the share `variance` of its centred variance.
    It is undefined where `cca` of those is. The other arguments are as in `cka`. Source: Raghu et
    al. 2017.

    Examples:
        >>> X = [[100, 0], [-100, 0], [0, 1], [0, -1]]
        >>> round(svcca(X, [0, 0, 1, -1]), 12), round(svcca(X, [0, 0, 1, -1], variance=1), 12)
        (0.0, 1.0)
    """
    method = SimilarityMethod(SVCCA, SimilaritySettings(variance=variance))
    return pair_value(method, read_pair(X, Y, spatial, channel_axis))


def _check(settings: SimilaritySettings) -> None:
    check_variance(settings.variance)


def _title(settings: SimilaritySettings) -> str:
    return f"SVCCA ({100 * settings.variance:g}% of the variance)"


def _from_samples(samples: PairedSamples, settings: SimilaritySettings) -> PairValue:
    return spaces_from_samples(samples, settings.variance).mean_correlation


def _from_covariances(sums: Covariances, settings: SimilaritySettings) -> PairValue:
    return spaces_from_covariances(sums, settings.variance).mean_correlation


SVCCA = SIMILARITY_MEASURES.register(
    SimilarityMeasure(
        name="svcca",
        label="SVCCA",
        formula="mean ρ_i of the leading principal components",
        citation="Raghu et al. 2017",
        scale=MeasureScale(MeasureKind.SIMILARITY, 0, 1),
        function=svcca,
        from_samples=_from_samples,
        from_covariances=_from_covariances,
        options=(
            Option("variance", SimilaritySettings.variance, "the share of the variance to keep"),
        ),
        check=_check,
        title=_title,
        position=30,
    )
)
