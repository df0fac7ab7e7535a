"""Reducing maps and sequences, which have more than two axes, to samples × features."""

from typing import Literal, Protocol, Self, TypeAlias, TypeVar, get_args, runtime_checkable

from collapsetheory._core.errors import InputError

Spatial: TypeAlias = Literal["flatten", "pool", "positions", "first"]
SPATIAL_CHOICES = (*get_args(Spatial), None)
CHANNEL_AXES = (1, -1, None)

_MOST_ASPECT = 2  # of the two sides of a map that is taken for one without being square
_THIN = 4  # an axis this much shorter than both sides, as that of colours is, is not a side


@runtime_checkable
class Reducible(Protocol):
    """What arrays and tensors both offer."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def reshape(self, shape: tuple[int, ...], /) -> Self: ...
    def swapaxes(self, first: int, second: int, /) -> Self: ...
    def mean(self, axis: int, /) -> Self: ...
    def __getitem__(self, index: tuple[slice, int], /) -> Self: ...


Block = TypeVar("Block", bound=Reducible)


def as_rows(name: str, block: Block, spatial: Spatial | None, channel_axis: int | None) -> Block:
    """Reduce an array or a tensor with samples on its first axis to a matrix."""
    if len(block.shape) <= 2 or spatial == "flatten":
        return block.reshape((block.shape[0], -1))
    if spatial is None:
        raise InputError(
            f"{name} must be samples × features, got shape {tuple(block.shape)}. Set spatial to "
            "'flatten', 'pool' (mean over positions), 'first' (the first token) or 'positions' "
            "(each one a sample)"
        )
    positions = _by_position(name, block, channel_axis)
    if spatial == "first":
        return positions[:, 0]
    if spatial == "pool":
        return positions.mean(1)
    return positions.reshape((-1, positions.shape[2]))


def _by_position(name: str, block: Block, channel_axis: int | None) -> Block:
    """Lay maps or sequences out as samples × positions × features."""
    shape = tuple(block.shape)
    if channel_axis is None:
        channel_axis = evident_channel_axis(name, shape)
    if channel_axis == 1:
        return block.reshape((shape[0], shape[1], -1)).swapaxes(1, 2)
    return block.reshape((shape[0], -1, shape[-1]))


def evident_channel_axis(name: str, shape: tuple[int, ...]) -> int:
    """Return -1 for a sequence, 1 for a map whose last axes look like sides, or else raise."""
    if len(shape) == 3:
        return -1
    short_side, long_side = sorted(shape[-2:])
    stands_out = shape[1] > long_side or _THIN * shape[1] <= short_side
    if short_side == long_side or (stands_out and long_side <= _MOST_ASPECT * short_side):
        return 1
    raise InputError(
        f"{name} has shape {shape}, which may have {shape[1]} features (channels first) or "
        f"{shape[-1]} (channels last); say which, with channel_axis=1 or channel_axis=-1, or "
        "layer by layer with channel_axis={name or pattern: axis}"
    )
