"""From a layer's positions to the rows of a matrix, leaving out padding."""

import math
from collections.abc import Sequence
from typing import Annotated

import torch
from torch import Tensor

from collapsetheory._core.devices import has_float64
from collapsetheory._core.spatial import Spatial, as_rows
from collapsetheory.measure._input import positions_of

Mask = Annotated[Tensor, "sample", "position"]  # true where a position is not padding

_WIDENED_AT_ONCE = 2**18  # values: a float64 copy of this many stays in the CPU's cache


def position_count(shape: Sequence[int], axis: int) -> int:
    """Return the number of positions in a sample whose features are on this axis."""
    return math.prod(positions_of(shape, axis))


def rows_of(tensor: Tensor, spatial: Spatial, axis: int, mask: Mask | None) -> Tensor:
    """Return a layer as a new matrix. It stays on its device, if that has float64 to pool in.

    Args:
        tensor: The layer, of three axes or more, with the samples on the first.
        spatial: "pool", "flatten", "first" or "positions".
        axis: That of its features. The others, flattened, are its positions.
        mask: The positions that count, or None for all. Padding may hold anything, even NaN.
    """
    if spatial == "pool" and not has_float64(tensor.device):
        tensor = tensor.cpu()
    if mask is None:
        rows = _of_every_position(tensor, spatial, axis)
    else:
        rows = _of_real_positions(tensor, spatial, axis, mask.to(tensor.device))
    return rows.clone()


def _of_every_position(tensor: Tensor, spatial: Spatial, axis: int) -> Tensor:
    if spatial == "pool":
        samples_at_once = max(_WIDENED_AT_ONCE // max(tensor[0].numel(), 1), 1)
        parts = torch.split(tensor, samples_at_once) if tensor.device.type == "cpu" else (tensor,)
        return torch.cat([_reduced(part.double(), spatial, axis) for part in parts])
    return _reduced(tensor, spatial, axis)


def _reduced(tensor: Tensor, spatial: Spatial, axis: int) -> Tensor:
    if spatial != "flatten" and axis != 1:  # flattening keeps the order that a Linear expects
        return as_rows("a layer", tensor.movedim(axis, -1), spatial, channel_axis=-1)
    return as_rows("a layer", tensor, spatial, channel_axis=1)


def _of_real_positions(tensor: Tensor, spatial: Spatial, axis: int, mask: Mask) -> Tensor:
    features_last = tensor.movedim(axis, -1)
    tokens = features_last.flatten(1, -2)
    if spatial == "first":
        return tokens[mask & (mask.cumsum(1) == 1)]
    if spatial == "positions":
        return tokens[mask]
    zeroed = tokens.masked_fill(~mask[..., None], 0)
    if spatial == "flatten":
        return zeroed.reshape(features_last.shape).movedim(-1, axis).flatten(1)
    return zeroed.sum(1, dtype=torch.float64) / mask.sum(1, keepdim=True)
