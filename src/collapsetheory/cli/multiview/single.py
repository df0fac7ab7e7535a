"""One experiment: train, write the files and print the rates."""

import argparse
import json
from pathlib import Path

from collapsetheory import multiview
from collapsetheory._core.files import check_replaceable, reserved, together, write_text
from collapsetheory.cli.console import note
from collapsetheory.cli.multiview.guard import refuse_to_replace
from collapsetheory.cli.multiview.tables import rates_table
from collapsetheory.cli.options import wrote

_RESULT = "result.npz"
_SUMMARY = "summary.json"
_FIGURES = ("learned_views", "ensemble_size", "approach_to_limit")  # functions of plots.multiview
_FILES = (_RESULT, _SUMMARY, *(f"{name}.{kind}" for name in _FIGURES for kind in ("png", "pdf")))


def run_one(setting: multiview.Setting, args: argparse.Namespace) -> None:
    """Run the command without ``--sweep``."""
    folder: Path = args.out
    files = [folder / name for name in _FILES]
    with reserved(folder / _RESULT):
        check_replaceable(files)
        if not args.overwrite:
            refuse_to_replace(folder / _RESULT, setting, args.seed)
            refuse_to_replace(folder / _SUMMARY, setting, args.seed)
        result = multiview.run_experiment(
            setting, seed=args.seed, device=args.device, progress=not args.quiet
        )
        summary = result.summary()
        as_json = json.dumps(summary, indent=1)
        try:
            _write(folder, result, as_json, args.figure_width)
        finally:  # the rates are shown even if the disk is full
            print(as_json if args.json else rates_table(summary))
    for problem in summary["problems"].values():
        note(f"outside the regime: {problem}")
    wrote(files)


def _write(folder: Path, result: multiview.Result, summary: str, figure_width: float) -> None:
    """Write all of the files, or none."""
    from collapsetheory._core.figures import save_figure
    from collapsetheory.plots import multiview as plots

    with together(folder) as scratch:
        result.save(scratch / _RESULT)
        write_text(scratch / _SUMMARY, summary + "\n")
        for name in _FIGURES:
            draw = getattr(plots, name)
            save_figure(draw(result, width=figure_width), scratch / name)
