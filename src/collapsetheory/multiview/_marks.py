"""Numbers that remember having been derived.

`dataclasses.replace` passes every field on, so only such a mark tells a derived ``neurons=64`` from
one that the user has just given. `dataclasses.asdict` makes deep copies, which are plain numbers.
"""

from collapsetheory.multiview._constants import Constant


class _DerivedInt(int):
    def __deepcopy__(self, memo: object) -> int:
        return int(self)


class _DerivedFloat(float):
    def __deepcopy__(self, memo: object) -> float:
        return float(self)


def marked(value: Constant) -> Constant:
    """Return an equal constant that `is_marked`."""
    if isinstance(value, tuple):
        return tuple(_DerivedFloat(each) for each in value)
    return _DerivedInt(value) if isinstance(value, int) else _DerivedFloat(value)


def is_marked(value: object) -> bool:
    """Whether a value came from `marked`."""
    if isinstance(value, tuple):
        return len(value) > 0 and is_marked(value[0])
    return isinstance(value, _DerivedInt | _DerivedFloat)
