"""One seed of an experiment, as a job that another process or machine can run."""

import threading
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias, TypedDict

import torch
from numpy.typing import ArrayLike

from collapsetheory._core.devices import choose_device, full_precision
from collapsetheory._core.errors import InputError
from collapsetheory.networks._reproducibility import digest
from collapsetheory.networks.experiments.base import Trial, settings_from
from collapsetheory.networks.images import Split, download, load_images, prepare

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
    train, test = read_images(chosen.dataset, data, progress)
    if identity_of(images_digest(train, test)) != identity:
        raise InputError(
            f"the images in {data or 'the cache'}, or the versions of torch and collapsetheory, "
            "are not those with which the experiment began; start it again"
        )
    with _ONE_JOB_AT_A_TIME, full_precision:
        splits = prepare(
            train, test, per_class=chosen.per_class, size=chosen.size, held_out=chosen.held_out
        ).to(own_device)
        trial = Trial(
            schedule=chosen.schedule,
            data=splits,
            seed=seed,
            description=repr(chosen),
            checkpoints=None if checkpoints is None else Path(checkpoints, identity),
            progress=progress,
        )
        chosen.run(trial)
    return SeedFindings(scores=trial.scores, curves=trial.curves)


def read_images(dataset: str, folder: str | None, progress: bool) -> tuple[Split, Split]:
    """Read a data set from `folder`, or from this machine's download if that is None."""
    return load_images(dataset, download(dataset, progress=progress) if folder is None else folder)


def images_digest(train: Split, test: Split) -> str:
    """Return a name that changes with any image or label."""
    return digest("images", [train.images, train.labels, test.images, test.labels])


def identity_of(images: str) -> str:
    """Return a name for the images' digest and the code, so that new code trains afresh."""
    # What follows "+" is the build, which differs between a machine with a GPU and one without.
    torch_release, _, _ = torch.__version__.partition("+")
    return digest([version("collapsetheory"), torch_release, images])
