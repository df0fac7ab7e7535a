"""The smoothed ReLU. Its slow start lets the largest initial weight win the lottery."""

import torch
from torch import Tensor

from collapsetheory.multiview._setting import Setting


def smoothed_relu(z: Tensor, setting: Setting) -> Tensor:
    """Return 0 below zero, z^q / (q t^(q−1)) up to t, and z − (1 − 1/q) t above, entry by entry.

    Examples:
        >>> smoothed_relu(torch.tensor([0.5, 2.0]), Setting(power=2)).tolist()
        [0.125, 1.5]
    """
    value, _ = value_and_slope(z, setting)
    return value


def value_and_slope(
    z: Tensor, setting: Setting, value: Tensor | None = None, slope: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Return the smoothed ReLU of `z` and its derivative, in `value` and `slope` if they are given.

    With c = z clipped to [0, t], the slope is (c/t)^(q−1) and the value is (z − (1 − 1/q) c) times
    the slope. That covers all three pieces, and a training step needs no further memory for it.
    """
    power, threshold = setting.power, setting.threshold
    clipped = torch.clamp(z, 0, threshold, out=value)
    ratio = clipped if threshold == 1 else torch.div(clipped, threshold, out=slope)
    derivative = torch.pow(ratio, power - 1, out=slope)
    shifted = torch.sub(z, clipped, alpha=1 - 1 / power, out=value)
    return torch.mul(shifted, derivative, out=value), derivative
