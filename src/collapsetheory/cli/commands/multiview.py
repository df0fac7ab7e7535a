"""``collapsetheory multiview``: the four learners, with predicted and measured rates."""

import argparse
import json
import sys
from typing import Any

from tabulate import tabulate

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
    parser.add_argument(
        "--preset",
        choices=("quick", "full"),
        default="quick",
        help="quick has one data seed, full has twelve (default: %(default)s)",
    )
    add_set(parser, "noise_norm=0.8 or view_strengths=1,1.2")
    parser.add_argument("--json", action="store_true", help="print one JSON object, not a table")
    add_quiet(parser)
    add_seed(parser)
    add_device(parser)
    add_out(parser, "multiview")


def run(args: argparse.Namespace) -> None:
    from collapsetheory._core.figures import save_figure
    from collapsetheory.multiview import Setting, run_experiment
    from collapsetheory.plots import multiview as plots

    setting = Setting.preset(args.preset, **changes(args.set, Setting.preset(args.preset)))
    folder = output_folder(args.out)
    result = run_experiment(setting, seed=args.seed, device=args.device, progress=not args.quiet)
    summary = result.summary()
    text = json.dumps(summary, indent=1)
    print(text if args.json else _report(summary, list(result.learners)))
    written = [folder / "result.npz", folder / "summary.json"]
    result.save(written[0])
    write_text(written[1], text + "\n")
    for plot in (plots.learned_views, plots.ensemble_size, plots.approach_to_limit):
        written += save_figure(plot(result), folder / plot.__name__)
    for problem in summary["problems"].values():
        print(f"outside the regime: {problem}", file=sys.stderr)
    wrote(written)


def _report(summary: dict[str, Any], learners: list[str]) -> str:
    def spanned(figures: dict[str, Any], key: str, style: str) -> str:
        low, high = figures["intervals"][key]
        return f"{figures[key]:{style}}\n{low:{style}} to {high:{style}}"

    def column(figures: dict[str, Any]) -> dict[str, str]:
        predicted = figures["predicted"]
        return {
            "models": str(figures["models"]),
            "predicted: limit": f"{predicted['limit']:.4f}",
            "predicted: this size": f"{predicted['finite_size']:.4f}",
            "predicted: learned views": f"{predicted['from_learned_views']:.4f}",
            "single-view error\n  95% interval": spanned(figures, "single_view_error", ".4f"),
            "multi-view error\n  95% interval": spanned(figures, "multi_view_error", ".2g"),
            "total error / mu\n  95% interval": spanned(figures, "error_over_mu", ".4f"),
            "training accuracy": f"{figures['train_accuracy']:.2%}",
        }

    columns = [column(summary[name]) for name in learners]
    rows = [[label, *(each[label] for each in columns)] for label in columns[0]]
    headers = ["", *(name.replace("_", "-") for name in learners)]
    first, last = summary["seeds"][0], summary["seeds"][-1]
    seeds = f"data seed {first}" if first == last else f"data seeds {first} to {last}"
    table = tabulate(rows, headers, disable_numparse=True)
    return f"mu = {summary['setting']['mu']:g}, {seeds}\n\n{table}"
