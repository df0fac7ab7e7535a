"""Which layers and masks have the labels' positions, in a model that reads several sequences.

An encoder can be as long as its decoder. So each input is shortened in turn, and the labels are
taken to belong to whatever changes its length just as the model's output does.
"""

from collections.abc import Sequence

from collapsetheory.measure._models.batches import LABEL_KEYS, Inputs
from collapsetheory.measure._models.masks.clues import is_content
from collapsetheory.measure._models.masks.matching import agree
from collapsetheory.measure._models.masks.probes import Probe

# Whether something changed in each shortened run, or None where the run did not come that far.
Changes = tuple[bool | None, ...]


def has_several_sequences(inputs: Inputs) -> bool:
    """Whether the model is given more than one entry that could be a sequence."""
    return sum(is_content(inputs, path) for path in inputs.tensors) > 1


class LabelledSequence:
    """Tells what follows the labels, given what `run_probes` gave. Without probes, all does."""

    def __init__(self, probes: Sequence[Probe]) -> None:
        self._probes = probes
        # A model that is given its labels may return only a loss.
        references = [_changes([probe.output for probe in probes])]
        references += [self._changes_of_clue(repr(key)) for key in LABEL_KEYS]
        self._changes = next(filter(any, references), None)

    def has_layer(self, layer: str) -> bool:
        """Whether a layer's positions are those of the labels."""
        return self._follows(_changes([probe.shapes.get(layer) for probe in self._probes]))

    def has_clue(self, source: str) -> bool:
        """Whether a clue is to their padding."""
        return self._follows(self._changes_of_clue(source))

    def _changes_of_clue(self, source: str) -> Changes:
        return _changes([probe.lengths.get(source) for probe in self._probes])

    def _follows(self, changes: Changes) -> bool:
        return self._changes is None or agree(changes, self._changes)


def _changes(sizes: Sequence[object]) -> Changes:
    """Compare a size in each shortened run with that in the first, whole one."""
    return tuple(None if None in (size, sizes[0]) else size != sizes[0] for size in sizes[1:])
