"""What every measure says of itself, and the registry in which the measures of one kind meet."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeVar

from collapsetheory._core.tables import render_table


class MeasureKind(StrEnum):
    """How to read a measure's value."""

    SIMILARITY = "similarity"  # highest when the things compared agree
    DISTANCE = "distance"  # lowest when they agree
    DESCRIPTION = "description"  # such as a rank, which compares nothing


class MeasureScale(NamedTuple):
    """The kind of a measure, and the range of its values."""

    kind: MeasureKind
    least: float = 0.0
    most: float = math.inf


@dataclass(frozen=True, kw_only=True)
class Measure:
    """What collapse measures and similarity measures have in common.

    Attributes:
        name: Its key in the registry. It is a column of `collapse`, or a `method` of `similarity`.
        label: How titles and legends call it.
        formula: Its definition, in one line.
        citation: Where it comes from.
        scale: Whether it is a similarity or a distance, and its range.
        function: The public function that computes it alone.
        position: Tables list measures by this number, and then by name. The default is last.
    """

    name: str
    label: str
    formula: str
    citation: str
    scale: MeasureScale
    function: Callable[..., object]
    position: float = math.inf


Registered = TypeVar("Registered", bound=Measure)


class MeasureRegistry(Mapping[str, Registered]):
    """The measures of one kind by name, in the order of the tables."""

    def __init__(self) -> None:
        self._measures: dict[str, Registered] = {}

    def register(self, measure: Registered) -> Registered:
        """Add a measure, and return it."""
        if measure.name in self._measures:
            raise ValueError(f"a measure called {measure.name!r} is already registered")
        measures = [*self._measures.values(), measure]
        measures.sort(key=lambda each: (each.position, each.name))
        self._measures = {each.name: each for each in measures}
        return measure

    def table(self, *, style: str = "simple") -> str:
        """Each measure's definition, range and source, in a style of tabulate's."""
        header = ["name", "kind", "range", "formula", "source"]
        rows = [
            [name, each.scale.kind, _range_of(each.scale), each.formula, each.citation]
            for name, each in self.items()
        ]
        return render_table(header, rows, style=style, align=["left"] * len(header))

    def __getitem__(self, name: str) -> Registered:
        return self._measures[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._measures)

    def __len__(self) -> int:
        return len(self._measures)

    def __repr__(self) -> str:
        return self.table()


def _range_of(scale: MeasureScale) -> str:
    return f"{scale.least:.4g} to {scale.most:.4g}"
