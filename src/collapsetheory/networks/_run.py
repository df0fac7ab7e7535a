"""Running an experiment: one job for each seed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

from collapsetheory._core.checks import choice, whole
from collapsetheory._core.devices import choose_device
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath
from collapsetheory.networks._data import Split, download, load_images, prepare
from collapsetheory.networks._experiment import Experiment, Trial
from collapsetheory.networks._presets import PRESETS
from collapsetheory.networks._result import FORMAT, Result
from collapsetheory.networks._state import digest

Runner = Callable[[Callable[..., Any], list[dict[str, Any]]], Sequence[Any]]


def run_experiment(
    settings: Experiment,
    data: StrPath | None = None,
    *,
    seeds: Iterable[int] = (0, 1, 2),
    device: str | torch.device | None = None,
    checkpoints: StrPath | None = None,
    runner: Runner | None = None,
    progress: bool = False,
) -> Result:
    """Run an experiment once for each seed.

    Args:
        settings: From `preset`.
        data: A folder that `load_images` reads. The default is to `download` the data set.
        seeds: Different whole numbers.
        device: The default is a GPU if there is one.
        checkpoints: A folder from which an interrupted run resumes.
        runner: Called as ``runner(function, jobs)`` in place of a loop over the seeds, such as
            ``functools.partial(sweep, folder="jobs")``. Jobs seed torch's global generator, so
            two must not run in threads of one process.
        progress: Show progress bars.
    """
    if not isinstance(settings, Experiment):
        raise InputError(f"settings must come from preset(), got {settings!r}")
    seeds = tuple(whole("seed", seed, 0) for seed in seeds)
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"seeds must be one or more different numbers, got {seeds}")
    device = choose_device(device)
    folder = download(settings.dataset, progress=progress) if data is None else Path(data)
    shared: dict[str, Any] = {
        "experiment": settings.name,
        "settings": asdict(settings),
        "data": str(folder.expanduser().resolve()),
        "identity": _identity(*load_images(settings.dataset, folder)),
        "device": str(device),
        "checkpoints": None if checkpoints is None else str(Path(checkpoints).resolve()),
        "progress": progress,
    }
    references = _stacked([settings.references()] * len(seeds))
    jobs = [{**shared, "seed": seed} for seed in seeds]
    done = runner(experiment_job, jobs) if runner else [experiment_job(**job) for job in jobs]
    scores, curves = (_stacked([one[part] for one in done]) for part in ("scores", "curves"))
    return Result(settings, seeds, scores | references, curves)


def experiment_job(
    experiment: str,
    settings: Mapping[str, Any],
    data: str,
    identity: str,
    seed: int,
    device: str,
    checkpoints: str | None,
    progress: bool,
) -> dict[str, Any]:
    """Run one seed. The arguments name all that the result depends on, so a sweep may keep it."""
    chosen = _settings(experiment, settings)
    train, test = load_images(chosen.dataset, data)
    if _identity(train, test) != identity:
        raise InputError(
            f"the images in {data}, or the versions of torch and collapsetheory, are not those "
            "with which the experiment began; start it again"
        )
    splits = prepare(
        train, test, chosen.per_class, chosen.size, chosen.held_out, choose_device(device)
    )
    folder = None if checkpoints is None else str(Path(checkpoints, identity))
    trial = Trial(chosen, splits, seed, folder, progress)
    chosen.run(trial)
    return {"scores": trial.scores, "curves": trial.curves}


def load_result(path: StrPath) -> Result:
    """Read what `Result.save` wrote."""
    saved = FORMAT.load(path)
    settings = _settings(saved["experiment"], saved["settings"])
    return Result(settings, tuple(saved["seeds"]), saved["scores"], saved["curves"])


def _settings(experiment: str, values: Mapping[str, Any]) -> Experiment:
    return type(PRESETS[choice("experiment", experiment, PRESETS)]["quick"])(**values)


def _identity(train: Split, test: Split) -> str:
    return digest([version("collapsetheory"), torch.__version__], [*train, *test])


def _stacked(trials: Sequence[Mapping[str, Any]]) -> dict[str, dict[str, np.ndarray]]:
    return {
        model: {name: np.array([trial[model][name] for trial in trials]) for name in values}
        for model, values in trials[0].items()
    }
