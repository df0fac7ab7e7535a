"""Where the features of a map or a sequence are."""

import numpy as np
import pytest
from pytest import approx

from collapsetheory import InputError, measure

from .. import definitions

LABELS = np.arange(12) % 3


def maps(*shape):
    return np.random.default_rng(0).normal(size=(12, *shape))


@pytest.mark.parametrize("shape", [(5, 5, 24), (6, 9, 16), (14, 14, 8), (48, 32, 3), (2, 4, 4, 6)])
def test_channels_last_are_never_taken_for_first(shape):
    X = maps(*shape)
    pooled = X.reshape(12, -1, shape[-1]).mean(axis=1)
    with pytest.raises(InputError, match="layer 'stage' has shape"):
        measure.collapse({"stage": X}, LABELS, spatial="pool")
    with pytest.raises(InputError, match="Y has shape"):
        measure.cka(pooled, X, spatial="pool")
    with pytest.raises(InputError, match="X has shape"):
        measure.schatten_norm(X, 1, spatial="positions")
    found = measure.nc1(X, LABELS, spatial="pool", channel_axis=-1)
    assert found == approx(definitions.nc1(pooled, LABELS))
    assert measure.cka(pooled, X, spatial="pool", channel_axis=-1) == approx(1)
    assert measure.class_means(X, LABELS, spatial="flatten").shape == (3, np.prod(shape))


@pytest.mark.parametrize("shape", [(16, 7, 7), (4, 9, 9), (8, 1, 1), (32, 6, 8), (3, 16, 24)])
def test_ordinary_maps_have_channels_first(shape):
    assert measure.class_means(maps(*shape), LABELS, spatial="pool").shape == (3, shape[0])


def test_the_axis_is_given_layer_by_layer():
    X = maps(5, 6, 7)
    layers = {"stem": X, "blocks.0.norm": X, "blocks.1": X, "relu#2": X}
    axes = {"blocks.*": -1, "blocks.1": 1, "stem": 1, "relu": -1}
    result = measure.collapse(layers, LABELS, spatial="pool", channel_axis=axes)
    assert [result[name].width for name in result] == [5, 7, 5, 7]
    found = measure.similarity(layers, spatial="pool", channel_axis=axes)["stem", "relu#2"]
    assert found == approx(definitions.cka(X.mean((2, 3)), X.mean((1, 2)), debiased=True))
    with pytest.raises(InputError, match="channel_axis must name layers"):
        measure.collapse(layers, LABELS, spatial="pool", channel_axis={"stme": 1, "*": 1})


def test_a_later_call_follows_its_module_before_any_pattern():
    layers = dict.fromkeys(["relu", "relu#2", "norm"], maps(5, 6, 7))
    result = measure.collapse(layers, LABELS, spatial="pool", channel_axis={"*": -1, "relu": 1})
    assert [result[name].width for name in layers] == [5, 5, 7]
