"""Where a pass does its arithmetic: on the host with numpy, or on a device with torch.

The passes are written once, in what the two libraries share. A `Place` supplies the rest.
"""

from collections.abc import Iterator
from types import ModuleType
from typing import Annotated, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory._core.rounding import as_array
from collapsetheory.measure._collapse.gathering.class_index import Arrivals
from collapsetheory.measure._spans import CACHED_VALUES, tile_rows

# Arrays of a place. On a device they are tensors, of which only what arrays also offer is used.
Placed: TypeAlias = FloatArray
PlacedIndices: TypeAlias = IntArray
PlacedFlags: TypeAlias = BoolArray

Entry = TypeVar("Entry", bound=np.generic)

_TILES_IN_A_BLOCK = 2  # a block goes through several products, each of which has a fixed cost
_ROWS_FOR_A_SLOT = 2  # besides its samples, a class brings its anchor and its sum into the cache


class Group(NamedTuple):
    """Samples that are summed at once, with a column of them for each slot."""

    samples: Annotated[PlacedIndices, "member", "slot"]
    slots: Annotated[PlacedIndices, "slot"]


class Plan(NamedTuple):
    """A batch's `Arrivals` in a place: the first sample of each new class, and all in groups."""

    firsts: PlacedIndices
    groups: list[Group]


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

    def plan(self, arrivals: Arrivals, width: int) -> Plan:
        """Group the classes that have equally many samples, so that no group has a slot twice.

        That spares numpy's `add.at`, which is slow on rows.
        """
        most_rows = max(self.cached_values // width, 1)
        by_count = np.argsort(arrivals.counts, kind="stable")
        starts = (np.cumsum(arrivals.counts) - arrivals.counts)[by_count]
        counts, slots = arrivals.counts[by_count], arrivals.slots[by_count]
        groups = []
        for classes in _equal_counts(counts, most_rows):
            members = np.arange(counts[classes.start])[:, None]
            samples = arrivals.samples[starts[classes] + members]
            for first in range(0, len(members), most_rows):
                groups.append(Group(samples[first : first + most_rows], slots[classes]))
        return Plan(arrivals.firsts, groups)

    def add_group(self, sums: Placed, group: Group, values: Placed | PlacedFlags) -> None:
        """Add `values`, members × slots × anything, to the rows of a group from `plan`."""
        members = len(values)
        totals = values if members == 1 else np.ones(members) @ values.reshape(members, -1)
        sums[group.slots] += totals.reshape(values.shape[1:])

    def add_at(self, sums: Placed, slots: PlacedIndices, values: Placed | PlacedFlags) -> None:
        """Add each value to the entry of a vector that its slot names. Slots may repeat."""
        np.add.at(sums, slots, self.wide(values))

    def block_rows(self, columns: int) -> int:
        """How many rows of a product with so many columns to compute at a time."""
        return _TILES_IN_A_BLOCK * tile_rows(columns)


def _equal_counts(counts: IntArray, most_rows: int) -> Iterator[slice]:
    """Cut rising counts into runs of equal ones, each of one class or within `most_rows` rows."""
    ends = counts.searchsorted(counts, side="right")
    start = 0
    while start < len(counts):
        most_classes = max(most_rows // (counts[start] + _ROWS_FOR_A_SLOT), 1)
        stop = min(ends[start], start + most_classes)
        yield slice(start, stop)
        start = stop


HOST = Place()
