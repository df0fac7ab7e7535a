"""Running an experiment: checking its arguments, and gathering the jobs of its seeds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch

from collapsetheory._core.checks import shown, whole
from collapsetheory._core.devices import DeviceChoice, choose_device
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath
from collapsetheory.networks.experiments.base import EXPERIMENTS, ArraysByModel, Experiment
from collapsetheory.networks.experiments.running._job import (
    SeedFindings,
    SeedJob,
    ValuesByModel,
    experiment_job,
    identity_of,
    images_digest,
    read_images,
)
from collapsetheory.networks.experiments.running._result import Result

JobFunction: TypeAlias = Callable[..., SeedFindings]
Runner: TypeAlias = Callable[[JobFunction, list[SeedJob]], Sequence[SeedFindings]]


@dataclass(frozen=True)
class ImageExperimentPlan:
    """An experiment whose arguments are checked, and that has not begun.

    Attributes:
        settings: What is to be run.
        seeds: With which seeds.
        images: A digest of the data set's images and labels.
        jobs: One for each seed.
    """

    settings: Experiment
    seeds: tuple[int, ...]
    images: str
    jobs: tuple[SeedJob, ...]

    def differences(self, result: Result) -> list[str]:
        """Return what keeps this plan from being a repeat of `result`, such as "lr" or "seeds"."""
        ours = _identifying(self.settings, self.seeds)
        theirs = _identifying(result.settings, result.seeds)
        names = [name for name, value in ours.items() if theirs.get(name) != value]
        if result.images not in (None, self.images):
            names.append("images")
        return names

    def run(self, runner: Runner | None = None) -> Result:
        """Run the jobs, here or through `runner`, and gather what they found."""
        of_the_theory = self.settings.references()
        references = _stacked([of_the_theory for _ in self.seeds])
        if runner is None:
            found: Sequence[SeedFindings] = [experiment_job(**job) for job in self.jobs]
        else:
            found = runner(experiment_job, list(self.jobs))
        if len(found) != len(self.jobs):
            raise InputError(f"runner must return {len(self.jobs)} results, got {len(found)}")
        try:
            scores = _stacked([findings["scores"] for findings in found])
            curves = _stacked([findings["curves"] for findings in found])
        except (KeyError, TypeError, ValueError):
            raise InputError(
                "every seed must give the same scores and curves, and one does not; "
                "if finished jobs are kept, delete them"
            ) from None
        return Result(self.settings, self.seeds, scores | references, curves, self.images)


def run_experiment(
    settings: Experiment,
    data: StrPath | None = None,
    *,
    seeds: Iterable[int] = (0, 1, 2),
    device: DeviceChoice = None,
    checkpoints: StrPath | None = None,
    runner: Runner | None = None,
    progress: bool = False,
) -> Result:
    """Run an experiment once for each seed, and return its scores and curves.

    Args:
        settings: From `preset`.
        data: A folder that `load_images` reads. The default is to `download` the data set.
        seeds: Different whole numbers.
        device: The default is a GPU if there is one. With a `runner` each worker decides that for
            itself, and only the workers need to have a device that is named.
        checkpoints: A folder from which an interrupted run resumes.
        runner: Called as ``runner(function, jobs)`` in place of a loop over the seeds, such as
            ``functools.partial(sweep, folder="jobs")``. Jobs in threads of one process take turns.
        progress: Show progress bars.
    """
    if runner is None:
        device = choose_device(device, needs_float64=False)
    plan = plan_experiment(
        settings, data, seeds=seeds, device=device, checkpoints=checkpoints, progress=progress
    )
    return plan.run(runner)


def plan_experiment(
    settings: Experiment,
    data: StrPath | None,
    *,
    seeds: Iterable[int],
    device: DeviceChoice,
    checkpoints: StrPath | None,
    progress: bool,
) -> ImageExperimentPlan:
    """Check the arguments of `run_experiment` and read the images, but train nothing."""
    if not isinstance(settings, Experiment):
        raise InputError(f"settings must come from preset(), got {shown(settings)}")
    if EXPERIMENTS.get(settings.name) is not type(settings):  # a job finds the class by its name
        raise InputError(
            f"{type(settings).__name__} is not the experiment called {settings.name!r}; give it a "
            "name of its own, and decorate it with networks.experiments.base.registered"
        )
    seeds = tuple(whole("seed", seed, least=0) for seed in seeds)
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"seeds must be one or more different numbers, got {shown(seeds)}")
    device_name = _name_of(device)
    folder = None if data is None else str(Path(data).expanduser().resolve())
    train, test = read_images(settings.dataset, folder, progress)
    images = images_digest(train, test)
    identity = identity_of(images)
    jobs = tuple(
        SeedJob(
            experiment=settings.name,
            settings=asdict(settings),
            data=folder,
            identity=identity,
            seed=seed,
            device=device_name,
            checkpoints=None if checkpoints is None else str(Path(checkpoints).resolve()),
            progress=progress,
        )
        for seed in seeds
    )
    return ImageExperimentPlan(settings, seeds, images, jobs)


def _identifying(settings: Experiment, seeds: tuple[int, ...]) -> dict[str, object]:
    return {"experiment": settings.name, "seeds": seeds, **asdict(settings)}


def _name_of(device: DeviceChoice) -> str | None:
    """Check a device's spelling alone, since it may be another machine's."""
    try:
        return None if device is None else str(torch.device(device))
    except (RuntimeError, TypeError):
        raise InputError(
            f"device must be one that torch knows, such as 'cpu' or 'cuda', got {shown(device)}"
        ) from None


def _stacked(by_seed: Sequence[ValuesByModel]) -> ArraysByModel:
    """Join each value of the seeds into one array."""
    stacked: ArraysByModel = {}
    for values in by_seed:
        for model, row in values.items():
            arrays = stacked.setdefault(model, {})
            for name in row:
                if name not in arrays:
                    arrays[name] = np.array([seed[model][name] for seed in by_seed])
    return stacked
