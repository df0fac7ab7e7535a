"""The classes that a pass has met, and the labels that it leaves out. This is all on the host."""

from collections.abc import Iterable
from numbers import Integral
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import BoolArray, IntArray
from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import as_array
from collapsetheory.measure._input import LabelVector, has_class

Ignore: TypeAlias = int | str | Iterable[int | str] | None

_MOST_DIGITS = 18  # of text that is read as a whole number, which then fits in 64 bits


class LeftOut(NamedTuple):
    """What a layer's measures leave out.

    Attributes:
        classes: The classes with fewer than `min_count` samples.
        samples: The samples of those classes.
        ignored: The samples whose label is -100, or one of `ignore`.
    """

    classes: int = 0
    samples: int = 0
    ignored: int = 0


class IgnoredLabels:
    """The labels that mean "no class": -100 and the user's. A number matches its digits as text."""

    def __init__(self, ignore: Ignore = None) -> None:
        self._texts: list[str] = []
        self._numbers: list[int] = []
        for label in _listed(ignore):
            text = label if isinstance(label, str) else str(int(label))
            self._texts.append(text)
            if is_digits(text.removeprefix("-")):
                self._numbers.append(int(text))
                self._texts.append(f"{text}.0")  # as a table of floats writes it

    def kept(self, labels: LabelVector) -> Annotated[BoolArray, "sample"]:
        """Which samples have a class."""
        if labels.dtype.kind == "S":
            return has_class(labels) & ~np.isin(labels, [text.encode() for text in self._texts])
        ignored = self._texts if labels.dtype.kind == "U" else self._numbers
        return has_class(labels) & ~np.isin(labels, ignored) if ignored else has_class(labels)


def is_digits(text: str | bytes) -> bool:
    """Whether a label is a whole number without a sign, written out."""
    return text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS


def _listed(ignore: Ignore) -> list[int | str]:
    if ignore is None:
        return []
    if hasattr(ignore, "shape"):  # an array, a tensor, or one number from either
        ignore = as_array("ignore", ignore).ravel().tolist()
    is_single = isinstance(ignore, str | bytes) or not isinstance(ignore, Iterable)
    labels: list[int | str] = [ignore] if is_single else list(ignore)  # type: ignore[list-item, arg-type]
    for label in labels:
        if not isinstance(label, str | Integral):
            raise InputError(
                f"ignore must be a whole number, a string or a list of those, got {shown(label)}"
            )
    return labels


class Arrivals(NamedTuple):
    """Where the samples of a batch belong.

    Attributes:
        samples: Their indices, class by class.
        slots: The slot of each of those classes.
        counts: How many of the samples each has.
        firsts: The first sample of each new class. These classes have the last slots, in order.
    """

    samples: IntArray
    slots: IntArray
    counts: IntArray
    firsts: IntArray


class ClassIndex:
    """Gives each class a slot, which is its row in the sums, in the order of arrival.

    Attributes:
        labels: The classes so far, sorted.
        slots: The slot of each.
        counts: The number of samples in each.
    """

    def __init__(self) -> None:
        self.labels: LabelVector = np.zeros(0, int)
        self.slots: Annotated[IntArray, "class"] = np.zeros(0, int)
        self.counts: Annotated[IntArray, "class"] = np.zeros(0, int)

    def check_kind(self, labels: LabelVector) -> None:
        """Raise if these labels are text and the earlier ones numbers, or the reverse."""
        kinds = {self.labels.dtype.kind, labels.dtype.kind}
        if len(self.labels) and len(labels) and len(kinds) > 1 and kinds & {"U", "S"}:
            raise InputError(
                "labels must be all whole numbers or all strings, in every batch, "
                f"got {self.labels[0].item()!r} and then {labels[0].item()!r}"
            )

    def enter(self, labels: LabelVector, samples: IntArray) -> Arrivals:
        """Count one or more `samples`, which are indices of a batch's labels."""
        if labels.dtype.kind in "iu":
            labels = labels.astype(int, copy=False)
        samples = samples[np.argsort(labels[samples], kind="stable")]
        in_order = labels[samples]
        starts = np.flatnonzero(np.r_[True, in_order[1:] != in_order[:-1]])
        present, counts = in_order[starts], np.diff(starts, append=len(samples))
        positions = positions_in(self.labels, present)
        is_new = positions < 0
        if is_new.any():
            self._insert(present[is_new])
            positions = positions_in(self.labels, present)
        self.counts[positions] += counts
        return Arrivals(samples, self.slots[positions], counts, samples[starts[is_new]])

    def _insert(self, new: LabelVector) -> None:
        known = len(self.labels)
        labels = np.concatenate([self.labels, new]) if known else new
        order = np.argsort(labels, kind="stable")
        self.labels = labels[order]
        self.slots = np.concatenate([self.slots, np.arange(known, len(labels))])[order]
        self.counts = np.concatenate([self.counts, np.zeros(len(new), int)])[order]


def positions_in(classes: LabelVector, labels: LabelVector) -> Annotated[IntArray, "sample"]:
    """Where each label stands among sorted classes, or -1 if it is not one of them."""
    if len(classes) == 0:
        return np.full(len(labels), -1)
    positions = np.minimum(np.searchsorted(classes, labels), len(classes) - 1)
    return np.where(classes[positions] == labels, positions, -1)
