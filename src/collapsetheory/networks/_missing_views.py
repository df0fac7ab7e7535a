"""Angular-KD on multi-view data, where it is known which views a teacher lacks."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from collapsetheory import multiview
from collapsetheory._core.checks import whole
from collapsetheory._core.devices import choose_device, full_precision
from collapsetheory._core.errors import InputError
from collapsetheory.networks._angular import ViewHeads, angular_target, view_loss
from collapsetheory.networks._evaluation import accuracy
from collapsetheory.networks._reproducibility import seeded
from collapsetheory.networks.training import Schedule, fit


def missing_views(
    seed: int = 0,
    *,
    setting: Mapping[str, Any] | None = None,
    head_steps: int = 600,
    tests: int = 4000,
    device: str | None = None,
) -> dict[str, dict[str, float]]:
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
    chosen, seed = multiview.Setting.preset(**setting or {}), whole("seed", seed, 0)
    schedule, home = Schedule(steps=head_steps, lr=3.0, batch=64, warmup=20), choose_device(device)
    data, test = multiview.draw(chosen, seed=seed), multiview.draw(chosen, tests, mu=1, seed=seed)
    ensemble = multiview.train(data, chosen.members, seed=seed, device=home)
    teacher = ensemble[0]
    shown = test.strengths.view(len(test), -1, 2)[torch.arange(len(test)), test.labels].argmax(1)
    known = teacher.learned_views()[0].cpu()[test.labels, shown]
    if known.all() or not known.any():
        raise InputError("the teacher must learn some views and miss others; change the setting")

    def scored(predictions: Tensor) -> dict[str, float]:
        parts = {"known views %": known, "missing views %": ~known}
        return {name: accuracy(predictions.cpu()[i], test.labels[i]) for name, i in parts.items()}

    scores, sources = {}, {}
    for name, networks in (("teacher", teacher), ("ensemble", ensemble)):
        (features, logits), unseen = _readout(networks, data), _readout(networks, test)
        with seeded(seed, home):
            heads = ViewHeads(features.shape[1], chosen.classes)
        fit(
            heads, (features, logits, data.labels), schedule, loss=view_loss, seed=seed, device=home
        )
        with torch.no_grad(), full_precision:
            views, view_logits = heads.eval()(features)
            scores[name] = scored(unseen[1])
            scores[f"{name} with heads"] = scored(angular_target(heads, *unseen))
            scores[f"{name}'s heads alone"] = scored(heads(unseen[0])[1].mean(0)) | {
                "cosine": torch.cosine_similarity(views, features, dim=-1).mean().item()
            }
        sources[name] = logits
        if networks is teacher:
            sources["teacher with heads"] = torch.cat([logits[None], view_logits]).mean(0)

    start = multiview.initialise(data, seed=seed + 1, device=home)
    targets = {name: multiview.soft_labels(logits, chosen) for name, logits in sources.items()}
    for name, target in {"labels alone": None, **targets}.items():
        student = multiview.descend_on(start, target, steps=chosen.distill_steps)
        scores[f"student of {name}"] = scored(student.logits(test)[0])
    return scores


def _readout(networks: multiview.Networks, samples: multiview.Samples) -> tuple[Tensor, Tensor]:
    """The networks' mean activations, (samples, classes × neurons), and their mean logits."""
    hidden = networks[0].hidden(samples)[0]
    for member in range(1, len(networks)):
        hidden += networks[member].hidden(samples)[0]
    hidden /= len(networks)
    return hidden.flatten(1), hidden.sum(-1)
