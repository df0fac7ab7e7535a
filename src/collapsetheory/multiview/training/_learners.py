"""Training on labels, distillation and self-distillation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, TypeAlias

import torch
from torch import Tensor

from collapsetheory._core.checks import number, positive, whole
from collapsetheory._core.devices import DeviceChoice
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._random import Stream, checked_seed
from collapsetheory.multiview.data._samples import Samples
from collapsetheory.multiview.model._initialisation import initialise, initialise_by_key
from collapsetheory.multiview.model._networks import Networks
from collapsetheory.multiview.training._descent import Length, descend
from collapsetheory.multiview.training._rule import PerLogit, Push, Rule

# Soft labels of a training set: one array for all models, or one for each.
Targets: TypeAlias = Annotated[Tensor, "...", "sample", "class"]

_SUM_TOLERANCE = 1e-3  # for the rounding of probabilities that should add up to 1


def train(
    data: Samples | Sequence[Samples],
    models: int = 1,
    *,
    seed: int = 0,
    device: DeviceChoice = None,
    progress: bool = False,
) -> Networks:
    """Train `models` networks on the labels of each training set.

    Each takes ``setting.steps`` steps of descent on the mean cross-entropy, then up to
    ``setting.extra_steps`` more, until it gives every training label a probability over 1/2. The
    result lists the first set's models first.

    Examples:
        >>> from collapsetheory.multiview import Setting, draw
        >>> network = train(draw(Setting()))
        >>> network.train_accuracy().item(), network.learned_views().any(-1).all().item()
        (1.0, True)
    """
    networks = initialise(data, models, seed=seed, device=device)
    setting = networks.setting
    length = Length(setting.steps, setting.extra_steps)
    descend(networks, Rule(setting.lr), length, "labels" if progress else None)
    return networks


def distill(
    data: Samples | Sequence[Samples],
    targets: Targets,
    models: int = 1,
    *,
    seed: int = 0,
    device: DeviceChoice = None,
    progress: bool = False,
) -> Networks:
    """Train `models` new students on the labels of each training set and on soft labels.

    This is `descend_on` from new weights, which are independent of those that `train` starts from.
    Each student takes ``setting.distill_steps`` steps, then up to ``setting.extra_distill_steps``
    more, until it fits its labels and follows its teacher. `targets` is (samples, classes), or one
    such array for each student.

    Examples:
        >>> from collapsetheory.multiview import Setting, draw, soft_labels
        >>> data = draw(Setting(classes=4, train_samples=100))
        >>> student = distill(data, soft_labels(train(data).logits(), data.setting))
        >>> student.learned_views().any(-1).tolist()  # a view of each class
        [[True, True, True, True]]
    """
    students = initialise_by_key(data, models, (Stream.STUDENT, checked_seed(seed)), device)
    setting = students.setting
    rule = Rule(setting.lr, Push(_checked_targets(targets, students), setting.push_lr))
    length = Length(setting.distill_steps, setting.extra_distill_steps)
    descend(students, rule, length, "distillation" if progress else None)
    return students


def self_distill(networks: Networks, targets: Targets, *, progress: bool = False) -> Networks:
    """Go on training `networks` with only the push toward soft labels.

    This is `descend_on` with ``lr=0`` for ``setting.self_distill_steps`` steps, then for up to
    ``setting.extra_self_distill_steps`` more, until a model follows its teacher. It keeps the views
    that it has, and gains those of its teacher.

    Examples:
        >>> from collapsetheory.multiview import Setting, draw, soft_labels
        >>> setting = Setting(classes=10, train_samples=200)
        >>> pair = train(draw(setting), 2)
        >>> taught = self_distill(pair[0], soft_labels(pair[1].logits(), setting))
        >>> has_the_union = taught.learned_views()[0] == pair.learned_views().any(0)
        >>> has_the_union.float().mean().item() > 0.9
        True
    """
    setting = networks.setting
    rule = Rule(lr=0.0, push=Push(_checked_targets(targets, networks), setting.push_lr))
    length = Length(setting.self_distill_steps, setting.extra_self_distill_steps)
    taught = _copy_of(networks)
    descend(taught, rule, length, "self-distillation" if progress else None)
    return taught


def descend_on(
    networks: Networks,
    targets: Targets | None = None,
    *,
    steps: int,
    lr: float | None = None,
    push_lr: float | None = None,
    temperature: float | None = None,
    progress: bool = False,
) -> Networks:
    """Return `networks` after `steps` full-batch steps on their labels and on soft labels.

    A step descends on the mean cross-entropy at rate `lr`. With `targets` it also adds `push_lr`
    times the mean over samples of Σ_i max(target_i − p_i, 0) ∇F_i, where
    p = ``softmax(beta * min(F / cap, 1))`` and ``setting.gate`` leaves out logits from the cap up.

    Args:
        networks: The start, which is not changed.
        targets: Probabilities on the training set: (samples, classes), or (models, samples,
            classes).
        steps: The number of steps.
        lr: The default is the setting's.
        push_lr: The default is the setting's.
        temperature: With a temperature T the push is that of ordinary distillation: descent on
            T² times the cross-entropy of ``softmax(F / T)`` against `targets`.
        progress: Show a progress bar.

    Examples:
        >>> from collapsetheory.multiview import Setting, draw
        >>> start = initialise(draw(Setting(neurons=4, init_scale=0.5)))
        >>> in_two_parts = descend_on(descend_on(start, steps=2), steps=3)
        >>> torch.allclose(in_two_parts.weights, descend_on(start, steps=5).weights, atol=1e-5)
        True
    """
    steps = whole("steps", steps, 0)
    lr = networks.setting.lr if lr is None else number("lr", lr, 0)
    if targets is not None:
        rule = Rule(lr, _checked_push(networks, targets, push_lr, temperature))
    elif push_lr is None and temperature is None:
        rule = Rule(lr)
    else:
        raise InputError("push_lr and temperature need targets; pass soft labels, or omit them")
    trained = _copy_of(networks)
    descend(trained, rule, Length(steps), "training" if progress else None)
    return trained


def _copy_of(networks: Networks) -> Networks:
    """Training works in place, on flat views of the weights."""
    weights = networks.weights.detach().clone(memory_format=torch.contiguous_format)
    noise = networks.noise.detach().clone(memory_format=torch.contiguous_format)
    return replace(networks, weights=weights, noise=noise)


def _checked_push(
    networks: Networks, targets: Targets, push_lr: float | None, temperature: float | None
) -> Push:
    largest = torch.finfo(networks.weights.dtype).max
    if push_lr is None:
        push_lr = networks.setting.push_lr
    push_lr = number("push_lr", push_lr, 0, largest)
    if temperature is not None:
        temperature = positive("temperature", temperature)
        number("push_lr × temperature", push_lr * temperature, 0, largest)
    return Push(_checked_targets(targets, networks), push_lr, temperature)


def _checked_targets(targets: Targets, networks: Networks) -> PerLogit:
    """Return soft labels for each model, on the networks' device."""
    targets = torch.as_tensor(targets).detach().to(networks.weights)
    models, samples, classes = len(networks), len(networks.data[0]), networks.setting.classes
    shared, for_each = (samples, classes), (models, samples, classes)
    if targets.shape not in (shared, for_each, (1, samples, classes)):
        raise InputError(
            f"targets must have the shape {shared} or {for_each}, got {tuple(targets.shape)}"
        )
    add_up_to_one = ((targets.sum(-1) - 1).abs() < _SUM_TOLERANCE).all()
    if not (add_up_to_one and (targets >= 0).all()):
        raise InputError(
            "targets must be probabilities that sum to 1 over the classes; "
            "soft_labels() makes them from logits"
        )
    return targets.expand(for_each)
