"""Groups of neurons that move together, in infinitely many dimensions.

A group is the m weights of one class along one direction: a feature, or a sample's noise patch.
The direction occurs at a few strengths c. At each, the group's *value* is Σ_r act(c w_r), and a
step adds  Σ_c g_c act′(c w_r)  to w_r, with one *gain* g_c for the whole group.
"""

from collections.abc import Sequence
from typing import Annotated, Protocol, TypeAlias

import numpy as np
import torch
from torch import Tensor

from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.model._activation import value_and_slope
from collapsetheory.multiview.model._kernel import UNMEASURED, kernel_for

Weights: TypeAlias = Annotated[Tensor, "group", "neuron"]
ByStrength: TypeAlias = Annotated[Tensor, "strength", "group"]


class Groups(Protocol):
    """Groups whose weights change in place. `values` comes before each `move`."""

    def values(self) -> ByStrength:
        """Return each group's value at each strength. The caller must not change it."""

    def move(self, gains: ByStrength) -> None:
        """Take one step."""


def groups_of(weights: Weights, strengths: Sequence[float], setting: Setting) -> Groups:
    """Return the groups in the form that is fastest on their device."""
    can_compile = weights.device.type == "cpu" and setting.power.is_integer()
    kind = _CompiledGroups if can_compile else _TensorGroups
    return kind(weights, strengths, setting)


def group_values(
    weights: Annotated[Tensor, "...", "neuron"], strengths: Sequence[float], setting: Setting
) -> Annotated[Tensor, "strength", "..."]:
    """Return the values of groups that do not move."""
    rows = weights.detach().flatten(0, -2).contiguous()
    return groups_of(rows, strengths, setting).values().view(-1, *weights.shape[:-1])


class _TensorGroups:
    """Whole tensors at a time, in memory that is allocated once."""

    def __init__(self, weights: Weights, strengths: Sequence[float], setting: Setting) -> None:
        self._weights = weights
        self._setting = setting
        self._strengths = weights.new_tensor(strengths).view(-1, 1, 1)
        self._inputs = weights.new_empty((len(strengths), *weights.shape))
        self._activations = torch.empty_like(self._inputs)
        self._slopes = torch.empty_like(self._inputs)

    def values(self) -> ByStrength:
        torch.mul(self._weights, self._strengths, out=self._inputs)
        value_and_slope(self._inputs, self._setting, self._activations, self._slopes)
        return self._activations.sum(-1)

    def move(self, gains: ByStrength) -> None:
        for slopes, gain in zip(self._slopes, gains, strict=True):
            self._weights.addcmul_(slopes, gain.unsqueeze(-1))


class _CompiledGroups:
    """A group at a time, by `_kernel.kernel_for`."""

    def __init__(self, weights: Weights, strengths: Sequence[float], setting: Setting) -> None:
        self._weights = weights.numpy()
        self._strengths = np.array(strengths, dtype=self._weights.dtype)
        self._threshold = setting.threshold
        self._kernel = kernel_for(int(setting.power))
        self._values = weights.new_zeros((len(strengths), len(weights)))
        self._peaks = np.full(len(weights), UNMEASURED, dtype=self._weights.dtype)
        # A step of zero moves nothing, and fills in every group's values and peak.
        self.move(torch.zeros_like(self._values))

    def values(self) -> ByStrength:
        return self._values

    def move(self, gains: ByStrength) -> None:
        values = self._values.numpy()
        self._kernel(
            self._weights, self._peaks, values, gains.numpy(), self._strengths, self._threshold
        )
