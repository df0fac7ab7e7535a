"""Small language models and segmenters, and their measures from arrays flattened by hand."""

import torch
from pytest import approx
from torch import nn
from torch.nn import functional

from collapsetheory import measure

VOCABULARY = 9
HEADS = {
    "module": lambda model, h: model.head(h),
    "product": lambda model, h: h @ model.embedding.weight.T,
    "function": lambda model, h: functional.linear(h, model.embedding.weight).log_softmax(-1),
    "einsum": lambda model, h: torch.einsum("btd,vd->btv", h, model.embedding.weight),
    "einsum of a list": lambda model, h: torch.einsum("dv, ...d -> ...v", [model.head.weight.T, h]),
    "flattened": lambda model, h: model.head(h.flatten(0, 1)),
}


def integers(most, *shape, seed=0):
    return torch.randint(most, shape, generator=torch.Generator().manual_seed(seed))


class Language(nn.Module):
    """Causal, with a tied head. Padding gives nan, and does not change the other positions."""

    def __init__(self, scores=HEADS["module"], vocabulary=VOCABULARY):
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, 5)
        self.block = nn.Sequential(nn.Linear(5, 5), nn.Tanh())
        self.head = nn.Linear(5, vocabulary, bias=False)
        self.head.weight = self.embedding.weight
        self.scores = scores

    def hidden(self, input_ids, attention_mask=None):
        real = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        sums = (self.embedding(input_ids) * real[..., None]).cumsum(1)
        return self.block(sums / real[..., None])

    def forward(self, input_ids, attention_mask=None):
        return self.scores(self, self.hidden(input_ids, attention_mask))


class Segmenter(nn.Module):
    """Maps at full, half and quarter resolution. The scores are upsampled from the half."""

    def __init__(self, axes=2, outputs=4):
        super().__init__()
        convolution = (nn.Conv1d, nn.Conv2d, nn.Conv3d)[axes - 1]
        self.full = nn.Sequential(convolution(2, 3, 3, padding=1), nn.Tanh())
        self.coarse = nn.Sequential(convolution(3, 4, 3, stride=4, padding=1), nn.Tanh())
        self.last = nn.Sequential(convolution(3, 5, 3, stride=2, padding=1), nn.Tanh())
        self.head = convolution(5, outputs, 1)
        self.mode = ("linear", "bilinear", "trilinear")[axes - 1]

    def maps(self, x):
        full = self.full(x)
        return {"full": full, "coarse": self.coarse(full), "last": self.last(full)}

    def forward(self, x):
        scores = self.head(self.maps(x)["last"])
        return functional.interpolate(scores, x.shape[2:], mode=self.mode)


def pixel_rows(maps):
    return maps.movedim(1, -1).flatten(0, -2)


def pixel_labels(masks, maps):
    """By torch's own resizing."""
    return functional.interpolate(masks[:, None].double(), maps.shape[2:]).long().flatten()


def assert_as_arrays(found, rows, labels, **options):
    """Hold a layer's result against every measure of these rows."""
    expected = measure.collapse({"rows": rows}, labels, **options)["rows"]
    assert found.classes.tolist() == expected.classes.tolist()
    assert found.counts.tolist() == expected.counts.tolist()
    assert found.left_out == expected.left_out
    assert found.means == approx(expected.means, rel=1e-10, abs=1e-10)
    values = {name: found.values.get(name) for name in expected.values}
    assert values == approx(expected.values, rel=1e-10, abs=1e-10)
