"""Options that mean the same in every command."""

import argparse
from pathlib import Path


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
