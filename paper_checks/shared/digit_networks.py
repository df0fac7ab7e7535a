"""Small convolutional networks on scikit-learn's 8 × 8 digits, for the similarity checks.

The settings were chosen on seeds from 100 up.
"""

import copy
from collections import OrderedDict
from collections.abc import Mapping
from typing import Annotated, NamedTuple

import numpy as np
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import Tensor, nn

LAYERS = ["conv1", "conv2", "conv3", "conv4", "dense"]
STEPS = 400
CHECKPOINTS = [0, 10, 20, 40, 60, 80, 120, 160, 240, 320]  # steps
WIDTH = 32  # channels of the first layer

_CLASSES = 10
_SIDE = 8  # pixels
_PIXEL_SCALE = 8  # with the shift below, pixels of 0 to 16 get a mean near 0
_PIXEL_SHIFT = 0.6
_TRAINING_IMAGES = 1200  # which leaves 597

_BATCH = 32
_RATE = 0.05
_MOMENTUM = 0.9
_WEIGHT_DECAY = 5e-4


class Digits(NamedTuple):
    """Images with their labels, which is also a batch as the measures take it."""

    images: Annotated[Tensor, "sample", "channel", "row", "column"]
    labels: Annotated[Tensor, "sample"]


class Trained(NamedTuple):
    """A trained network, and its state at each of `CHECKPOINTS`."""

    model: nn.Module
    states: dict[int, dict[str, Tensor]]


def split_digits() -> tuple[Digits, Digits]:
    """Return the training images and the held-out ones, the same for every seed."""
    pixels, labels = load_digits(return_X_y=True)
    images = torch.tensor(pixels / _PIXEL_SCALE - _PIXEL_SHIFT, dtype=torch.float32)
    images = images.view(-1, 1, _SIDE, _SIDE)
    training, held_out = train_test_split(
        np.arange(len(labels)), train_size=_TRAINING_IMAGES, stratify=labels, random_state=0
    )
    targets = torch.tensor(labels)
    return Digits(images[training], targets[training]), Digits(images[held_out], targets[held_out])


def train(
    seed: int, data: Digits, width: int = WIDTH, frozen_at: Mapping[str, int] | None = None
) -> Trained:
    """Train a network by SGD. The seed fixes its start and its batches.

    Args:
        seed: Of torch's generator, which is left as it was.
        data: The training images.
        width: Channels of the first layer.
        frozen_at: For some layers, the step from which their weights stay fixed.
    """
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = _network(width)
        batches = torch.randint(len(data.labels), (STEPS, _BATCH))
    optimiser = torch.optim.SGD(
        model.parameters(), _RATE, momentum=_MOMENTUM, weight_decay=_WEIGHT_DECAY
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)

    states = {}
    for step, batch in enumerate(batches):
        if step in CHECKPOINTS:
            states[step] = copy.deepcopy(model.state_dict())
        for layer, first_frozen_step in (frozen_at or {}).items():
            if step == first_frozen_step:
                model.get_submodule(layer).requires_grad_(False)
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(data.images[batch]), data.labels[batch])
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    return Trained(model.eval(), states)


def accuracy(model: nn.Module, data: Digits) -> float:
    """Return the share of right answers, in per cent."""
    is_right = model(data.images).argmax(dim=1) == data.labels
    return 100 * float(is_right.double().mean())


def _network(width: int) -> nn.Sequential:
    """Four convolutions, a dense layer and a classifier."""
    last_side = _SIDE // 4  # after two strides of 2
    flat_width = 2 * width * last_side**2
    dense_width = 4 * width
    # A seed's weights depend on the order in which the layers are made, and so do the records.
    dense = _dense(flat_width, dense_width)
    layers = OrderedDict[str, nn.Module](
        conv1=_convolution(1, width, stride=1),
        conv2=_convolution(width, width, stride=2),
        conv3=_convolution(width, 2 * width, stride=1),
        conv4=_convolution(2 * width, 2 * width, stride=2),
        dense=dense,
        head=nn.Linear(dense_width, _CLASSES),
    )
    return nn.Sequential(layers)


def _convolution(inputs: int, outputs: int, stride: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel_size=3, stride=stride, padding=1)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _dense(inputs: int, outputs: int) -> nn.Sequential:
    linear = nn.Linear(inputs, outputs)
    return nn.Sequential(nn.Flatten(), linear, nn.BatchNorm1d(outputs), nn.ReLU())
