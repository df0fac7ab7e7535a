"""What a check returns, and the statistics that checks share.

A check is one module that states ``SOURCE``, ``CLAIM`` and ``PREDICTION`` (with its tolerance),
and has a function ``measure() -> Outcome``.
"""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

import collapsetheory
from collapsetheory._core.statistics import half_interval

HERE = Path(__file__).parent


def digest(*folders):
    """A name for the code in some folders, and for the data that ships with it."""
    total = hashlib.sha256()
    for folder in folders:
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.npz")]):
            name = path.relative_to(folder)
            if not any(part.startswith(".") for part in name.parts):
                total.update(name.as_posix().encode() + hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()[:16]


# Finished training runs. Any change to the package or to a check starts another folder.
RUNS = HERE / ".runs" / digest(Path(collapsetheory.__file__).parent, HERE)


class Outcome(NamedTuple):
    holds: bool
    measurement: str  # the numbers; where they are random, the seeds and an interval
    cause: str = ""  # why the claim fails; shown only if it does


def interval(values, digits=3) -> str:
    """The mean of independent values, with its 95% Student interval."""
    half = half_interval(np.asarray(values, dtype=float))
    return f"{np.mean(values):.{digits}f} ± {half:.{digits}f}"
