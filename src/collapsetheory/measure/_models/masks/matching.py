"""Which mask belongs to which layer.

Equal lengths prove nothing: a decoder can be as long as its encoder, and a map can have as many
pixels as its caption has words. So each input sequence is shortened in turn, on a few samples. A
mask belongs to the layers whose length changes just as its own does.
"""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence

from collapsetheory._core.errors import InputError
from collapsetheory.measure._input import positions_of
from collapsetheory.measure._models.masks.clues import Clue, Trust
from collapsetheory.measure._models.masks.probes import Probe
from collapsetheory.measure._models.pooling import Mask, position_count

# A length in each probe, or None where the model failed before it came that far.
Lengths = tuple[int | None, ...]


class MaskMatcher:
    """Finds each layer's mask among a batch's clues, or refuses the layer.

    Args:
        probes: What `run_probes` gave.
    """

    def __init__(self, probes: Sequence[Probe]) -> None:
        self._probes = probes

    def mask_of(
        self,
        layer: str,
        shape: Sequence[int],
        axis: int,
        clues: Mapping[str, Clue],
        padded: Collection[str],
    ) -> Mask | None:
        """Return the mask of a layer of this shape and feature axis, or None if it needs none.

        `padded` names the clues that show padding where it matters.
        """
        if position_count(shape, axis) == 1:
            return None
        fitting = [source for source in clues if self._fits(layer, shape, axis, source, clues)]
        for first, second in itertools.permutations(fitting, 2):
            if first in padded and not agree(self._lengths(first), self._lengths(second)):
                raise _refusal(layer, f"its positions may be those of {first} or of {second}")

        unplaced = (source for source in padded if self._may_follow(layer, source))
        return trusted_mask(layer, shape, clues, fitting, padded, unplaced)

    def _lengths(self, source: str) -> Lengths:
        return tuple(probe.lengths.get(source) for probe in self._probes)

    def _fits(
        self, layer: str, shape: Sequence[int], axis: int, source: str, clues: Mapping[str, Clue]
    ) -> bool:
        """Whether the layer's positions are one axis, which is as long as the clue in every run."""
        count = position_count(shape, axis)
        positions = positions_of(shape, axis)
        if clues[source].real.shape[1] != count or count not in positions:
            return False
        lengths: list[int | None] = []
        for probe in self._probes:
            probed = probe.shapes.get(layer, ())
            if len(probed) != len(shape):
                lengths.append(None)
            elif probed[axis] != shape[axis]:  # its features are positions too, as in attention
                return False
            else:
                lengths.append(position_count(probed, axis))
        return agree(tuple(lengths), self._lengths(source))

    def _may_follow(self, layer: str, source: str) -> bool:
        """False only if the layer kept its shape whenever the clue's sequence was shortened."""
        whole, *others = self._probes
        shortening = [
            each for each in others if each.lengths.get(source) != whole.lengths.get(source)
        ]
        if not shortening or layer not in whole.shapes:
            return True
        return any(probe.shapes.get(layer) != whole.shapes[layer] for probe in shortening)


def trusted_mask(
    layer: str,
    shape: Sequence[int],
    clues: Mapping[str, Clue],
    fitting: Collection[str],
    padded: Collection[str],
    unplaced: Iterable[str],
) -> Mask | None:
    """Return the mask of the most trusted fitting clue, or None if there is no padding.

    Args:
        layer: Its name.
        shape: What the mask is for.
        clues: All of them, by source.
        fitting: Those that are known to have its positions.
        padded: Those that show padding where it matters.
        unplaced: Those for which the layer is refused, unless a fitting one settles its padding.
    """
    for trust in Trust:
        sources = [source for source in fitting if clues[source].trust is trust]
        showing = [source for source in sources if source in padded]
        if showing:
            return _agreed_mask(layer, showing[0], {each: clues[each] for each in sources})
        if any(clues[source].is_final for source in sources):
            return None
    for source in unplaced:
        verb = "suggests" if clues[source].trust is Trust.SUSPICION else "shows"
        raise _refusal(layer, f"{source} {verb} padding, but does not fit the shape {tuple(shape)}")
    return None


def _agreed_mask(layer: str, source: str, equals: Mapping[str, Clue]) -> Mask:
    """The mask of a clue, unless it is only a suspicion or one of its equals contradicts it."""
    clue = equals[source]
    if clue.trust is Trust.SUSPICION:
        raise _refusal(layer, f"{source} suggests padding, but does not say just where it is")
    for other in equals:
        if not equals[other].real.equal(clue.real):
            raise _refusal(layer, f"{source} and {other} both fit it, and they differ")
    return clue.real


def _refusal(layer: str, reason: str) -> InputError:
    return InputError(
        f"the padding of layer {layer!r} is not known: {reason}. Put an 'attention_mask' in the "
        "batch, or a 'decoder_attention_mask' for a decoder; or pass "
        f"masks={{{layer!r}: lambda batch: ...}}, true at the positions that count, or "
        f"masks={{{layer!r}: None}} if all do; or choose other layers. "
        "If nothing is padded, pass masks={'*': None}"
    )


def agree(first: Lengths, second: Lengths) -> bool:
    """Whether two things are alike in every probe that reached both."""
    pairs = zip(first, second, strict=True)
    return all(one == other for one, other in pairs if one is not None and other is not None)
