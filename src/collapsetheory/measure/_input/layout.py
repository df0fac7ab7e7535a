"""How maps and sequences, which have more than two axes, become matrices."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from collapsetheory._core.checks import choice
from collapsetheory._core.spatial import CHANNEL_AXES, SPATIAL_CHOICES, Spatial
from collapsetheory.measure._input.patterns import check_all_used, pattern_for

ChannelAxes: TypeAlias = int | Mapping[str, int] | None


@dataclass(frozen=True)
class Layout:
    """The user's choices on features with more than two axes.

    Attributes:
        spatial: What is done with a sample's positions.
        channel_axis: Where the features are: 1, -1, or one of those for each name or pattern of
            layers. A layer without one is judged by its shape, and refused if that leaves doubt.
    """

    spatial: Spatial | None = None
    channel_axis: ChannelAxes = None

    def __post_init__(self) -> None:
        choice("spatial", self.spatial, SPATIAL_CHOICES)
        if isinstance(self.channel_axis, Mapping):
            for pattern, axis in self.channel_axis.items():
                choice(f"channel_axis[{pattern!r}]", axis, CHANNEL_AXES)
        else:
            choice("channel_axis", self.channel_axis, CHANNEL_AXES)

    def axis_of(self, layer: str) -> int | None:
        """The axis given for a layer, under its name or a pattern, if there is one."""
        if not isinstance(self.channel_axis, Mapping):
            return self.channel_axis
        axes = {str(pattern): axis for pattern, axis in self.channel_axis.items()}
        pattern = pattern_for(layer, axes)
        return None if pattern is None else axes[pattern]

    def of_layer(self, layer: str) -> "Layout":
        """The layout of one layer, which has at most one axis."""
        if not isinstance(self.channel_axis, Mapping):
            return self
        return Layout(self.spatial, self.axis_of(layer))

    def check_patterns(self, layers: Collection[str]) -> None:
        """Raise if an axis is given for none of these layers."""
        if isinstance(self.channel_axis, Mapping):
            check_all_used("channel_axis", map(str, self.channel_axis), layers)
