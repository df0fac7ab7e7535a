"""Noise injection nodes against no regulariser, L2 and dropout, on damaged images."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from collapsetheory._core.checks import choice, number, positive, whole
from collapsetheory.networks._data import CLASSES, Split
from collapsetheory.networks._evaluation import accuracy, fgsm, outputs
from collapsetheory.networks._experiment import Experiment, Trial, each, tuned
from collapsetheory.networks._noise import attach_noise, detach_noise


def _shifted(images: Tensor) -> Tensor:
    """The images as another camera might take them: closer, coarser and with less contrast."""
    height, width = images.shape[2:]
    top, left = height // 14, width // 14
    closer = images.cpu()[:, :, top : height - top, left : width - left]
    coarser = functional.adaptive_avg_pool2d(closer, (height // 2, width // 2))
    return 0.5 * functional.interpolate(coarser, (height, width), mode="bilinear").to(images.device)


@dataclass(frozen=True, kw_only=True)
class Robustness(Experiment):
    """Accuracy under Gaussian noise, a domain shift and FGSM, for each regulariser.

    Every method trains one model for each value in its list, and keeps the best on held-out images,
    by the mean of the clean accuracy and that under the heaviest noise. Noise and attacks are in
    units of the pixels' standard deviation.

    Source: Levi et al., arXiv 2210.15764.

    Attributes:
        architectures: "dense" has two hidden layers. "conv" has two convolutions and one.
        width: Units in a hidden dense layer.
        rates: Learning rates, the one thing that the network without a regulariser can tune.
        decays: Weight decays, for L2.
        dropouts: Probabilities of dropout, after each hidden layer.
        sigmas: Strengths of the noise node, which is on the first layer.
        noise_levels: Standard deviations of the noise on the test images.
        attack: Size of the FGSM step.
    """

    name = "noise"
    held_out = 0.1
    architectures: tuple[str, ...] = ("dense",)
    width: int = 128
    rates: tuple[float, ...]
    decays: tuple[float, ...]
    dropouts: tuple[float, ...]
    sigmas: tuple[float, ...]
    noise_levels: tuple[float, ...] = (1.0, 2.0, 3.0)
    attack: float = 0.15

    def __post_init__(self) -> None:
        super().__post_init__()
        kinds = partial(choice, options=("dense", "conv"))
        self._keep(
            architectures=each("architectures", self.architectures, kinds),
            width=whole("width", self.width, 1, 2**14),
            rates=each("rates", self.rates, positive),
            decays=each("decays", self.decays, positive),
            dropouts=each("dropouts", self.dropouts, partial(number, least=0, most=1)),
            sigmas=each("sigmas", self.sigmas, positive),
            noise_levels=tuple(sorted(each("noise_levels", self.noise_levels, positive))),
            attack=positive("attack", self.attack),
        )

    def run(self, trial: Trial) -> None:
        _, validation, test = trial.data
        levels = (0.0, *self.noise_levels)
        noise = trial.draw("test noise", torch.randn_like, test.images)
        tuning_noise = trial.draw("tuning noise", torch.randn_like, validation.images)
        lists = {
            "none": self.rates,
            "L2": self.decays,
            "dropout": self.dropouts,
            "noise node": self.sigmas,
        }
        for architecture, method in product(self.architectures, lists):
            label = f"{architecture}, {method}"
            value, model = tuned(
                lists[method],
                partial(self._trained, trial, architecture, method),
                lambda model: _noisy(model, validation, tuning_noise, (0, levels[-1])).mean(),
            )
            accuracies = _noisy(model, test, noise, levels)
            batches = zip(*(tensor.split(1000) for tensor in test), strict=True)
            attacked = torch.cat([fgsm(model, x, y, self.attack) for x, y in batches])
            trial.scores[label] = {
                "tuned to": value,
                "clean %": accuracies[0],
                "heavy noise %": accuracies[-1],
                "domain shift %": accuracy(outputs(model, _shifted(test.images)), test.labels),
                "FGSM %": accuracy(outputs(model, attacked), test.labels),
            }
            trial.curves[label] = {"noise": np.array(levels), "accuracy": accuracies}

    def _trained(self, trial: Trial, architecture: str, method: str, value: float) -> nn.Module:
        example = trial.data.train.images[:1]
        dropout = value if method == "dropout" else 0.0
        model = trial.draw("weights", self._network, architecture, example.shape[1:], dropout)
        model.to(trial.device)
        if method == "noise node":
            first = "1" if architecture == "dense" else "0"
            trial.draw("node", attach_noise, model, first, value, example)
        trial.train(
            f"{architecture}, {method} {value:g}",
            model,
            trial.data.train,
            lr=value if method == "none" else self.lr,
            weight_decay=value if method == "L2" else self.weight_decay,
        )
        detach_noise(model)
        return model

    def _network(self, architecture: str, shape: torch.Size, dropout: float) -> nn.Module:
        def hidden(layer: nn.Module) -> list[nn.Module]:
            return [layer, nn.ReLU(), nn.Dropout(dropout)]

        if architecture == "dense":
            features = self.width
            body = [nn.Flatten(), *hidden(nn.Linear(shape.numel(), features))]
        else:
            features = 32 * (shape[1] // 4) * (shape[2] // 4)
            body = [*hidden(nn.Conv2d(shape[0], 16, 3, padding=1)), nn.MaxPool2d(2)]
            body += [*hidden(nn.Conv2d(16, 32, 3, padding=1)), nn.MaxPool2d(2), nn.Flatten()]
        top = [*hidden(nn.Linear(features, self.width)), nn.Linear(self.width, CLASSES)]
        return nn.Sequential(*body, *top)


def _noisy(model: nn.Module, split: Split, noise: Tensor, levels: Sequence[float]) -> np.ndarray:
    damaged = (split.images + level * noise for level in levels)
    return np.array([accuracy(outputs(model, images), split.labels) for images in damaged])
