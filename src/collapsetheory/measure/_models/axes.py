"""Which axis of a layer holds its features.

A shape does not tell: (N, 7, 7, 16) may have 7 channels or 16. Operations do: a convolution writes
its features to axis 1, and a `Linear` to the last. So one forward pass is traced, and each axis is
followed through the permutations, reshapes, reductions and entry-wise operations in between.
"""

import math
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass

from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakTensorKeyDictionary

from collapsetheory._core.errors import InputError

_CONVOLUTIONS = {f"conv{kind}{axes}d" for kind in ("", "_transpose") for axes in (1, 2, 3)}
_CHANNEL_NORMS = {"batch_norm", "group_norm", "instance_norm"}
_LAST_AXIS_NORMS = {"layer_norm", "rms_norm"}
_LAST_AXIS_MAPS = {"linear", "lstm", "gru", "rnn_tanh", "rnn_relu"}
_PRODUCTS = {"matmul", "bmm", "mm"}
# "get" is how the properties `T` and `mT` appear.
_PERMUTATIONS = {"permute", "transpose", "swapaxes", "swapdims", "movedim", "moveaxis", "t", "get"}
_RESHAPES = {"view", "view_as", "reshape", "reshape_as", "flatten", "unflatten"}
_RESHAPES |= {"squeeze", "unsqueeze"}
_REDUCTIONS = {"mean", "sum", "max", "min", "amax", "amin", "std", "var", "logsumexp"}
_CONCATENATIONS = {"cat", "concat", "concatenate"}
_UNTRACEABLE = {"einsum", "tensordot", "baddbmm", "rot90", "as_strided", "unfold", "fold"}


@dataclass(eq=False)
class Axis:
    """One axis, shared by all the tensors that it runs through.

    Attributes:
        holds_features: Whether an operation has shown that it does.
        is_convolved: Whether a kernel wider than 1 has slid along it, as along a sequence.
    """

    holds_features: bool = False
    is_convolved: bool = False


Axes = tuple[Axis, ...]


class AxisTracer(TorchFunctionMode):
    """While entered, follows the axes of every tensor that torch computes.

    Attributes:
        joined: By their length, the sequences that were joined from pieces, as a class token and
            the patches of an image are: the lengths of those pieces.
    """

    def __init__(self) -> None:
        self.joined: dict[int, tuple[int, ...]] = {}
        self._known: MutableMapping[Tensor, Axes] = WeakTensorKeyDictionary()

    def axes_of(self, tensor: Tensor) -> Axes:
        """Return a tensor's axes. A later operation may still show which holds the features."""
        axes = self._known.get(tensor)
        if axes is None or len(axes) != tensor.ndim:
            axes = self._known[tensor] = _new_axes(tensor)
        return axes

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        outputs = _traceable([result])
        operands = _traceable([*args, *kwargs.values()]) if outputs else []
        if operands:
            operation = getattr(func, "__name__", "").strip("_")
            self._note_what_is_read(operation, operands[0], args)
            reduced = _reduced_axes(operation, args, kwargs)
            for output in outputs:
                self._known[output] = self._result_axes(operation, operands, output, reduced)
            if operation in _CONCATENATIONS:
                self._note_pieces(operands, outputs[0])
        return result

    def _note_pieces(self, pieces: Sequence[Tensor], whole: Tensor) -> None:
        lengths = tuple(piece.shape[1] for piece in pieces)
        is_of_tokens = whole.ndim == 3 and traced_axis(self.axes_of(whole)) != 1
        if is_of_tokens and len(pieces) > 1 and sum(lengths) == whole.shape[1]:
            self.joined.setdefault(whole.shape[1], lengths)

    def _note_what_is_read(self, operation: str, operand: Tensor, args: Sequence[object]) -> None:
        """An operation also shows where its input has features, unless that is known already."""
        axes = self.axes_of(operand)
        if any(axis.holds_features for axis in axes):
            return
        if operation in _CONVOLUTIONS or operation in _CHANNEL_NORMS:
            axes[1].holds_features = True
        elif operation in _LAST_AXIS_MAPS:
            axes[-1].holds_features = True
        elif operation in _LAST_AXIS_NORMS and len(args) > 1:
            normalised_shape = args[1]
            if isinstance(normalised_shape, Sequence) and len(normalised_shape) == 1:
                axes[-1].holds_features = True

    def _result_axes(
        self, operation: str, operands: Sequence[Tensor], output: Tensor, reduced: Sequence[int]
    ) -> Axes:
        first = operands[0]
        if reduced and output.ndim == first.ndim - len(reduced):
            gone = {index % first.ndim for index in reduced}
            return tuple(
                axis for index, axis in enumerate(self.axes_of(first)) if index not in gone
            )
        if operation in _CONVOLUTIONS:
            return _convolved_axes(self.axes_of(first), operands[1], output)
        if operation in _LAST_AXIS_MAPS or operation in ("embedding", "addmm"):
            return _new_axes(output, features=-1)
        if operation in _PRODUCTS:
            by_a_weight = first.ndim > 2 and operands[-1].ndim == 2
            return _new_axes(output, features=-1 if by_a_weight else None)
        if operation in _UNTRACEABLE:
            return _new_axes(output)
        if operation in _PERMUTATIONS:
            return _carried(self.axes_of(first), _memory_steps(first), _memory_steps(output))
        if operation in _RESHAPES:
            return _carried(self.axes_of(first), _extents(first), _extents(output))
        alike = [self.axes_of(operand) for operand in operands if operand.ndim == output.ndim]
        if alike:
            return _common(alike) or _new_axes(output)
        return _carried(self.axes_of(first), _unique_lengths(first), _unique_lengths(output))


