"""``collapsetheory experiment``: one of the four experiments on real images."""

import argparse
from collections.abc import Callable
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

from collapsetheory._core.checks import whole
from collapsetheory._core.files import output_folder, write_text
from collapsetheory.cli.options import (
    add_device,
    add_out,
    add_quiet,
    add_seed,
    add_set,
    changes,
    wrote,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("experiment", choices=["collapse", "degradation", "noise", "distillation"])
    parser.add_argument(
        "--preset",
        choices=["quick", "paper"],
        default="quick",
        help="quick: minutes on a CPU, on Fashion-MNIST; paper: for a GPU (default: %(default)s)",
    )
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="folder of the images (default: download them)"
    )
    add_set(parser, "steps=200, dataset=mnist or depths=20,110")
    add_quiet(parser)
    add_seed(parser)
    parser.add_argument("--seeds", type=int, default=3, help="how many (default: %(default)s)")
    add_device(parser)
    add_out(parser, "experiment")


def run(args: argparse.Namespace) -> None:
    from collapsetheory import networks
    from collapsetheory._core.figures import save_figure
    from collapsetheory.plots.networks import plot_experiment
    from collapsetheory.sweep import sweep

    defaults = networks.preset(args.experiment, args.preset)
    settings = networks.preset(args.experiment, args.preset, **changes(args.set, defaults))
    seeds = range(args.seed, args.seed + whole("--seeds", args.seeds, 1, 10_000))
    out = output_folder(args.out)

    def one_by_one(function: Callable[..., Any], jobs: list[dict[str, Any]]) -> list[Any]:
        return [sweep(function, [job], out / "jobs", executor=_Here())[0] for job in jobs]

    result = networks.run_experiment(
        settings,
        args.data,
        seeds=seeds,
        device=args.device,
        checkpoints=out / "checkpoints",
        runner=one_by_one,
        progress=not args.quiet,
    )
    stem = out / f"{args.experiment}-{args.preset}"
    spread = "; ± is half a 95% interval" if len(seeds) > 1 else ""
    report = (
        f"{args.experiment} on {settings.dataset}, seeds {', '.join(map(str, seeds))}{spread}\n\n"
        f"{result.table()}\n"
    )
    result.save(f"{stem}.npz")
    write_text(f"{stem}.md", f"{report}\n`{settings}`\n")
    print(report, end="")
    figures = save_figure(plot_experiment(result), stem)
    wrote([stem.with_suffix(".md"), stem.with_suffix(".npz"), *figures])


class _Here(Executor):
    """Runs a job in this thread, where it has the whole device and Ctrl-C stops it at once."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        future: Future = Future()
        future.set_result(fn(*args, **kwargs))
        return future
