"""Training on labels, distillation and self-distillation."""

from collections.abc import Sequence

import torch
from torch import Tensor

from collapsetheory._core.checks import number, positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._descent import Rule, capped_softmax, descend
from collapsetheory.multiview._distribution import Samples, Stream, checked_seed
from collapsetheory.multiview._networks import Device, Networks, initialise, initialise_keyed
from collapsetheory.multiview._setting import Setting

_ROUND = 50  # the steps between two looks at the training set


def train(
    data: Samples | Sequence[Samples],
    models: int = 1,
    *,
    seed: int = 0,
    device: Device = None,
    progress: bool = False,
) -> Networks:
    """Train `models` networks on the labels of each training set.

    Each takes ``setting.steps`` steps, then up to ``setting.extra_steps`` more, until it gives
    every training label a probability over 1/2. The result lists the first set's models first.

    Examples:
        >>> from collapsetheory.multiview import draw
        >>> network = train(draw(Setting()))
        >>> network.train_accuracy().item(), network.learned_views().any(-1).all().item()
        (1.0, True)
    """
    networks = initialise(data, models, seed=seed, device=device)
    setting = networks.setting
    networks = descend(networks, Rule(setting.lr), setting.steps, "labels" * progress)
    unfitted = torch.arange(len(networks))
    for done in range(0, setting.extra_steps, _ROUND):
        unfitted = unfitted[~_fitted(networks[unfitted.tolist()])]
        if not len(unfitted):
            break
        steps = min(_ROUND, setting.extra_steps - done)
        further = descend(networks[unfitted.tolist()], Rule(setting.lr), steps)
        networks.weights[unfitted], networks.noise[unfitted] = further.weights, further.noise
    return networks


def _fitted(networks: Networks) -> Tensor:
    """Accuracy alone would stop a teacher at a near tie, which its soft labels would pass on."""
    labels = torch.stack([data.labels for data in networks.data])
    return (networks.logits().softmax(-1).cpu().gather(-1, labels[..., None]) > 0.5).all((1, 2))


def soft_labels(logits: Tensor, setting: Setting, *, temperature: float | None = None) -> Tensor:
    """Turn a teacher's logits, or the mean logits of an ensemble, into soft labels.

    With F = ``setting.teacher_scale * logits`` they are ``softmax(beta * min(F / cap, 1))`` over
    the last axis. With a `temperature` T they are ``softmax(logits / T)``.

    Examples:
        >>> soft_labels(torch.tensor([9.0, 2.0, 0.0]), Setting()).round(decimals=3).tolist()
        [0.5, 0.5, 0.0]
    """
    if temperature is None:
        return capped_softmax(setting.teacher_scale * logits, setting)
    return (logits / positive("temperature", temperature)).softmax(-1)


def distill(
    data: Samples | Sequence[Samples],
    targets: Tensor,
    models: int = 1,
    *,
    seed: int = 0,
    device: Device = None,
    progress: bool = False,
) -> Networks:
    """Train `models` new students on the labels of each training set and on soft labels.

    This is `descend_on` for ``setting.distill_steps`` steps from new weights, which are independent
    of those that `train` starts from. `targets` is (samples, classes), or one such array for each
    student.
    """
    key = (Stream.STUDENT, checked_seed(seed))
    students = initialise_keyed(data, models, key, device, torch.float32)
    setting = students.setting
    rule = Rule(setting.lr, setting.push_lr, _checked(targets, students))
    return descend(students, rule, setting.distill_steps, "distillation" * progress)


def self_distill(networks: Networks, targets: Tensor, *, progress: bool = False) -> Networks:
    """Go on training `networks` with only the push toward soft labels.

    This is `descend_on` with ``lr=0`` for ``setting.self_distill_steps`` steps.
    """
    setting = networks.setting
    rule = Rule(0.0, setting.push_lr, _checked(targets, networks))
    return descend(networks, rule, setting.self_distill_steps, "self-distillation" * progress)


def descend_on(
    networks: Networks,
    targets: Tensor | None = None,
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
    p = ``softmax(beta * min(F / cap, 1))`` and logits at or above the cap are left out.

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
    """
    setting = networks.setting
    if targets is None and (push_lr, temperature) != (None, None):
        raise InputError("push_lr and temperature need targets; pass soft labels, or omit them")
    rule = Rule(
        setting.lr if lr is None else number("lr", lr, 0),
        setting.push_lr if push_lr is None else number("push_lr", push_lr, 0),
        None if targets is None else _checked(targets, networks),
        None if temperature is None else positive("temperature", temperature),
    )
    return descend(networks, rule, whole("steps", steps, 0), "training" * progress)


def _checked(targets: Tensor, networks: Networks) -> Tensor:
    targets = torch.as_tensor(targets).detach().to(networks.weights)
    shape = tuple(networks.noise.shape[:3])
    if targets.shape not in (shape, shape[1:], (1, *shape[1:])):
        raise InputError(
            f"targets must have the shape {shape[1:]} or {shape}, got {tuple(targets.shape)}"
        )
    if not ((targets >= 0).all() and ((targets.sum(-1) - 1).abs() < 1e-3).all()):
        raise InputError(
            "targets must be probabilities that sum to 1 over the classes; "
            "soft_labels() makes them from logits"
        )
    return targets.expand(shape)
