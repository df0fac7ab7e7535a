"""The three model calls on a GPU give what they give on the CPU."""

import copy

import numpy as np
import pytest
import torch
from pytest import approx
from torch import nn

from collapsetheory import measure

from .common import LABELS, WHOLE, X, mlp, noise, seeded
from .test_torch_padding import CLASSES, Translator, translation_batch

CLASSES_OF_IMAGES = torch.arange(120) % 10
IMAGES = (noise(10, 32, 1, 1)[CLASSES_OF_IMAGES] + 0.2 * noise(120, 32, 6, 6)).float()
BATCHES = list(zip(IMAGES.split(64), CLASSES_OF_IMAGES.split(64), strict=True))


def rank_three_stack(seed=0):
    """Ten class means in three dimensions of 64. The others hold only rounding errors."""
    widths = [(32, 3), (3, 64), (64, 64)]
    return seeded(
        lambda: nn.Sequential(*(nn.Conv2d(*pair, 1, bias=False) for pair in widths)), seed
    ).float()


def every_call(model, other, batches):
    state = {key: value.cpu() for key, value in other.state_dict().items()}
    return (
        measure.model_collapse(model, batches).records(),
        measure.model_similarity(model, other, batches).values,
        measure.checkpoint_similarity(model, [state], batches).values,
    )


def assert_alike(found, expected, tolerance):
    for record, expected_record in zip(found[0], expected[0], strict=True):
        assert record.keys() == expected_record.keys()
        for key, value in expected_record.items():
            is_real = isinstance(value, float)
            assert record[key] == (approx(value, tolerance, tolerance) if is_real else value), key
    assert found[1] == approx(expected[1], abs=tolerance)
    assert found[2] == approx(expected[2], abs=tolerance)


def test_every_call(device):
    model = mlp().to(device)
    assert_alike(every_call(model, mlp(1), WHOLE), every_call(mlp(), mlp(1), WHOLE), 1e-8)
    assert model[0].weight.is_cuda


def test_batches_and_labels_on_the_device(device):
    found = measure.model_collapse(mlp().to(device), [(X.to(device), LABELS.to(device))])
    assert found.records()[3] == approx(measure.model_collapse(mlp(), WHOLE).records()[3])


@pytest.mark.parametrize("products", ["highest", "high"])
def test_convolutions_and_products_do_not_use_tf32(device, products):
    model = rank_three_stack()
    model.extend([nn.AdaptiveAvgPool2d(1), nn.Flatten(), seeded(lambda: nn.Linear(64, 64)).float()])
    exact = measure.model_collapse(copy.deepcopy(model).double(), BATCHES, tolerance=1e-9)
    torch.set_float32_matmul_precision(products)
    try:
        found = measure.model_collapse(model.to(device), BATCHES, tolerance=1e-9)
        assert torch.get_float32_matmul_precision() == products
        assert torch.backends.cudnn.allow_tf32
    finally:
        torch.set_float32_matmul_precision("highest")
    for name in found:
        assert found[name].nc1_pinv == approx(exact[name].nc1_pinv, rel=1e-4)
        assert found[name].means == approx(exact[name].means, abs=3e-6)
    assert np.count_nonzero(found["2"].singular_values) == 3


def test_similarity_does_not_use_tf32(device):
    def values(place):
        model, other = rank_three_stack().to(place), rank_three_stack(1).to(place)
        return np.vstack(
            [
                measure.model_similarity(model, other, BATCHES).values,
                measure.checkpoint_similarity(model, [other], BATCHES).values,
            ]
        )

    assert values(device) == approx(values("cpu"), abs=3e-6)


def test_a_device_without_float64(standin):
    batches = [(images.double(), labels) for images, labels in BATCHES]  # as numpy gives them
    model, other = rank_three_stack(), rank_three_stack(1)
    expected = every_call(model, other, BATCHES)
    standin.has_float64 = False
    assert_alike(every_call(model.to(standin.name), other, batches), expected, 1e-4)


def test_masks_on_the_device(device):
    batches = [(translation_batch(6, 6), CLASSES)]
    expected = measure.model_collapse(seeded(Translator), batches)
    found = measure.model_collapse(seeded(Translator).to(device), batches)
    assert [found[name].nc1 for name in found] == approx([expected[name].nc1 for name in expected])
