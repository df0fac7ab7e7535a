"""What `measure` and `compare` share: reading saved features, and writing a result."""

import argparse
import csv
import io
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from collapsetheory._core.archive import load_arrays
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import output_folder, write_text
from collapsetheory.cli.options import wrote
from collapsetheory.measure import Collapse, Similarity

_LABEL_ARRAYS = ("labels", "label", "targets", "target", "y")
_PICKLES = (".pt", ".pth", ".pkl", ".pickle")
FILES_HELP = ".npy, .npz (an array for each layer) or CSV, with samples in rows"


class Saved(NamedTuple):
    """Layers by name, and the labels that were saved with them."""

    layers: dict[str, np.ndarray]
    labels: np.ndarray | None


def add_common(parser: argparse.ArgumentParser, spatial: Sequence[str]) -> None:
    """Add the options for reading features and for saving the result."""
    parser.add_argument("--layers", nargs="+", metavar="NAME", help="use only these layers")
    parser.add_argument("--spatial", choices=spatial, help="how to reduce more than two axes")
    parser.add_argument(
        "--channel-axis", type=int, choices=(1, -1), help="default: -1 of three axes, 1 of more"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write a CSV and a figure here"
    )
    table = parser.add_argument_group("CSV files")
    table.add_argument(
        "--ignore", nargs="+", default=[], metavar="COLUMN", help="names, or numbers from 1"
    )
    table.add_argument("--header", action=argparse.BooleanOptionalAction, help="default: detect")
    table.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="default: detect")


def read_features(paths: Sequence[Path], args: argparse.Namespace, label: str | None) -> Saved:
    """Read the layers of several files. `label` names the array or column that holds labels."""
    if args.out is not None:
        output_folder(args.out)
    layers: dict[str, np.ndarray] = {}
    labels = None
    stems = [path.stem for path in paths]
    for path in paths:
        saved = _read(path, args, label)
        title = path.stem if stems.count(path.stem) == 1 else str(path)
        for name, X in saved.layers.items():
            layers[f"{title}:{name}" if name and len(paths) > 1 else name or title] = X
        if labels is None:
            labels = saved.labels
        elif saved.labels is not None and not np.array_equal(labels, saved.labels):
            raise InputError(f"{path} must have the same labels as the files before it, in order")
    for name in args.layers or ():
        if name not in layers:
            raise InputError(f"there is no layer {name!r} among {', '.join(layers)}")
    return Saved({name: layers[name] for name in args.layers or layers}, labels)


def read_array(path: Path, args: argparse.Namespace) -> np.ndarray:
    """Read a file that holds one array."""
    plain = argparse.Namespace(ignore=(), header=None, decimal=args.decimal)
    arrays = list(_read(path, plain, None).layers.values())
    if len(arrays) != 1:
        raise InputError(f"{path} must hold one array, got {len(arrays)}")
    return arrays[0]


def read_labels(path: Path, count: int) -> np.ndarray:
    """Read a file of `count` labels."""
    if (arrays := _binary(path)) is None:
        from collapsetheory.cli.features import _csv

        return _csv.read_labels(path, count)
    for name in (*_LABEL_ARRAYS, *(arrays if len(arrays) == 1 else ())):
        if name in arrays:
            return arrays[name]
    raise InputError(f"{path} must have an array called 'labels', got {', '.join(arrays)}")


def show(result: Collapse | Similarity, folder: Path | None, name: str) -> None:
    """Print the result and, given a folder, write it there in full precision and as a figure."""
    print(result)
    if folder is None:
        return
    from collapsetheory._core.figures import save_figure

    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in result.cells())
    write_text(folder / f"{name}.csv", text.getvalue())
    wrote([folder / f"{name}.csv", *save_figure(result.plot(), folder / name)])


def _inert(cell: object) -> object:
    """Keep a spreadsheet from reading a layer's name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell


def _read(path: Path, args: argparse.Namespace, label: str | None) -> Saved:
    if (arrays := _binary(path)) is None:
        from collapsetheory.cli.features._csv import read_table

        table = read_table(
            path, label=label, ignore=args.ignore, header=args.header, decimal=args.decimal
        )
        print(table.note, file=sys.stderr)
        return Saved({"": table.features}, table.labels)
    if label is None:  # a matrix called y is a layer
        vectors = [name for name in arrays if arrays[name].squeeze().ndim == 1]
        label = next((name for name in _LABEL_ARRAYS if name in vectors), None)
    elif label not in arrays and "" not in arrays:
        raise InputError(f"{label!r} is neither a file nor an array of {path}: {', '.join(arrays)}")
    return Saved({k: X for k, X in arrays.items() if k != label}, arrays.get(label or "labels"))


def _binary(path: Path) -> dict[str, np.ndarray] | None:
    """The arrays of a numpy file, or None for any other file. A lone array has no name."""
    if not path.is_file():
        raise InputError(f"{path} must be a file, but there is none")
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return load_arrays(path)
    if suffix == ".npy":
        try:
            return {"": np.asarray(np.lib.format.open_memmap(path, mode="r"))}
        except (ValueError, EOFError, OverflowError) as error:
            raise InputError(
                f"cannot read {path}: {error}. It must be a complete .npy file of numbers or "
                "strings. Pickled objects are never loaded; save them with np.stack or astype"
            ) from None
    if suffix in _PICKLES or zipfile.is_zipfile(path):
        raise InputError(
            f"{path} must be .npy, .npz or CSV. Pickles and workbooks are not read: "
            "save tensors with numpy.savez, and a sheet as CSV"
        )
    return None
