"""One seed of an experiment: its images, its random numbers, and its means of training."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from collapsetheory.networks._evaluation import accuracy, outputs
from collapsetheory.networks._labels import classification_loss
from collapsetheory.networks._reproducibility import derived_seed, seeded
from collapsetheory.networks.images import Split, Splits
from collapsetheory.networks.training import DivergedError, History, Loss, Schedule, Watch, fit


@dataclass(frozen=True)
class Trial:
    """What `Experiment.run` works with, and where it leaves its numbers.

    Attributes:
        schedule: How a model is trained, unless `train` is told otherwise.
        data: The images, on the device.
        seed: From which every random number derives.
        description: All the settings as text, so that other settings get other checkpoints.
        checkpoints: Their folder, or None to keep none.
        progress: Whether to show progress bars.
        scores: ``scores[model][measure]``, to be filled with the numbers of the table.
        curves: ``curves[model][name]``, to be filled with arrays for the figure.
    """

    schedule: Schedule
    data: Splits
    seed: int
    description: str = ""
    checkpoints: Path | None = None
    progress: bool = False
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    curves: dict[str, Mapping[str, ArrayLike]] = field(default_factory=dict)

    @property
    def device(self) -> torch.device:
        """Where the images are, and the models are trained."""
        return self.data.train.images.device

    @property
    def channels(self) -> int:
        """Those of an image."""
        return self.data.train.images.shape[1]

    def random(self, stream: str) -> AbstractContextManager[None]:
        """Return a block in which torch draws the numbers that belong to this seed and `stream`.

        Models that are built in blocks of one name start alike, so they can be compared fairly.
        """
        return seeded(derived_seed(self.seed, stream), self.device)

    def train(
        self,
        label: str,
        model: nn.Module,
        tensors: Sequence[Tensor],
        loss: Loss = classification_loss,
        *,
        schedule: Schedule | None = None,
        watch: Watch | None = None,
        stream: str = "",
    ) -> History:
        """Call `fit`. Each model needs a `label` of its own; those of a `stream` share batches."""
        return fit(
            model,
            tensors,
            self.schedule if schedule is None else schedule,
            loss=loss,
            watch=watch,
            seed=derived_seed(self.seed, "batches", stream),
            device=self.device,
            checkpoints=self.checkpoints,
            key=f"seed {self.seed}, {label}\n{self.description}",
            progress=self.progress,
        )


def accuracy_on(model: nn.Module, split: Split) -> float:
    """Return the percentage of the images that the model classifies rightly."""
    return accuracy(outputs(model, split.images), split.labels)


def tuned(
    candidates: Sequence[float],
    train: Callable[[float], nn.Module],
    score: Callable[[nn.Module], float],
) -> tuple[float, nn.Module]:
    """Return the first candidate whose trained model scores highest, and that model.

    A candidate at which training diverges is passed over.
    """
    best = None
    highest = -math.inf
    for candidate in candidates:
        try:
            model = train(candidate)
        except DivergedError:
            continue
        value = score(model)
        if value > highest:
            best = (candidate, model)
            highest = value
    if best is None:
        raise DivergedError(f"training diverged at each of {candidates}; lower them, or lr")
    return best
