"""Running an experiment: a plan of one job for each seed, and the job itself."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias, TypedDict

import numpy as np
import torch
from numpy.typing import ArrayLike

from collapsetheory._core.checks import shown, whole
from collapsetheory._core.devices import DeviceChoice, choose_device, full_precision
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath
from collapsetheory.networks._data import Split, download, load_images, prepare
from collapsetheory.networks._experiment import Experiment, Trial
from collapsetheory.networks._reproducibility import digest
from collapsetheory.networks._result import ArraysByModel, Result, settings_from

ValuesByModel: TypeAlias = Mapping[str, Mapping[str, ArrayLike]]

# A job seeds torch's generator, which all threads of a process share.
_ONE_JOB_AT_A_TIME = threading.Lock()


class SeedJob(TypedDict):
    """The arguments of `experiment_job`."""

    experiment: str
    settings: Mapping[str, object]
    data: str | None
    identity: str
    seed: int
    device: str | None
    checkpoints: str | None
    progress: bool


class SeedFindings(TypedDict):
    """What one seed measured."""

    scores: ValuesByModel
    curves: ValuesByModel


JobFunction: TypeAlias = Callable[..., SeedFindings]
Runner: TypeAlias = Callable[[JobFunction, list[SeedJob]], Sequence[SeedFindings]]


@dataclass(frozen=True)
class ExperimentPlan:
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
        ours = {"experiment": self.settings.name, "seeds": self.seeds, **asdict(self.settings)}
        theirs = {"experiment": result.settings.name, "seeds": result.seeds}
        theirs.update(asdict(result.settings))
        names = [name for name, value in ours.items() if theirs.get(name) != value]
        if result.images not in (None, self.images):
            names.append("images")
        return names

    def run(self, runner: Runner | None = None) -> Result:
        """Run the jobs, here or through `runner`, and gather what they found."""
        references = _stacked([self.settings.references() for _ in self.seeds])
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
) -> ExperimentPlan:
    """Check the arguments of `run_experiment` and read the images, but train nothing."""
    if not isinstance(settings, Experiment):
        raise InputError(f"settings must come from preset(), got {shown(settings)}")
    seeds = tuple(whole("seed", seed, least=0) for seed in seeds)
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"seeds must be one or more different numbers, got {shown(seeds)}")
    device_name = _name_of(device)
    folder = None if data is None else str(Path(data).expanduser().resolve())
    images = _digest_of(*_read(settings.dataset, folder, progress))
    identity = _identity(images)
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
    return ExperimentPlan(settings, seeds, images, jobs)


def experiment_job(
    experiment: str,
    settings: Mapping[str, object],
    data: str | None,
    identity: str,
    seed: int,
    device: str | None,
    checkpoints: str | None,
    progress: bool,
) -> SeedFindings:
    """Run one seed. The arguments name all that the result depends on, so a sweep may keep it.

    Args:
        experiment: Its name.
        settings: The value of each of its fields.
        data: The folder of the images, or None for this machine's download of them.
        identity: A digest of the images, and of the versions of torch and this package.
        seed: Of every model and batch.
        device: None is this machine's GPU if it has one.
        checkpoints: As in `run_experiment`.
        progress: Show progress bars.
    """
    chosen = settings_from(experiment, settings)
    own_device = choose_device(device, needs_float64=False)
    train, test = _read(chosen.dataset, data, progress)
    if _identity(_digest_of(train, test)) != identity:
        raise InputError(
            f"the images in {data or 'the cache'}, or the versions of torch and collapsetheory, "
            "are not those with which the experiment began; start it again"
        )
    folder = None if checkpoints is None else str(Path(checkpoints, identity))
    with _ONE_JOB_AT_A_TIME, full_precision:
        splits = prepare(train, test, chosen.per_class, chosen.size, chosen.held_out, own_device)
        trial = Trial(chosen, splits, seed, folder, progress)
        chosen.run(trial)
    return SeedFindings(scores=trial.scores, curves=trial.curves)


def _name_of(device: DeviceChoice) -> str | None:
    """Check a device's spelling alone, since it may be another machine's."""
    try:
        return None if device is None else str(torch.device(device))
    except (RuntimeError, TypeError):
        raise InputError(
            f"device must be one that torch knows, such as 'cpu' or 'cuda', got {shown(device)}"
        ) from None


def _read(dataset: str, folder: str | None, progress: bool) -> tuple[Split, Split]:
    return load_images(dataset, download(dataset, progress=progress) if folder is None else folder)


def _digest_of(train: Split, test: Split) -> str:
    return digest("images", [*train, *test])


def _identity(images: str) -> str:
    # What follows "+" is the build, which differs between a machine with a GPU and one without.
    torch_release, _, _ = torch.__version__.partition("+")
    return digest([version("collapsetheory"), torch_release, images])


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
