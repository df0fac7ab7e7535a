"""Ensembles, distillation and Angular-KD on real images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from collapsetheory._core.checks import number, positive, whole
from collapsetheory.networks._angular import (
    ViewHeads,
    angular_target,
    view_loss,
)
from collapsetheory.networks._data import CLASSES, Split
from collapsetheory.networks._distillation import distillation_loss, soft_target, tekap_target
from collapsetheory.networks._evaluation import accuracy, outputs
from collapsetheory.networks._experiment import Experiment, Trial, each, tuned
from collapsetheory.networks._labels import classification_loss
from collapsetheory.networks._resnet import MAX_WIDTH, blocks_per_stage, resnet
from collapsetheory.networks.training import Loss, augmented

_ACCURACY = "test accuracy %"
_TRUNK = 3  # the stem and two stages


@dataclass(frozen=True, kw_only=True)
class Distillation(Experiment):
    """Teachers and their ensemble, students of five kinds, and a teacher with channels removed.

    Each student, the one without a teacher included, is trained at every rate in `rates`, and the
    best on held-out images is kept. Teachers run once over the training images, so a `shift` is
    drawn `copies` times for each image before any training, and every model trains on those.

    Sources: Allen-Zhu and Li, ICLR 2023, and Angular-KD, arXiv 2510.22480.

    Attributes:
        teacher_depth: Of the teachers' ResNet.
        teacher_width: Of the teachers' ResNet.
        student_depth: Of the students' ResNet.
        student_width: Of the students' ResNet.
        members: Teachers in the ensemble. The first is the single teacher.
        rates: Learning rates of the students.
        temperature: Of the soft targets.
        soft_weight: Share of the soft target in a student's loss.
        margin: Angular-KD's γ.
        kept_channels: Share of the teacher's second-stage channels that survives removal.
        copies: Augmented copies of each image, if `shift` is not 0.
    """

    name = "distillation"
    held_out = 0.05
    teacher_depth: int
    teacher_width: int
    student_depth: int
    student_width: int
    members: int = 4
    rates: tuple[float, ...]
    temperature: float = 4.0
    soft_weight: float = 0.9
    margin: float = 0.2
    kept_channels: float = 0.25
    copies: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        self._keep(
            teacher_depth=6 * blocks_per_stage(self.teacher_depth) + 2,
            student_depth=6 * blocks_per_stage(self.student_depth) + 2,
            teacher_width=whole("teacher_width", self.teacher_width, 1, MAX_WIDTH),
            student_width=whole("student_width", self.student_width, 1, MAX_WIDTH),
            members=whole("members", self.members, 2, 100),
            rates=each("rates", self.rates, positive),
            temperature=positive("temperature", self.temperature),
            soft_weight=number("soft_weight", self.soft_weight, 0, 1),
            margin=number("margin", self.margin, 0, 2),
            kept_channels=number("kept_channels", self.kept_channels, 0, 1),
            copies=whole("copies", self.copies, 1, 100),
        )

    def run(self, trial: Trial) -> None:
        train = trial.data.train
        if self.shift:
            draws = [f"copy {k}" for k in range(self.copies)]
            copies = (trial.draw(draw, augmented, train.images, self.shift) for draw in draws)
            train = Split(torch.cat(list(copies)), train.labels.repeat(self.copies))
        teachers = [self._teacher(trial, f"teacher {k}") for k in range(self.members)]
        for k, teacher in enumerate(teachers):
            trial.train(f"teacher {k}", teacher, train, stream=f"teacher {k}", shift=0)
        logits = torch.stack([outputs(teacher, train.images) for teacher in teachers])
        self._ensembles(trial, train, teachers, logits)
        self._students(trial, train, teachers[0], logits)
        self._remove_channels(trial, teachers[0])

    def _teacher(self, trial: Trial, stream: str) -> nn.Sequential:
        build = partial(resnet, width=self.teacher_width, channels=trial.channels)
        return trial.draw(stream, build, self.teacher_depth).to(trial.device)

    def _loss(self, target: Callable[[Tensor], Tensor] = lambda kept: kept) -> Loss:
        """The loss of a student whose batches end with its target, or with what gives it."""
        return lambda model, images, labels, kept: distillation_loss(
            model(images), labels, target(kept), self.temperature, self.soft_weight
        )

    def _ensembles(
        self, trial: Trial, train: Split, teachers: Sequence[nn.Module], logits: Tensor
    ) -> None:
        test = trial.data.test
        _score_members(trial, "teacher", teachers, test)
        average = _Average(self._teacher(trial, f"teacher {k}") for k in range(self.members))
        trial.train("average", average, train, shift=0)
        _score(trial, "average trained directly", average, test)
        for label, sources in (("self-distilled", logits[:1]), ("ensemble distilled", logits)):
            model = self._teacher(trial, "distilled")
            target = soft_target(sources, self.temperature)
            trial.train(label, model, (*train, target), self._loss(), shift=0)
            _score(trial, label, model, test)

    def _students(self, trial: Trial, train: Split, teacher: nn.Sequential, logits: Tensor) -> None:
        features = outputs(teacher[:-1], train.images)
        heads = trial.draw("heads", ViewHeads, features.shape[1], CLASSES)
        loss = partial(view_loss, margin=self.margin, temperature=self.temperature)
        trial.train("view heads", heads, (features, logits[0], train.labels), loss, shift=0)
        angular = angular_target(heads.eval(), features, logits[0], self.temperature)
        methods: dict[str, tuple[Loss, list[Tensor]]] = {
            "alone": (classification_loss, []),
            "KD": (self._loss(), [soft_target(logits[:1], self.temperature)]),
            "TeKAP": (self._loss(lambda z: tekap_target(z, self.temperature)), [logits[0]]),
            "Angular-KD": (self._loss(), [angular]),
            "ensemble KD": (self._loss(), [soft_target(logits, self.temperature)]),
        }
        build = partial(resnet, width=self.student_width, channels=trial.channels)

        def trained(method: str, lr: float) -> nn.Module:
            model = trial.draw("student", build, self.student_depth)
            loss, targets = methods[method]
            trial.train(
                f"student, {method} {lr:g}", model, (*train, *targets), loss, lr=lr, shift=0
            )
            return model

        images, labels = trial.data.validation
        for method in methods:
            lr, model = tuned(
                self.rates,
                partial(trained, method),
                lambda model: accuracy(outputs(model, images), labels),
            )
            _score(trial, f"student, {method}", model, trial.data.test)
            trial.scores[f"student, {method}"]["tuned lr"] = lr

    def _remove_channels(self, trial: Trial, teacher: nn.Sequential) -> None:
        """Freeze the teacher's first two stages, and train new last stages on some channels."""
        train, test = (
            Split(outputs(teacher[:_TRUNK], images), labels)
            for images, labels in (trial.data.train, trial.data.test)
        )
        channels = train.images.shape[1]
        for label, share in (("all channels", 1.0), ("few channels", self.kept_channels)):
            tops = []
            for k in range(self.members):
                rank = trial.draw(f"channels {k}", torch.randperm, channels)
                mask = _Mask(rank < max(round(share * channels), 1))
                tops.append(nn.Sequential(mask, self._teacher(trial, f"top {k}")[_TRUNK:]))
                steps = max(self.steps // 4, 1)
                trial.train(f"{label} {k}", tops[-1], train, stream=str(k), steps=steps, shift=0)
            _score_members(trial, label, tops, test)


def _score(trial: Trial, label: str, model: nn.Module, test: Split) -> None:
    trial.scores[label] = {_ACCURACY: accuracy(outputs(model, test.images), test.labels)}


def _score_members(trial: Trial, label: str, models: Sequence[nn.Module], test: Split) -> None:
    """Record the members' mean accuracy, and the accuracy of their mean logits."""
    logits = torch.stack([outputs(model, test.images) for model in models])
    single = float(np.mean([accuracy(member, test.labels) for member in logits]))
    trial.scores[f"{label}, single"] = {_ACCURACY: single}
    trial.scores[f"{label}, ensemble"] = {_ACCURACY: accuracy(logits.mean(0), test.labels)}


class _Average(nn.ModuleList):
    def forward(self, images: Tensor) -> Tensor:
        return torch.stack([member(images) for member in self]).mean(0)


class _Mask(nn.Module):
    def __init__(self, kept: Tensor) -> None:
        super().__init__()
        self.kept = nn.Buffer(kept.float()[:, None, None])

    def forward(self, activations: Tensor) -> Tensor:
        return activations * self.kept
