"""``collapsetheory measure``: collapse and rank in saved features."""

import argparse
from pathlib import Path

import numpy as np

from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.cli import _measured
from collapsetheory.cli.features.files import (
    file_and_array,
    named_layers,
    read_features,
    read_outside,
    read_weights,
)
from collapsetheory.cli.features.reading import FILES_HELP, add_reading, reading_from
from collapsetheory.cli.features.samples import SavedArray
from collapsetheory.measure import CollapseAccumulator, collapse
from collapsetheory.theory import DUFM

_RESULT_NAME = "collapse"

# DNC becomes zero at a decay of about 1 / (K L). At this share of that, no known solution is zero.
_SHARE_OF_THRESHOLD = 1e-3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=FILES_HELP)
    parser.add_argument(
        "--labels", help="a file, or a COLUMN of FILE (default: the one called labels, label or y)"
    )
    parser.add_argument(
        "--classifier",
        type=Path,
        metavar="FILE[:ARRAY]",
        help="the last layer's weights, for NC3 and NC4; the labels must be its row numbers",
    )
    parser.add_argument(
        "--classifier-bias", type=Path, metavar="FILE[:ARRAY]", help="the classifier's bias"
    )
    parser.add_argument(
        "--ignore-label",
        action="append",
        default=[],
        metavar="LABEL",
        help="leave out the samples with this label, as those with -100 are; repeat it for more",
    )
    parser.add_argument(
        "--min-count", type=int, default=1, metavar="N", help="leave out classes of fewer samples"
    )
    parser.add_argument(
        "--outside",
        nargs="+",
        type=Path,
        default=[],
        metavar="FILE",
        help="the same layers on data from outside the classes, a file for each FILE",
    )
    parser.add_argument(
        "--L", type=int, help="name the closest known solution with L weight matrices"
    )
    parser.add_argument("--p", type=float, default=1.0, help="Schatten exponent (default: 1)")
    parser.add_argument(
        "--rank-tolerance", type=float, default=1e-3, help="relative (default: 0.001)"
    )
    _measured.add_layout(parser)
    _measured.add_optional_out(parser, figure_width=7.0)
    add_reading(parser)


def run(args: argparse.Namespace) -> None:
    """Print every collapse measure of every layer."""
    if args.labels is not None and Path(args.labels).is_file():
        label_file = Path(args.labels)
        reading = reading_from(args, args.files, labels=None)
    else:
        label_file = None
        reading = reading_from(args, args.files, labels=args.labels)
    files, labels = read_features(args.files, reading, label_file)
    layers = named_layers(files, reading)
    if labels is None:
        raise InputError("labels are required, got none; give --labels a file, array or column")
    outside = read_outside(args.outside, files, reading) if args.outside else None
    weight = None if args.classifier is None else read_weights(args.classifier, reading)
    bias = None if args.classifier_bias is None else read_weights(args.classifier_bias, reading)
    classifier = [file_and_array(one)[0] for one in (args.classifier, args.classifier_bias) if one]
    inputs = [*args.files, *args.outside, label_file, *classifier]
    _measured.check_out(args.out, _RESULT_NAME, [path for path in inputs if path is not None])

    result = collapse(
        layers,
        labels,
        weight=weight,
        bias=bias,
        ignore=args.ignore_label,
        min_count=args.min_count,
        outside=outside,
        problem=None if args.L is None else _lightly_decayed(args.L, _class_count(labels, args)),
        p=args.p,
        tolerance=args.rank_tolerance,
        spatial=args.spatial,
        channel_axis=args.channel_axis,
    )
    print(result)
    if args.out is not None:
        _measured.save(result, args.out, _RESULT_NAME, args.figure_width)


def _class_count(labels: SavedArray, args: argparse.Namespace) -> int:
    """Return how many classes the measures keep, which does not depend on the features."""
    counter = CollapseAccumulator(ignore=args.ignore_label, scatter=False)
    counter.add(np.zeros(labels.size), labels.ravel())
    (classes,) = counter.statistics(args.min_count).values()
    return classes.K


def _lightly_decayed(L: int, K: int) -> DUFM:
    """Return the problem whose known solutions the layers are held against."""
    return DUFM(L=L, K=K, weight_decay=_SHARE_OF_THRESHOLD / (K * whole("L", L)))
