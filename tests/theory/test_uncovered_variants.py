"""A theorem refuses each variant that it does not cover."""

import pytest

import collapsetheory as ct
from collapsetheory._core.errors import InputError
from collapsetheory.theory import UnknownOptimumError

OTHER_LAYERS = [
    {"residual": True},
    {"layer_norm": True},
    {"hidden_bias": True},
    {"activation": "leaky-relu"},
    {"feature_decay": 0},
]


@pytest.mark.parametrize("loss", ["squared", "cross-entropy"])
@pytest.mark.parametrize("variant", [*OTHER_LAYERS, {"label_smoothing": 0.1}])
def test_no_optimum_is_claimed(variant, loss):
    with pytest.raises(UnknownOptimumError):
        ct.optimum(ct.DUFM(L=3, K=2, loss=loss, **variant))


@pytest.mark.parametrize("variant", OTHER_LAYERS)
def test_the_schatten_bound_is_for_plain_layers(variant):
    with pytest.raises(InputError, match="the Schatten bound does not apply"):
        ct.schatten_bound(ct.DUFM(L=3, K=2, **variant), ct.dnc(ct.DUFM(L=3, K=2)).weights())
