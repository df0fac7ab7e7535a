"""Numbers of a classifier: its outputs, accuracy and gradients.

Each function leaves the model as it was, and computes in true float32 on a GPU too.
"""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated, TypeGuard

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from collapsetheory._core.arrays import IGNORED_LABEL, FloatArray
from collapsetheory._core.checks import number
from collapsetheory._core.devices import full_precision
from collapsetheory._core.errors import InputError
from collapsetheory.networks._labels import (
    Labels,
    LabelTensor,
    Logits,
    Scalar,
    classification_loss,
    widened,
)

ROWS_AT_A_TIME = 256  # keeps a ResNet's activations within some tens of megabytes


def outputs(model: nn.Module, inputs: Tensor) -> Tensor:
    """Return ``model(inputs)`` in evaluation mode, a few rows at a time and without gradients.

    So a whole data set, with one row a sample, takes the memory of a batch.

    Examples:
        >>> outputs(nn.Dropout(0.5), torch.ones(1, 3))
        tensor([[1., 1., 1.]])
    """
    with torch.no_grad(), full_precision, in_mode(model, training=False):
        return torch.cat([model(chunk) for chunk in torch.split(inputs, ROWS_AT_A_TIME)])


def accuracy(logits: Logits, labels: Annotated[Tensor, "sample"]) -> float:
    """Return the percentage of samples whose largest logit is the label's.

    Samples labelled −100 are left out. If another sample has a NaN logit, the result is NaN.

    Args:
        logits: (B, K).
        labels: Class numbers, (B,).

    Examples:
        >>> accuracy(torch.eye(3), torch.tensor([0, 2, -100]))
        50.0
    """
    if logits.ndim != 2 or labels.shape != logits.shape[:1]:
        raise InputError(
            "logits must be (B, K) and labels class numbers (B,), "
            f"got {tuple(logits.shape)} and {tuple(labels.shape)}"
        )
    counted = labels.long() != IGNORED_LABEL
    count = int(counted.sum())
    if count == 0:
        raise InputError(
            f"accuracy needs a sample that is not labelled {IGNORED_LABEL}, and got none"
        )
    if (logits.isnan() & counted[:, None]).any():
        return math.nan
    return 100 * int((logits.argmax(1) == labels).sum()) / count


def gradient_norms(
    model: nn.Module, inputs: Tensor, labels: LabelTensor
) -> Annotated[FloatArray, "layer"]:
    """Return ‖∂ cross-entropy / ∂W‖ for each convolution's weights W, to see gradients vanish.

    The layers are in the order of `model.modules()`, without 1 × 1 projections. The gradient is
    that of a training step on this batch, with frozen layers too. The model does not change.

    Examples:
        >>> layer = nn.Conv2d(1, 2, kernel_size=2, bias=False)
        >>> _ = nn.init.zeros_(layer.weight)  # so each of the 8 weights has the gradient ±1/2
        >>> model = nn.Sequential(layer, nn.Flatten())
        >>> gradient_norms(model, torch.ones(1, 1, 2, 2), torch.tensor([0])).round(4)
        array([1.4142])
    """
    layers = [module for module in model.modules() if _is_spatial_convolution(module)]
    if not layers:
        return np.zeros(0)
    with torch.enable_grad(), full_precision, _as_in_training(model), parametrize.cached():
        loss = classification_loss(model, inputs, labels)
        weights = [layer.weight for layer in layers]
        gradients = torch.autograd.grad(loss, weights, materialize_grads=True)
    return np.array([widened(gradient).norm().item() for gradient in gradients])


def fgsm(model: nn.Module, inputs: Tensor, labels: LabelTensor, size: float) -> Tensor:
    """Return x + `size` · sign(∇ₓ cross-entropy): the fast gradient sign attack, without clipping.

    To first order, no other change of at most `size` in each entry raises the loss more.

    Args:
        model: It gives logits (B, K), and is taken in evaluation mode.
        inputs: x, a batch.
        labels: Class numbers, (B,), or probabilities, (B, K). A sample labelled −100 is not moved.
        size: The change in each entry.

    Examples:
        >>> fgsm(nn.Identity(), torch.zeros(1, 2), torch.tensor([0]), 0.5)
        tensor([[-0.5000,  0.5000]])
    """
    size = number("size", size, 0)
    inputs = inputs.detach().requires_grad_()
    with torch.enable_grad(), full_precision, in_mode(model, training=False):
        logits = model(inputs)
        if logits.ndim != 2:
            raise InputError(f"the model must give logits (B, K), got {tuple(logits.shape)}")
        (gradient,) = torch.autograd.grad(_attacked_loss(logits, labels), inputs)
    return inputs.detach() + size * gradient.sign()


@contextmanager
def in_mode(model: nn.Module, *, training: bool) -> Iterator[None]:
    """Put `model` in training or evaluation mode, and restore each module's mode afterwards."""
    before = {module: module.training for module in model.modules()}
    model.train(training)
    try:
        yield
    finally:
        for module, mode in before.items():
            module.training = mode


@contextmanager
def _as_in_training(model: nn.Module) -> Iterator[None]:
    """Thaw every weight, and let BatchNorm write to copies of its statistics."""
    with in_mode(model, training=True), ExitStack() as undo:
        for weight in model.parameters():
            if weight.is_floating_point() and not weight.requires_grad:
                undo.callback(weight.requires_grad_, False)
                weight.requires_grad_(True)
        for module in model.modules():
            for name, buffer in list(module.named_buffers(recurse=False)):
                undo.callback(setattr, module, name, buffer)
                setattr(module, name, buffer.clone())
        yield


def _is_spatial_convolution(module: nn.Module) -> TypeGuard[nn.Conv2d]:
    return isinstance(module, nn.Conv2d) and module.kernel_size != (1, 1)


def _attacked_loss(logits: Logits, labels: LabelTensor) -> Scalar:
    """A sum over the samples whose gradient in each has the direction of its cross-entropy's.

    For a class number it is the log-odds against the label, whose gradient does not underflow
    where the model is sure.
    """
    checked = Labels.read(labels, logits)
    logits = checked.rows(logits)
    if checked.are_soft:
        return len(logits) * checked.cross_entropy(logits)
    own = checked.values[:, None]
    others = logits.scatter(1, own, torch.finfo(logits.dtype).min)
    return (others.logsumexp(1, keepdim=True) - logits.gather(1, own)).sum()
