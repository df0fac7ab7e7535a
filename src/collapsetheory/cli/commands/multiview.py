"""``collapsetheory multiview``: the four learners, with predicted and measured rates."""

import argparse

from collapsetheory._core.errors import InputError
from collapsetheory.cli.options import (
    add_device,
    add_figure_width,
    add_out,
    add_overwrite,
    add_quiet,
    add_seed,
    add_set,
    changes,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "--preset",
        choices=("quick", "full", "paper"),
        default="quick",
        help="quick has one data seed, full has twelve, and paper has q = 4, a finite dimension "
        "and noise on every patch (default: %(default)s)",
    )
    add_set(parser, "views=3 or view_strengths=1,1.2")
    parser.add_argument(
        "--sweep",
        action="append",
        metavar="NAME=A,B,...",
        help="run once for each value of one setting, such as classes=10,20,40",
    )
    executor = parser.add_mutually_exclusive_group()
    executor.add_argument(
        "--workers", type=int, metavar="N", help="processes of a sweep (default: one a core)"
    )
    executor.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask scheduler that runs a sweep's jobs"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, not a table")
    add_quiet(parser)
    add_seed(parser)
    add_device(parser)
    add_figure_width(parser, 5.5)
    add_out(parser, "multiview")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    """Train, write the files and print the rates."""
    # torch loads only once there is work for it, so that --help is quick.
    from collapsetheory.cli.multiview.single import run_one
    from collapsetheory.cli.multiview.swept import run_sweep
    from collapsetheory.multiview import Setting

    given = changes(args.set, Setting())
    if args.sweep:
        run_sweep(given, args)
    elif args.workers is not None or args.scheduler is not None:
        raise InputError("--workers and --scheduler run a sweep; add --sweep, or omit them")
    else:
        run_one(Setting.preset(args.preset, **given), args)
