"""Classes by token: the measures are those of arrays flattened by hand, without any padding."""

import weakref
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from torch import nn

from collapsetheory import InputError, measure

from .. import definitions
from .by_position import HEADS, VOCABULARY, Language, assert_as_arrays, integers
from .common import Function, noise, seeded
from .test_torch_padding import PAIRS, TARGETS, Translator, padded, translation_batch

IDS = integers(VOCABULARY, 8, 12)
TAGS = integers(3, 8, 12, seed=1)


def by_token(model, batches, layers="block", **options):
    return measure.model_collapse(model, batches, layers, spatial="positions", **options)


def next_tokens(model, ids=IDS):
    return model.hidden(ids)[:, :-1].flatten(0, 1), ids[:, 1:].flatten()


@settings(max_examples=30)
@given(
    lengths=st.lists(st.integers(1, 7), max_size=8).flatmap(
        lambda short: st.permutations([*short, 20, 20])
    ),
    size=st.integers(1, 7),
    side=st.sampled_from(["left", "right"]),
    margin=st.integers(0, 2),
    shift=st.integers(0, 2),
    head=st.sampled_from(sorted(HEADS)),
    min_count=st.integers(1, 3),
    ignore=st.sampled_from([None, 4]),
    has_labels=st.booleans(),
)
def test_any_batch_size_and_padding(
    lengths, size, side, margin, shift, head, min_count, ignore, has_labels
):
    model = seeded(lambda: Language(HEADS[head]))
    texts = [integers(VOCABULARY, length, seed=seed) for seed, length in enumerate(lengths)]
    has_labels = has_labels or shift == 0
    labels = texts
    if has_labels:  # other classes than the tokens, and none for a prompt of two
        labels = [
            (2 * text % VOCABULARY).masked_fill(torch.arange(len(text)) < 2, -100) for text in texts
        ]

    def batch(span):
        length = max(lengths[span]) + margin
        entries = {"input_ids": texts, "attention_mask": [torch.ones_like(each) for each in texts]}
        entries |= {"labels": labels} if has_labels else {}
        return {key: padded(rows[span], length, side=side) for key, rows in entries.items()}

    batches = [batch(slice(start, start + size)) for start in range(0, len(texts), size)]
    found = by_token(model, batches, shift=shift, min_count=min_count, ignore=ignore)["block"]
    rows = [model.hidden(text[None])[0, : max(len(text) - shift, 0)] for text in texts]
    targets = torch.cat([each[shift:] for each in labels])
    options = {"weight": model.head.weight, "min_count": min_count, "ignore": ignore}
    assert_as_arrays(found, torch.cat(rows), targets, **options)


def test_next_tokens_by_the_definition():
    model = seeded(Language)
    rows, labels = (each.detach().numpy() for each in next_tokens(model))
    found = by_token(model, IDS.split(3), shift=1)["block"]
    assert found.nc1 == approx(definitions.nc1(rows, labels), rel=1e-10)
    predicted = model(IDS)[:, :-1].argmax(-1).flatten().numpy()
    assert found.nc4 == approx((predicted != definitions.nearest(rows, labels)).mean())


@pytest.mark.parametrize("head", ["module", "product"])
@pytest.mark.parametrize("name", ["embedding", "embedding.weight"])
def test_a_tied_embedding_by_name(head, name):
    model = seeded(lambda: Language(lambda m, h: HEADS[head](m, h).sum()))
    found = by_token(model, IDS.split(3), shift=1, classifier=name)["block"]
    assert_as_arrays(found, *next_tokens(model), weight=model.head.weight)


def test_a_bias_after_a_product_is_the_classifiers():
    bias = 3 * noise(VOCABULARY)
    model = seeded(lambda: Language(lambda m, h: h @ m.embedding.weight.t() + bias))
    found = by_token(model, IDS.split(3), shift=1)["block"]
    assert_as_arrays(found, *next_tokens(model), weight=model.head.weight, bias=bias)


def test_a_vocabulary_is_no_classifier_of_a_few_tags():
    found = by_token(seeded(Language), [(IDS, TAGS)])["block"]
    assert found.nc3 is found.nc4 is None


