"""The package's errors."""

from importlib.util import find_spec


class InputError(ValueError):
    """Bad input. The message says what was required, what came and what to do."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


class DeviceError(RuntimeError):
    """A device failed a check of its own results, so nothing that it computed is returned."""


def require(module: str, extra: str) -> None:
    """Raise unless `module` is installed, naming the extra that brings it."""
    if find_spec(module) is None:
        raise MissingExtraError(
            f"this needs {module}, which is not installed. Install the '{extra}' extra: "
            f'run pip install ".[{extra}]" in the collapsetheory folder'
        )
