"""``collapsetheory train``: gradient descent on one problem, held against the theory."""

import argparse
from collections import Counter
from pathlib import Path

from tabulate import tabulate

from collapsetheory._core.errors import InputError
from collapsetheory._core.figures import save_figure
from collapsetheory._core.files import check_replaceable, digest, reserved, together
from collapsetheory.atlas import best_known
from collapsetheory.cli._problem import add_problem, problem
from collapsetheory.cli.console import note
from collapsetheory.cli.options import (
    add_device,
    add_figure_width,
    add_out,
    add_overwrite,
    add_quiet,
    add_seed,
    wrote,
)
from collapsetheory.plots.training import draw
from collapsetheory.solvers import Comparison, Runs, Status, train
from collapsetheory.solvers.optimisers import OPTIMISERS
from collapsetheory.theory import dnc, optimum, srg

_STARTS = {"dnc": dnc, "srg": srg, "best-known": best_known, "optimum": optimum}
_RUNS = "runs.npz"
_FIGURE = "training"
_NOT_SETTINGS = ("out", "quiet", "device", "figure_width", "draw_bound")
_NAME_DIGITS = 8
_MOST_ROWS = 20  # a larger batch gets a summary too


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    add_problem(parser)
    default = "default: %(default)s"
    parser.add_argument("--runs", type=int, default=10, help=default)
    parser.add_argument("--steps", type=int, help="the most (default: 300000; 100000 with --lr)")
    parser.add_argument("--lr", type=float, help="a fixed rate (default: each run chooses its own)")
    parser.add_argument("--optimiser", choices=OPTIMISERS, default="gd", help=default)
    parser.add_argument("--dtype", choices=("float32", "float64"), default="float32", help=default)
    parser.add_argument("--start", choices=_STARTS, help="default: random")
    parser.add_argument("--perturbation", type=float, default=0.0, help="of the start")
    parser.add_argument("--tolerance", type=float, help="test a run once its loss is this flat")
    parser.add_argument(
        "--no-shortcut", dest="shortcut", action="store_false", help="always keep every sample"
    )
    add_quiet(parser)
    add_seed(parser)
    add_device(parser)
    parser.add_argument("--draw-bound", action="store_true", help="draw the lower bound too")
    add_figure_width(parser, 7.0)
    add_out(parser, "train")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    """Train or resume, print the runs beside the theory, and draw them."""
    folder: Path = args.out
    figures = [folder / f"{_FIGURE}.{kind}" for kind in ("png", "pdf")]
    with reserved(figures[0]):
        check_replaceable([folder / _RUNS, *figures])
        runs = _trained(args, folder / _RUNS)
        for figure in figures:  # they may show runs that --overwrite has replaced
            figure.unlink(missing_ok=True)
        print(_table_of_runs(runs), end="\n\n")
        if len(runs) > _MOST_ROWS:
            print(runs.summary(), end="\n\n")
        print(_against_the_theory(runs.compare(runs.best)))
        with together(folder) as scratch:
            drawn = draw(runs, width=args.figure_width, lower_bound=args.draw_bound)
            save_figure(drawn, scratch / _FIGURE)
    wrote([folder / _RUNS, *figures])


def _trained(args: argparse.Namespace, path: Path) -> Runs:
    """Return the finished runs, which are then in `path`."""
    p = problem(args)
    # Old results give way only to finished ones, so until then the new ones are kept beside them.
    replaces = args.overwrite and path.exists()
    checkpoint = path.with_suffix(f".{_name_of_the_settings(args)}.npz") if replaces else path
    try:
        runs = train(
            p,
            width=args.width,
            runs=args.runs,
            steps=args.steps,
            lr=args.lr,
            seed=args.seed,
            optimiser=args.optimiser,
            dtype=args.dtype,
            start=_STARTS[args.start](p) if args.start else None,
            perturbation=args.perturbation,
            tolerance=args.tolerance,
            shortcut=args.shortcut,
            device=args.device,
            checkpoint=checkpoint,
            progress=not args.quiet,
        )
    except KeyboardInterrupt:
        note(f"Progress is kept in {checkpoint}. The same command resumes it.")
        raise
    if runs.status[runs.best] == Status.DIVERGED:
        checkpoint.unlink()
        raise InputError(f"every run diverged; lower --lr from {runs.rates[0]:g}, or leave it out")
    checkpoint.replace(path)
    return runs


def _name_of_the_settings(args: argparse.Namespace) -> str:
    settings = {name: value for name, value in vars(args).items() if name not in _NOT_SETTINGS}
    return digest(repr(settings))[:_NAME_DIGITS]


def _table_of_runs(runs: Runs) -> str:
    ranks, rows = runs.ranks, []
    for run in runs.losses.argsort()[:_MOST_ROWS].tolist():
        row = [runs.plan.seeds[run], runs.losses[run], runs.status[run], runs.steps[run]]
        if runs.status[run] != Status.DIVERGED:
            collapsed_at = runs.collapsed_at[run] if runs.collapsed_at[run] >= 0 else None
            row += [" ".join(map(str, ranks[run])), collapsed_at, runs.compare(run).geometry]
        rows.append(row)
    header = ("seed", "loss", "status", "steps", "ranks", "class means from", "geometry")
    table = tabulate(rows, header, floatfmt=".8g")
    endings = ", ".join(f"{n} {status}" for status, n in Counter(runs.status.tolist()).items())
    return f"{table}\nThe best {len(rows)} of {len(runs)} runs: {endings}."


def _against_the_theory(found: Comparison) -> str:
    rows = [(name, found.references[name], gap) for name, gap in found.gaps.items()]
    table = tabulate(rows, ("", "loss", "best run minus it"), floatfmt=("", ".8g", "+.3g"))
    parts = [table if rows else "No closed form applies to this problem.", found.bracket]
    if (schatten := found.schatten) is not None:
        held = "holds" if schatten.hypothesis_holds else "does not hold"
        parts.append(
            f"Schatten bound: slack {schatten.slack:+.3g}. Its hypothesis {held}: "
            f"earlier ReLUs cut {schatten.cut:.2g} of a layer."
        )
    return "\n".join(str(part) for part in parts if part is not None)