def test_scores_are_computed_only_when_needed_and_never_kept():
    model, scores = seeded(Language), []

    def note(module, args, output):
        assert not any(len(each) == 4 for reference in scores if (each := reference()) is not None)
        scores.append(weakref.ref(output))

    model.head.register_forward_hook(note)
    by_token(model, IDS.repeat(3, 1).split(4), shift=1)
    assert len(scores) == 1 + 1 + 6  # a trial, the batch that shows the classifier, a second pass


def test_scores_over_a_large_vocabulary_are_no_layer_by_default():
    model = seeded(lambda: Language(vocabulary=20_000))
    assert list(by_token(model, [IDS], None, shift=1)) == ["embedding", "block"]


def test_padding_without_a_mask():
    model, texts = seeded(Language), [1 + integers(8, 3 + i, seed=i) for i in range(8)]
    rows = torch.cat([model.hidden(text[None])[0, :-1] for text in texts])
    labels = torch.cat([text[1:] for text in texts])
    right, left = padded(texts, 10), padded(texts, 10, side="left")
    for options in ({"ignore": 0}, {"masks": lambda ids: ids != 0}):
        found = by_token(model, [right], shift=1, **options)["block"]
        assert found.nc1 == approx(measure.nc1(rows, labels), rel=1e-10)
    for ids, ignore in ((right, None), (left, 0)):  # the last padding would predict a first token
        with pytest.raises(InputError, match="padding of layer 'block' is not known"):
            by_token(model, [ids], shift=1, ignore=ignore)
    model.embedding.padding_idx = 0
    assert by_token(model, [left], shift=1).counts.sum() == len(labels)


def test_a_prompt_predicts_the_first_token_of_its_answer():
    model = seeded(Language)
    labels = IDS.masked_fill(torch.arange(12) < 5, -100)
    found = by_token(model, [{"input_ids": IDS, "labels": labels}], shift=1)["block"]
    assert_as_arrays(found, next_tokens(model)[0], labels[:, 1:].flatten())


@pytest.mark.parametrize("length", [4, 6])  # the second is the source's too
def test_an_encoder_does_not_get_its_decoders_labels(length):
    model, batches = seeded(Translator), [translation_batch(6, length)]
    result = by_token(model, batches, None)
    assert list(result) == ["decoder", "mixed"]
    rows = torch.cat([model(**{key: x[None] for key, x in pair.items()})[0] for pair in PAIRS])
    assert result["mixed"].nc1 == approx(measure.nc1(rows, torch.cat(TARGETS)), rel=1e-10)
    with pytest.raises(InputError, match=r"layer 'keys' .* follows another input"):
        by_token(model, batches, "keys")
    model.config = SimpleNamespace(is_encoder_decoder=True)
    with pytest.raises(InputError, match="already the next tokens"):
        by_token(model, batches, None, shift=1)


def test_scores_with_the_sequence_first_give_no_wrong_predictions():
    layers = [nn.Embedding(VOCABULARY, 4), Function(lambda x: x.transpose(0, 1)), nn.GRU(4, 4)]
    layers += [Function(lambda pair: pair[0].flatten(0, 1)), nn.Linear(4, VOCABULARY)]
    assert by_token(nn.Sequential(*layers), [IDS], "0", shift=1)["0"].nc4 is None


def test_two_classes_are_no_mask():
    model = seeded(Language)
    found = by_token(model, [(IDS, TAGS % 2)])["block"]
    assert_as_arrays(found, model.hidden(IDS).flatten(0, 1), TAGS.flatten() % 2)


def test_outside_data():
    model, others = seeded(Language), integers(VOCABULARY, 3, 5, seed=2)
    real = torch.arange(5) < torch.tensor([[2], [5], [4]])
    outside = [{"input_ids": others, "attention_mask": real.long()}]
    found = by_token(model, [IDS], shift=1, outside=outside)["block"]
    assert_as_arrays(found, *next_tokens(model), outside={"rows": model.hidden(others)[real]})


