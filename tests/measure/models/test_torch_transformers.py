"""Architectures from `transformers`, with a few random weights, measured by position."""

import pytest
import torch

from collapsetheory import measure

from .by_position import assert_as_arrays, integers, pixel_rows
from .common import noise, seeded

transformers = pytest.importorskip("transformers")


def test_gpt2_with_padding_on_both_sides():
    config = transformers.GPT2Config(
        vocab_size=20, n_embd=8, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0
    )
    lm = seeded(lambda: transformers.GPT2LMHeadModel(config)).eval()
    ids, real = integers(12, 12, 10), torch.arange(10) < 2 + integers(9, 12, 1)
    real[::2] = real[::2].flip(1)
    batches = [
        transformers.BatchEncoding({"input_ids": tokens, "attention_mask": mask.long()})
        for tokens, mask in zip(ids.split(5), real.split(5), strict=True)
    ]
    result = measure.model_collapse(lm, batches, spatial="positions", shift=1, min_count=3)
    hidden = lm.transformer(ids, attention_mask=real.long()).last_hidden_state
    kept = real[:, :-1] & real[:, 1:]
    rows, labels = hidden[:, :-1][kept], ids[:, 1:][kept]
    assert_as_arrays(result["transformer"], rows, labels, weight=lm.lm_head.weight, min_count=3)


def test_segformer():
    config = transformers.SegformerConfig(
        depths=[1] * 4,
        hidden_sizes=[4] * 4,
        num_attention_heads=[1] * 4,
        decoder_hidden_size=6,
        num_labels=5,
    )
    net = seeded(lambda: transformers.SegformerForSemanticSegmentation(config)).eval()
    images, masks = noise(2, 3, 32, 64), integers(4, 2, 32, 64)
    layer, head = "decode_head.classifier:input", net.decode_head.classifier
    batches = [{"pixel_values": images, "labels": masks}]
    found = measure.model_collapse(net, batches, layer, spatial="positions")[layer]
    read = []
    head.register_forward_pre_hook(lambda module, args: read.append(args[0]))
    net(images)
    rows, labels = pixel_rows(read[0]), masks[:, ::4, ::4].flatten()
    assert_as_arrays(found, rows, labels, weight=head.weight.flatten(1), bias=head.bias)
