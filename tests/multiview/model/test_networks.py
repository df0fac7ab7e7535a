"""The activation, and the network in its two forms."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from collapsetheory import multiview as mv
from tests.multiview.oracle import oracle_logits
from tests.multiview.settings import ROUGH, SMALL


@given(st.floats(-3, 3), st.floats(2, 6), st.floats(0.1, 2))
def test_the_activation_is_the_integral_of_its_slope(z, q, t):
    grid = torch.linspace(0, z, 4001, dtype=torch.float64)
    integral = torch.trapezoid((grid / t).clamp(0, 1) ** (q - 1), grid)
    assert mv.smoothed_relu(grid[-1], mv.Setting(power=q, threshold=t)).item() == pytest.approx(
        integral.item(), abs=1e-4
    )


def test_the_module_is_the_same_network():
    inputs = mv.patches(mv.draw(ROUGH), 12, dtype=torch.float64).inputs
    module = mv.PatchNetwork(ROUGH, 12).double()
    ours, theirs = module(inputs), oracle_logits(module.weight, inputs, ROUGH)
    torch.testing.assert_close(ours, theirs)
    gradients = [torch.autograd.grad(x.square().sum(), module.weight) for x in (ours, theirs)]
    torch.testing.assert_close(*gradients)


def test_only_the_training_set_meets_its_memorised_noise():
    setting = replace(SMALL, noise_norm=3, init_scale=0.3, lr=5, steps=100)
    network = mv.train(mv.draw(setting))
    assert torch.equal(network.logits(mv.draw(setting)), network.logits())
    assert network.train_accuracy() == 1
    for other in (mv.draw(setting, seed=1), mv.draw(replace(setting, foreign=1))):
        assert (network.logits(other)[0].argmax(1).cpu() == other.labels).double().mean() < 0.8
    torch.testing.assert_close(network.hidden(network.data[0]).sum(-1), network.logits())
