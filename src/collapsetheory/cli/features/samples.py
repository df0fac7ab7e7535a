"""What a file of features holds, and the names under which people save labels and ids."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray

# An array as a file held it. `collapsetheory.measure` checks its type and its other axes.
SavedArray: TypeAlias = Annotated[NDArray[np.generic], "sample", "..."]

# The name of the one layer in a table or an .npy file.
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
    """

    path: Path
    layers: Mapping[str, SavedArray] = field(default_factory=dict)
    labels: SavedArray | None = None
    ids: SavedArray | None = None
    left_out: Mapping[str, SavedArray] = field(default_factory=dict)
    columns: Sequence[str] = ()
    found: frozenset[str] = frozenset()

    @property
    def is_table(self) -> bool:
        """Whether the features came from text, in which a column can be named and left out."""
        return bool(self.columns)

    @property
    def count(self) -> int:
        """The number of samples: the rows of the first matrix, or else of the first vector."""
        layers = self.layers.values()
        matrices = [layer for layer in layers if layer.ndim > 1]
        vectors = [layer for layer in layers if layer.ndim == 1]
        return next(map(len, matrices + vectors), 0)


def first_called(names: Iterable[str], usual_names: Iterable[str]) -> str | None:
    """Return the one of `names` that is earliest in `usual_names`, whatever its letter case.

    Examples:
        >>> first_called(["f0", "Target", "LABEL"], LABEL_NAMES)
        'LABEL'
    """
    by_lower_case = {name.lower(): name for name in names}
    return next((by_lower_case[name] for name in usual_names if name in by_lower_case), None)
