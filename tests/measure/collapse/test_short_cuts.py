"""The quick routes for many classes and for few, against singular values and plain distances."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import cdist

from collapsetheory import measure

SHAPES = [(140, 130), (130, 140)]  # classes and features, enough for the Gram matrices


def with_spectrum(K, width, spectrum):
    """Centred means with these singular values, and two samples about each."""
    rng = np.random.default_rng(0)
    left = rng.normal(size=(K, len(spectrum)))
    left = np.linalg.qr(left - left.mean(axis=0)).Q
    M = left * spectrum @ np.linalg.qr(rng.normal(size=(width, len(spectrum)))).Q.T
    noise = rng.normal(size=M.shape) / 100
    return M, noise


def measured(M, noise, **options):
    labels = np.tile(np.arange(len(M)), 2)
    return measure.collapse(np.vstack([M + noise, M - noise]), labels, **options)["features"]


@pytest.mark.parametrize(("K", "width"), SHAPES)
@pytest.mark.parametrize("smallest", [1e-1, 2e-3, 1e-5, 1e-9])
@pytest.mark.parametrize("tolerance", [1e-3, 1e-7])
def test_ten_digits_whatever_the_conditioning(K, width, smallest, tolerance):
    centred, noise = with_spectrum(K, width, np.geomspace(1, smallest, min(K - 1, width)))
    M = centred + np.random.default_rng(1).normal(size=width) / K
    layer = measured(M, noise, tolerance=tolerance, p=0.5)
    values = np.linalg.svd(M, compute_uv=False)
    counted = values[values > tolerance * values[0]]
    shares = values / values.sum()
    assert layer.singular_values[: len(values)] == approx(values, rel=0, abs=1e-10 * values[0])
    assert layer.rank == len(counted)
    assert layer.effective_rank == approx(np.exp(-shares @ np.log(shares)), rel=1e-10)
    assert layer.schatten_norm == approx(np.sqrt(counted).sum() ** 2, rel=1e-10)
    # Means that are stored to 10⁻¹⁶ fix a singular value of 10⁻⁷ to nine digits only.
    digits = 1e-10 if tolerance == 1e-3 else 1e-8
    condition = values[0] / values[-1] if len(counted) == K else np.inf
    assert layer.condition_number == approx(condition, rel=digits)
    inverse = np.linalg.pinv(centred, rtol=tolerance)
    assert layer.nc1_pinv == approx(np.sum((noise @ inverse) ** 2) / K, rel=digits)


@pytest.mark.parametrize(("K", "width"), SHAPES)
def test_a_cut_between_nearly_equal_spreads(K, width):
    M, noise = with_spectrum(K, width, [1, 1e-3 + 1e-11, 1e-3 - 1e-11])
    expected = np.sum((noise @ np.linalg.pinv(M, rtol=1e-3)) ** 2) / K
    assert measured(M, noise).nc1_pinv == approx(expected, rel=1e-6)


@pytest.mark.parametrize(("K", "width"), SHAPES)
def test_half_precision_adds_no_rank(K, width):
    M, _ = with_spectrum(K, width, np.ones(5))
    layer = measure.collapse(M.astype(np.float16), range(K))["features"]
    assert np.count_nonzero(layer.singular_values) == 5


@pytest.mark.parametrize("spectrum", [[3, 2, 1, 1], [3, 2, 1, 1e-5], [3, 2]])
@pytest.mark.parametrize("offset", [0, 1e4])
def test_few_classes_in_a_wide_layer(spectrum, offset):
    M, _ = with_spectrum(5, 40, spectrum)
    labels = np.arange(300) % 5
    noise = np.random.default_rng(2).normal(size=(60, 5, 40))
    noise = (noise - noise.mean(axis=0)).reshape(300, 40)
    layer = measure.collapse(M[labels] + noise + offset, labels)["features"]
    hits = cdist(M[labels] + noise, M).argmin(axis=1) == labels
    assert 0.3 < layer.ncc_accuracy == hits.mean() < 1
    expected = np.sum((noise @ np.linalg.pinv(M, rtol=1e-3)) ** 2) / len(labels)
    assert layer.nc1_pinv == approx(expected, rel=1e-10)
