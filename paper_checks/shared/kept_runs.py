"""Where finished training runs are kept, so that checks can share them and survive a restart.

Checkpoints and sweeps know a run by its settings alone. A recorded result has to come from the
present code too, so the folder is named after that code.
"""

import hashlib
from pathlib import Path

import collapsetheory

_PACKAGE = Path(collapsetheory.__file__).parent
_CHECKS = Path(__file__).parent.parent
_DIGITS = 16


def digest(*folders: Path) -> str:
    """Return a name for the code in some folders, and for the data that ships with it."""
    total = hashlib.sha256()
    for folder in folders:
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.npz")]):
            name = path.relative_to(folder)
            is_hidden = any(part.startswith(".") for part in name.parts)  # as kept runs are
            if not is_hidden:
                total.update(name.as_posix().encode())
                total.update(hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()[:_DIGITS]


RUNS = _CHECKS / ".runs" / digest(_PACKAGE, _CHECKS)


def checkpoint(name: str) -> Path:
    """Return the file for one call of `ct.train`, which loads the runs if they are finished."""
    return RUNS / f"{name}.npz"
