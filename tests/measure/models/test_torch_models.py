import copy
import tracemalloc

import numpy as np
import pytest
import torch
from pytest import approx
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from collapsetheory import InputError, measure
from collapsetheory.measure._similarity import comparison

from .. import definitions
from .common import LABELS, WHOLE, X, mlp, outputs, seeded


def loader(size, **options):
    return DataLoader(TensorDataset(X, LABELS), size, **options)


class Odd(nn.Module):
    """Tuples, dictionaries, a module called twice, and modules that give nothing by sample."""

    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([nn.Tanh(), nn.Identity(), nn.Identity()])
        self.shared, self.unused = nn.Identity(), nn.Identity()

    def forward(self, x):
        self.shared(torch.ones(1, 6))
        once = self.blocks[0](x)
        twice = self.blocks[0](3 * once)
        self.blocks[1]((x**2, x))
        return self.blocks[2]({"nothing": None, "first": twice**3, "second": x})


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_narrow_tensors_that_require_grad(dtype):
    A, B = ((Z + 30).to(dtype).requires_grad_() for Z in (X, X.sin()))
    a, b = (Z.detach().double().numpy() for Z in (A, B))
    assert measure.cka(A, B) == approx(definitions.cka(a, b), rel=1e-12)
    assert measure.pwcca(A, B) == approx(definitions.pwcca(a, b), rel=1e-10)
    assert measure.nc1(A, LABELS) == approx(definitions.nc1(a, LABELS.numpy()), rel=1e-12)
    model = mlp().to(dtype)
    found = measure.model_collapse(model, [(A, LABELS)], "0")["0"].nc1
    assert found == approx(measure.nc1(model[0](A), LABELS), rel=1e-12)


@pytest.mark.parametrize("size", [1, 32, 34, 35])
def test_collapse_equals_that_of_the_arrays_at_any_batch_size(size):
    model = mlp()
    result = measure.model_collapse(model, loader(size, shuffle=True))
    for name, H in outputs(model).items():  # layer 0 is overwritten by the ReLU after it
        head = {"weight": model[4].weight, "bias": model[4].bias} if name in "23" else {}
        (expected,) = measure.collapse({name: H}, LABELS, **head).records()
        (found,) = (record for record in result.records() if record["layer"] == name)
        assert {key: found[key] for key in expected} == approx(expected)
        predicted = outputs(model)["4"].argmax(1)
        assert found["nc4"] == np.mean(predicted != definitions.nearest(H, LABELS.numpy()))
    assert result["0"].nc3 is result["4"].row_alignment is None


def test_one_pass_reads_an_iterator_once():
    once = measure.model_collapse(mlp(), iter(loader(8)), ["4:input"], second_pass=False)["4:input"]
    twice = measure.model_collapse(mlp(), loader(8), ["3"])["3"]
    assert (once.nc1_pinv, once.nc3) == approx((twice.nc1_pinv, twice.nc3), rel=1e-10)
    assert once.nc4 is once.ncc_accuracy is None


@pytest.mark.parametrize("labels", [[f"class {k}" for k in LABELS], LABELS + 1, LABELS % 2])
def test_labels_that_are_not_the_outputs_give_no_nc4(labels):
    layer = measure.model_collapse(mlp(), [{"image": X, "label": labels}])["3"]
    assert layer.nc1 == approx(measure.nc1(outputs(mlp())["3"], labels))
    assert layer.nc3 is layer.nc4 is None


@pytest.mark.parametrize("size", [1, 32, 35])
@pytest.mark.parametrize(
    "options", [{}, {"debiased": True}, {"kernel": "rbf"}, {"method": "svcca"}]
)
def test_similarity_equals_that_of_the_arrays_at_any_batch_size(size, options):
    expected = measure.similarity(outputs(mlp(0)), outputs(mlp(1)), **options).values
    for other in (mlp(1), mlp(1).state_dict()):
        found = measure.model_similarity(mlp(0), other, loader(size, shuffle=True), **options)
        assert found.values == approx(expected, abs=1e-10)


def test_checkpoints():
    model, states = mlp(0), {"early": mlp(1).state_dict(), "final": mlp(0)}
    result = measure.checkpoint_similarity(model, states, loader(32), ["0", "4"])
    early = [definitions.cka(outputs(mlp(1))[name], outputs(model)[name]) for name in "04"]
    assert result.values == approx(np.array([early, [1, 1]]))
    assert (result.rows, result.columns) == (("early", "final"), ("0", "4"))
    assert torch.equal(model[0].weight, mlp(0)[0].weight)


