"""The package's errors, and the checks of arguments that raise them."""

import math
from collections.abc import Collection
from importlib.util import find_spec
from numbers import Real
from typing import Any, TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Bad input. The message says what was required, what came and what to do."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> None:
    """Raise unless `module` is installed, naming the extra that brings it."""
    if find_spec(module) is None:
        raise MissingExtraError(
            f"this needs {module}, which is not installed. Install the '{extra}' extra: "
            f'run pip install ".[{extra}]" in the collapsetheory folder'
        )


def _is_finite_number(value: Any) -> bool:
    real = isinstance(value, Real) and not isinstance(value, bool)
    return real and (abs(value) < 10**308 if isinstance(value, int) else math.isfinite(value))


def whole(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    """Return `value` as an int, if it is a whole number from `least` to `most`."""
    if not (_is_finite_number(value) and value == int(value) and least <= value <= most):
        span = f"of at least {least}" if most == math.inf else f"from {least} to {int(most):,}"
        raise InputError(f"{name} must be a whole number {span}, got {_shown(value)}")
    return int(value)


def number(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    """Return `value` as a float, if it is finite and from `least` to `most`."""
    if not (_is_finite_number(value) and least <= value <= most):
        span = f" of at least {least:g}" if least > -math.inf else ""
        span = f" from {least:g} to {most:g}" if most < math.inf else span
        raise InputError(f"{name} must be a finite number{span}, got {_shown(value)}")
    return float(value)


def positive(name: str, value: Any) -> float:
    """Return `value` as a float, if it is finite and above zero."""
    if not (_is_finite_number(value) and float(value) > 0):
        raise InputError(f"{name} must be a finite number above 0, got {_shown(value)}")
    return float(value)


def choice(name: str, value: T, options: Collection[Any]) -> T:
    """Return `value`, if it is one of `options`."""
    if value not in list(options):
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}")
    return value


def _shown(value: Any) -> str:
    return (str(value) if isinstance(value, Real) else repr(value))[:80]
