"""What no problem can state is refused by name."""

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrizations, prune

import collapsetheory as ct
from tests.solvers.heads.common import WIDTH, Block, K, data, fitted, hidden, last, norm, plain


def refusal(*arguments, **decays):
    with pytest.raises(ct.InputError) as caught:
        fitted(*arguments, **decays)
    return str(caught.value)


class Doubled(nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x)


class Halved(nn.MSELoss):
    def forward(self, outputs, targets):
        return super().forward(outputs, targets) / 2


def pruned():
    return prune.l1_unstructured(hidden(), "weight", amount=0.5)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([hidden(), nn.BatchNorm1d(WIDTH)], "cannot state layer '1' (BatchNorm1d)"),
        ([nn.Sequential(hidden(), nn.GELU())], "gelu in layer '0.1' (GELU)"),
        ([hidden(), nn.ReLU6()], "(ReLU6)"),
        ([hidden(), nn.PReLU()], "(PReLU)"),
        ([hidden(), nn.LeakyReLU(2.0)], "from 0 to 1, got 2.0"),
        ([Doubled(WIDTH, WIDTH)], "mul in layer '0' (Doubled)"),
        ([parametrizations.weight_norm(hidden())], "(ParametrizedLinear) must be parameters"),
        ([pruned()], "must be parameters"),
        ([hidden(), nn.ReLU()] * 2, "shared weights"),
        ([nn.ReLU()], "comes before the first"),
        ([nn.LayerNorm(WIDTH)], "(LayerNorm) must have no gain or shift"),
        ([norm(), norm()], "a second LayerNorm"),
        ([norm(), hidden(), norm(), nn.ReLU()], "it follows a LayerNorm"),
        ([hidden(), nn.ReLU(), norm()], "the input has no LayerNorm"),
        ([norm(), hidden(), nn.ReLU(), norm(eps=0.1)], "eps=0.1"),
        ([hidden(), nn.ReLU(), hidden()], "layer '2' (Linear) has no activation"),
        ([hidden(), nn.ReLU(), Block()], "layer '2.linear' (Linear) has a shortcut"),
        ([Block(lambda x, linear: (x + linear(x)).relu())], "it follows a shortcut"),
        ([Block(lambda x, linear: x + linear(norm()(x)).relu())], "the sum in layer '0' (Block)"),
        ([Block(lambda x, linear: x + linear(x).relu() + x)], "the sum in"),
        ([Block(lambda x, linear: x + 0.5 * linear(x).relu())], "mul in layer '0' (Block)"),
        ([Block(lambda x, linear: x.add(linear(x), alpha=2))], "add in"),
        ([Block(lambda x, linear: linear(x) + 1)], "add in"),
        ([Block(lambda x, linear: functional.dropout(linear(x)))], "dropout in"),
        ([Block(lambda x, linear: linear(x) if x.sum() > 0 else x)], "torch.fx can trace"),
        ([hidden(), nn.Flatten(0)], "the reshaping in layer '1' (Flatten)"),
        ([nn.LazyLinear(WIDTH)], "must have weights"),
        ([hidden().to("meta")], "must have weights"),
        ([nn.Linear(WIDTH, 3)], "must have 3 columns"),
    ],
)
def test_layers(layers, message):
    assert message in refusal(nn.Sequential(*layers, last()), *data())


@pytest.mark.parametrize(
    ("head", "message"),
    [
        (nn.Sequential(last(), nn.ReLU()), "must end in a plain Linear"),
        (nn.Sequential(last(), nn.Softmax(1)), "(Softmax)"),
        (nn.Sequential(), "must have a Linear"),
        (nn.Conv1d(1, 1, 1), "the head (Conv1d)"),
        (Block(lambda x, linear: (linear(x), x)), "must return one tensor"),
        (last().state_dict(), "must be a torch.nn.Module"),
    ],
)
def test_heads(head, message):
    assert message in refusal(head, *data())


def test_tied_weights():
    head = plain()
    head[2].weight.data = head[0].weight.data
    assert "'0.weight' and '2.weight' have shared weights" in refusal(head, *data())
    head[2].weight = head[0].weight
    assert "layer '0' (Linear) and layer '2' (Linear) have shared" in refusal(head, *data())


@pytest.mark.parametrize("name", ["", "2"])
def test_a_hook_that_changes_less_than_the_heads_type_could_show(name):
    head = plain().bfloat16()
    head.get_submodule(name).register_forward_hook(lambda *call: call[-1] * (1 + 1e-6))
    place = f"layer '{name}'" if name else "the head"
    assert f"a hook on {place}" in refusal(head, *data())


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        (nn.L1Loss(), "got L1Loss"),
        (nn.MSELoss, "got the class MSELoss"),
        (nn.MSELoss(reduction="none"), "'mean' or 'sum', got 'none'"),
        (nn.CrossEntropyLoss(weight=torch.rand(K)), "class weights"),
        (nn.CrossEntropyLoss(ignore_index=2), "none of class 2"),
        (Halved(), "this Halved gives"),
    ],
)
def test_criteria(criterion, message):
    assert message in refusal(plain(), *data(), criterion)


def test_samples_and_decays():
    H, labels = data()
    head = plain()
    assert "from 0 to 3, one for each output of the head, got 4" in refusal(head, H, labels + 1)
    assert "got 0.5" in refusal(head, H, labels.clamp(max=1) / 2)
    assert "none of class 2, 3" in refusal(head, H, labels % 2)
    assert "each of the 20 rows" in refusal(head, H, labels[1:])
    assert "one-hot" in refusal(head, H, 0.9 * functional.one_hot(labels))
    assert "numbers of the head's outputs" in refusal(head, H, ["cat"] * 20)
    assert "transpose" in refusal(head, H.T, labels)
    assert "got shape (20, 1, 6)" in refusal(head, H[:, None], labels)
    assert "H must be finite" in refusal(head, H / 0, labels)
    assert "pass feature_decay" in refusal(head, 0 * H, labels)
    assert "got -1" in refusal(head, H, labels, weight_decay=-1)
    assert "got -1" in refusal(head, H, labels, feature_decay=-1)
    assert "bias_decay is required" in refusal(head, H, labels, weight_decay=[0.1] * 3)
    nn.init.constant_(head[2].weight, torch.nan)
    assert "W2 must be finite" in refusal(head, H, labels)
