"""BatchNorm that learns from some rows of a batch only, without the host knowing which."""

from typing import Annotated

import torch
from torch import Tensor, nn

from collapsetheory.networks._labels import widened


def batch_norm_of_counted(
    norm: nn.BatchNorm1d,
    rows: Annotated[Tensor, "row", "feature"],
    counted: Annotated[Tensor, "row"],
) -> Annotated[Tensor, "row", "feature"]:
    """Do what `norm` would in training if it were given the `counted` rows alone.

    The other rows come back as the layer's bias. Fewer than two rows have no variance to learn
    from, and leave the running statistics as they are.
    """
    counted = counted.reshape(-1, 1)
    count = counted.sum()
    mean = widened(rows).where(counted, 0).sum(0) / count.clamp(min=1)
    centred = (rows - mean).where(counted, 0)
    squares = centred.square().sum(0)
    _track(norm, mean, squares / (count - 1).clamp(min=1), is_informative=count > 1)
    scale = norm.weight * (squares / count.clamp(min=1) + norm.eps).rsqrt()
    return torch.addcmul(norm.bias, centred, scale).to(rows.dtype)


def _track(norm: nn.BatchNorm1d, mean: Tensor, variance: Tensor, is_informative: Tensor) -> None:
    """Move the running statistics towards a batch's mean and unbiased variance."""
    if norm.running_mean is None or norm.running_var is None or norm.num_batches_tracked is None:
        return
    batches = norm.num_batches_tracked.add_(is_informative.long())
    momentum = 1 / batches.clamp(min=1) if norm.momentum is None else norm.momentum
    for running, latest in ((norm.running_mean, mean), (norm.running_var, variance)):
        change = momentum * (latest.detach() - running)
        running.add_(change.where(is_informative, 0))
