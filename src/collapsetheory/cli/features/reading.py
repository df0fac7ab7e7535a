"""The options that say how files of features are read."""

import argparse
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias, get_args

DecimalMark: TypeAlias = Literal[".", ","]
ListItems: TypeAlias = Literal["batches", "layers", "samples"]

BINARY_FORMATS = ".npy, .npz, .pt, .pth, .safetensors, .parquet"
FILES_HELP = f"{BINARY_FORMATS} or CSV, with samples in rows and an array for each layer"


@dataclass(frozen=True)
class Reading:
    """What the user has said about the files. The defaults leave everything to be recognised.

    A column or an array is given by its name, and a column also by its number from 1. With
    ``FILE:`` before it, it applies to that file alone.

    Attributes:
        labels: The column or array that holds the classes.
        ids: The one that names the samples.
        ignore: Others that are not features.
        layers: The layers to use. Empty means all of them.
        integer_features: Whether whole numbers are features, however much they look like classes.
        keep_order: Whether rows are matched by their position, whatever their ids.
        header: Whether a table's first row names its columns.
        decimal: The decimal mark of a table.
        lists: What the lists of tensors in a .pt file hold.
        several_files: Whether advice must say which file a column's number refers to.
    """

    labels: str | None = None
    ids: str | None = None
    ignore: tuple[str, ...] = ()
    layers: tuple[str, ...] = ()
    integer_features: bool = False
    keep_order: bool = False
    header: bool | None = None
    decimal: DecimalMark | None = None
    lists: ListItems | None = None
    several_files: bool = False

    @property
    def named(self) -> list[str]:
        """Every column or array that the user has named."""
        return [name for name in (self.labels, self.ids, *self.ignore) if name is not None]

    def without_bare_numbers(self) -> "Reading":
        """Return how to read a file of labels: the features' column numbers do not apply to it."""
        ids = None if self.ids is None or self.ids.isdecimal() else self.ids
        ignore = tuple(name for name in self.ignore if not name.isdecimal())
        return replace(self, ids=ids, ignore=ignore)

    def argument(self, path: Path, name: str) -> str:
        """Return what to type for a column or an array of `path`, for a message's advice."""
        if self.several_files and name.isdecimal():
            return shlex.quote(f"{path}:{name}")
        return shlex.quote(name)

    def advice_on_ignoring(self, path: Path, name: str) -> str:
        """Return the ending of a message about a column or an array that cannot be read."""
        return f", or add --ignore {self.argument(path, name)} if it is not needed"

    def advice_on_others(self, path: Path, name: str) -> str:
        """Return what to do about a column of text."""
        argument = self.argument(path, name)
        return f"if that column is not a feature, add --labels {argument} or --ignore {argument}"

    def advice_on_classes(self, path: Path, name: str) -> str:
        """Return what to do about a column or an array that looks like classes."""
        argument = self.argument(path, name)
        return (
            f"add --labels {argument} if it holds the classes, --ignore {argument} to leave it "
            "out, or --integer-features if it is a feature"
        )


def name_within(path: Path, wanted: str) -> str:
    """Return a column or an array as the user named it, less a prefix that refers to `path`.

    Examples:
        >>> name_within(Path("a.csv"), "./a.csv:17"), name_within(Path("b.csv"), "a.csv:17")
        ('17', 'a.csv:17')
    """
    file, _, name = wanted.rpartition(":")
    return name if Path(file) == path else wanted


def add_reading(parser: argparse.ArgumentParser) -> None:
    """Add the options that `reading_from` reads."""
    content = parser.add_argument_group(
        "what the files hold",
        "A COLUMN is a name, a number from 1 or the name of an array. "
        "FILE:COLUMN applies to one file.",
    )
    content.add_argument("--layers", nargs="+", default=[], metavar="NAME", help="use only these")
    content.add_argument(
        "--ignore", nargs="+", action="extend", default=[], metavar="COLUMN", help="not features"
    )
    content.add_argument(
        "--integer-features",
        action="store_true",
        help="whole numbers are features, even if they look like classes",
    )
    content.add_argument(
        "--lists",
        choices=get_args(ListItems),
        help="what the lists of tensors in a .pt file hold (default: detect)",
    )
    matching = content.add_mutually_exclusive_group()
    matching.add_argument(
        "--ids", metavar="COLUMN", help="match the files' rows by this (default: the one called id)"
    )
    matching.add_argument(
        "--keep-order", action="store_true", help="match rows by position, whatever their ids"
    )
    table = parser.add_argument_group("CSV files")
    table.add_argument("--header", action=argparse.BooleanOptionalAction, help="default: detect")
    table.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="default: detect")


def reading_from(args: argparse.Namespace, paths: Sequence[Path], labels: str | None) -> Reading:
    """Return how to read `paths`, whose classes are in the column or array `labels`."""
    return Reading(
        labels=labels,
        ids=args.ids,
        ignore=tuple(args.ignore),
        layers=tuple(args.layers),
        integer_features=args.integer_features,
        keep_order=args.keep_order,
        header=args.header,
        decimal=args.decimal,
        lists=args.lists,
        several_files=len(paths) > 1,
    )
