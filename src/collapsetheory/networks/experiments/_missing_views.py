"""Angular-KD on multi-view data, where it is known which views a teacher lacks.

It needs no images and has no figure, so it is a function and not an `Experiment`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Self, TypeAlias

import torch
from torch import Tensor

from collapsetheory import multiview
from collapsetheory._core.checks import whole
from collapsetheory._core.devices import DeviceChoice, choose_device, full_precision
from collapsetheory._core.errors import InputError
from collapsetheory.networks._angular import Features, ViewHeads, angular_target, view_loss
from collapsetheory.networks._evaluation import accuracy
from collapsetheory.networks._labels import Logits
from collapsetheory.networks._reproducibility import seeded
from collapsetheory.networks.training import Schedule, fit

ScoresByModel: TypeAlias = dict[str, dict[str, float]]


def missing_views(
    seed: int = 0,
    *,
    setting: Mapping[str, Any] | None = None,
    head_steps: int = 600,
    tests: int = 4000,
    device: DeviceChoice = None,
) -> ScoresByModel:
    """Test whether view heads can supply a view that their teacher never learned.

    The teacher is the first member of an ensemble on multi-view data, and its features are its
    neurons' activations. Each test sample shows one view, which the teacher has or lacks. As a
    control, heads are also trained on the ensemble's mean activations, which hold every view. The
    students all start from the same weights, and follow the multi-view model's own rule.

    Args:
        seed: Of the data, the networks and the heads.
        setting: Changes to the fields of `multiview.Setting`.
        head_steps: Steps of SGD for the heads.
        tests: Single-view test samples.
        device: The default is a GPU if there is one.

    Returns:
        For each model, its accuracy on the "known views %" and on the "missing views %", and for
        heads their mean "cosine" with the features, on the training set.
    """
    seed = whole("seed", seed, least=0)
    chosen = multiview.Setting.preset(**(setting or {}))
    schedule = Schedule(steps=head_steps, lr=3.0, batch=64, warmup=20)
    device = choose_device(device)
    train = multiview.draw(chosen, seed=seed)
    single_views = multiview.draw(chosen, tests, mu=1, seed=seed)

    with full_precision:
        ensemble = multiview.train(train, chosen.members, seed=seed, device=device)
        test = _SingleViewTest.of(ensemble[0], single_views)
        scores: ScoresByModel = {}
        taught: dict[str, Logits] = {}  # what each source of targets says of the training set
        for name, networks in {"teacher": ensemble[0], "ensemble": ensemble}.items():
            seen = _read_out(networks, train)
            heads = _trained_heads(seen, train.labels, schedule, seed)
            scores |= _scores_with_heads(name, heads, seen, _read_out(networks, test.samples), test)
            taught[name] = seen.logits
            if name == "teacher":
                taught["teacher with heads"] = _logits_with_heads(heads, seen)

        targets: dict[str, Tensor | None] = {"labels alone": None}
        for name, logits in taught.items():
            targets[name] = multiview.soft_labels(logits, chosen)
        start = multiview.initialise(train, seed=seed + 1, device=device)
        for name, target in targets.items():
            student = multiview.descend_on(start, target, steps=chosen.distill_steps)
            scores[f"student of {name}"] = test.accuracies(student.logits(test.samples)[0])
    return scores


class _Readout(NamedTuple):
    """What networks make of some samples: a feature for each neuron of each class, and logits."""

    features: Features
    logits: Logits


@dataclass(frozen=True)
class _SingleViewTest:
    """Samples that show one view each, and whether the teacher has learned that view."""

    samples: multiview.Samples
    is_known: Annotated[Tensor, "sample"]

    @classmethod
    def of(cls, teacher: multiview.Networks, samples: multiview.Samples) -> Self:
        strengths = samples.strengths.view(len(samples), -1, samples.setting.views)
        shown_view = strengths[torch.arange(len(samples)), samples.labels].argmax(1)
        is_known = teacher.learned_views()[0].cpu()[samples.labels, shown_view]
        if is_known.all() or not is_known.any():
            raise InputError(
                "the teacher must learn some views and miss others; change the setting"
            )
        return cls(samples, is_known)

    def accuracies(self, predictions: Logits) -> dict[str, float]:
        predictions = predictions.cpu()
        labels = self.samples.labels
        return {
            "known views %": accuracy(predictions[self.is_known], labels[self.is_known]),
            "missing views %": accuracy(predictions[~self.is_known], labels[~self.is_known]),
        }


def _read_out(networks: multiview.Networks, samples: multiview.Samples) -> _Readout:
    """Average over the networks, one at a time to save memory."""
    activations = networks[0].hidden(samples)[0]  # (samples, classes, neurons)
    for member in range(1, len(networks)):
        activations += networks[member].hidden(samples)[0]
    activations /= len(networks)
    return _Readout(features=activations.flatten(1), logits=activations.sum(-1))


def _trained_heads(seen: _Readout, labels: Tensor, schedule: Schedule, seed: int) -> ViewHeads:
    device = seen.features.device
    with seeded(seed, device):
        heads = ViewHeads(features=seen.features.shape[1], classes=seen.logits.shape[1])
    tensors = (seen.features, seen.logits, labels)
    fit(heads, tensors, schedule, loss=view_loss, seed=seed, device=device)
    return heads.eval().requires_grad_(False)


def _scores_with_heads(
    name: str, heads: ViewHeads, seen: _Readout, unseen: _Readout, test: _SingleViewTest
) -> ScoresByModel:
    views, _ = heads(seen.features)
    cosine = torch.cosine_similarity(views, seen.features, dim=-1).mean().item()
    _, view_logits = heads(unseen.features)
    together = angular_target(heads, unseen.features, unseen.logits)
    return {
        name: test.accuracies(unseen.logits),
        f"{name} with heads": test.accuracies(together),
        f"{name}'s heads alone": test.accuracies(view_logits.mean(0)) | {"cosine": cosine},
    }


def _logits_with_heads(heads: ViewHeads, readout: _Readout) -> Logits:
    """The mean of the networks' logits and their views'."""
    _, view_logits = heads(readout.features)
    return torch.cat([readout.logits[None], view_logits]).mean(0)
