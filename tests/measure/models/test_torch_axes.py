"""A layer is pooled at its true width, or refused by name."""

import pytest
import torch
from pytest import approx
from torch import nn

from collapsetheory import InputError, measure

from .common import Function, nc1, noise, seeded

CLASSES = torch.arange(12) % 3


class ConvNeXtBlock(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.depthwise = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.to_last = Function(lambda x: x.permute(0, 2, 3, 1).contiguous())
        self.norm, self.up = nn.LayerNorm(width), nn.Linear(width, 2 * width)
        self.activation, self.down = nn.GELU(), nn.Linear(2 * width, width)
        self.to_first = Function(lambda x: x.movedim(-1, 1))

    def forward(self, x):
        inner = self.norm(self.to_last(self.depthwise(x)))
        return x + self.to_first(self.down(self.activation(self.up(inner))))


@pytest.mark.parametrize("sides", [(7, 7), (8, 8), (8, 5), (5, 8), (16, 16), (1, 1)])
def test_a_convnext_block_whatever_its_sides(sides):
    model = seeded(lambda: nn.Sequential(nn.Conv2d(3, 8, 1), ConvNeXtBlock(8)))
    images, block = noise(12, 3, *sides), model[1]
    result = measure.model_collapse(model, [(images, CLASSES)], ["*", "1.*"])
    widths = {name: result[name].width for name in result}
    assert widths == dict.fromkeys(result, 8) | {"1.up": 16, "1.activation": 16}
    first = block.depthwise(model[0](images))
    normed = block.norm(first.permute(0, 2, 3, 1))
    expected = {
        "1.to_last": first.mean((2, 3)),
        "1.norm": normed.mean((1, 2)),
        "1.activation": block.activation(block.up(normed)).mean((1, 2)),
        "1": model(images).mean((2, 3)),
    }
    for name, rows in expected.items():
        assert result[name].nc1 == approx(nc1(rows, CLASSES)), name


def windows(x):
    """Cut (N, 4, 4, C) into windows and join them again, as Swin does around its attention."""
    cut = x.roll(1, 1).view(len(x), 2, 2, 2, 2, -1).transpose(2, 3).reshape(-1, 4, x.shape[-1])
    return cut.tanh().view(len(x), 2, 2, 2, 2, -1).transpose(2, 3).reshape(x.shape)


@pytest.mark.parametrize(
    ("before", "function", "after", "shape", "positions"),
    [
        (lambda: nn.Linear(4, 4), windows, nn.Identity, (4, 4, 4), (1, 2)),
        (lambda: nn.Linear(3, 16), torch.relu, nn.Identity, (7, 7, 3), (1, 2)),
        (nn.Identity, torch.tanh, lambda: nn.Linear(16, 2), (7, 7, 16), (1, 2)),
        (nn.Identity, torch.tanh, lambda: nn.Conv2d(7, 2, 1), (7, 7, 16), (2, 3)),
        (nn.Identity, torch.tanh, nn.Flatten, (3, 8, 8), (2, 3)),
        (lambda: nn.Conv2d(2, 5, 1), lambda x: x.flatten(2).mT, nn.Identity, (2, 5, 1), (1,)),
        (lambda: nn.Conv3d(2, 5, 1), lambda x: x.transpose(1, 2), nn.Tanh, (2, 3, 4, 4), (1, 3, 4)),
        (lambda: nn.Linear(4, 6), lambda x: x.view(-1, 2, 6, 6), nn.Identity, (12, 4), (1, 2)),
    ],
)
def test_the_axis_is_traced(before, function, after, shape, positions):
    model = seeded(lambda: nn.Sequential(before(), Function(function), after()))
    inputs = noise(12, *shape)
    rows = model[:2](inputs).mean(positions)
    found = measure.model_collapse(model, [(inputs, CLASSES)], "1")["1"]
    assert (found.width, found.nc1) == (rows.shape[1], approx(nc1(rows, CLASSES)))


@pytest.mark.parametrize(
    ("build", "shape"),
    [
        (nn.Tanh, (7, 7, 16)),
        (nn.Tanh, (8, 8, 8)),
        (lambda: nn.Sequential(nn.Linear(3, 784), nn.Unflatten(1, (7, 7, 16))), (3,)),
        (lambda: nn.Sequential(nn.Conv2d(2, 5, 1), nn.Flatten(2)), (2, 3, 3)),
    ],
)
def test_an_axis_in_doubt_is_refused_until_it_is_given(build, shape):
    model, batches = seeded(lambda: nn.Sequential(build())), [(noise(12, *shape), CLASSES)]
    with pytest.raises(InputError, match=r"layer '0' has shape .* channel_axis=\{'0': 1\}"):
        measure.model_collapse(model, batches)
    for axis in (1, -1):
        rows = model(batches[0][0]).movedim(axis, 1).flatten(2).mean(2)
        found = measure.model_collapse(model, batches, channel_axis={"0": axis})
        assert found["0"].nc1 == approx(nc1(rows, CLASSES))


def test_positions_line_up_between_layouts():
    model = seeded(lambda: ConvNeXtBlock(4))
    found = measure.model_similarity(
        model, model, [noise(6, 4, 4, 3)], ["depthwise", "to_last"], spatial="positions"
    )
    assert found["depthwise", "to_last"] == approx(1)


def test_an_axis_for_no_layer_is_refused():
    with pytest.raises(InputError, match="'nrom'"):
        model, batches = seeded(lambda: ConvNeXtBlock(4)), [(noise(12, 4, 3, 3), CLASSES)]
        measure.model_collapse(model, batches, channel_axis={"nrom": -1})


def test_maps_that_are_pooled_a_few_samples_at_a_time():
    maps = noise(12, 3, 128, 128).float()
    found = measure.model_collapse(nn.Sequential(nn.Identity()), [(maps, CLASSES)])["0"]
    assert found.nc1 == approx(nc1(maps.double().mean((2, 3)), CLASSES), rel=1e-10)


@pytest.mark.parametrize(
    "reduce", [lambda x: x.mean(3), lambda x: torch.amax(x, dim=-2), lambda x: x.max(2).values]
)
def test_channels_are_followed_through_a_reduction_of_an_axis_as_long(reduce):
    model = seeded(lambda: nn.Sequential(nn.Conv2d(3, 8, 1), Function(reduce)))
    images = noise(12, 3, 8, 8)
    with pytest.raises(InputError, match="layer '1' has shape"):
        measure.model_collapse(model, [(images, CLASSES)])
    result = measure.model_collapse(model, [(images, CLASSES)], channel_axis=1)
    assert result["1"].nc1 == approx(nc1(model(images).mean(2), CLASSES))


def test_a_pooled_instance_normalisation_is_constant():
    model = seeded(lambda: nn.Sequential(nn.Conv2d(3, 8, 1), nn.InstanceNorm2d(8), nn.ReLU()))
    images = noise(12, 3, 8, 8).float()
    result = measure.model_collapse(model.float(), [(images, CLASSES)])
    assert result["1"].nc1 is None
    assert result["2"].nc1 == approx(nc1(model(images).double().mean((2, 3)), CLASSES))
    with pytest.warns(measure.UndefinedWarning, match="layer '1' is the same for every sample"):
        measure.model_similarity(model, model, [images])
