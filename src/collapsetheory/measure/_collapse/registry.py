"""What a collapse measure is, and the registry through which everything else finds them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple, TypeAlias

from collapsetheory._core.arrays import BoolArray, FloatArray
from collapsetheory.measure._collapse.layer import MeasuredLayer, Need, SampleBlock
from collapsetheory.measure._registry import Measure, MeasureRegistry

Value: TypeAlias = float | str
SampleValues: TypeAlias = Annotated[FloatArray | BoolArray, "sample"]


class CollapsePanel(NamedTuple):
    """A panel of `Collapse.plot`. Measures with equal panels are drawn together."""

    title: str
    logarithmic: bool = False
    position: float = math.inf  # among the panels


VARIABILITY_PANEL = CollapsePanel("Within-class variability", logarithmic=True, position=1)
DISTANCE_PANEL = CollapsePanel("Distance of the class means", position=2)
RANK_PANEL = CollapsePanel("Rank of the class means", position=3)


@dataclass(frozen=True, kw_only=True)
class CollapseMeasure(Measure):
    """One column of `collapse`, and one attribute of each of its layers.

    It has `from_layer`, `from_samples` or both. Either raises `UndefinedError` where the measure
    has no value.

    Attributes:
        from_layer: Its value from the first pass, or None if that does not tell.
        from_samples: A value for each sample of a block; the measure is their mean. This takes a
            second pass, and is preferred where there is one.
        needs: What else it needs. A layer that lacks it does not get the measure.
        of_means: Whether it depends on the class means alone. Those print as a second table.
        panel: Where `Collapse.plot` draws it, if anywhere.
    """

    from_layer: Callable[[MeasuredLayer], Value | None] | None = None
    from_samples: Callable[[SampleBlock], SampleValues] | None = None
    needs: tuple[Need, ...] = ()
    of_means: bool = False
    panel: CollapsePanel | None = None

    def __post_init__(self) -> None:
        if self.from_layer is None and self.from_samples is None:
            raise ValueError(f"the measure {self.name!r} needs from_layer or from_samples")


COLLAPSE_MEASURES: MeasureRegistry[CollapseMeasure] = MeasureRegistry()
"""Every column of `collapse` by name. Printing it lists their formulas, ranges and sources."""
