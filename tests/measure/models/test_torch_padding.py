"""Each layer is pooled over its own real positions, or refused.

The expected values come from running each sample alone, where there is no padding.
"""

import pytest
import torch
from pytest import approx
from torch import nn
from torch.nn import functional

from collapsetheory import InputError, measure

from .common import nc1, noise, seeded

CLASSES = torch.arange(12) % 3
WORDS = torch.Generator().manual_seed(0)
SOURCES = [torch.randint(1, 30, (2 + i % 5,), generator=WORDS) for i in range(12)]
TARGETS = [torch.randint(1, 30, (4 - i // 4,), generator=WORDS) for i in range(12)]


def padded(sequences, length, value=0, side="right"):
    def margins(row):
        return (0, length - len(row)) if side == "right" else (length - len(row), 0)

    return torch.stack([functional.pad(row, margins(row), value=value) for row in sequences])


def translation_batch(source_length, target_length, side="right"):
    source = padded(SOURCES, source_length, side=side)
    labels = padded(TARGETS, target_length, -100)
    return {"input_ids": source, "attention_mask": (source > 0).long(), "labels": labels}


def shifted(labels):
    return functional.pad(labels.clamp(min=0)[:, :-1], (1, 0))


class Translator(nn.Module):
    """An encoder and a decoder, with the arguments that `transformers` gives them."""

    def __init__(self):
        super().__init__()
        self.encoder, self.decoder = nn.Embedding(30, 6), nn.Embedding(30, 6)
        self.keys, self.mixed = nn.Linear(6, 6), nn.Tanh()

    def forward(
        self,
        input_ids,
        attention_mask=None,
        decoder_input_ids=None,
        decoder_attention_mask=None,
        labels=None,
    ):
        memory = self.encoder(input_ids)
        queries = self.decoder(shifted(labels) if decoder_input_ids is None else decoder_input_ids)
        scores = queries @ self.keys(memory).mT  # the decoder's keys have the encoder's positions
        if attention_mask is not None:
            scores = scores.masked_fill(attention_mask[:, None] == 0, -torch.inf)
        return self.mixed(queries + scores.softmax(-1) @ memory)


def alone(model, layer, samples, reduce=lambda x: x.mean(0)):
    """NC1 of a layer, from one forward pass for each sample's arguments."""
    rows = []
    hook = model.get_submodule(layer).register_forward_hook(
        lambda module, args, output: rows.append(reduce(output[0]))
    )
    for arguments in samples:
        model.eval()(**{name: value[None] for name, value in arguments.items()})
    hook.remove()
    return nc1(rows, CLASSES)


def assert_as_alone(model, batches, samples, layers=None, **options):
    result = measure.model_collapse(model, batches, layers, **options)
    for name in result:
        assert result[name].nc1 == approx(alone(model, name, samples), rel=1e-9), name
    return list(result)


PAIRS = [{"input_ids": s, "labels": t} for s, t in zip(SOURCES, TARGETS, strict=True)]


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("length", [4, 6, 12])  # the source's length, width and batch size
@pytest.mark.parametrize("form", ["labels", "decoder mask", "decoder inputs and labels"])
def test_a_decoder_has_its_own_mask(form, length, side):
    batch = translation_batch(6, length, side)
    if form != "labels":
        batch["decoder_input_ids"] = shifted(batch["labels"])
    if form == "decoder mask":
        batch["decoder_attention_mask"] = batch.pop("labels") != -100
    layers = assert_as_alone(seeded(Translator), [{**batch, "label": CLASSES}], PAIRS)
    assert layers == ["encoder", "decoder", "keys", "mixed"]


@pytest.mark.parametrize("size", [1, 2, 5])
def test_padding_that_only_appears_in_later_batches(size):
    whole = translation_batch(6, 4) | {"label": CLASSES}
    order = torch.tensor([4, *range(4), *range(5, 12)])
    batches = [{key: value[part] for key, value in whole.items()} for part in order.split(size)]
    assert_as_alone(seeded(Translator), batches, PAIRS)


def test_the_targets_mask_is_not_lent_to_an_unmasked_source():
    source, labels = padded(SOURCES, 4, value=1)[:, :4].cumsum(1) % 30, padded(TARGETS, 4, -100)
    batch = {"input_ids": source, "decoder_input_ids": shifted(labels), "labels": labels}
    pairs = [{"input_ids": s, "labels": t} for s, t in zip(source, TARGETS, strict=True)]
    assert_as_alone(seeded(Translator), [(batch, CLASSES)], pairs)


def test_the_sources_mask_is_not_lent_to_an_unpadded_target():
    batch = translation_batch(6, 6)
    batch["labels"] = torch.arange(72).reshape(12, 6) % 29 + 1
    pairs = [{"input_ids": s, "labels": t} for s, t in zip(SOURCES, batch["labels"], strict=True)]
    assert_as_alone(seeded(Translator), [(batch, CLASSES)], pairs)


def test_a_decoder_without_a_mask_is_refused_until_it_has_one():
    model, batch = seeded(Translator), translation_batch(6, 6)
    real = batch["labels"] != -100
    batch["decoder_input_ids"] = shifted(batch.pop("labels"))
    with pytest.raises(InputError, match=r"layer 'decoder' .* 'decoder_attention_mask'"):
        measure.model_collapse(model, [(batch, CLASSES)])
    assert_as_alone(model, [(batch, CLASSES)], PAIRS, ["encoder", "keys"])
    masks = {"decoder": lambda batch: real, "mix*": lambda batch: real}
    assert_as_alone(model, [(batch, CLASSES)], PAIRS, masks=masks)


def test_similarity_passes_the_labels_that_a_decoder_needs():
    models = [seeded(Translator, seed) for seed in (0, 1)]
    rows = [
        torch.stack(
            [
                model(s[None], labels=t[None])[0].mean(0)
                for s, t in zip(SOURCES, TARGETS, strict=True)
            ]
        )
        for model in models
    ]
    batches = [translation_batch(8, 8)]
    assert measure.model_similarity(*models, batches, "mixed").values == approx(measure.cka(*rows))
    found = measure.checkpoint_similarity(models[0], [models[1].state_dict()], batches, "mixed")
    assert found.values == approx(measure.cka(*rows))
    with pytest.raises(InputError, match="give the samples' classes too"):
        measure.model_collapse(models[0], batches)


class Encoder(nn.Module):
    def __init__(self, padding_idx=None):
        super().__init__()
        self.embed = nn.Embedding(30, 6, padding_idx=padding_idx)
        layer = nn.TransformerEncoderLayer(6, 2, 8, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2)

    def forward(self, tokens):
        return self.encoder(self.embed(tokens), src_key_padding_mask=tokens == 0)


TEXTS = [{"tokens": source} for source in SOURCES]


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("layers", [None, ["encoder.layers.*", "encoder.layers.0.linear1"]])
def test_a_mask_that_the_model_makes_itself(layers, side):
    model = seeded(Encoder)
    assert_as_alone(model, [(padded(SOURCES, 7, side=side), CLASSES)], TEXTS, layers)
    assert model.encoder.use_nested_tensor


@pytest.mark.parametrize("fill", [True, -torch.inf])
def test_a_transformer_encoder_by_itself(fill):
    model, lengths = seeded(Encoder).encoder, [len(source) for source in SOURCES]
    inputs, is_padding = noise(12, 7, 6), padded(SOURCES, 7) == 0
    mask = is_padding if fill is True else torch.zeros(12, 7).double().masked_fill(is_padding, fill)
    samples = [{"src": x[:length]} for x, length in zip(inputs, lengths, strict=True)]
    for batch in ({"src": inputs, "src_key_padding_mask": mask}, (inputs, None, mask)):
        assert assert_as_alone(model, [(batch, CLASSES)], samples) == ["layers.0", "layers.1"]


class Seq2Seq(nn.Module):
    """Nothing in its arguments' names says which belong together."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Embedding(30, 6), nn.Embedding(30, 6)
        self.core = nn.Transformer(6, 2, 1, 1, 8, batch_first=True)

    def forward(self, a, b, p=None, q=None):
        return self.core(
            self.first(a),
            self.second(b),
            src_key_padding_mask=p,
            tgt_key_padding_mask=q,
            memory_key_padding_mask=p,
        )


@pytest.mark.parametrize("length", [4, 6])
def test_a_transformer_with_two_padding_masks(length):
    a, b = padded(SOURCES, 6), padded(TARGETS, length)
    samples = [{"a": s, "b": t} for s, t in zip(SOURCES, TARGETS, strict=True)]
    model = seeded(Seq2Seq)
    model.core.encoder.use_nested_tensor = False  # which warns, in the samples' own runs
    layers = ["*", "core.*", "core.decoder.layers.0"]
    assert_as_alone(model, [((a, b, a == 0, b == 0), CLASSES)], samples, layers)


class Bag(nn.Module):
    def __init__(self, padding_idx=None):
        super().__init__()
        self.embed = nn.Embedding(30, 6, padding_idx=padding_idx)
        self.mix = nn.Linear(6, 5)

    def forward(self, tokens, mask=None, lengths=None):
        return self.mix(self.embed(tokens))


@pytest.mark.parametrize("side", ["right", "left"])
def test_an_embeddings_padding_index(side):
    tokens = padded(SOURCES, 7, side=side)
    assert_as_alone(seeded(lambda: Bag(0)), [(tokens, CLASSES)], TEXTS)


def test_a_mask_that_the_model_does_not_take():
    tokens = padded(SOURCES, 7)
    model = seeded(lambda: nn.Sequential(nn.Embedding(30, 6)))
    batch = {"input_ids": tokens, "attention_mask": tokens > 0, "label": CLASSES}
    assert_as_alone(model, [batch], [{"input": source} for source in SOURCES])


TOKENS = padded(SOURCES, 7)
FILLED = torch.where(TOKENS > 0, TOKENS, torch.arange(84).reshape(12, 7) % 30)


@pytest.mark.parametrize(
    "inputs",
    [
        {"tokens": TOKENS},
        {"tokens": padded(SOURCES, 7, side="left")},
        {"tokens": FILLED, "mask": TOKENS > 0},
        {"tokens": FILLED, "mask": (TOKENS == 0)[:, None, None]},
        {"tokens": FILLED, "lengths": (TOKENS > 0).sum(1)},
        {"tokens": FILLED, "labels": TOKENS.masked_fill(TOKENS == 0, -100)},
    ],
)
def test_padding_that_is_only_suspected_is_refused(inputs):
    with pytest.raises(InputError, match="padding of layer 'embed' is not known"):
        measure.model_collapse(seeded(Bag), [(inputs, CLASSES)])


def test_the_users_masks():
    model, batches = seeded(Bag), [({"tokens": FILLED, "mask": TOKENS > 0}, CLASSES)]
    assert_as_alone(model, batches, TEXTS, masks="mask")
    assert_as_alone(model, batches, TEXTS, masks=lambda batch: batch[0]["mask"])
    assert_as_alone(model, batches, [{"tokens": row} for row in FILLED], masks={"*": None})


@pytest.mark.parametrize(
    ("masks", "message"),
    [
        ("maks", "key must be among"),
        ("tokens", "1 at real positions and 0 at padding"),
        ({"*": "mask", "embde": "mask"}, "masks must name layers.*embde"),
        (lambda batch: torch.ones(12, 3), r"samples × positions, which is \(12, 7\)"),
        (lambda batch: torch.zeros(12, 7), "one has none"),
        (lambda batch: None, "must be a tensor"),
        (TOKENS > 0, "a function of the batch"),
    ],
)
def test_bad_masks(masks, message):
    with pytest.raises(InputError, match=message):
        batch = {"tokens": FILLED, "mask": TOKENS > 0}
        measure.model_collapse(seeded(Bag), [(batch, CLASSES)], masks=masks)


class Captioned(nn.Module):
    """Layers whose positions are those of the text, of an image, and of neither."""

    def __init__(self):
        super().__init__()
        self.embed, self.patches = nn.Embedding(30, 6), nn.Linear(3, 6)
        self.with_class_token, self.halved, self.attention = (nn.Identity() for _ in range(3))

    def forward(self, input_ids, pixels, attention_mask):
        words = self.embed(input_ids)
        self.with_class_token(torch.cat([words[:, :1].tanh(), words], 1))
        self.halved(words[:, ::2])
        self.attention(words @ words.mT)
        return self.patches(pixels.flatten(2).mT)


@pytest.fixture
def captions():
    tokens = padded(SOURCES, 9)
    inputs = {"input_ids": tokens, "pixels": noise(12, 3, 3, 3), "attention_mask": tokens > 0}
    return [(inputs, CLASSES)]


def test_an_image_with_as_many_patches_as_its_caption_has_words(captions):
    model = seeded(Captioned)
    result = measure.model_collapse(model, captions, ["embed", "patches"])
    assert result["patches"].nc1 == approx(nc1(model(**captions[0][0]).mean(1), CLASSES))
    assert result["embed"].nc1 == approx(nc1([model.embed(s).mean(0) for s in SOURCES], CLASSES))


@pytest.mark.parametrize("layer", ["with_class_token", "halved", "attention"])
def test_layers_that_the_mask_does_not_fit_are_refused(captions, layer):
    with pytest.raises(InputError, match=f"layer '{layer}' is not known: .* does not fit"):
        measure.model_collapse(seeded(Captioned), captions, layer)


def test_a_first_position_needs_no_mask_if_the_padding_comes_last(captions):
    model = seeded(Captioned)
    found = measure.model_collapse(model, captions, "with_class_token", spatial="first")
    expected = nc1([model.embed(source[0]).tanh() for source in SOURCES], CLASSES)
    assert found["with_class_token"].nc1 == approx(expected)


class FixedLength(Translator):
    def forward(self, input_ids, attention_mask, labels=None):
        input_ids = input_ids.view(len(input_ids), 6)
        labels = labels + torch.zeros(self.target_length, dtype=int)
        return super().forward(input_ids, attention_mask, labels=labels)


def test_a_model_of_fixed_lengths():
    model = seeded(FixedLength)
    model.target_length = 5
    found = measure.model_collapse(model, [(translation_batch(6, 5), CLASSES)])
    for name in found:
        assert found[name].nc1 == approx(alone(seeded(Translator), name, PAIRS))
    model.target_length = 6
    with pytest.raises(InputError, match="its positions may be those of"):
        measure.model_collapse(model, [(translation_batch(6, 6), CLASSES)])


class Channels(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.conv = nn.Embedding(30, 6), nn.Conv1d(6, 7, 1)

    def forward(self, input_ids, attention_mask):
        words = self.embed(input_ids).masked_fill(~attention_mask[..., None], torch.nan)
        return self.conv(words.mT)


@pytest.mark.parametrize("spatial", ["pool", "flatten"])
def test_channels_first_sequences_with_nan_for_padding(spatial):
    model, batch = seeded(Channels), {"input_ids": TOKENS, "attention_mask": TOKENS > 0}
    found = measure.model_collapse(
        model, [(batch, CLASSES)], spatial=spatial, channel_axis={"conv": 1}
    )
    maps = model(**batch)
    rows = maps.nanmean(2) if spatial == "pool" else maps.nan_to_num().flatten(1)
    assert found["conv"].nc1 == approx(nc1(rows, CLASSES))
    assert found["conv"].means[0] == approx(rows[CLASSES == 0].mean(0).detach().numpy())


def test_vectors_that_were_padded_with_zeros_are_refused():
    model = seeded(lambda: nn.Sequential(nn.Linear(3, 4)))
    sequences = noise(12, 7, 3) * (TOKENS > 0)[..., None]
    with pytest.raises(InputError, match="'input' suggests padding"):
        measure.model_collapse(model, [(sequences, CLASSES)])
    digits = functional.pad(sequences, (0, 0, 1, 0))  # blank rows above as well as below
    found = measure.model_collapse(model, [(digits, CLASSES)])["0"]
    assert found.nc1 == approx(nc1(model(digits).mean(1), CLASSES))


def test_ignored_labels_do_not_override_a_mask():
    labels = TOKENS.masked_fill((TOKENS == 0) | (torch.arange(7) < 1), -100)  # and a prompt
    batch = {"tokens": FILLED, "attention_mask": TOKENS > 0, "labels": labels}
    model = seeded(lambda: nn.Sequential(nn.Embedding(30, 6)))
    assert_as_alone(model, [(batch, CLASSES)], [{"input": source} for source in SOURCES])


def test_paths_that_start_at_the_origin_are_not_padded():
    model = seeded(lambda: nn.Sequential(nn.Linear(4, 6), nn.Tanh()))
    paths = noise(12, 9, 4).cumsum(1)
    paths[:, 0] = 0
    result = measure.model_collapse(model, [(paths, CLASSES)])
    assert result["1"].nc1 == approx(nc1(model(paths).mean(1), CLASSES))
    paths[::2, 1] = 0
    with pytest.raises(InputError, match="suggests padding"):
        measure.model_collapse(model, [(paths, CLASSES)])


def test_a_convolution_has_its_padding_on_the_last_axis():
    model = seeded(lambda: nn.Sequential(nn.Conv1d(4, 6, 1), nn.Tanh()))
    signals = noise(12, 4, 10)
    signals[::2, -1] = 0  # a silent channel
    result = measure.model_collapse(model, [(signals, CLASSES)], channel_axis=1)
    assert result["1"].nc1 == approx(nc1(model(signals).mean(2), CLASSES))

    signals = noise(12, 4, 10)
    signals[::2, :, 6:] = 0
    with pytest.raises(InputError, match="suggests padding"):
        measure.model_collapse(model, [(signals, CLASSES)], channel_axis=1)
    result = measure.model_collapse(
        model, [(signals, CLASSES)], channel_axis=1, masks=lambda batch: batch[0].any(1)
    )
    alone = [model(signal[:, signal.any(0)]).mean(1) for signal in signals]
    assert result["1"].nc1 == approx(nc1(alone, CLASSES))
