from copy import deepcopy

import numpy as np
import pytest
import sympy
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from collapsetheory._core.errors import InputError
from collapsetheory.networks import (
    NoiseNode,
    Schedule,
    attach_noise,
    detach_noise,
    expansion_term,
    fgsm,
    fit,
    loss_expansion,
)

LAYERS = ["0", "3"]  # a convolution and a dense layer


@pytest.fixture
def model():
    layers = [nn.Conv2d(2, 3, 3), nn.Tanh(), nn.Flatten(), nn.Linear(12, 5), nn.Tanh()]
    return nn.Sequential(*layers, nn.Linear(5, 4)).double()


@pytest.fixture
def batch():
    return torch.randn(16, 2, 4, 4, dtype=torch.float64), torch.arange(16) % 4


def by_hand(model, layer, weight, images, noise):
    """The outputs of a model without a node, with εw added where the definition puts it."""
    cut = {"0": 0, "3": 4}[layer]
    return model[cut:](model[:cut](images) + torch.stack([e * weight for e in noise]))


@pytest.mark.parametrize("shape", [(3,), (2, 3, 4)])
def test_each_sample_gets_one_gaussian_number(shape):
    node = NoiseNode(shape, sigma=7.0)
    ratio = (node(torch.zeros(20_000, *shape)) / node.weight).flatten(1).detach()
    torch.testing.assert_close(ratio, ratio[:, :1].expand_as(ratio))
    assert torch.std_mean(ratio[:, 0]) == pytest.approx((7, 0), abs=0.15)


@pytest.mark.parametrize("layer", LAYERS)
def test_at_test_time_the_outputs_are_exactly_those_without_the_node(model, batch, layer):
    images, names = batch[0], list(model.state_dict())
    expected = model.eval()(images)
    node = attach_noise(model, layer, 2.0, images)
    assert torch.equal(model(images), expected)
    assert not torch.equal(model.train()(images), expected)
    first = node.weight.detach().clone()
    fit(model, batch, Schedule(steps=3), device="cpu")
    assert not torch.equal(node.weight, first)
    with_node = model.eval()(images)
    assert detach_noise(model) == {layer: node}
    assert torch.equal(model.train()(images), with_node)
    assert list(model.state_dict()) == names


def test_a_copy_has_a_node_of_its_own(model, batch):
    expected = model(batch[0])
    attach_noise(model, "3", 2.0, batch[0])
    copy = deepcopy(model)
    assert torch.equal(copy.eval()(batch[0]), expected)
    detach_noise(copy)
    assert torch.equal(copy.train()(batch[0]), expected)
    assert not torch.equal(model(batch[0]), expected)


@pytest.mark.parametrize("layer", LAYERS)
def test_two_terms_leave_an_error_of_third_order(model, batch, layer):
    (images, labels), plain = batch, deepcopy(model)
    node = attach_noise(model, layer, 1.0, images)
    noise, errors = torch.randn(16, dtype=torch.float64), []
    for scale in (0.03, 0.003):
        true = cross_entropy(by_hand(plain, layer, node.weight, images, scale * noise), labels)
        terms = loss_expansion(model, images, labels, scale * noise, order=3)
        errors.append(true.item() - terms[:3].sum())
    assert np.log10(errors[0] / errors[1]) == pytest.approx(3, abs=0.05)
    assert errors[1] == pytest.approx(terms[3], rel=0.02, abs=0)
    assert model.training and all(weight.grad is None for weight in model.parameters())


def test_the_mean_of_r2_is_the_hessians_quadratic_form(model, batch):
    images, labels = batch
    z = model[:4](images).detach()
    hessian = torch.autograd.functional.hessian(
        lambda shift: cross_entropy(model[4:](z + shift), labels), torch.zeros_like(z[0])
    )
    w = attach_noise(model, "3", 3.0, images).weight
    r2 = loss_expansion(model, images, labels, torch.full((16,), 3.0))[2]
    assert r2 == pytest.approx(4.5 * (w @ hessian @ w).item())


def test_symbolic_and_numerical_terms_agree():
    z = sympy.symbols("z:2")
    loss = sympy.log(sympy.exp(z[0]) + sympy.exp(z[1])) - z[0]
    node, point = NoiseNode(2, 1.0).double(), [0.25, -1.0]
    symbolic = [
        float(
            expansion_term(k, loss, z, node.weight.tolist(), 1.5).subs(zip(z, point, strict=True))
        )
        for k in range(4)
    ]
    arguments = torch.tensor([point]).double(), torch.tensor([0]), torch.tensor([1.5])
    assert loss_expansion(node, *arguments, order=3) == pytest.approx(symbolic)


def test_the_series_of_an_undefined_loss():
    z, w, e = sympy.symbols("z w e")
    loss = sympy.Function("l")(z)
    assert expansion_term(4, loss, [z], [w], e) == (e * w) ** 4 * loss.diff(z, 4) / 24


def test_misuse_is_named(model, batch):
    images, labels = batch
    with pytest.raises(InputError, match=r"such as \['0', '3', '5'\]"):
        attach_noise(model, "1", 1.0, images)
    with pytest.raises(InputError, match="one noise node"):
        loss_expansion(model, images, labels, torch.ones(16))
    attach_noise(model, "0", 1.0, images)
    with pytest.raises(InputError, match="already"):
        attach_noise(model, "0", 1.0, images)
    with pytest.raises(InputError, match=r"shape \(16,\)"):
        loss_expansion(model, images, labels, torch.ones(1))
    with pytest.raises(InputError, match=r"\(samples, ..., 2, 4, 4\)"):
        model(images[0])


def test_fgsm_follows_the_losss_gradient_even_where_it_underflows(model, batch):
    images, labels = batch
    (gradient,) = torch.autograd.grad(cross_entropy(model(images.requires_grad_()), labels), images)
    assert torch.equal(fgsm(model, images, labels, 0.1), images + 0.1 * gradient.sign())
    certain = torch.tensor([[200.0, 0.0]])
    assert fgsm(nn.Identity(), certain, torch.tensor([0]), 1).tolist() == [[199, 1]]


def test_the_series_passes_through_attention():
    attention = nn.TransformerEncoderLayer(4, 2, 8, activation="gelu", batch_first=True)
    model = nn.Sequential(nn.Linear(4, 4), attention, nn.Flatten(), nn.Linear(12, 3))
    inputs, labels = torch.randn(6, 3, 4).double(), torch.arange(6) % 3
    node, noise = attach_noise(model.double(), "0", 1.0, inputs), 1e-3 * torch.randn(6).double()
    terms = loss_expansion(model, inputs, labels, noise.numpy())
    with node.held(noise):
        true = cross_entropy(model.eval()(inputs), labels).item()
    assert true - terms[:2].sum() == pytest.approx(terms[2], rel=0.05, abs=0)


def test_an_example_or_noise_without_a_row_for_each_sample_is_refused(model, batch):
    for layer, example in ((model[0], batch[0][0]), (model[3], torch.zeros(12).double())):
        with pytest.raises(InputError, match="must be a batch"):
            attach_noise(layer, "", 1.0, example)
    node = attach_noise(model, "0", 1.0, batch[0])
    with node.held(torch.ones(1)), pytest.raises(InputError, match=r"shape \(16,\)"):
        model(batch[0])
