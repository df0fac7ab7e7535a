"""How maps and sequences, which have more than two axes, become matrices."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TypeAlias

from collapsetheory._core.checks import choice
from collapsetheory._core.errors import InputError
from collapsetheory._core.spatial import (
    CHANNEL_AXES,
    SPATIAL_CHOICES,
    Spatial,
)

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

    def with_whole_samples(self) -> "Layout":
        """Return the layout, if it keeps one row for each label."""
        allowed = [spatial for spatial in SPATIAL_CHOICES if spatial != "positions"]
        choice("spatial, in a measure with labels,", self.spatial, allowed)
        return self

    def axis_of(self, layer: str) -> int | None:
        """The axis given for a layer: under its own name, or else under the first pattern to fit.

        A `*` stands for any text, dots included. "relu" also covers its later call "relu#2".
        """
        if not isinstance(self.channel_axis, Mapping):
            return self.channel_axis
        axes = {str(pattern): axis for pattern, axis in self.channel_axis.items()}
        if layer in axes:
            return axes[layer]
        return next((axis for pattern, axis in axes.items() if _covers(pattern, layer)), None)

    def of_layer(self, layer: str) -> "Layout":
        """The layout of one layer, which has at most one axis."""
        if not isinstance(self.channel_axis, Mapping):
            return self
        return Layout(self.spatial, self.axis_of(layer))

    def check_patterns(self, layers: Iterable[str]) -> None:
        """Raise if an axis is given for none of these layers: that is most likely a typo."""
        if not isinstance(self.channel_axis, Mapping):
            return
        names = list(layers)
        for pattern in self.channel_axis:
            if not any(_covers(str(pattern), name) for name in names):
                raise InputError(
                    f"channel_axis must name layers that are measured, got {pattern!r}; "
                    f"the layers are {', '.join(map(repr, names))}"
                )


def _covers(pattern: str, layer: str) -> bool:
    names = (layer, layer.partition("#")[0])
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)
