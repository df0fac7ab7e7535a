"""What a collapse measure is, and the registry through which everything else finds them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple, TypeAlias

from collapsetheory._core.arrays import BoolArray, FloatArray
from collapsetheory.measure._collapse.classes import ClassValues
from collapsetheory.measure._collapse.layer import MeasuredLayer, Need
from collapsetheory.measure._collapse.tiles.pairs import Moments, PairTerm
from collapsetheory.measure._collapse.tiles.samples import SampleBlock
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

SPHERE_GROUP = "the centred means on a sphere"
BY_CLASS_GROUP = "the classes against a classifier or outside data"


@dataclass(frozen=True, kw_only=True)
class CollapseMeasure(Measure):
    """One column of `collapse`, and one attribute of each of its layers.

    One of the four `from_` functions computes it, and `from_samples` may have `from_layer` as a
    stand-in for one pass. Each raises `UndefinedError` where the measure has no value. Values by
    class are in the result too.

    Attributes:
        from_layer: Its value from the first pass, or None if that does not tell.
        from_classes: A value for each class; the measure is their mean.
        from_pairs: A value for each pair of classes in a tile; the measure is their mean.
        from_samples: A value for each sample of a block; the measure is their mean. This takes a
            second pass, and is preferred where there is one.
        summary: In place of the mean, a function of the moments of the values by class or by pair.
            With `from_samples`, a class's value is the mean over its samples.
        needs: What else it needs. A layer that lacks it does not get the measure.
        of_means: Whether it depends on the class means alone. Those print as a second table.
        group: Measures with a group print in a table of that group's own.
        panel: Where `Collapse.plot` draws it, if anywhere.
    """

    from_layer: Callable[[MeasuredLayer], Value | None] | None = None
    from_classes: Callable[[MeasuredLayer], ClassValues] | None = None
    from_pairs: PairTerm | None = None
    from_samples: Callable[[SampleBlock], SampleValues] | None = None
    summary: Callable[[Moments], float] | None = None
    needs: tuple[Need, ...] = ()
    of_means: bool = False
    group: str = ""
    panel: CollapsePanel | None = None

    def __post_init__(self) -> None:
        if not (self.from_layer or self.from_classes or self.from_pairs or self.from_samples):
            raise ValueError(
                f"the measure {self.name!r} needs from_classes, from_pairs, from_layer or "
                "from_samples"
            )


COLLAPSE_MEASURES: MeasureRegistry[CollapseMeasure] = MeasureRegistry()
"""Every column of `collapse` by name. Printing it lists their formulas, ranges and sources."""