@pytest.mark.parametrize("head", ["module", "product"])
def test_rows_stay_on_the_device(device, head):
    model = seeded(lambda: Language(HEADS[head]))
    expected = by_token(model, IDS.split(3), shift=1)["block"].values
    model.to(device)
    assert by_token(model, IDS.split(3), shift=1)["block"].values == approx(expected, rel=1e-10)
    assert "nc3" in expected


@pytest.mark.parametrize(
    ("batch", "options", "message"),
    [
        (IDS, {}, "needs labels"),
        ((IDS, TAGS[:, 0]), {}, "a class for each token or pixel"),
        ((IDS, TAGS[:, :-1]), {}, r"layer 'block' .* \(8, 12, 5\) for labels of shape \(8, 11\)"),
        ((IDS[:, :6], TAGS), {}, "as long as the input"),
        ((IDS, TAGS[:-1]), {}, "same samples"),
        ((IDS, TAGS / 2), {}, "whole numbers"),
        ((IDS[:, :4], torch.eye(4)[TAGS[:, :4]]), {}, r"argmax\(-1\)"),
        ((IDS, (torch.arange(12) < IDS[:, :1] + 1).long()), {"shift": 1}, "'attention_mask'"),
        ((IDS[:, :-1], IDS[:, 1:]), {"shift": 1}, "already the next tokens"),
        (IDS, {"shift": -1}, "shift must be a whole number"),
        (IDS, {"shift": 12}, "two classes"),
        (IDS, {"shift": 1, "min_count": 50}, "lower min_count"),
        (IDS, {"shift": 1, "spatial": "pool"}, "a shift needs spatial='positions'"),
        ((IDS, TAGS), {"spatial": "pool"}, "spatial='positions'"),
        ((IDS, TAGS + 8), {"classifier": "head"}, "from 0 to 8"),
    ],
)
def test_what_cannot_be_measured(batch, options, message):
    with pytest.raises(InputError, match=message):
        measure.model_collapse(
            seeded(Language), [batch], "block", **{"spatial": "positions"} | options
        )


@pytest.mark.parametrize("classifier", [None, "head"])
def test_a_square_batch_shows_no_more_than_another(classifier):
    ids, options = IDS[:, :8], {"shift": 1, "classifier": classifier}
    transposed = seeded(lambda: Language(lambda m, h: m.head(h.transpose(0, 1))))
    assert by_token(transposed, [ids], "embedding", **options)["embedding"].nc4 is None
    square, other = (
        by_token(seeded(Language), ids.split(size), "embedding", **options)["embedding"].nc4
        for size in (8, 3)
    )
    assert 0 < square == approx(other)


def test_a_forgotten_shift_is_pointed_out(caplog):
    model, batches = seeded(Language), [{"input_ids": IDS, "labels": IDS}] * 2
    by_token(model, batches, shift=1)
    by_token(model, [(IDS, TAGS)])
    assert not caplog.records
    by_token(model, batches)
    assert caplog.text.count("pass shift=1") == 1


@pytest.mark.parametrize(("vocabulary", "min_count"), [(12, 3), (10_000, 2), (10_000, 3)])
def test_one_pass_sums_no_scatter_that_rare_tokens_would_spoil(vocabulary, min_count):
    model = seeded(lambda: nn.Embedding(vocabulary, 4))
    common = integers(5, 4, 30)
    options = {"spatial": "positions", "shift": 1, "min_count": min_count, "second_pass": False}
    found = measure.model_collapse(model, [common], **options)[""]
    if min_count > 2 and vocabulary > 12:
        assert found.nc1_pinv is None
    else:
        rows, labels = model(common)[:, :-1].flatten(0, 1), common[:, 1:].flatten()
        assert found.nc1_pinv == approx(measure.nc1_pinv(rows, labels))
    with_rare = torch.cat([common, torch.full((4, 1), 7)], dim=1)
    found = measure.model_collapse(model, [with_rare], **options | {"min_count": 5})[""]
    assert "second pass" in found.undefined["nc1_pinv"]
