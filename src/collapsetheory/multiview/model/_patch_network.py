"""The network as an ordinary torch module, on explicit patches."""

from contextlib import nullcontext
from typing import Annotated

import torch
from torch import Tensor, nn

from collapsetheory._core.checks import whole
from collapsetheory._core.devices import full_precision
from collapsetheory.multiview._random import Stream, checked_seed, generator, standard_normal
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.model._activation import smoothed_relu


class PatchNetwork(nn.Module):
    """F_i(X) = Σ_r Σ_p act(⟨w_ir, x_p⟩) on inputs of shape (..., patches, dimension).

    Attributes:
        weight: (classes, neurons, dimension), Gaussian of scale ``setting.init_scale`` at first.

    Examples:
        >>> PatchNetwork(Setting(classes=5), 64)(torch.zeros(10, 3, 64)).shape
        torch.Size([10, 5])
    """

    def __init__(self, setting: Setting, dimension: int, *, seed: int = 0) -> None:
        super().__init__()
        self.setting = setting
        shape = (setting.classes, setting.neurons, whole("dimension", dimension))
        source = generator((Stream.MEMBER, checked_seed(seed)))
        self.weight = nn.Parameter(setting.init_scale * standard_normal(source, shape))

    def hidden(
        self, inputs: Annotated[Tensor, "...", "patch", "dimension"]
    ) -> Annotated[Tensor, "...", "class", "neuron"]:
        """(..., classes, neurons): each neuron's activation, summed over patches."""
        # A GPU may round the product to TF32. torch's compiler cannot trace the switch against it.
        may_round = inputs.is_cuda and not torch.compiler.is_compiling()
        with full_precision if may_round else nullcontext():
            products = torch.einsum("...pd,krd->...pkr", inputs, self.weight)
        return smoothed_relu(products, self.setting).sum(-3)

    def forward(
        self, inputs: Annotated[Tensor, "...", "patch", "dimension"]
    ) -> Annotated[Tensor, "...", "class"]:
        """(..., classes): the logits."""
        return self.hidden(inputs).sum(-1)
