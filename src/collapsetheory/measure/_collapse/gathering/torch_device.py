"""A torch device as the place of a pass. No operation on it waits for a value."""

from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from collapsetheory._core.arrays import IntArray
from collapsetheory.measure._collapse.gathering.class_index import Arrivals
from collapsetheory.measure._collapse.gathering.place import (
    Entry,
    Group,
    Place,
    Placed,
    PlacedFlags,
    PlacedIndices,
    Plan,
)
from collapsetheory.measure._spans import spans

_BLOCK_VALUES = 2**23  # 64 MiB of float64, beside which the launch of a kernel costs little


class Device(Place):
    """A device that has float64. The layers on it share one of these, and so their indices."""

    xp = torch
    cached_values = _BLOCK_VALUES

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._latest_indices: tuple[IntArray, PlacedIndices] | None = None

    def put(self, value: object) -> Placed:
        if isinstance(value, Tensor):
            return _as_placed(value.detach().to(self._device))
        return _as_placed(torch.tensor(np.ascontiguousarray(value)).to(self._device))

    def indices(self, indices: IntArray) -> PlacedIndices:
        if self._latest_indices is None or not np.array_equal(self._latest_indices[0], indices):
            self._latest_indices = indices, cast(PlacedIndices, self.put(indices))
        return self._latest_indices[1]

    def fetch(self, array: NDArray[Entry]) -> NDArray[Entry]:
        return _as_tensor(array).numpy(force=True)

    def wide(self, array: Placed | PlacedFlags) -> Placed:
        return _as_placed(_as_tensor(array).double())

    def zeros(self, shape: tuple[int, ...], *, single: bool = False) -> Placed:
        dtype = torch.float32 if single else torch.float64
        with torch.inference_mode(False):  # so that batches may come in and out of that mode
            return _as_placed(torch.zeros(shape, dtype=dtype, device=self._device))

    def lengthened(self, array: Placed, rows: int) -> Placed:
        longer = self.zeros((rows, *array.shape[1:]), single=array.itemsize == 4)
        longer[: len(array)] = array
        return longer

    def plan(self, arrivals: Arrivals, width: int) -> Plan:
        """One transfer, and as few groups as can be: each sample has a column, and slots repeat."""
        count = len(arrivals.samples)
        slots = np.repeat(arrivals.slots, arrivals.counts)
        indices = self.indices(np.concatenate([arrivals.samples, slots, arrivals.firsts]))
        samples, slots, firsts = indices[:count], indices[count : 2 * count], indices[2 * count :]
        blocks = spans(count, self.block_rows(width))
        return Plan(firsts, [Group(samples[None, block], slots[block]) for block in blocks])

    def add_group(self, sums: Placed, group: Group, values: Placed | PlacedFlags) -> None:
        self.add_at(sums, group.slots, values[0])

    def add_at(self, sums: Placed, slots: PlacedIndices, values: Placed | PlacedFlags) -> None:
        target = _as_tensor(sums)
        target.index_add_(0, _as_tensor(slots), _as_tensor(values).to(target.dtype))

    def block_rows(self, columns: int) -> int:
        return max(_BLOCK_VALUES // columns, 1)


def _as_tensor(array: NDArray[np.generic]) -> Tensor:
    return cast(Tensor, array)


def _as_placed(tensor: Tensor) -> Placed:
    return cast(Placed, tensor)
