"""``collapsetheory measure``: collapse and rank in saved features."""

import argparse
from pathlib import Path

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.cli.features._features import (
    FILES_HELP,
    add_common,
    read_array,
    read_features,
    read_labels,
    show,
)
from collapsetheory.measure import collapse
from collapsetheory.theory import DUFM


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=FILES_HELP)
    parser.add_argument(
        "--labels",
        help="a file, or an array or column of FILE (default: the one called labels or label)",
    )
    parser.add_argument(
        "--classifier",
        type=Path,
        metavar="FILE",
        help="the last layer's weights, for NC3 and NC4; the labels must be its row numbers",
    )
    parser.add_argument(
        "--classifier-bias", type=Path, metavar="FILE", help="the classifier's bias"
    )
    parser.add_argument(
        "--L",
        type=int,
        help="name the closest known solution with L weight matrices",
    )
    parser.add_argument("--p", type=float, default=1.0, help="Schatten exponent (default: 1)")
    parser.add_argument(
        "--rank-tolerance", type=float, default=1e-3, help="relative (default: 0.001)"
    )
    add_common(parser, ("flatten", "pool", "first"))


def run(args: argparse.Namespace) -> None:
    """Print every collapse measure of every layer."""
    in_file = args.labels is not None and Path(args.labels).is_file()
    layers, labels = read_features(args.files, args, None if in_file else args.labels)
    if not layers:
        raise InputError(f"{args.files[0]} must hold features, got none")
    if in_file:
        labels = read_labels(Path(args.labels), len(np.atleast_1d(next(iter(layers.values())))))
    if labels is None:
        got = "none" if args.labels is None else f"no file {args.labels}"
        raise InputError(f"labels are required, got {got}; give --labels a file, array or column")
    problem = None
    if args.L is not None:  # a decay so light that every solution is alive
        K = len(np.unique(labels))
        problem = DUFM(L=args.L, K=K, weight_decay=1e-3 / (K * max(args.L, 1)))
    result = collapse(
        layers,
        labels,
        weight=args.classifier and read_array(args.classifier, args),
        bias=args.classifier_bias and read_array(args.classifier_bias, args),
        problem=problem,
        p=args.p,
        tolerance=args.rank_tolerance,
        spatial=args.spatial,
        channel_axis=args.channel_axis,
    )
    show(result, args.out, "collapse")