def test_tuples_dictionaries_and_repeated_calls():
    model, twice = Odd(), (3 * X.tanh()).tanh()
    expected = {"blocks.0": X.tanh(), "blocks.0#2": twice, "blocks.1": X**2, "blocks.2": twice**3}
    for layers in (None, "blocks.*"):
        result = measure.model_similarity(model, model, loader(34), layers)
        assert result.rows == tuple(expected)
        assert result.values == approx(measure.similarity(expected).values)


def test_pooled_maps_find_their_classifier():
    model = seeded(
        lambda: nn.Sequential(
            nn.Conv2d(1, 4, 2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 3)
        )
    )
    images = X.reshape(35, 1, 2, 3)
    found = measure.model_collapse(model, [(images, LABELS)])["0"].nc3
    assert found == approx(measure.nc3(model[0](images).mean((2, 3)), LABELS, model[3].weight))


class Text(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(9, 4)

    def forward(self, input_ids, attention_mask):
        return self.embed(input_ids)


@pytest.mark.parametrize("spatial", ["pool", "first", "positions"])
def test_padding_does_not_count(spatial):
    rng = np.random.default_rng(0)
    texts = [torch.tensor(rng.integers(1, 9, rng.integers(1, 6))) for _ in range(20)]
    ids = nn.utils.rnn.pad_sequence(texts, batch_first=True, padding_side="left")
    reduce = {"pool": lambda x: x.mean(0), "first": lambda x: x[0], "positions": lambda x: x}
    models = [seeded(Text, seed) for seed in (0, 1)]
    rows = [torch.vstack([reduce[spatial](m.embed(text)) for text in texts]) for m in models]
    batches = [{"input_ids": ids, "attention_mask": (ids > 0).long()}]
    found = measure.model_similarity(*models, batches, spatial=spatial)
    assert found.values == approx(measure.cka(*rows))


def test_a_kernel_that_slides_shows_the_positions():
    layers = [nn.Conv1d(1, 3, 2), nn.MaxPool1d(2), nn.Conv1d(3, 4, 1), nn.Tanh()]
    result = measure.model_collapse(nn.Sequential(*layers).double(), [(X[:, None], LABELS)])
    assert [result[name].width for name in result] == [3, 3, 4, 4]


@pytest.mark.parametrize(("before", "kernel"), [(nn.Identity(), 1), (nn.LayerNorm(6), 2)])
def test_a_conv1d_that_may_mix_tokens_needs_its_channel_axis(before, kernel):
    model = seeded(lambda: nn.Sequential(before, nn.Conv1d(1, 3, kernel)))
    batches = [(X[:, None], LABELS)]
    with pytest.raises(InputError, match="channel_axis=1"):
        measure.model_collapse(model, batches, "1")
    assert measure.model_collapse(model, batches, "1", channel_axis=1)["1"].width == 3


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        measure.model_collapse,
        lambda model, data: measure.model_similarity(model, model, data),
        lambda model, data: measure.checkpoint_similarity(model, [model.state_dict()], data),
    ],
)
def test_the_model_is_left_as_it_was(call, fails):
    model = mlp()
    model[3].eval()
    state, generator = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    if fails:
        with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
            call(model, [*WHOLE, (X[:, :2], LABELS)])
    else:
        call(model, loader(8, shuffle=True))
    assert [module.training for module in model.modules()] == [True] * 4 + [False, True]
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in model.modules())
    assert all(torch.equal(value, state[key]) for key, value in model.state_dict().items())
    assert torch.equal(torch.get_rng_state(), generator) and torch.is_grad_enabled()


