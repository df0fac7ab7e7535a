"""Options that mean the same in every command."""

import argparse
from pathlib import Path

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
