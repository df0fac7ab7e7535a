"""The same network on Gaussian data. There are no views, so an ensemble has none to unite."""

from typing import Annotated, Literal, TypeAlias, get_args

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from collapsetheory._core.checks import choice
from collapsetheory._core.devices import DeviceChoice, choose_device, full_precision
from collapsetheory.multiview._random import (
    SEED_COUNT,
    Stream,
    checked_seed,
    generator,
    standard_normal,
)
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.contrasts._fitting import TEST_SAMPLES, MomentumDescent, mean_error
from collapsetheory.multiview.model._patch_network import PatchNetwork

GaussianKind: TypeAlias = Literal["linear", "mixture"]
Inputs: TypeAlias = Annotated[Tensor, "sample", "patch", "dimension"]
Labels: TypeAlias = Annotated[Tensor, "sample"]

_CENTRE_DISTANCE = 3  # of each class of the mixture from the origin, in standard deviations


def gaussian_errors(
    setting: Setting,
    kind: GaussianKind = "mixture",
    *,
    steps: int = 300,
    lr: float = 1.0,
    seed: int = 0,
    device: DeviceChoice = "cpu",
) -> dict[str, float]:
    """Return the errors of `PatchNetwork` models, and of their ensemble, on Gaussian inputs.

    An input is one standard Gaussian patch in views × classes dimensions. Class i has a random
    direction u_i. For ``kind="linear"`` the label is the largest ⟨u_i, x⟩; for ``"mixture"`` the
    label is uniform and 3 u_i is added to the input. Training is full-batch descent with momentum
    0.9.

    Returns:
        The test error of ``single`` models and of the ``ensemble`` of ``setting.members`` of them,
        and the members' ``train`` error.

    Examples:
        >>> setting = Setting(classes=4, neurons=4, members=3, init_scale=0.1)
        >>> errors = gaussian_errors(setting, steps=40)
        >>> abs(errors["single"] - errors["ensemble"]) < 0.01
        True
    """
    kind = choice("kind", kind, get_args(GaussianKind))
    descent = MomentumDescent.checked(steps, lr)
    source = generator((Stream.CONTRAST, checked_seed(seed)))
    device = choose_device(device)
    training = slice(0, setting.train_samples)
    testing = slice(setting.train_samples, None)

    with full_precision:
        inputs, labels = _draw_gaussian(setting, kind, source)
        inputs, labels = inputs.to(device), labels.to(device)
        by_member = []
        for _ in range(setting.members):
            member_seed = int(source.integers(SEED_COUNT))
            network = PatchNetwork(setting, setting.feature_count, seed=member_seed).to(device)
            _fit(network, inputs[training], labels[training], descent)
            with torch.no_grad():
                by_member.append(network(inputs))
    logits = torch.stack(by_member)
    return {
        "single": mean_error(logits[:, testing], labels[testing]),
        "ensemble": mean_error(logits[:, testing].mean(0), labels[testing]),
        "train": mean_error(logits[:, training], labels[training]),
    }


def _draw_gaussian(
    setting: Setting, kind: GaussianKind, source: np.random.Generator
) -> tuple[Inputs, Labels]:
    """Return the training samples, followed by the test samples."""
    count = setting.train_samples + TEST_SAMPLES
    directions = standard_normal(source, (setting.classes, setting.feature_count))
    directions /= directions.norm(dim=1, keepdim=True)
    points = standard_normal(source, (count, setting.feature_count))
    if kind == "linear":
        labels = (points @ directions.T).argmax(1)
    else:
        labels = torch.from_numpy(source.integers(setting.classes, size=count))
        points += _CENTRE_DISTANCE * directions[labels]
    return points.unsqueeze(1), labels


def _fit(network: PatchNetwork, inputs: Inputs, labels: Labels, descent: MomentumDescent) -> None:
    descent.minimise(lambda: cross_entropy(network(inputs), labels), network.weight)
