"""``collapsetheory compare``: the similarity of saved features."""

import argparse
import warnings
from pathlib import Path

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.cli.features._features import FILES_HELP, add_common, read_features, show
from collapsetheory.measure import UndefinedWarning, similarity


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("first", type=Path, help=FILES_HELP)
    parser.add_argument("second", type=Path, nargs="?", help="the same samples (default: first)")
    parser.add_argument(
        "--method", choices=("cka", "cca", "svcca", "pwcca"), default="cka", help="default: cka"
    )
    parser.add_argument("--debiased", action="store_true", help="CKA with the unbiased HSIC")
    parser.add_argument(
        "--kernel", choices=("linear", "rbf"), default="linear", help="of CKA (default: linear)"
    )
    parser.add_argument(
        "--bandwidth", type=float, default=1.0, help="of rbf, in median distances (default: 1)"
    )
    parser.add_argument(
        "--variance", type=float, default=0.99, help="share that SVCCA keeps (default: 0.99)"
    )
    parser.add_argument("--labels", metavar="NAME", help="an array or column that is not features")
    add_common(parser, ("flatten", "pool", "positions", "first"))


def run(args: argparse.Namespace) -> None:
    """Print the similarity of every layer of one file to every layer of the other."""
    sides = [read_features([path], args, args.labels) for path in (args.first, args.second) if path]
    labels = [side.labels for side in sides if side.labels is not None]
    if len(labels) == 2 and len(labels[0]) == len(labels[1]) and not _same_classes(*labels):
        raise InputError(
            f"{args.first} and {args.second} must have the same samples in the same order, "
            "but their labels differ"
        )
    with warnings.catch_warnings(action="ignore", category=UndefinedWarning):  # the table says it
        result = similarity(
            *(side.layers for side in sides),
            method=args.method,
            debiased=args.debiased,
            kernel=args.kernel,
            bandwidth=args.bandwidth,
            variance=args.variance,
            spatial=args.spatial,
            channel_axis=args.channel_axis,
        )
    if np.isnan(result.values).all():
        raise InputError(f"{result.method} is {result.undefined[0]}")
    show(result, args.out, "similarity")


def _same_classes(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two vectors group the samples alike, whatever they call the groups."""
    pairs = set(zip(first.ravel().tolist(), second.ravel().tolist(), strict=False))
    return len(pairs) == len(np.unique(first)) == len(np.unique(second))
