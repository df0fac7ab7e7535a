"""Where a pass does its arithmetic: on the host with numpy, or on a device with torch.

The passes are written once, in what the two libraries share. A `Place` supplies the rest.
"""

from types import ModuleType
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory._core.rounding import as_array
from collapsetheory.measure._spans import CACHED_VALUES, tile_rows

# Arrays of a place. On a device they are tensors, of which only what arrays also offer is used.
Placed: TypeAlias = FloatArray
PlacedIndices: TypeAlias = IntArray
PlacedFlags: TypeAlias = BoolArray

Entry = TypeVar("Entry", bound=np.generic)

_TILES_IN_A_BLOCK = 2  # a block goes through several products, each of which has a fixed cost
_FEW_RUNS = 16  # of equal slots; with fewer, a matrix product is the quickest way to sum them


class Place:
    """The host. Tensors on the CPU are worked on here too, through views of their memory.

    Attributes:
        xp: The library whose functions take this place's arrays.
        cached_values: How many values to work on at a time, entry by entry.
    """

    xp: ModuleType = np
    cached_values = CACHED_VALUES

    def put(self, value: object) -> Placed:
        """Bring an array or a tensor here, without its gradient, and uncopied if it can be."""
        array: Placed = as_array("features", value)  # type: ignore[assignment]
        return array

    def indices(self, indices: IntArray) -> PlacedIndices:
        """Bring indices here from the host."""
        return indices

    def fetch(self, array: NDArray[Entry]) -> NDArray[Entry]:
        """Bring an array of this place to the host."""
        return array

    def wide(self, array: Placed | PlacedFlags) -> Placed:
        """The same numbers in float64, which may be the array itself."""
        return array.astype(float, copy=False)

    def zeros(self, shape: tuple[int, ...], *, single: bool = False) -> Placed:
        """An array to sum into, in float64 or else in `single` precision."""
        return np.zeros(shape, np.float32 if single else float)

    def lengthened(self, array: Placed, rows: int) -> Placed:
        """An array with zeros added up to so many rows. No view of the old one may be in use."""
        array = np.require(array, requirements=["OWNDATA", "WRITEABLE"])
        array.resize((rows, *array.shape[1:]), refcheck=False)  # which seldom has to copy
        return array

    def add_at(self, sums: Placed, slots: PlacedIndices, values: Placed | PlacedFlags) -> None:
        """Add each row of `values` to the row of `sums` that its slot names. Slots may repeat."""
        terms: NDArray[np.floating] = values.astype(sums.dtype, copy=False)
        if sums.ndim == 1:
            np.add.at(sums, slots, terms)
        elif np.count_nonzero(slots[1:] != slots[:-1]) < _FEW_RUNS:
            distinct = np.unique(slots)
            sums[distinct] += (distinct[:, None] == slots).astype(sums.dtype) @ terms
        else:  # numpy's `at` is quick on one axis only
            width = sums[0].size
            entries = slots[:, None] * width + np.arange(width)
            np.add.at(sums.reshape(-1), entries.ravel(), terms.ravel())

    def block_rows(self, columns: int) -> int:
        """How many rows of a product with so many columns to compute at a time."""
        return _TILES_IN_A_BLOCK * tile_rows(columns)


HOST = Place()
