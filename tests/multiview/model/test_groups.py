"""The compiled step of groups of neurons, against the one on whole tensors."""

import pytest
import torch

from collapsetheory import multiview as mv
from collapsetheory.multiview.model._groups import _CompiledGroups, _TensorGroups

STRENGTHS = [0.3, 0.0, 1.5]


@pytest.mark.parametrize("power", [2, 3, 5])
def test_no_shortcut_of_the_kernel_changes_a_step(power):
    """Groups stand still, stay small, cross the threshold either way, and change their sign."""
    setting, source = mv.Setting(power=power, threshold=0.7), torch.Generator().manual_seed(0)

    def normal(*shape):
        return torch.randn(shape, generator=source, dtype=torch.float64)

    sizes = torch.logspace(-3, 0.5, 20, dtype=torch.float64)
    rates = torch.logspace(-18, 0, 19, dtype=torch.float64)
    size, rate = torch.cartesian_prod(sizes, rates).T
    weights = size[:, None] * normal(len(size), 7)
    compiled = _CompiledGroups(weights, STRENGTHS, setting)
    drift = normal(len(STRENGTHS), len(size))

    for _ in range(30):
        expected = weights.clone()
        plain = _TensorGroups(expected, STRENGTHS, setting)
        torch.testing.assert_close(compiled.values(), plain.values(), rtol=1e-12, atol=0)
        gains = rate * (drift + normal(*drift.shape))
        scale = weights.abs().amax(1, keepdim=True)
        plain.move(gains)
        compiled.move(gains)
        assert ((weights - expected).abs() <= 1e-14 * (scale + expected.abs())).all()
