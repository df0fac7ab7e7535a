"""``collapsetheory certify``."""

import argparse
from pathlib import Path

from collapsetheory._core.files import output_folder
from collapsetheory.atlas import best_known, certify, entry
from collapsetheory.cli._problem import add_size
from collapsetheory.cli.commands.verify import statement
from collapsetheory.cli.options import add_out, wrote
from collapsetheory.theory import DUFM, from_means, from_weights


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_size(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--weights", type=Path, metavar="NPZ", help="your H1, W1, ..., WL")
    source.add_argument(
        "--means", type=Path, metavar="NPZ", help="your class means M2, ..., ML, before the ReLUs"
    )
    parser.add_argument("--n", type=int, default=1, help="columns of H1 a class (default: 1)")
    add_out(parser, "certificates")


def run(args: argparse.Namespace) -> None:
    p = DUFM(args.L, args.K, args.n, weight_decay=1e-15)
    best = solution = entry(p.L, p.K)
    if best.width > 6 * p.K:  # the widest constructions do not fit in a certificate
        solution = best_known(p, width=6 * p.K)
    if yours := bool(args.weights or args.means):
        solution = from_weights(p, args.weights) if args.weights else from_means(p, args.means)
    path = output_folder(args.out) / f"L{p.L}-K{p.K}{'-yours' * yours}.json"
    print(f"Certified: {statement(certify(solution, path))}")
    print(f"The best known cost index is {best.cost_index:.12g}, of {best.origin}.")
    wrote([path])
