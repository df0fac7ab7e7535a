"""The Procrustes distance against scipy, and in every place that takes a method."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import linalg, spatial

from collapsetheory import measure
from collapsetheory.cli import main
from collapsetheory.measure._similarity import comparison as batching

from ..definitions import centred, pair, rotation, seeds
from .test_similarity import batch_of, comparison_of


def by_scipy(X, Y):
    width = max(X.shape[1], Y.shape[1])
    X, Y = (np.pad(centred(Z), [(0, 0), (0, width - Z.shape[1])]) for Z in (X, Y))
    X, Y = X / np.linalg.norm(X), Y / np.linalg.norm(Y)
    return np.linalg.norm(X @ linalg.orthogonal_procrustes(X, Y)[0] - Y)


@given(seeds, st.integers(2, 30), st.integers(1, 40), st.integers(1, 40), st.integers(-30, 30))
def test_definition_and_invariances(seed, n, a, b, power):
    X, Y = pair(seed, n, a, b)
    moved = (X @ rotation(seed, a) + 100) * 10.0**power
    assert measure.procrustes(moved, Y) == approx(by_scipy(X, Y), abs=1e-10)
    assert measure.procrustes(Y, X) == approx(by_scipy(X, Y), abs=1e-12)


@pytest.mark.parametrize("size", [1e-3, 1e-8, 1e-11, 0])
@pytest.mark.parametrize("width", [6, 90])
def test_it_is_accurate_near_zero(size, width):
    X, noise = np.random.default_rng(0).normal(size=(2, 40, width))
    Y = np.pad(X + size * noise, [(0, 0), (0, 3)]) @ rotation(0, width + 3)
    assert measure.procrustes(X, Y) == approx(by_scipy(X, Y), rel=1e-6, abs=2e-14)


def test_conversions():
    X, Y = pair(a=4, b=4)
    cosine = 1 - measure.procrustes(X, Y) ** 2 / 2
    assert spatial.procrustes(X, Y)[2] == approx(1 - cosine**2)
    X, Y = centred(X), centred(Y)
    x, y = np.linalg.norm(X), np.linalg.norm(Y)
    unscaled = np.linalg.norm(X @ linalg.orthogonal_procrustes(X, Y)[0] - Y)
    assert unscaled == approx(math.sqrt(x**2 + y**2 - 2 * x * y * cosine))


@pytest.mark.parametrize("held", [0, 2**28])
def test_batches_change_nothing(held, monkeypatch):
    monkeypatch.setattr(batching, "HELD_BYTES", held)
    X, Y = pair(n=35, a=3, b=4)
    comparison = comparison_of("procrustes")
    for start in range(0, 35, 2):
        comparison.add(batch_of(X[start : start + 2] + 1000, Y[start : start + 2]))
    assert (comparison.covariances is not None) == (held == 0)
    assert comparison.finish().values == approx(by_scipy(X, Y), abs=1e-11)


def test_the_heat_map_is_bright_where_layers_are_close():
    X = [1, -1, 0, 0]
    result = measure.similarity({"a": X, "b": X[::-1]}, method="procrustes")
    image = result.plot().axes[0].images[0]
    assert image.get_clim() == approx((0, math.sqrt(2)))
    close, far = image.to_rgba(result.values)[0].sum(axis=1)
    assert close > far


def test_the_command(tmp_path, capsys):
    X, Y = pair()
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", Y)
    main(["compare", str(tmp_path / "x.npy"), str(tmp_path / "y.npy"), "--method", "procrustes"])
    printed = capsys.readouterr().out
    assert "Procrustes distance" in printed and f"{by_scipy(X, Y):.4f}" in printed


def test_models():
    torch = pytest.importorskip("torch")
    first, second = (torch.nn.Sequential(torch.nn.Linear(5, 3)).double() for _ in range(2))
    inputs = torch.tensor(pair()[0])
    expected = by_scipy(first(inputs).detach().numpy(), second(inputs).detach().numpy())
    loader = inputs.split(7)
    between = measure.model_similarity(first, second, loader, method="procrustes")
    history = measure.checkpoint_similarity(first, [second, first], loader, method="procrustes")
    assert between["0", "0"] == approx(expected)
    assert history.values.ravel() == approx([expected, 0])
    assert history.scale.kind is measure.MeasureKind.DISTANCE
