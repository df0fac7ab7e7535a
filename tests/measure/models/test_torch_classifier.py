"""NC3, NC4 and the row alignment use the right weights, or are left out."""

import numpy as np
import pytest
import torch
from pytest import approx
from torch import nn

from collapsetheory import InputError, measure

from .. import definitions
from .common import LABELS, WHOLE, X, seeded


class TwoHeads(nn.Module):
    def __init__(self, finish, outputs=3, aux_outputs=3):
        super().__init__()
        self.h, self.g = (nn.Sequential(nn.Linear(6, 5), nn.Tanh()) for _ in range(2))
        self.fc, self.aux = nn.Linear(5, outputs), nn.Linear(5, aux_outputs)
        self.finish = finish

    def forward(self, x):
        return self.finish(self, self.h(x), self.g(x))


def both(model, h, g):
    return model.fc(h), model.aux(g)


def by_definition(model, head="fc", layer="h"):
    """NC3 and NC4 of a layer against a head."""
    linear, H = getattr(model, head), getattr(model, layer)(X).detach()
    means = torch.stack([H[k == LABELS].mean(0) for k in range(3)])
    W, M = (A - A.mean(0) for A in (linear.weight[:3].detach(), means))
    nearest = definitions.nearest(H.numpy(), LABELS.numpy())
    return (
        float((W / W.norm() - M / M.norm()).norm()),
        np.mean(linear(H).argmax(1).numpy() != nearest),
    )


@pytest.mark.parametrize("size", [1, 35])
@pytest.mark.parametrize(
    ("finish", "aux_outputs"),
    [
        (lambda m, h, g: both(m, h, g)[0], 3),  # the other head runs last, and is dropped
        (lambda m, h, g: both(m, h, g)[0].log_softmax(1), 3),
        (lambda m, h, g: {"aux_logits": m.aux(g), "logits": m.fc(h)}, 3),
        (lambda m, h, g: (h, (logits := m.fc(h)) / 0.1, logits.softmax(1)), 3),
        (lambda m, h, g: (m.fc(h), m.aux(h)), 7),
        (both, 2),
    ],
)
def test_a_classifier_beyond_doubt(finish, aux_outputs, size):
    model = seeded(lambda: TwoHeads(finish, aux_outputs=aux_outputs))
    result = measure.model_collapse(
        model, list(zip(X.split(size), LABELS.split(size), strict=True))
    )
    assert (result["h"].nc3, result["h"].nc4) == approx(by_definition(model))
    alone = measure.collapse({"h": model.h(X)}, LABELS, weight=model.fc.weight)
    assert result["h"].row_alignment == approx(alone["h"].row_alignment)
    assert result["g"].nc3 is None


@pytest.mark.parametrize(
    "build",
    [
        lambda: TwoHeads(both),
        lambda: TwoHeads(lambda m, h, g: both(m, h, g)[::-1]),
        lambda: TwoHeads(lambda m, h, g: (m.fc(h), m.fc(g))),
        lambda: TwoHeads(both, outputs=4),  # only the auxiliary head has one output for each class
    ],
)
def test_a_classifier_in_doubt_must_be_named(build):
    model = seeded(build)
    unnamed = measure.model_collapse(model, WHOLE, ["h", "g"])
    assert [(unnamed[name].nc3, unnamed[name].nc4) for name in "hg"] == [(None, None)] * 2
    named = measure.model_collapse(model, WHOLE, ["h", "g"], classifier="fc")
    assert (named["h"].nc3, named["h"].nc4) == approx(by_definition(model))
    assert named["g"].nc3 is None


def test_a_sum_of_heads_has_predictions_but_no_one_classifier():
    model = seeded(lambda: TwoHeads(lambda m, h, g: m.fc(h) + m.aux(g)))
    result = measure.model_collapse(model, WHOLE)
    nearest = definitions.nearest(model.h(X).detach().numpy(), LABELS.numpy())
    assert result["h"].nc4 == np.mean(model(X).argmax(1).numpy() != nearest)
    assert result["h"].nc3 is result["g"].nc3 is None


def test_a_layer_that_two_heads_read_is_aligned_with_neither():
    model = seeded(lambda: TwoHeads(lambda m, h, g: (m.aux(h), m.fc(h))))
    assert measure.model_collapse(model, WHOLE)["h"].row_alignment is None
    expected = measure.collapse({"h": model.h(X)}, LABELS, weight=model.fc.weight)["h"]
    found = measure.model_collapse(model, WHOLE, classifier="fc")["h"]
    assert found.row_alignment == approx(expected.row_alignment)


def test_a_second_call_can_be_the_classifier():
    model = seeded(lambda: TwoHeads(lambda m, h, g: (m.fc(h), m.fc(g))))
    found = measure.model_collapse(model, WHOLE, classifier="fc#2")["g"]
    assert (found.nc3, found.nc4) == approx(by_definition(model, layer="g"))


def test_predictions_of_an_absent_class_disagree():
    model = seeded(lambda: TwoHeads(both, outputs=4))
    model.fc.bias.data[3] = 100
    assert measure.model_collapse(model, WHOLE, classifier="fc")["h"].nc4 == 1


def test_values_that_agree_on_one_sample_prove_nothing():
    model = seeded(lambda: nn.Sequential(nn.Identity(), nn.ReLU(), nn.Linear(6, 3)))
    result = measure.model_collapse(model, [(X[:1].abs(), LABELS[:1]), *WHOLE])
    assert result["0"].nc3 is None and result["1"].nc3 > 0


def test_ignored_labels_are_left_out():
    model = seeded(lambda: TwoHeads(both, aux_outputs=2))
    found = measure.model_collapse(model, [(X[:9] + 5, torch.full((9,), -100)), *WHOLE])["h"]
    assert (found.nc3, found.nc4) == approx(by_definition(model))


@pytest.mark.parametrize(
    ("classifier", "labels", "message"),
    [
        ("cf", LABELS, "the model has no layer 'cf'"),
        ("h", LABELS, "must name one Linear"),
        ("aux", LABELS, "on every batch, but did not"),
        ("fc", LABELS + 1, "from 0 to 2"),
        (nn.Linear(1, 1), LABELS, "the name of a Linear"),
    ],
)
def test_a_bad_classifier(classifier, labels, message):
    model = seeded(lambda: TwoHeads(lambda m, h, g: m.fc(h)))
    with pytest.raises(InputError, match=message):
        measure.model_collapse(model, [(X, labels)], classifier=classifier)


def test_a_single_score_is_a_logit_once_it_is_named():
    model = seeded(lambda: TwoHeads(lambda m, h, g: m.fc(h).squeeze(1).sigmoid(), outputs=1))
    model.fc.bias.data -= model.fc(model.h(X)).mean()  # so that it predicts both classes
    labels = LABELS % 2
    assert measure.model_collapse(model, [(X, labels)], "h")["h"].nc4 is None  # a regression?
    found = measure.model_collapse(model, [(X, labels)], "h", classifier="fc")["h"]
    rows, w = model.h(X).detach().numpy(), model.fc.weight[0].detach().numpy()
    predicted = (model(X) > 0.5).numpy()
    assert found.nc4 == approx((predicted != definitions.nearest(rows, labels.numpy())).mean())
    gap = found.means[1] - found.means[0]
    cosine = w @ gap / np.linalg.norm(w) / np.linalg.norm(gap)
    assert (found.class_alignment, found.nc3) == approx((cosine, np.sqrt(2 - 2 * cosine)))
