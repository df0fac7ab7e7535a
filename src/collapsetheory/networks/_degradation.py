"""Deeper plain networks train worse, and deeper residual networks do not."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from torch import Tensor, nn

from collapsetheory._core.checks import choice, whole
from collapsetheory.networks._experiment import Experiment, Trial, each
from collapsetheory.networks._loop import accuracy, classification_loss, outputs
from collapsetheory.networks._resnet import MAX_WIDTH, blocks_per_stage, resnet


def gradient_norms(model: nn.Module, inputs: Tensor, labels: Tensor) -> np.ndarray:
    """Return the norm of the cross-entropy's gradient in each convolution's weights.

    The layers are in the order of `model.modules()`, without 1 × 1 projections. The gradient is
    that of a training step on this batch. It is taken on a copy, so `model` does not change.

    Examples:
        >>> import torch
        >>> gradient_norms(resnet(20), torch.randn(2, 3, 8, 8), torch.tensor([0, 1])).shape
        (19,)
    """
    model = deepcopy(model).train().requires_grad_()
    classification_loss(model, inputs, labels).backward()
    layers = [m for m in model.modules() if isinstance(m, nn.Conv2d) and m.kernel_size != (1, 1)]
    gradients = [layer.weight.grad for layer in layers]
    return np.array([0.0 if gradient is None else gradient.norm().item() for gradient in gradients])


@dataclass(frozen=True, kw_only=True)
class Degradation(Experiment):
    """Training and test error against depth, and gradient norms by layer.

    Source: He et al., Deep Residual Learning for Image Recognition (2016), Figure 6.

    Attributes:
        depths: Each is trained as a plain and as a residual network.
        width: Channels of the first stage.
        shortcut: "identity" or "projection", for the residual networks.
    """

    name = "degradation"
    depths: tuple[int, ...] = (20, 56)
    width: int = 16
    shortcut: str = "identity"

    def __post_init__(self) -> None:
        super().__post_init__()
        depths = each("depths", self.depths, lambda _, depth: 6 * blocks_per_stage(depth) + 2)
        self._keep(
            depths=tuple(sorted(set(depths))),
            width=whole("width", self.width, 1, MAX_WIDTH),
            shortcut=choice("shortcut", self.shortcut, ("identity", "projection")),
        )

    def run(self, trial: Trial) -> None:
        train, _, test = trial.data
        batch = [tensor[: self.batch] for tensor in train]
        build = partial(resnet, width=self.width, channels=trial.channels)
        for shortcut, depth in product((None, self.shortcut), self.depths):
            label = f"{'residual' if shortcut else 'plain'}-{depth}"
            model = trial.draw("weights", build, depth, shortcut).to(trial.device)
            first = gradient_norms(model, *batch)
            history = trial.train(label, model, train)
            last = gradient_norms(model, *batch)
            trial.scores[label] = {
                "training error %": 100 - accuracy(outputs(model, train.images), train.labels),
                "test error %": 100 - accuracy(outputs(model, test.images), test.labels),
            }
            trial.curves[label] = {**history, "first gradients": first, "last gradients": last}
