"""`from_torch` gives the head's own objective, and a run's own gaps."""

import copy
import pickle

import numpy as np
import pytest
import torch
from pytest import approx
from torch import nn
from torch.nn import functional

import collapsetheory as ct
from tests.solvers.heads.common import (
    DECAY,
    WIDTH,
    Block,
    K,
    data,
    fitted,
    hidden,
    last,
    loss_of,
    norm,
    objective_of,
    plain,
    residual,
    without_features,
)

CRITERIA = [
    nn.MSELoss(),
    nn.MSELoss(reduction="sum"),
    nn.CrossEntropyLoss(),
    nn.CrossEntropyLoss(reduction="sum"),
    nn.CrossEntropyLoss(label_smoothing=0.2),
]


class OwnStart(nn.Linear):
    def reset_parameters(self):
        nn.init.orthogonal_(self.weight)
        nn.init.ones_(self.bias)


class Written(nn.Module):
    """A head in one forward pass, which keeps its features and can return them."""

    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([hidden(), hidden()])
        self.classifier, self.unused = last(), None

    def forward(self, x, with_features=False):
        x = x.view(x.size(0), -1)
        for linear in self.blocks:
            branch = functional.dropout(linear(x).relu(), 0.5, self.training)
            branch += x
            x = branch
        self.features = x
        return (self.classifier(x), x) if with_features else self.classifier(x)


def blocks(function):
    return nn.Sequential(Block(function), Block(function), last(False))


HEADS = {
    "bare": (last, {"bias"}),
    "nested": (
        lambda: nn.Sequential(
            nn.Flatten(),
            nn.Sequential(nn.Linear(WIDTH, 9, False), nn.ReLU(inplace=True), nn.Dropout()),
            nn.Identity(),
            nn.Linear(9, K, False),
        ),
        set(),
    ),
    "linear": (lambda: nn.Sequential(hidden(False), last()), {"activation", "bias"}),
    "leaky": (
        lambda: nn.Sequential(hidden(), nn.LeakyReLU(0.2), last(False)),
        {"negative_slope", "hidden_bias"},
    ),
    "some biases": (
        lambda: nn.Sequential(hidden(False), nn.ReLU(), OwnStart(WIDTH, WIDTH), nn.ReLU(), last()),
        {"hidden_bias", "bias"},
    ),
    "normalised": (
        lambda: nn.Sequential(norm(eps=0.1), Block(bias=False), norm(eps=0.1), last(False)),
        {"layer_norm", "residual", "zero_decay"},
    ),
    "written": (Written, {"residual", "hidden_bias", "bias"}),
    "branch first": (
        lambda: blocks(lambda x, linear: torch.add(nn.ReLU()(linear(x)), x)),
        {"residual", "hidden_bias"},
    ),
    "in place": (
        lambda: blocks(lambda x, linear: x.add_(functional.leaky_relu(linear(x)))),
        {"residual", "hidden_bias", "negative_slope"},
    ),
}


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("sizes", [(5, 5, 5, 5), (1, 7, 3, 4)])
@pytest.mark.parametrize("make", [plain, residual])
def test_the_objective_is_the_heads_own(make, sizes, bias, criterion):
    H, labels = data(sizes)
    head = make(bias).double()
    fit = fitted(head, H, labels, criterion)
    expected = objective_of(head, H, labels, criterion).item()
    assert without_features(fit) == approx(expected, rel=1e-12)
    assert fit.head_objective == approx(expected, rel=1e-12)
    assert fit.problem.class_sizes.tolist() == list(sizes)


