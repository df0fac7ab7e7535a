"""A batch gives the result, or a message that says what to pass."""

from collections import UserDict

import pytest
import torch
from pytest import approx
from torch import nn

from collapsetheory import InputError, measure

from .common import LABELS, WHOLE, X, mlp, nc1, seeded

INDEX = torch.arange(len(X))


class Takes(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Tanh()


class Image(Takes):
    def forward(self, image):
        return self.layer(image)


class Anything(Takes):
    def forward(self, *args, **kwargs):
        return self.layer(*args, **kwargs)


class Options(Takes):
    def forward(self, x, shift=None, labels=None, **kwargs):
        assert labels is None
        return self.layer(x if shift is None else x + shift)


class Margin(Takes):
    def forward(self, x, labels):
        return self.layer(x) * labels[:, None]


class Whole(Takes):
    def forward(self, batch):
        return self.layer(batch["image"].mul_(1))


class Masked(Takes):
    def forward(self, x, mask=None):
        return self.layer(x)


@pytest.mark.parametrize(
    ("model", "batch"),
    [
        (Image(), {"image": X, "label": LABELS, "idx": INDEX}),
        (Image(), UserDict(idx=INDEX, img=X, name=["a.png"] * 35, weight=X[:, 0], y=LABELS)),
        (Image(), {"box": X[:, :4], "image": X, "target": LABELS}),
        (Anything(), {"image": X, "label": LABELS, "idx": INDEX}),
        (Options(), {"image": X - 1, "shift": torch.ones_like(X), "labels": LABELS, "idx": INDEX}),
        (Margin(), {"image": X, "labels": LABELS}),
        (Whole(), (({"image": X},), LABELS)),
    ],
)
def test_entries_are_matched_to_the_forward_pass(model, batch):
    assert measure.model_collapse(model, [batch])["layer"].nc1 == approx(nc1(X.tanh(), LABELS))
    assert measure.model_similarity(model, model, [batch]).values == approx(1)


@pytest.mark.parametrize(
    ("model", "batch", "message"),
    [
        (Image(), {"left": X, "right": X}, r"forward\(image\), got \['left', 'right'\]"),
        (Image(), ((X, X), LABELS), "too many positional arguments"),
        (Margin(), (X, LABELS), "missing a required argument: 'labels'"),
        (Masked(), {"x": X, "visible": X > 0}, "'visible' may be meant for 'mask'"),
        (Masked(), (X, X > 0), r"\(\(tokens, mask\), labels\)"),
        (Image(), (X.numpy(), LABELS), "must hold a tensor of inputs"),
        (mlp(), X.T, r"cannot be multiplied(.|\n)*input \(float64, shape \(6, 35\)\)"),
        (mlp(), X.to(torch.uint8), "uint8"),
        (mlp().to("meta"), X, "must have weights"),
    ],
)
def test_batches_that_do_not_fit(model, batch, message):
    with pytest.raises(InputError, match=message):
        measure.model_similarity(model, model, [batch])


def test_a_models_own_error_keeps_its_type():
    with pytest.raises(KeyError) as raised:
        measure.model_collapse(Whole(), [(({"picture": X},), LABELS)])
    assert "batch.picture" in raised.value.__notes__[0]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
def test_a_model_against_its_copy_in_another_type(dtype):
    model, other = mlp().float().eval(), mlp().to(dtype).eval()
    batches = list(X.float().split(16))
    expected = measure.cka(model(X.float()), torch.cat([other(x.to(dtype)) for x in batches]))
    for pair in ((model, other), (other, model)):
        assert measure.model_similarity(*pair, batches, "4").values == approx(expected)
    assert measure.checkpoint_similarity(model, [other], batches, "4").values == approx(expected)


def test_inputs_that_a_model_accepts_are_not_rounded():
    model = nn.Sequential(nn.Tanh())
    model.register_buffer("unused", torch.ones(1, dtype=torch.bfloat16))
    assert measure.model_collapse(model, WHOLE)["0"].nc1 == approx(nc1(X.tanh(), LABELS), rel=1e-12)


def test_inside_inference_mode():
    model = seeded(lambda: nn.Sequential(nn.Conv2d(1, 4, 2), nn.Flatten(), nn.Linear(8, 3)))
    batches = [(X.view(-1, 1, 2, 3), LABELS)]
    with torch.inference_mode():
        found = measure.model_collapse(model, batches).records()
    assert found == measure.model_collapse(model, batches).records()
