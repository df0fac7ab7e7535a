"""The options with which `certify` and `appendix` choose a network."""

import argparse
from pathlib import Path

from collapsetheory.atlas.certificates import VANISHING_DECAY, least_index
from collapsetheory.cli._problem import add_size
from collapsetheory.cli.features.formats.numpy_files import load_npz
from collapsetheory.cli.features.formats.registry import loader_of
from collapsetheory.cli.features.samples import SavedArray, Unreadable
from collapsetheory.theory import DUFM, Construction, from_means, from_weights
from collapsetheory.theory.model import LOSSES


def add_network(parser: argparse.ArgumentParser) -> None:
    """Add the problem's size and loss, and the user's own matrices."""
    add_size(parser)
    parser.add_argument(
        "--loss", choices=list(LOSSES), default="squared", help="default: %(default)s"
    )
    parser.add_argument("--width", type=int, help="the most neurons in a layer")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--weights", type=Path, metavar="FILE", help="your H1, W1, ..., WL")
    source.add_argument(
        "--means", type=Path, metavar="FILE", help="your class means M2, ..., ML, before the ReLUs"
    )
    source.add_argument(
        "--best",
        action="store_true",
        help="take the least known cost index, even where a network of small integers is stored",
    )
    parser.add_argument("--n", type=int, default=1, help="columns of H1 a class (default: 1)")


def problem(args: argparse.Namespace) -> DUFM:
    """Return the problem that those options state."""
    return DUFM(args.L, args.K, args.n, VANISHING_DECAY, loss=args.loss, width=args.width)


def input_files(args: argparse.Namespace) -> list[Path]:
    """Return the user's file, if there is one."""
    return [file for file in (args.weights, args.means) if file is not None]


def chosen_network(args: argparse.Namespace) -> Construction:
    """Return the user's own network, or else the known one of least cost index within the width."""
    p = problem(args)
    if args.weights is not None:
        return from_weights(p, _matrices(args.weights))
    if args.means is not None:
        return from_means(p, _matrices(args.means))
    return least_index(p)


def _matrices(path: Path) -> dict[str, SavedArray]:
    """Read a file of several arrays, as .npz unless its suffix names another format."""
    load = loader_of(path, lists="layers") or load_npz
    matrices = {}
    for name, entry in load(path).by_name.items():
        if isinstance(entry, Unreadable):
            raise entry.error(path, name)
        matrices[name] = entry
    return matrices
