"""Multi-view data with frozen random neurons. No feature is learned, so none can be taught."""

from collections.abc import Callable
from typing import Annotated, TypeAlias

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from collapsetheory._core.checks import positive
from collapsetheory._core.devices import DeviceChoice, choose_device, full_precision
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.contrasts._fitting import TEST_SAMPLES, MomentumDescent, mean_error
from collapsetheory.multiview.data._samples import draw
from collapsetheory.multiview.model._initialisation import initialise

Activations: TypeAlias = Annotated[Tensor, "model", "sample", "neuron"]
Logits: TypeAlias = Annotated[Tensor, "model", "sample", "class"]
Classifiers: TypeAlias = Annotated[Tensor, "model", "neuron", "class"]

_LEAST_SPREAD = 1e-30  # in place of the zero spread of a neuron that never fires


def random_feature_errors(
    setting: Setting,
    *,
    steps: int = 1000,
    lr: float = 1.0,
    temperature: float = 2.0,
    seed: int = 0,
    device: DeviceChoice = "cpu",
) -> dict[str, float]:
    """Return the test errors of linear classifiers on frozen random neurons, on multi-view data.

    A model's features are the standardised activations of one untrained network, which has
    classes × neurons of them. Make ``setting.init_scale`` large, so that they are ReLU features.
    Training is full-batch descent with momentum 0.9.

    Returns:
        The total error of ``single`` models, of the ``ensemble`` of ``setting.members`` of them, of
        their average when it is trained ``directly``, and of the ``distilled`` models: the same
        features, trained on the ensemble's outputs at `temperature`.

    Examples:
        >>> setting = Setting(classes=4, foreign=1, neurons=1, members=4, init_scale=100)
        >>> errors = random_feature_errors(setting, steps=50)
        >>> errors["ensemble"] < errors["single"]
        True
    """
    descent = MomentumDescent.checked(steps, lr)
    temperature = positive("temperature", temperature)
    device = choose_device(device)
    data = draw(setting, seed=seed)
    # A draw of another size is independent of the training set, and this size is never the same.
    tests = draw(setting, TEST_SAMPLES + setting.train_samples, seed=seed)
    labels = data.labels.to(device)
    frozen = initialise(data, setting.members, device=device)
    seen, unseen = _standardised(frozen.hidden(data).flatten(2), frozen.hidden(tests).flatten(2))

    def fitted(loss: Callable[[Logits], Tensor]) -> Classifiers:
        models, _, neurons = seen.shape
        weight = seen.new_zeros(models, neurons, setting.classes).requires_grad_()
        descent.minimise(lambda: loss(seen @ weight), weight)
        return weight.detach()

    with full_precision:
        single = fitted(lambda logits: _summed_cross_entropy(logits, labels))
        # The factor gives each member the rate that it has when it trains alone.
        direct = fitted(lambda logits: len(logits) * cross_entropy(logits.mean(0), labels))
        soft = ((seen @ single).mean(0) / temperature).softmax(-1)
        students = fitted(
            lambda logits: temperature**2 * _summed_cross_entropy(logits / temperature, soft)
        )
        return {
            "single": mean_error(unseen @ single, tests.labels),
            "ensemble": mean_error((unseen @ single).mean(0), tests.labels),
            "directly": mean_error((unseen @ direct).mean(0), tests.labels),
            "distilled": mean_error(unseen @ students, tests.labels),
        }


def _standardised(seen: Activations, unseen: Activations) -> tuple[Activations, Activations]:
    """Shift and scale each neuron, so that it has mean 0 and variance 1 on the training set."""
    spread, centre = torch.std_mean(seen, 1, keepdim=True)
    spread = spread.clamp(min=_LEAST_SPREAD)
    return (seen - centre) / spread, (unseen - centre) / spread


def _summed_cross_entropy(logits: Logits, target: Annotated[Tensor, "sample", "..."]) -> Tensor:
    """The sum of the models' losses, on which each descends as if it were alone."""
    return torch.stack([cross_entropy(member, target) for member in logits]).sum()