@pytest.mark.parametrize(
    "call",
    [measure.model_collapse, lambda model, data: measure.model_similarity(model, model, data)],
)
def test_memory_does_not_grow_with_the_data(call, monkeypatch):
    monkeypatch.setattr(comparison, "HELD_BYTES", 0)
    model, batch = nn.Sequential(nn.Tanh()), (X.repeat(30, 4), LABELS.repeat(30))
    # tracemalloc sees numpy's memory and not torch's, so the features are made numpy's
    monkeypatch.setattr(torch.Tensor, "numpy", lambda x, force: np.from_dlpack(x).copy())

    def peak(batches):
        tracemalloc.start()
        try:
            call(model, [batch] * batches)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(50) < 1.3 * peak(5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: measure.model_collapse(mlp(), []), "at least one batch"),
        (lambda: measure.model_similarity(mlp(), mlp(), loader(64, drop_last=True)), "drop_last"),
        (lambda: measure.model_collapse(mlp(), iter(WHOLE)), "second_pass=False"),
        (lambda: measure.model_collapse(mlp(), [X]), "needs labels"),
        (lambda: measure.model_collapse(mlp(), X), "must be a DataLoader"),
        (lambda: measure.model_collapse(mlp(), TensorDataset(X, LABELS)), "must be a DataLoader"),
        (lambda: measure.model_collapse(mlp(), [(X, X, LABELS)]), "got 3 items"),
        (lambda: measure.model_collapse(mlp(), [(X, 0 * LABELS)]), "two classes"),
        (lambda: measure.model_collapse(mlp(), [(X / 0, LABELS)]), "layer '0' must be finite"),
        (lambda: measure.model_collapse(Odd(), WHOLE, "block.1"), "nearest are 'blocks.1'"),
        (lambda: measure.model_collapse(Odd(), WHOLE, "unused"), "did not run"),
        (lambda: measure.model_collapse(Odd(), WHOLE, "shared"), r"first axis, got shape \(1, 6\)"),
        (lambda: measure.model_collapse(Odd(), [*WHOLE, (X[:, 1:], LABELS)]), "one width"),
        (lambda: measure.model_collapse(X, WHOLE), "torch.nn.Module"),
        (lambda: measure.model_similarity(mlp(), {"epoch": 3}, WHOLE), "state dict of this model"),
        (lambda: measure.checkpoint_similarity(mlp(), ["a.pt"], WHOLE), "state dict, got str"),
        (lambda: measure.checkpoint_similarity(mlp(), [], WHOLE), "at least one"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_labels_in_digits_choose_the_outputs():
    labels, model = torch.arange(35) % 12, seeded(lambda: nn.Linear(6, 12))
    numbers, digits = (
        measure.model_collapse(model, [(X, y)], ":input")[":input"]
        for y in (labels, labels.numpy().astype(str))
    )
    assert (digits.nc3, digits.nc4) == approx((numbers.nc3, numbers.nc4)) and digits.nc3 > 0


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize("second_pass", [False, True])
def test_a_bottleneck_keeps_its_rank(dtype, second_pass):
    model = seeded(lambda: nn.Sequential(nn.Linear(6, 3, bias=False), nn.Linear(3, 40, bias=False)))
    labels = torch.arange(35) % 7
    wide, narrow = (
        measure.model_collapse(model.to(t), [(X.to(t), labels)], second_pass=second_pass)["1"]
        for t in (torch.float64, dtype)
    )
    assert np.count_nonzero(narrow.singular_values) == 3
    assert narrow.nc1_pinv == approx(wide.nc1_pinv, rel=0.05)


class SequenceFirst(nn.Module):
    def __init__(self, fixed=None):
        super().__init__()
        self.encode, self.back, self.fixed = nn.GRU(1, 4), nn.Identity(), fixed

    def forward(self, x):
        x = x.reshape(self.fixed or len(x), x.shape[1], 1)
        return self.back(self.encode(x.transpose(0, 1))[0].transpose(0, 1)).mean(1)


@pytest.mark.parametrize("size", [1, 2, 3, 6])
def test_a_sequence_as_long_as_the_batch(size):
    model, inputs, labels = seeded(SequenceFirst), X[:30, :size], LABELS[:30]
    batches = list(zip(inputs.split(size), labels.split(size), strict=True))
    result = measure.model_collapse(model, batches)
    assert list(result) == ["back"]
    assert result["back"].nc1 == approx(measure.nc1(model(inputs), labels))
    assert measure.model_similarity(model, model, batches).rows == ("back",)
    with pytest.raises(InputError, match="batch_first=True"):
        measure.model_collapse(model, batches, "encode")


def test_square_batches_that_cannot_be_told_apart():
    square = [(X[:6, :, None], torch.arange(6) % 2)]
    with pytest.raises(InputError, match="inputs must have their samples on the first axis"):
        measure.model_collapse(seeded(lambda: nn.GRU(1, 4)), square)
    with pytest.raises(InputError, match="use a batch size unlike"):
        measure.model_collapse(seeded(lambda: SequenceFirst(5)), [(X[:5, :5], LABELS[:5])])
    assert list(measure.model_collapse(seeded(lambda: SequenceFirst(35)), WHOLE)) == ["back"]