@pytest.mark.parametrize("name", HEADS)
def test_ways_to_write_a_head(name):
    H, labels = data()
    make, departures = HEADS[name]
    head = make().double()
    fit = fitted(head, H, labels, feature_decay=None if name == "normalised" else DECAY)
    assert set(fit.problem.departures) == {"width", *departures}
    expected = objective_of(head.eval(), H, labels, nn.MSELoss()).item()
    assert without_features(fit) == approx(expected, rel=1e-12)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_step_of_sgd_descends_the_problems_objective(criterion):
    """The decays are torch.optim.SGD's: its step is the gradient of `scale` times F."""
    H, labels = data()
    head = plain().double()
    H.requires_grad_()
    linears = list(head[::2])
    groups = [[H], *([one.weight] for one in linears), [one.bias for one in linears]]
    decays = [0.02, 0.1, 0.2, 0.3, 0.05]
    fit = fitted(head, H, labels, criterion, decays[1:4], feature_decay=0.02, bias_decay=0.05)
    loss_of(head, H, labels, criterion).backward()
    torch.optim.SGD(
        [{"params": one, "weight_decay": decay} for one, decay in zip(groups, decays, strict=True)],
        lr=1,
    ).step()
    moved = [H.detach()[fit.order].T, *(one.detach() for group in groups[1:] for one in group)]
    steps = [old - new.numpy() for old, new in zip(fit.weights, moved, strict=True)]

    def objective(distance):
        weights = [old + distance * step for old, step in zip(fit.weights, steps, strict=True)]
        return fit.scale * fit.problem.objective(weights)

    slope = (objective(1e-7) - objective(-1e-7)) / 2e-7
    assert slope == approx(sum((step**2).sum() for step in steps), rel=1e-6)


def test_shuffled_samples_give_the_same_result_to_the_bit():
    H, labels = data(dtype=torch.float32)
    head, shuffle = plain(bias=False), torch.randperm(len(H))
    fit, other = fitted(head, H, labels), fitted(head, H[shuffle], labels[shuffle])
    assert fit.problem == other.problem and fit.gaps == other.gaps and fit.gaps
    assert all(map(np.array_equal, fit.weights, other.weights))
    assert np.array_equal(fit.weights[0], H[fit.order].T)
    assert np.array_equal(fit.problem.labels, labels[fit.order])


def test_other_forms_of_the_arguments():
    H, labels = data()
    head = nn.Sequential(nn.Flatten(), last()).double()
    expected = fitted(head, H, labels).head_objective
    for features, targets in [
        (H.numpy(), labels.tolist()),
        (H[:, :, None, None], labels[:, None].float()),
        (H.T.contiguous().T.requires_grad_(), functional.one_hot(labels)),
    ]:
        assert fitted(head, features, targets, functional.mse_loss).head_objective == expected


@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_samples_that_the_criterion_ignores(reduction):
    H, labels = data()
    labels[:3] = -100
    head, criterion = plain().double(), nn.CrossEntropyLoss(reduction=reduction)
    fit = fitted(head, H, labels, criterion)
    assert without_features(fit) == approx(objective_of(head, H, labels, criterion).item())
    assert fit.conversion_notes[0].startswith("3 samples are left out")


@pytest.mark.parametrize("make", [plain, residual])
@pytest.mark.parametrize("bias", [False, True])
def test_no_rescaling_of_the_features_lowers_the_objective(make, bias):
    H, labels = data()
    fit = fitted(make(bias), H, labels)
    p, L = fit.problem, fit.problem.L
    powers = [1] + [0] * (len(fit.weights) - 1)
    powers[L if p.residual else 1] = -1
    if p.residual and bias:
        powers[L + 1 : -1] = [1] * (L - 1)
    below, at, above = (
        p.parts([array * t**power for array, power in zip(fit.weights, powers, strict=True)])
        for t in (1 / 1.01, 1.0, 1.01)
    )
    assert below.fit == approx(at.fit, rel=1e-12) and above.fit == approx(at.fit, rel=1e-12)
    assert below.penalty == approx(above.penalty, rel=1e-12) and at.penalty < above.penalty


def test_hidden_biases_that_outweigh_the_last_layer_leave_no_decay():
    head = residual()
    nn.init.constant_(head[0].linear.bias, 9.0)
    fit = fitted(head, *data())
    assert fit.problem.feature_decay == 0 and "outweigh" in fit.conversion_notes[0]


