"""``--sweep``: one experiment for each value of a parameter, as the jobs of a sweep."""

import argparse
import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from collapsetheory._core.checks import shown, whole
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import check_replaceable, reserved, together, write_text
from collapsetheory.cli._spreadsheet import write_csv
from collapsetheory.cli.console import note
from collapsetheory.cli.multiview.guard import refuse_to_replace
from collapsetheory.cli.multiview.tables import sweep_rows, sweep_table
from collapsetheory.cli.options import changes, wrote
from collapsetheory.multiview import Preset, Result, Setting, experiment_job
from collapsetheory.sweep import sweep

_MOST_VALUES = 100
_VALUE = re.compile(r"\s*[\[(][^\])]*[\])]|[^,]+")  # a list in brackets, or all up to a comma
_JOBS = "jobs"  # the folder from which an interrupted sweep resumes


def run_sweep(given: Mapping[str, object], args: argparse.Namespace) -> None:
    """Run the command with ``--sweep``. `given` holds the changes of ``--set``."""
    if len(args.sweep) > 1:
        raise InputError("--sweep takes one parameter; fix the others with --set")
    if args.workers is not None:
        whole("--workers", args.workers)
    parameter, settings = _swept_settings(args.sweep[0], args.preset, given)
    folder: Path = args.out
    stem = f"sweep-{parameter}"
    result_names = {value: f"{parameter}={value}.npz" for value in settings}
    names = [*result_names.values(), *(f"{stem}.{kind}" for kind in ("json", "csv", "png", "pdf"))]
    with reserved(folder / stem):
        check_replaceable([folder / name for name in names])
        if not args.overwrite:
            for value, setting in settings.items():
                refuse_to_replace(folder / result_names[value], setting, args.seed)
        results = _trained(settings, args)
        summaries = {value: result.summary() for value, result in results.items()}
        as_json = json.dumps({"parameter": parameter, "runs": list(summaries.values())}, indent=1)
        try:
            with together(folder) as scratch:
                for value, result in results.items():
                    result.save(scratch / result_names[value])
                write_text(scratch / f"{stem}.json", as_json + "\n")
                write_csv(scratch / f"{stem}.csv", sweep_rows(parameter, summaries))
                _draw(list(results.values()), parameter, scratch / stem, args.figure_width)
        finally:  # the rates are shown even if the disk is full
            print(as_json if args.json else sweep_table(parameter, summaries))
    for value, summary in summaries.items():
        for problem in summary["problems"].values():
            note(f"{parameter}={value} is outside the regime: {problem}")
    wrote(folder / name for name in names)


def _swept_settings(
    text: str, preset: Preset, given: Mapping[str, object]
) -> tuple[str, dict[str, Setting]]:
    """Return the parameter's name, and a setting for each of its values, by the value as text."""
    parameter, _, listed = map(str.strip, text.partition("="))
    values = [value for value in _VALUE.findall(listed) if value.strip()]
    if not 1 <= len(values) <= _MOST_VALUES:
        raise InputError(
            f"--sweep needs a name and 1 to {_MOST_VALUES} values, such as classes=10,20,40, "
            f"got {shown(text)}"
        )
    if parameter in given:
        raise InputError(f"{parameter} is in both --set and --sweep; remove it from one")
    settings = {}
    for value in values:
        swept = changes([f"{parameter}={value}"], Setting())
        setting = Setting.preset(preset, **given, **swept)
        settings[_as_text(getattr(setting, parameter))] = setting
    return parameter, settings


def _as_text(value: object) -> str:
    """Name a value as ``--set`` reads it, for the table and for its result's file."""
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _trained(settings: Mapping[str, Setting], args: argparse.Namespace) -> dict[str, Result]:
    jobs = [
        {"setting": asdict(setting), "seed": args.seed, "device": args.device}
        for setting in settings.values()
    ]
    executor = args.scheduler or args.workers
    contents = sweep(
        experiment_job, jobs, args.out / _JOBS, executor=executor, progress=not args.quiet
    )
    return dict(zip(settings, map(Result.from_content, contents), strict=True))


def _draw(results: list[Result], parameter: str, path: Path, width: float) -> None:
    from collapsetheory._core.figures import save_figure
    from collapsetheory.plots.multiview import law

    save_figure(law(results, parameter, width=width), path)
