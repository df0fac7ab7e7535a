"""Settings that check themselves: a field's type says which values it takes.

    @dataclass(frozen=True, kw_only=True)
    class Training(CheckedSettings):
        steps: Count
        rates: tuple[Positive, ...]
        decay: Literal["cosine", "constant"] = "cosine"
        size: Annotated[int, partial(whole, least=4)] | None = None

In ``Annotated[type, check]``, the check is called with the field's name and value, as those of
`_core.checks` are.
"""

from dataclasses import dataclass, fields
from functools import partial
from types import NoneType, UnionType
from typing import Annotated, Literal, TypeAlias, Union, get_args, get_origin

from collapsetheory._core.checks import choice, flag, number, positive, shown, whole
from collapsetheory._core.errors import InputError

Count: TypeAlias = Annotated[int, whole]
CountFromZero: TypeAlias = Annotated[int, partial(whole, least=0)]
Positive: TypeAlias = Annotated[float, positive]
NonNegative: TypeAlias = Annotated[float, partial(number, least=0)]
Share: TypeAlias = Annotated[float, partial(number, least=0, most=1)]
Flag: TypeAlias = Annotated[bool, flag]


@dataclass(frozen=True)
class CheckedSettings:
    """A frozen dataclass that refuses bad values, and keeps good ones in their plain type."""

    def __post_init__(self) -> None:
        for field in fields(self):
            self._replace(field.name, _checked(field.name, getattr(self, field.name), field.type))

    def _replace(self, name: str, value: object) -> None:
        """Change a field, for `__post_init__` alone."""
        object.__setattr__(self, name, value)


def _checked(name: str, value: object, annotation: object) -> object:
    """Return `value` if `annotation` allows it. A bare type, such as `int`, allows anything."""
    kind = get_origin(annotation)
    arguments = get_args(annotation)
    if kind is Annotated:
        _, check = arguments
        return check(name, value)
    if kind is Literal:
        return choice(name, value, arguments)
    if kind in (Union, UnionType) and arguments[1:] == (NoneType,):
        return None if value is None else _checked(name, value, arguments[0])
    if kind is tuple:
        if not isinstance(value, list | tuple) or not value:
            raise InputError(f"{name} must be a list of at least one value, got {shown(value)}")
        return tuple(_checked(name, item, arguments[0]) for item in value)
    return value
