"""``collapsetheory certify``: write a certificate that anybody can check exactly."""

import argparse
from pathlib import Path

from collapsetheory._core.files import check_replaceable, output_folder
from collapsetheory.atlas import best_known, certify, entry
from collapsetheory.cli._problem import add_size
from collapsetheory.cli.commands.verify import statement
from collapsetheory.cli.options import add_out, wrote
from collapsetheory.theory import DUFM, from_means, from_weights

# A certificate holds at every decay. This one is so light that no block of a solution is zero.
_VANISHING_DECAY = 1e-15
# The widest constructions do not fit in a certificate, so the best within this width is taken.
_MOST_NEURONS_A_CLASS = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add_size(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--weights", type=Path, metavar="NPZ", help="your H1, W1, ..., WL")
    source.add_argument(
        "--means", type=Path, metavar="NPZ", help="your class means M2, ..., ML, before the ReLUs"
    )
    parser.add_argument("--n", type=int, default=1, help="columns of H1 a class (default: 1)")
    add_out(parser, "certificates")


def run(args: argparse.Namespace) -> None:
    """Certify the user's matrices, or else the best known solution, and say what that shows."""
    p = DUFM(args.L, args.K, args.n, weight_decay=_VANISHING_DECAY)
    best = entry(p.L, p.K)
    widest = _MOST_NEURONS_A_CLASS * p.K
    if args.weights is not None:
        solution = from_weights(p, args.weights)
    elif args.means is not None:
        solution = from_means(p, args.means)
    elif best.width > widest:
        solution = best_known(p, width=widest)
    else:
        solution = best

    inputs = [file for file in (args.weights, args.means) if file is not None]
    name = f"L{p.L}-K{p.K}-yours.json" if inputs else f"L{p.L}-K{p.K}.json"
    path = output_folder(args.out) / name
    check_replaceable([path], inputs)
    print(f"Certified: {statement(certify(solution, path))}")
    print(f"The best known cost index is {best.cost_index:.12g}, of {best.origin}.")
    wrote([path])