def traced_axis(axes: Axes) -> int | None:
    """Return the one axis that is known to hold features, if there is one."""
    marked = [index for index, axis in enumerate(axes) if axis.holds_features]
    return marked[0] if len(marked) == 1 else None


def feature_axis(layer: str, shape: Sequence[int], axes: Axes, *, has_conv1d: bool) -> int:
    """Return the axis of a layer's features, or refuse the layer if that is in doubt.

    Args:
        layer: Its name.
        shape: Its shape, of three axes or more.
        axes: As they were traced.
        has_conv1d: Whether the model has modules whose sequences have their features first.
    """
    last, traced = len(shape) - 1, traced_axis(axes)
    if traced == 0:
        traced = None
    if len(shape) == 3:
        # Features on axis 1 may be channels, or the tokens that a mixing layer has just written.
        if traced == last or (traced is None and not has_conv1d):
            return last
        if traced == 1 and (shape[last] == 1 or axes[-1].is_convolved):
            return 1
    elif traced is not None:
        return traced
    elif shape[-2] == shape[-1] != shape[1]:  # square maps, after their channels
        return 1
    raise InputError(
        f"layer {layer!r} has shape {tuple(shape)}; say where its features are, with "
        f"channel_axis=1 (channels first) or channel_axis=-1 (last) for every layer, or "
        f"channel_axis={{{layer!r}: 1}} for this one"
    )


def _traceable(values: Sequence[object]) -> list[Tensor]:
    """The dense tensors with more than one axis, among an operation's arguments or results."""
    tensors = []
    for value in values:
        if isinstance(value, Tensor):
            if value.ndim >= 2 and not (value.is_nested or value.is_sparse):
                tensors.append(value)
        elif isinstance(value, list | tuple):
            tensors += _traceable(value)
    return tensors


def _reduced_axes(
    operation: str, args: Sequence[object], kwargs: Mapping[str, object]
) -> list[int]:
    """The axes that a mean, a maximum or the like is taken over; none for other operations."""
    if operation not in _REDUCTIONS:
        return []
    given = args[1] if len(args) > 1 else kwargs.get("dim", kwargs.get("axis"))
    indices = given if isinstance(given, list | tuple) else [given]
    return [index for index in indices if isinstance(index, int)]


def _new_axes(tensor: Tensor, features: int | None = None) -> Axes:
    axes = tuple(Axis() for _ in range(tensor.ndim))
    if features is not None:
        axes[features].holds_features = True
    return axes


def _convolved_axes(read: Axes, kernel: Tensor, output: Tensor) -> Axes:
    """A convolution that mixes tokens has a kernel of 1, or slides along the features."""
    axes = _new_axes(output, features=1)
    slides = kernel.shape[-1] > 1 and not read[-1].holds_features
    axes[-1].is_convolved = output.ndim == 3 and (slides or read[-1].is_convolved)
    return axes


def _common(operands: Sequence[Axes]) -> Axes | None:
    """The axes of the result of an entry-wise operation, or None if its operands disagree."""
    by_position = {traced_axis(axes): axes for axes in operands}
    by_position.pop(None, None)
    if len(by_position) > 1:
        return None
    return next(iter(by_position.values()), operands[0])


def _carried(axes: Axes, before: Sequence[object], after: Sequence[object]) -> Axes:
    """The axes of a result: those of the operand that have the same trait, and else new ones."""
    remaining = list(zip(before, axes, strict=True))
    carried = []
    for trait in after:
        same = [pair for pair in remaining if trait is not None and pair[0] == trait]
        if same:
            remaining.remove(same[0])
            carried.append(same[0][1])
        else:
            carried.append(Axis())
    return tuple(carried)


def _memory_steps(tensor: Tensor) -> list[tuple[int, int]]:
    """What a permutation keeps of each axis: its length and its stride."""
    return list(zip(tensor.shape, tensor.stride(), strict=True))


def _extents(tensor: Tensor) -> list[tuple[int, int]]:
    """What a reshape keeps of an axis that it leaves alone: its length and the size before it."""
    return [(length, math.prod(tensor.shape[:index])) for index, length in enumerate(tensor.shape)]


def _unique_lengths(tensor: Tensor) -> list[int | None]:
    """What tells axes apart when others are added or removed: a length that only one has."""
    lengths = list(tensor.shape[1:])
    return [None] + [length if lengths.count(length) == 1 else None for length in lengths]
