"""What a file of features holds, and the names under which people save labels and ids."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError

# An array as a file held it. `collapsetheory.measure` checks its type and its other axes.
SavedArray: TypeAlias = Annotated[NDArray[np.generic], "sample", "..."]

# The name of the one layer in a table, and of an array that a file holds without a name.
UNNAMED = ""

# Names are compared in lower case. Of several names of labels, the earliest here is taken.
LABEL_NAMES = ("labels", "label", "class", "target", "targets")
# This one also names coordinates and activations, so its values must look like classes too.
SHORT_LABEL_NAME = "y"
# This says which sample a row is, so that rows can be matched by it.
ID_NAMES = ("id", "ids")
# These number the rows of one file, as pandas and R do, and need not mean the same in another.
ROW_NUMBER_NAMES = ("", "unnamed: 0", "index")


@dataclass(frozen=True)
class Unreadable:
    """A column or an entry that makes no array. It is an error only once it is needed.

    Attributes:
        fault: What is wrong with it, as the end of a sentence that begins with its name.
    """

    fault: str

    def error(self, path: Path, name: str, advice: str = "") -> InputError:
        """Return the error, with any `advice` that applies to an entry with a name."""
        ending = advice if name != UNNAMED else ""
        return InputError(f"{path}: {described(name)} {self.fault}{ending}")


@dataclass(frozen=True)
class FeatureFile:
    """The content of one file, sorted by its use.

    Attributes:
        path: The file.
        layers: The features of each layer, by name.
        labels: The class of each sample, if the file has them.
        ids: The name of each sample, if the file has them.
        left_out: The other columns or arrays that are not features, by name.
            They can still show that two files have their rows in different orders.
        columns: In a table, the name of each feature.
        found: Those columns or arrays, of the ones named on the command line, that the file has.
        unreadable: What would be further layers, if they were arrays.
    """

    path: Path
    layers: Mapping[str, SavedArray] = field(default_factory=dict)
    labels: SavedArray | None = None
    ids: SavedArray | None = None
    left_out: Mapping[str, SavedArray] = field(default_factory=dict)
    columns: Sequence[str] = ()
    found: frozenset[str] = frozenset()
    unreadable: Mapping[str, Unreadable] = field(default_factory=dict)

    def is_table(self, layer: str) -> bool:
        """Whether a layer came from single columns, each of which can be named and left out."""
        return layer == UNNAMED and bool(self.columns)

    @property
    def count(self) -> int:
        """The number of samples: the rows of the first matrix, or else of the first vector."""
        layers = self.layers.values()
        matrices = [layer for layer in layers if layer.ndim > 1]
        vectors = [layer for layer in layers if layer.ndim == 1]
        return next(map(len, matrices + vectors), 0)


def described(name: str) -> str:
    """Return how a message that has named the file refers to one of its entries."""
    return "its content" if name == UNNAMED else shown(name)


def first_called(names: Iterable[str], usual_names: Iterable[str]) -> str | None:
    """Return the one of `names` that is earliest in `usual_names`, whatever its letter case.

    Examples:
        >>> first_called(["f0", "Target", "LABEL"], LABEL_NAMES)
        'LABEL'
    """
    by_lower_case = {name.lower(): name for name in names}
    return next((by_lower_case[name] for name in usual_names if name in by_lower_case), None)
