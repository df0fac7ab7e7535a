"""What the four experiments share: their settings, and one seed's means of training."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, TypeVar

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from collapsetheory._core.checks import choice, whole
from collapsetheory._core.errors import InputError
from collapsetheory.networks._data import SOURCES, Splits
from collapsetheory.networks._labels import classification_loss
from collapsetheory.networks._reproducibility import derived_seed, seeded
from collapsetheory.networks.training import (
    DivergedError,
    History,
    Loss,
    Schedule,
    fit,
)

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Experiment(Schedule):
    """The settings of an experiment: those of `Schedule`, the images, and a subclass's own.

    Attributes:
        dataset: "fashion-mnist", "mnist" or "cifar-10".
        per_class: Training images of each class, or None for all.
        size: Side to which images are averaged down, or None to leave them.
    """

    name: ClassVar[str]
    held_out: ClassVar[float] = 0.0  # the share of the training file that is kept for tuning
    dataset: str = "fashion-mnist"
    per_class: int | None = None
    size: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._keep(
            dataset=choice("dataset", self.dataset, SOURCES),
            per_class=None if self.per_class is None else whole("per_class", self.per_class),
            size=None if self.size is None else whole("size", self.size, 4, 64),
            batch=whole("batch", self.batch, 2),  # BatchNorm needs two
        )

    def _keep(self, **checked: object) -> None:
        vars(self).update(checked)

    def run(self, trial: "Trial") -> None:
        """Train one seed's models, and write their scores and curves into `trial`."""
        raise NotImplementedError

    def references(self) -> dict[str, dict[str, float]]:
        """Return the scores that come from the theory, and need no training."""
        return {}


@dataclass(frozen=True)
class Trial:
    """One seed of an experiment. It builds and trains models, and collects what they score."""

    settings: Experiment
    data: Splits
    seed: int
    checkpoints: str | None = None
    progress: bool = False
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    curves: dict[str, Mapping[str, ArrayLike]] = field(default_factory=dict)

    @property
    def device(self) -> torch.device:
        return self.data.train.images.device

    @property
    def channels(self) -> int:
        return self.data.train.images.shape[1]

    def draw(self, stream: str, function: Callable[..., T], *arguments: Any) -> T:
        """Call `function` with the random numbers that belong to this seed and `stream`."""
        with seeded(derived_seed(self.seed, stream), self.device):
            return function(*arguments)

    def train(
        self,
        label: str,
        model: nn.Module,
        tensors: Sequence[Tensor],
        loss: Loss = classification_loss,
        *,
        watch: Callable[[nn.Module], Mapping[str, float]] | None = None,
        stream: str = "",
        **changes: Any,
    ) -> History:
        """Train `model` with `changes` to the schedule. Models of one `stream` share batches."""
        shared = {item.name: getattr(self.settings, item.name) for item in fields(Schedule)}
        return fit(
            model,
            tensors,
            Schedule(**shared | changes),
            loss=loss,
            watch=watch,
            seed=derived_seed(self.seed, "batches", stream),
            device=self.device,
            checkpoints=self.checkpoints,
            key=f"seed {self.seed}, {label}\n{self.settings}",
            progress=self.progress,
        )


def tuned(
    candidates: Iterable[float], train: Callable[[float], T], score: Callable[[T], float]
) -> tuple[float, T]:
    """Return the candidate whose trained model scores highest, and that model."""
    best, highest = None, -math.inf
    for candidate in candidates:
        try:
            model = train(candidate)
        except DivergedError:
            continue
        if (value := score(model)) > highest:
            best, highest = (candidate, model), value
    if best is None:
        raise DivergedError(f"training diverged at each of {candidates}; lower them, or lr")
    return best


def each(name: str, values: Any, check: Callable[[str, Any], T]) -> tuple[T, ...]:
    """Return a list of settings as a tuple, if it is not empty and each value passes `check`."""
    if not isinstance(values, list | tuple) or not values:
        raise InputError(f"{name} must be a list of at least one value, got {values!r}")
    return tuple(check(name, value) for value in values)
