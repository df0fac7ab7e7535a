"""The activation, and sums over a table of its values.

A patch is one feature at one of a few strengths. So each neuron needs one activation for each
feature and level, whatever the number of samples, and a logit is a sum of a few rows of that table.
"""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from collapsetheory.multiview._setting import Setting


def activate(
    z: Tensor, setting: Setting, value: Tensor | None = None, slope: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Return the smoothed ReLU of `z` and its derivative, in `value` and `slope` if given."""
    q, t = setting.power, setting.threshold
    clipped = torch.clamp(z, 0, t, out=value)
    ratio = clipped if t == 1 else torch.div(clipped, t, out=slope)
    derivative = torch.pow(ratio, q - 1, out=slope)
    shifted = torch.sub(z, clipped, alpha=1 - 1 / q, out=value)
    return torch.mul(shifted, derivative, out=value), derivative


def smoothed_relu(z: Tensor, setting: Setting) -> Tensor:
    """Return 0 below zero, z^q / (q t^(q−1)) up to t, and z − (1 − 1/q) t above.

    Examples:
        >>> smoothed_relu(torch.tensor([0.5, 2.0]), Setting(power=2)).tolist()
        [0.125, 1.5]
    """
    return activate(z, setting)[0]


class Incidence:
    """A sparse matrix of zeros and ones, which multiplies dense matrices from the left."""

    def __init__(self, rows: Tensor, columns: Tensor, height: int) -> None:
        counts = torch.bincount(rows, minlength=height)
        self._columns = columns[rows.argsort(stable=True)]
        self._offsets = counts.cumsum(0) - counts

    def __matmul__(self, dense: Tensor) -> Tensor:
        return embedding_bag(self._columns, dense, self._offsets, mode="sum")


def occurrences(levels: Tensor) -> tuple[Tensor, Tensor]:
    """Return the sample and the table row of each feature that occurs.

    `levels` is (models, samples, features). Samples are numbered in the order (model, sample), and
    table rows in the order (level, model, feature).
    """
    models, samples, features = levels.shape
    model, sample, feature = torch.nonzero(levels >= 0, as_tuple=True)
    level = levels[model, sample, feature].long()
    return model * samples + sample, (level * models + model) * features + feature


def sum_rows(table: Tensor, levels: Tensor) -> Tensor:
    """Sum a (levels, features, ...) table over the features of each sample: (samples, ...)."""
    incidence = Incidence(*occurrences(levels.to(table.device)[None]), len(levels))
    flat = table.reshape(table.shape[0] * table.shape[1], -1).contiguous()
    return (incidence @ flat).view(-1, *table.shape[2:])
