"""Batches of any form, labels that are left out, and a loader for each of two models."""

from types import SimpleNamespace

import pytest
import torch
from pytest import approx
from torch import nn
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, TensorDataset

from collapsetheory import InputError, measure

from .by_position import assert_as_arrays
from .common import LABELS, WHOLE, Function, X, mlp, noise, outputs, seeded

OBJECTS = [SimpleNamespace(x=x, y=y) for x, y in zip(X.split(8), LABELS.split(8), strict=True)]


def unpack(batch):
    return batch.x, batch.y


def loader(*tensors, size=8, **options):
    return DataLoader(TensorDataset(*tensors), size, **options)


def test_any_batch():
    model, other = mlp(), mlp(1)
    found = measure.model_collapse(model, OBJECTS, batch=unpack)["3"]
    assert found.values == approx(measure.model_collapse(model, WHOLE)["3"].values)
    for call, second in (
        (measure.model_similarity, other),
        (measure.checkpoint_similarity, [other]),
    ):
        expected = call(model, second, WHOLE).values
        assert call(model, second, OBJECTS, batch=unpack).values == approx(expected)
        with pytest.raises(InputError, match="batch=lambda"):
            call(model, second, OBJECTS)
    with pytest.raises(InputError, match="batch must be a function"):
        measure.model_collapse(model, OBJECTS, batch=32)


def test_a_mask_is_a_function_of_the_loaders_own_batch():
    batch = SimpleNamespace(x=X.view(-1, 3, 2), y=LABELS, real=torch.eye(3)[[0] * len(X)])
    found = measure.model_collapse(nn.Identity(), [batch], batch=unpack, masks=lambda b: b.real)
    assert found[""].nc1 == approx(measure.nc1(X[:, :2], LABELS))


@pytest.mark.parametrize("options", [{"ignore": 1}, {"min_count": 7}, {"ignore": [1, 255]}])
def test_whole_samples_that_are_left_out(options):
    model = mlp()
    found = measure.model_collapse(model, loader(X, LABELS), outside=[X + 1], **options)["3"]
    outside = {"rows": model.eval()[:4](X + 1)}
    head = {"weight": model[4].weight, "bias": model[4].bias}
    assert_as_arrays(found, outputs(model)["3"], LABELS, outside=outside, **head, **options)


def test_a_fixed_matrix_or_a_convolution_classifies_whole_samples():
    W = noise(3, 6)
    fixed = nn.Sequential(nn.Tanh(), Function(lambda h: h @ fixed.frame.T))
    fixed.register_buffer("frame", W)
    maps = Function(lambda h: h[..., None, None])
    convolved = seeded(lambda: nn.Sequential(nn.Tanh(), maps, nn.Conv2d(6, 3, 1), nn.Flatten()))
    heads = {fixed: (W, None), convolved: (convolved[2].weight.flatten(1), convolved[2].bias)}
    for model, (weight, bias) in heads.items():
        found = measure.model_collapse(model, WHOLE, "0")["0"]
        assert_as_arrays(found, X.tanh(), LABELS, weight=weight, bias=bias)


@pytest.mark.parametrize("sizes", [(8, 8), (35, 1), (4, 9)])
def test_a_loader_for_each_model(sizes):
    model = nn.Sequential(nn.Tanh())
    first, second = loader(X, LABELS, size=sizes[0]), loader(X[:, :3] ** 2, LABELS, size=sizes[1])
    found = measure.model_similarity(model, model, first, other_loader=second)
    assert found.values.item() == approx(measure.cka(X.tanh(), (X[:, :3] ** 2).tanh()))
    assert found.samples == len(X)


def test_two_views_of_one_batch():
    model = nn.Sequential(nn.Tanh())
    found = measure.model_similarity(
        model, model, iter(OBJECTS), batch=unpack, other_batch=lambda b: b.x**2
    )
    assert found.values.item() == approx(measure.cka(X.tanh(), (X**2).tanh()))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (loader(X, LABELS, drop_last=True), "one ended first, after 32"),
        (loader(X.repeat(2, 1)), "one ended first, after 35"),
        (loader(X, LABELS.index_fill(0, torch.tensor(30), 7), size=5), "sample 30 has the label"),
        (loader(X, shuffle=True), "one shuffles them"),
        (DataLoader(X, batch_sampler=BatchSampler(RandomSampler(X), 5, False)), "one shuffles"),
        ([{"input": X, "idx": torch.arange(35).flip(0)}], "sample 0 has the idx 0 in one and 34"),
    ],
)
def test_loaders_with_other_samples(other, message):
    batches = [
        {"input": X[part], "label": LABELS[part], "idx": part} for part in torch.arange(35).split(8)
    ]
    with pytest.raises(InputError, match=message):
        measure.model_similarity(mlp(), mlp(1), batches, other_loader=other)
