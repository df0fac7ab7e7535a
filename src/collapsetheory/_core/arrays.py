"""Types of arrays.

An alias or an annotation names an array's axes, in order:

    Features: TypeAlias = Annotated[FloatArray, "sample", "feature"]
    def forward(images: Annotated[Tensor, "sample", "channel", "row", "column"]) -> ...
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

# Real numbers, which are float64 unless a docstring says otherwise.
FloatArray: TypeAlias = NDArray[np.floating]
IntArray: TypeAlias = NDArray[np.integer]
BoolArray: TypeAlias = NDArray[np.bool_]
TextArray: TypeAlias = NDArray[np.str_]

IGNORED_LABEL = -100  # torch's label for a sample that does not count
