"""``collapsetheory train``."""

import argparse
import sys
from collections import Counter

from tabulate import tabulate

from collapsetheory._core.figures import save_figure
from collapsetheory._core.files import output_folder
from collapsetheory.cli._problem import add_problem, problem
from collapsetheory.cli.options import add_device, add_out, add_quiet, add_seed, wrote

_MOST_ROWS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem(parser)
    default = "default: %(default)s"
    parser.add_argument("--runs", type=int, default=10, help=default)
    parser.add_argument("--steps", type=int, default=100_000, help=default)
    parser.add_argument("--lr", type=float, help="default: 0.5; 0.05 with momentum; 0.003 for Adam")
    parser.add_argument(
        "--optimiser", choices=("gd", "momentum", "adam"), default="gd", help=default
    )
    parser.add_argument("--dtype", choices=("float32", "float64"), default="float32", help=default)
    parser.add_argument(
        "--start", choices=("dnc", "srg", "best-known", "optimum"), help="default: random"
    )
    parser.add_argument("--perturbation", type=float, default=0.0, help="of the start")
    parser.add_argument("--tolerance", type=float, help="stop a run once its loss is this flat")
    parser.add_argument(
        "--no-shortcut", dest="shortcut", action="store_false", help="always keep every sample"
    )
    add_quiet(parser)
    add_seed(parser)
    add_device(parser)
    add_out(parser, "train")


def run(args: argparse.Namespace) -> None:
    import collapsetheory as ct
    from collapsetheory.plots.training import draw

    p, path = problem(args), output_folder(args.out) / "runs.npz"
    start = args.start and getattr(ct, args.start.replace("-", "_"))(p)
    plain = ("width", "runs", "steps", "lr", "seed", "optimiser", "dtype", "device")
    options = {
        name: getattr(args, name) for name in (*plain, "perturbation", "tolerance", "shortcut")
    }
    try:
        runs = ct.train(p, start=start, checkpoint=path, progress=not args.quiet, **options)
    except KeyboardInterrupt:
        print(f"Progress is kept in {path}. The same command resumes it.", file=sys.stderr)
        raise

    order, rows = runs.losses.argsort()[:_MOST_ROWS], []
    for i in order:
        finite = runs.status[i] != "diverged"
        geometry = runs.compare(i).geometry if finite else None
        collapsed = runs.collapsed_at[i] if runs.collapsed_at[i] >= 0 else None
        ranks = " ".join(map(str, runs.ranks[i])) * bool(finite)
        rows.append(
            (runs.plan.seeds[i], runs.losses[i], runs.status[i], ranks, collapsed, geometry)
        )
    headers = ("seed", "loss", "status", "ranks", "class means from", "geometry")
    print(tabulate(rows, headers, floatfmt=".8g"))
    counts = ", ".join(f"{n} {status}" for status, n in Counter(runs.status.tolist()).items())
    print(f"The best {len(rows)} of {len(runs)} runs: {counts}.\n")
    if runs.status[runs.best] == "diverged":
        raise ct.InputError(
            f"every run diverged; lower --lr from {runs.plan.rates[0]:g} and choose another --out"
        )
    found = runs.compare(runs.best)
    gaps = [(name, found.references[name], gap) for name, gap in found.gaps.items()]
    print(tabulate(gaps, ("", "loss", "best run minus it"), floatfmt=("", ".8g", "+.3g")))
    held = "holds" if found.schatten.hypothesis_holds else "does not hold"
    print(
        f"Schatten bound: slack {found.schatten.slack:+.3g}. Its hypothesis {held}: "
        f"earlier ReLUs cut {found.schatten.cut:.2g} of a layer."
    )
    wrote([path, *save_figure(draw(runs), args.out / "training")])
