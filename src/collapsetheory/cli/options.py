"""Options that mean the same in every command."""

import argparse
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from collapsetheory._core.errors import InputError

MAX_VALUES = 10**6


def add_out(parser: argparse.ArgumentParser, name: str) -> None:
    """Add ``--out``, which defaults to results/`name`."""
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("results", name),
        metavar="DIR",
        help="folder for the files (default: %(default)s)",
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    """Add ``--seed``."""
    parser.add_argument("--seed", type=int, default=0, help="first seed (default: %(default)s)")


def add_device(parser: argparse.ArgumentParser) -> None:
    """Add ``--device``."""
    parser.add_argument("--device", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)")


def add_quiet(parser: argparse.ArgumentParser) -> None:
    """Add ``--quiet``."""
    parser.add_argument("--quiet", action="store_true", help="show no progress")


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    """Add ``--overwrite``."""
    parser.add_argument(
        "--overwrite", action="store_true", help="replace trained results of other settings"
    )


def add_set(parser: argparse.ArgumentParser, examples: str) -> None:
    """Add ``--set``, which `changes` reads."""
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"change a setting, such as {examples}; repeatable",
    )


def changes(texts: Iterable[str], defaults: Any) -> dict[str, Any]:
    """Read each NAME=VALUE. A setting that is a tuple in `defaults` takes a list."""
    found = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"--set needs NAME=VALUE, such as steps=200, got {text[:80]!r}")
        if isinstance(getattr(defaults, name, None), tuple):
            found[name] = [_value(part) for part in value.strip("[]()").split(",") if part.strip()]
        else:
            found[name] = _value(value)
    return found


def _value(text: str) -> Any:
    """Read a value in JSON's or Python's spelling. A word needs no quotes."""
    text = text.strip()
    try:
        return json.loads({"None": "null", "True": "true", "False": "false"}.get(text, text))
    except (ValueError, RecursionError):
        return text.strip("'")


def wrote(paths: Iterable[Path]) -> None:
    """Name the files of one folder on standard error, which leaves standard output to results."""
    first, *others = paths
    print(f"Wrote {', '.join(x.name for x in (first, *others))} in {first.parent}", file=sys.stderr)


def integers(text: str) -> list[int]:
    """Parse ``3..8``, ``5`` or ``3,4,6..8`` into sorted, distinct numbers."""
    values: set[int] = set()
    for part in text.split(","):
        try:
            first, last = map(int, part.split("..") if ".." in part else (part, part))
        except ValueError:
            raise argparse.ArgumentTypeError(
                f"expected whole numbers such as 3..8, 5 or 3,4,6..8, got {text!r}"
            ) from None
        if last < first:
            raise argparse.ArgumentTypeError(f"the range {part} is reversed; write {last}..{first}")
        if len(values) + last - first >= MAX_VALUES:
            raise argparse.ArgumentTypeError(f"{text} has over {MAX_VALUES:,} values; take fewer")
        values.update(range(first, last + 1))
    return sorted(values)
