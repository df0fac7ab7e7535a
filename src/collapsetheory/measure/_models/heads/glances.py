"""Recognising a tensor by a few of its rows, so that no large one is copied or kept."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

TELLING_ROWS = 32  # values that agree on this many do not agree by chance
_GLANCED_VALUES = 2**17  # a narrow tensor shows more rows, since each of them tells less
_POOLING_ERROR = 1e-6  # relative, between our mean over positions and the model's own in float32


@dataclass(frozen=True, eq=False)
class Glance:
    """Evenly spaced rows of a tensor. Tensors that differ only in layout show the same ones.

    Attributes:
        shape: The numbers of rows and of features in the whole tensor.
        rows: Those that are shown, on the host.
    """

    shape: tuple[int, int]
    rows: Annotated[Tensor, "row", "feature"]

    @classmethod
    def at(cls, tensor: Tensor, axis: int = -1) -> "Glance":
        """Look at a tensor of two axes or more, whose features are on this one."""
        features_last = tensor.to_dense().movedim(axis, -1)
        *leading, width = features_last.shape
        count = math.prod(leading)
        shown = min(count, max(TELLING_ROWS, _GLANCED_VALUES // max(width, 1)))
        places = np.linspace(0, count - 1, shown).round().astype(int)
        rows = features_last[tuple(map(torch.tensor, np.unravel_index(places, leading)))]
        return cls((count, width), rows.cpu().nan_to_num(0, 0, 0))  # padding may hold anything

    @property
    def distinct_rows(self) -> int:
        """How many of the shown rows differ, going by a weighted sum of each."""
        weights = np.sqrt(np.arange(1, self.shape[1] + 1))
        return len(np.unique((self.rows.double().numpy(force=True) * weights).sum(axis=1)))

    @cached_property
    def _error(self) -> float:
        """How far rounding may have moved an entry."""
        relative = max(torch.finfo(self.rows.dtype).eps, _POOLING_ERROR)
        return relative * float(self.rows.abs().max())

    def equals(self, other: "Glance") -> bool:
        """Whether these are the other's values, in the other's type."""
        return self.shape == other.shape and self.rows.to(other.rows.dtype).equal(other.rows)

    def is_close_to(self, other: "Glance") -> bool:
        """Whether these are the other's values, but for its rounding."""
        if self.shape != other.shape:
            return False
        first_row_agrees = _largest_gap(self.rows[0], other.rows[0]) <= other._error  # quickly
        return first_row_agrees and _largest_gap(self.rows, other.rows) <= other._error

    def ranks_like(self, other: "Glance") -> bool:
        """Whether, in each row, a larger entry of ours is never a smaller one of the other's."""
        if self.shape != other.shape:
            return False
        ordered = other.rows.gather(1, self.rows.argsort(1))
        return bool((ordered[:, 1:] >= ordered[:, :-1]).all())


def _largest_gap(first: Tensor, second: Tensor) -> float:
    return float((first.double() - second.double()).abs().max())
