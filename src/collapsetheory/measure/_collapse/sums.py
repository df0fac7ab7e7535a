"""The first pass over labelled features: sums by class, batch by batch, where the features are."""

from typing import Annotated, NamedTuple

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import Precision
from collapsetheory.measure._collapse.gathering.class_index import ClassIndex, IgnoredLabels
from collapsetheory.measure._collapse.gathering.place import HOST, Group, Place, Placed
from collapsetheory.measure._input import LabelVector

_WIDEST_SCATTER = 4096  # a width × width matrix then takes 128 MiB
_ROWS_AT_ONCE = 4096  # so many make up for the traffic of updating the outer products
_SPARE_SHARE = 64  # when the sums run out of rows, they get one to spare for so many in use
_ONLY_MINUS_100 = IgnoredLabels()


class ClassSums(NamedTuple):
    """Sums over each class's samples, each less the first, so that offsets cost no precision.

    The last two only estimate rounding errors, so they are float32. They have no columns unless
    the input is coarse.

    Attributes:
        anchors: The first sample, in float32 if that holds it.
        totals: The sum of the differences from it.
        squares: The sum of their squared norms.
        feature_squares: Their squares, feature by feature.
        ties: How many of them are zero, feature by feature.
    """

    anchors: Annotated[Placed, "slot", "feature"]
    totals: Annotated[Placed, "slot", "feature"]
    squares: Annotated[Placed, "slot"]
    feature_squares: Annotated[Placed, "slot", "feature"]
    ties: Annotated[Placed, "slot", "feature"]


class FirstPass:
    """One layer's sums by class. Its memory is classes × width, however many samples come.

    Args:
        name: How messages refer to the layer.
        precision: Of its features.
        scatter: Also sum the outer products, which take width × width, unless the layer is too
            wide. They can stand in for a second pass where the data comes only once.
        place: Where the sums are kept.
        ignored: The labels that mean "no class".

    Attributes:
        index: The classes so far.
        ignored_count: The samples so far that had no class.
        sums: None until a sample has a class.
    """

    def __init__(
        self,
        name: str,
        precision: Precision,
        *,
        scatter: bool = False,
        place: Place = HOST,
        ignored: IgnoredLabels = _ONLY_MINUS_100,
    ) -> None:
        self.name = name
        self.precision = precision
        self.place = place
        self.ignored = ignored
        self.index = ClassIndex()
        self.ignored_count = 0
        self.sums: ClassSums | None = None
        self.outer_products: Annotated[Placed, "feature", "feature"] | None = None
        self._wants_scatter = scatter

    def check(self, rows: Placed, labels: LabelVector) -> None:
        """Raise if a batch does not fit the earlier ones."""
        if self.sums is None or not self.ignored.kept(labels).any():
            return
        self.index.check_kind(labels)
        width = self.sums.totals.shape[1]
        if rows.shape[1] != width:
            raise InputError(
                f"{self.name} must have one width in every batch, got {width} and {rows.shape[1]}"
            )

    @np.errstate(all="ignore")  # values that are not finite are found in the sums
    def add(self, rows: Placed, labels: LabelVector) -> None:
        """Count a batch. Its labels are on the host, and reach a device in one transfer."""
        kept = np.flatnonzero(self.ignored.kept(labels))
        self.ignored_count += len(labels) - len(kept)
        if len(kept) == 0:
            return
        rows = self.place.put(rows)
        firsts, groups = self.place.plan(self.index.enter(labels, kept), rows.shape[1])
        sums = self._sums_with_room(rows)
        K = len(self.index.labels)
        sums.anchors[K - len(firsts) : K] = rows[firsts]

        waiting: list[Placed] = []  # for the outer products
        for group in groups:
            differences = self._add_group(sums, rows, group)
            if self.outer_products is not None:
                waiting.append(differences.reshape(-1, rows.shape[1]))
                if group is groups[-1] or sum(map(len, waiting)) >= _ROWS_AT_ONCE:
                    block = self.place.xp.concat(waiting)
                    self.outer_products += block.T @ block
                    waiting = []

    def fetch(self) -> ClassSums:
        """The sums on the host, if the features were finite. Only a device's are copied."""
        if self.sums is None:
            empty = np.zeros((0, 0))
            return ClassSums(empty, empty, np.zeros(0), empty, empty)
        sums = ClassSums(*map(self.place.fetch, self.sums))
        if not np.isfinite(sums.squares).all():
            raise InputError(
                f"{self.name} must be finite, got nan, an infinity or a value too large to "
                "square; drop those samples, or check whether training diverged"
            )
        return sums

    def _add_group(self, sums: ClassSums, rows: Placed, group: Group) -> Placed:
        """Add a group's differences from their anchors, and return them."""
        place = self.place
        differences = place.wide(rows[group.samples])
        differences -= place.wide(sums.anchors[group.slots])
        place.add_group(sums.squares, group, place.xp.linalg.vecdot(differences, differences))
        place.add_group(sums.totals, group, differences)
        if self.precision.coarse:
            place.add_group(sums.feature_squares, group, differences**2)
            place.add_group(sums.ties, group, differences == 0)
        return differences

    def _sums_with_room(self, rows: Placed) -> ClassSums:
        """The sums, with a row for every class so far."""
        K = len(self.index.labels)
        if self.sums is None:
            width = rows.shape[1]
            coarse_shape = (K, width if self.precision.coarse else 0)
            self.sums = ClassSums(
                anchors=self.place.zeros((K, width), single=rows.itemsize <= 4),
                totals=self.place.zeros((K, width)),
                squares=self.place.zeros((K,)),
                feature_squares=self.place.zeros(coarse_shape, single=True),
                ties=self.place.zeros(coarse_shape, single=True),
            )
            if self._wants_scatter and width <= _WIDEST_SCATTER:
                self.outer_products = self.place.zeros((width, width))
        elif len(self.sums.squares) < K:
            for field in ClassSums._fields:  # one at a time, so that only one is held twice
                longer = self.place.lengthened(getattr(self.sums, field), K + K // _SPARE_SHARE)
                self.sums = self.sums._replace(**{field: longer})
        return self.sums
