"""Reading safetensors files, without torch."""

import re
from pathlib import Path

import numpy as np

from collapsetheory.cli.features.formats.entries import Entries, refusing_damage

_REQUIREMENT = "a complete safetensors file, of integers or of floats with 16 bits or more"


def load_safetensors(path: Path) -> Entries:
    """Return the file's tensors.

    Those in bfloat16 become float32, which is exact. The measures see the precision in the values.
    """
    from ml_dtypes import bfloat16  # the import is what lets numpy hold that type
    from safetensors.numpy import load_file

    with refusing_damage(path, _REQUIREMENT):
        arrays = load_file(path)
    return Entries(
        {
            name: array.astype(np.float32) if array.dtype == bfloat16 else array
            for name, array in sorted(arrays.items(), key=lambda item: _in_counting_order(item[0]))
        }
    )


def _in_counting_order(name: str) -> list[str | int]:
    """Return a key by which names sort as people count. The format keeps no order of its own.

    Examples:
        >>> sorted(["block10", "block2"], key=_in_counting_order)
        ['block2', 'block10']
    """
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