def test_a_known_solution_comes_back_with_its_problem_and_gaps():
    p = ct.DUFM(L=3, K=K, n=2, weight_decay=0.004, feature_decay=0.001, width=K)
    H1, *matrices = weights = ct.dnc(p).weights()
    linears = [nn.Linear(K, K, bias=False) for _ in matrices]
    for linear, W in zip(linears, matrices, strict=True):
        linear.weight.data = torch.tensor(W)
    head = nn.Sequential(linears[0], nn.ReLU(), linears[1], nn.ReLU(), linears[2])
    fit = fitted(head, H1.T, p.labels, weight_decay=0.004 * 2 / K)
    assert fit.problem.decays == approx(p.decays)
    assert fit.gaps == approx(ct.solvers.compare(p, weights).gaps, abs=1e-12)
    assert fit.gaps["DNC"] == approx(0, abs=1e-12) and fit.comparison.geometry == "DNC"
    assert "/ 0.5 + " in repr(fit) and "lower bound" in repr(fit)
    assert pickle.loads(pickle.dumps(fit)).gaps == fit.gaps


@pytest.mark.parametrize("criterion", [nn.MSELoss(), nn.CrossEntropyLoss()])
def test_biases_and_unequal_classes_have_references(criterion):
    fit = fitted(plain(), *data((2, 7, 3, 4)), criterion)
    loss = fit.problem.objective(fit.weights)
    assert fit.gaps["DNC"] == approx(loss - ct.dnc(fit.problem).loss)
    assert "no hidden biases" in fit.notes[-1]


def test_a_residual_head_with_biases_has_references():
    H, labels = data()
    fit = fitted(residual(), H, labels, nn.CrossEntropyLoss(), feature_decay=DECAY)
    assert 0 < fit.gaps["DNC"] <= fit.gaps["best known"]
    assert "DNC leaves the last bias at zero" in str(fit)


def test_notes_say_what_limits_the_references():
    H, labels = data()
    leaky = fitted(HEADS["leaky"][0](), H, labels)
    assert not leaky.gaps and "leaky-relu" in leaky.notes[-1] and leaky.notes[-1] in repr(leaky)
    undecayed = fitted(plain(bias=False), H, labels, weight_decay=0)
    assert not undecayed.gaps and "a decay of zero" in undecayed.notes[-1]
    narrow = nn.Sequential(nn.Linear(WIDTH, 2, False), nn.ReLU(), nn.Linear(2, K, False))
    assert "narrowest layer has 2 neurons" in fitted(narrow, H, labels).notes[-1]


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16, torch.float16])
def test_the_head_is_left_as_it_was(dtype):
    H, labels = data(dtype=dtype)
    head = Written().to(dtype)
    in_float64 = copy.deepcopy(head).double().eval()
    seen = []
    head.classifier.register_forward_hook(lambda module, inputs, outputs: seen.append(outputs))
    head(H)
    features, state, generator = (
        head.features,
        copy.deepcopy(head.state_dict()),
        torch.get_rng_state(),
    )
    fit = fitted(head, H, labels)
    expected = objective_of(in_float64, H.double(), labels, nn.MSELoss()).item()
    assert without_features(fit) == approx(expected, rel=1e-12)
    for array in fit.weights:
        array[...] = 0
    assert head.training and head.features is features and H.any()
    assert torch.equal(generator, torch.get_rng_state())
    assert all(isinstance(outputs, torch.Tensor) for outputs in seen)
    for name, parameter in head.named_parameters():
        assert torch.equal(parameter, state[name]) and parameter.dtype == dtype
        assert parameter.requires_grad and parameter.grad is None


def test_a_head_on_a_gpu(device):
    H, labels = data(dtype=torch.float32)
    head = residual()
    expected = fitted(head, H, labels)
    fit = fitted(head.to(device), H.to(device), labels.to(device))
    assert fit.problem == expected.problem and fit.head_objective == expected.head_objective
    assert all(parameter.device.type == device for parameter in head.parameters())
