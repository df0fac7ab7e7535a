"""Classes by pixel: masks follow each layer's resolution, as `interpolate` resizes them."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from torch import nn
from torch.nn import functional

from collapsetheory import InputError, measure

from .. import definitions
from .by_position import Segmenter, assert_as_arrays, integers, pixel_labels, pixel_rows
from .common import Function, noise, seeded

IMAGES, MASKS = noise(6, 2, 8, 12), integers(4, 6, 8, 12)


def by_pixel(model, batches, layers=None, **options):
    return measure.model_collapse(model, batches, layers, spatial="positions", **options)


@settings(max_examples=15)
@given(
    grid=st.lists(st.integers(5, 9), min_size=1, max_size=3),
    size=st.integers(1, 12),
    has_channel=st.booleans(),
    dtype=st.sampled_from([torch.uint8, torch.int64, torch.float32]),
)
def test_any_batch_size_and_resolution(grid, size, has_channel, dtype):
    model = seeded(lambda: Segmenter(len(grid), outputs=5))  # the data lacks the last class
    images, masks = noise(12, 2, *grid), integers(5, 12, *grid)
    masks[masks == 4] = 255
    given_masks = (masks[:, None] if has_channel else masks).to(dtype)
    batches = list(zip(images.split(size), given_masks.split(size), strict=True))
    result = by_pixel(model, batches, ignore=255)
    head = {"weight": model.head.weight, "bias": model.head.bias}
    for name, maps in model.maps(images).items():
        options = head if name == "last" else {}
        labels = pixel_labels(masks, maps)
        assert_as_arrays(result[name], pixel_rows(maps), labels, ignore=255, **options)


def test_predictions_follow_each_resolution_as_labels_do():
    model = seeded(Segmenter)
    result, layers = by_pixel(model, [(IMAGES, MASKS)]), model.maps(IMAGES)
    predicted = model.head(layers["last"]).argmax(1)
    for name, maps in layers.items():
        rows, labels = pixel_rows(maps).detach().numpy(), pixel_labels(MASKS, maps).numpy()
        disagree = pixel_labels(predicted, maps).numpy() != definitions.nearest(rows, labels)
        assert result[name].nc4 == approx(disagree.mean())
        assert (result[name].nc3 is not None) == (name == "last")


def test_a_users_mask_follows_each_resolution_too():
    model, real = seeded(Segmenter), integers(3, 6, 8, 12, seed=1) > 0
    batch = {"x": IMAGES, "labels": MASKS, "pixel_mask": real}
    with pytest.raises(InputError, match="'pixel_mask' suggests padding"):
        by_pixel(model, [batch])
    result = by_pixel(model, [batch], masks="pixel_mask")
    for name, maps in model.maps(IMAGES).items():
        kept = pixel_labels(real, maps) == 1
        assert_as_arrays(result[name], pixel_rows(maps)[kept], pixel_labels(MASKS, maps)[kept])


def test_images_of_several_sizes():
    model = seeded(Segmenter)
    batches = [(IMAGES, MASKS), (IMAGES[:2, :, :5, :7], MASKS[:2, :5, :7])]
    maps = [model.maps(images)["last"] for images, _ in batches]
    labels = [pixel_labels(masks, each) for (_, masks), each in zip(batches, maps, strict=True)]
    rows = torch.cat([pixel_rows(each) for each in maps])
    assert_as_arrays(by_pixel(model, batches)["last"], rows, torch.cat(labels))


class Patches(nn.Module):
    """Tokens for patches of 4 × 4, among class tokens, and a `Linear` that classifies patches."""

    def __init__(self, before, after):
        super().__init__()
        self.patches, self.block, self.head = nn.Conv2d(2, 5, 4, 4), nn.Tanh(), nn.Linear(5, 4)
        self.before, self.after = before, after

    def forward(self, x):
        tokens = self.patches(x).flatten(2).mT
        before, after = (x.new_ones(len(x), count, 5) for count in (self.before, self.after))
        tokens = self.block(torch.cat([before, tokens, after], 1))
        scores = self.head(tokens[:, self.before : self.before + 6]).mT.unflatten(2, (2, 3))
        return {"out": functional.interpolate(scores, x.shape[2:]), "aux": x}


@pytest.mark.parametrize(("before", "after"), [(0, 0), (1, 0), (5, 0), (0, 1)])
def test_patches_as_tokens(before, after):
    model = seeded(lambda: Patches(before, after))
    batches = [(IMAGES[:1], MASKS[:1]), (IMAGES[1:], MASKS[1:])]
    found = by_pixel(model, batches, "block", outside=[IMAGES**2])["block"]
    rows, labels = pixel_rows(model.patches(IMAGES).tanh()), MASKS[:, ::4, ::4].flatten()
    head = {"weight": model.head.weight, "bias": model.head.bias}
    outside = {"rows": pixel_rows(model.patches(IMAGES**2).tanh())}
    assert_as_arrays(found, rows, labels, outside=outside, **head)


def test_channels_last():
    last = Function(lambda x: x.movedim(1, -1))
    model = seeded(lambda: nn.Sequential(nn.Conv2d(2, 6, 2, 2), last, nn.Linear(6, 4)))
    found = by_pixel(model, [(IMAGES, MASKS[..., None])])["1"]
    rows, labels = pixel_rows(model[0](IMAGES)), MASKS[:, ::2, ::2].flatten()
    assert_as_arrays(found, rows, labels, weight=model[2].weight, bias=model[2].bias)


def test_a_larger_kernel_predicts_but_is_no_classifier():
    model = seeded(lambda: nn.Sequential(nn.Tanh(), nn.Conv2d(2, 4, 3, padding=1)))
    found = by_pixel(model, [(IMAGES, MASKS)])["0"]
    nearest = definitions.nearest(pixel_rows(IMAGES.tanh()).numpy(), MASKS.flatten().numpy())
    assert found.nc4 == approx((model(IMAGES).argmax(1).flatten().numpy() != nearest).mean())
    assert found.nc3 is None


def test_layers_without_positions():
    model = nn.Sequential(nn.Conv2d(2, 3, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    batches = [(IMAGES, MASKS)]
    assert list(by_pixel(model, batches)) == ["0"]
    for layer in "12":
        with pytest.raises(InputError, match=f"layer '{layer}' must have a position for each"):
            by_pixel(model, batches, layer)
    with pytest.raises(InputError, match=r"none of \['1', '2'\]"):
        by_pixel(model, batches, "[12]")


@pytest.mark.parametrize(
    ("masks", "options", "message"),
    [
        (functional.one_hot(MASKS).movedim(-1, 1), {}, r"argmax\(1\)"),
        (MASKS[..., None].expand(-1, -1, -1, 3), {}, "layer 'full' .* or colours"),
        (MASKS.mT, {}, "transpose them"),
        (MASKS, {"shift": 1}, "leave shift out"),
        (MASKS, {"classifier": "last.0"}, "1 × 1 convolution"),
    ],
)
def test_what_cannot_be_measured(masks, options, message):
    with pytest.raises(InputError, match=message):
        by_pixel(seeded(Segmenter), [(IMAGES, masks)], **options)


def test_on_a_device(device):
    model, batches = seeded(Segmenter), [(IMAGES, MASKS)]
    expected = by_pixel(model, batches, ignore=3)
    found = by_pixel(model.to(device), [(IMAGES.to(device), MASKS.to(device))], ignore=3)
    for name in expected:
        assert found[name].values == approx(expected[name].values, rel=1e-10)


class Auxiliary(nn.Module):
    """Two heads of one resolution, which both find only background in a blank image."""

    def __init__(self, finish):
        super().__init__()
        self.first, self.second = (nn.Conv2d(2, 3, 2, 2, bias=False) for _ in range(2))
        self.head, self.aux = nn.Conv2d(3, 2, 1), nn.Conv2d(3, 2, 1)
        self.head.bias.data, self.aux.bias.data = torch.tensor([[0.1, 0.0], [0.2, 0.0]])
        self.finish = finish

    def forward(self, x):
        scores = {"out": self.head(self.first(x)), "aux": self.aux(self.second(x))}
        return {
            key: functional.interpolate(self.finish(each), x.shape[2:])
            for key, each in scores.items()
        }


@pytest.mark.parametrize("is_raw", [True, False])
def test_an_auxiliary_head_that_agrees_on_the_first_batch(is_raw):
    model = seeded(lambda: Auxiliary(nn.Identity() if is_raw else nn.Softmax(1)))
    images, masks = torch.cat([0 * IMAGES[:1], IMAGES[1:]]), MASKS % 2
    result = by_pixel(model, list(zip(images.split(1), masks.split(1), strict=True)))
    rows, labels = pixel_rows(model.first(images)), masks[:, ::2, ::2].flatten()
    head = {"weight": model.head.weight.flatten(1), "bias": model.head.bias}
    expected = measure.collapse({"rows": rows}, labels, **head)["rows"]
    assert result["second"].nc3 is None
    assert result["first"].nc4 == approx(expected.nc4)
    assert result["first"].nc3 == (approx(expected.nc3) if is_raw else None)


@pytest.mark.parametrize(
    ("masks", "ignore", "advice"),
    [
        (MASKS.masked_fill(MASKS == 3, 255), None, "ignore=255"),
        (MASKS - 1, None, "ignore=-1"),
        (MASKS.masked_fill(MASKS == 3, 255), 255, None),
        (MASKS % 2 * 255, None, None),
        (MASKS + 253, None, None),
    ],
)
def test_a_void_label_that_counts_is_pointed_out(masks, ignore, advice, caplog):
    by_pixel(seeded(Segmenter), [(IMAGES, masks)], "last", ignore=ignore, second_pass=False)
    assert advice in caplog.text if advice else not caplog.text


@pytest.mark.parametrize("result", ["bkhw", "bkwh"])
def test_an_einsum_over_the_channels(result):
    model = nn.Sequential(nn.Tanh(), Function(None))
    model.register_buffer("weight", noise(4, 2))
    model[1].function = lambda h: torch.einsum(f"bchw,kc->{result}", h, model.weight)
    images, masks = IMAGES[..., :8], MASKS[..., :8]
    found = by_pixel(model, [(images, masks)], "0", channel_axis=1)["0"]
    if result == "bkhw":
        assert_as_arrays(found, pixel_rows(images.tanh()), masks.flatten(), weight=model.weight)
    else:
        assert found.nc3 is None
