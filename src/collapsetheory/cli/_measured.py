"""What `measure` and `compare` share besides reading: maps and sequences, and saving a result."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from collapsetheory._core.files import check_replaceable, output_folder, together
from collapsetheory._core.spatial import Spatial
from collapsetheory.cli._spreadsheet import write_csv
from collapsetheory.cli.options import add_figure_width, wrote
from collapsetheory.measure import Collapse, Similarity


def add_layout(parser: argparse.ArgumentParser) -> None:
    """Add the options for features with more than two axes."""
    parser.add_argument(
        "--spatial", choices=get_args(Spatial), help="how to reduce more than two axes"
    )
    parser.add_argument(
        "--channel-axis", type=int, choices=(1, -1), help="default: -1 of three axes, 1 of more"
    )


def add_optional_out(parser: argparse.ArgumentParser, figure_width: float) -> None:
    """Add ``--out``, without which nothing is written, and ``--figure-width`` with its default."""
    add_figure_width(parser, figure_width)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write a CSV and a figure here"
    )


def check_out(folder: Path | None, name: str, inputs: Sequence[Path]) -> None:
    """Raise, before the work is done, if `save` could not write to `folder`."""
    if folder is not None:
        targets = [output_folder(folder) / f"{name}.{suffix}" for suffix in ("csv", "png", "pdf")]
        check_replaceable(targets, inputs)


def save(result: Collapse | Similarity, folder: Path, name: str, figure_width: float) -> None:
    """Write a result's table in full precision and its figure: all of the files, or none."""
    from collapsetheory._core.figures import save_figure  # loads matplotlib

    with together(folder) as scratch:
        table = scratch / f"{name}.csv"
        write_csv(table, result.cells())
        figures = save_figure(result.plot(width=figure_width), scratch / name)
    wrote(folder / file.name for file in (table, *figures))
