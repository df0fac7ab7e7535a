"""He et al.'s CIFAR-10 networks, with and without shortcuts.

A model's `repr` is part of its checkpoints' names, so renaming a class here would orphan them.
"""

from collections import OrderedDict
from functools import partial
from typing import Annotated, Literal, TypeAlias, get_args

import torch
from torch import Tensor, nn
from torch.nn import functional

from collapsetheory._core.checks import choice, whole
from collapsetheory._core.errors import InputError

Shortcut: TypeAlias = Literal["identity", "projection"]
Activations: TypeAlias = Annotated[Tensor, "sample", "channel", "row", "column"]

FEATURES_PER_WIDTH = 4  # the second and the third stage each double the channels
_LAYERS_PER_N = 6  # three stages of n blocks of two convolutions
_OUTER_LAYERS = 2  # the first convolution and the classifier
_MOST_BLOCKS_IN_A_STAGE = 1000
_LARGEST_WIDTH = 1024
# With fewer channels than fill a CPU's vector register, channels-last BatchNorm is slow.
_LEAST_WIDTH_FOR_CHANNELS_LAST = 16


def _check_depth(name: str, value: object) -> int:
    least = _LAYERS_PER_N + _OUTER_LAYERS
    most = _LAYERS_PER_N * _MOST_BLOCKS_IN_A_STAGE + _OUTER_LAYERS
    depth = whole(name, value, least, most)
    below = depth - (depth - _OUTER_LAYERS) % _LAYERS_PER_N
    if below != depth:
        raise InputError(
            f"{name} must be 6n + 2, such as {below} or {below + _LAYERS_PER_N}, got {depth}"
        )
    return depth


_check_width = partial(whole, most=_LARGEST_WIDTH)

# For the fields of `CheckedSettings`.
Depth: TypeAlias = Annotated[int, _check_depth]
Width: TypeAlias = Annotated[int, _check_width]


def resnet(
    depth: int,
    shortcut: Shortcut | None = "identity",
    *,
    width: int = 16,
    channels: int = 3,
    classes: int = 10,
) -> nn.Sequential:
    """Return a network of 6n + 2 layers: a convolution, three stages of n blocks, a classifier.

    A block is x ↦ ReLU(F(x) + x), where F is two convolutions with BatchNorm. The network maps
    images (N, `channels`, height, width) of any size to logits (N, `classes`). Its children are
    ``stem``, ``stage1`` to ``stage3``, ``pool`` and ``classifier``, so ``model[:-1]`` is the
    backbone, with 4 × `width` features. From width 16 up, the weights are stored channels-last.

    Source: He et al., Deep Residual Learning for Image Recognition (2016), section 4.2.

    Args:
        depth: 8, 14, 20, ...
        shortcut: Where a block changes shape, "identity" subsamples and pads with zeros, and
            "projection" uses a 1 × 1 convolution with BatchNorm. None gives a plain network.
        width: Channels of the first stage. Each later stage doubles them.
        channels: Channels of an image.
        classes: Number of logits.

    Examples:
        >>> sum(weight.numel() for weight in resnet(20).parameters())
        269722
    """
    blocks = (_check_depth("depth", depth) - _OUTER_LAYERS) // _LAYERS_PER_N
    choice("shortcut", shortcut, (*get_args(Shortcut), None))
    width = _check_width("width", width)
    channels = whole("channels", channels)
    classes = whole("classes", classes)
    features = FEATURES_PER_WIDTH * width
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        stem=nn.Sequential(
            _convolution(channels, width), nn.BatchNorm2d(width), nn.ReLU(inplace=True)
        ),
        stage1=_stage(width, width, blocks, shortcut),
        stage2=_stage(width, 2 * width, blocks, shortcut),
        stage3=_stage(2 * width, features, blocks, shortcut),
        pool=nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten()),
        classifier=nn.Linear(features, classes),
    )
    model = nn.Sequential(layers)
    if width >= _LEAST_WIDTH_FOR_CHANNELS_LAST:
        for layer in model.modules():
            if isinstance(layer, nn.Conv2d):
                layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)
    return model


def scale_blocks(model: nn.Module, scale: float) -> None:
    """Set the scale of each block's last BatchNorm, which is the first size of what it adds."""
    for block in model.modules():
        if isinstance(block, _Block):
            nn.init.constant_(block.body[-1].get_parameter("weight"), scale)


def _stage(inputs: int, outputs: int, blocks: int, shortcut: Shortcut | None) -> nn.Sequential:
    """A row of blocks, of which the first changes the number of channels."""
    stage = nn.Sequential(_Block(inputs, outputs, shortcut))
    for _ in range(blocks - 1):
        stage.append(_Block(outputs, outputs, shortcut))
    return stage


def _convolution(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Conv2d:
    """It needs no bias, since BatchNorm follows."""
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return layer


class _Block(nn.Module):
    """Two convolutions and a shortcut. A block that doubles the channels halves each side."""

    def __init__(self, inputs: int, outputs: int, shortcut: Shortcut | None) -> None:
        super().__init__()
        stride = outputs // inputs
        self.body = nn.Sequential(
            _convolution(inputs, outputs, stride),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            _convolution(outputs, outputs),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut: nn.Module | None
        if shortcut is None:
            self.shortcut = None
        elif stride == 1:
            self.shortcut = nn.Identity()
        elif shortcut == "identity":
            self.shortcut = _SubsampleAndPad()
        else:
            projection = _convolution(inputs, outputs, stride, kernel=1)
            self.shortcut = nn.Sequential(projection, nn.BatchNorm2d(outputs))

    def forward(self, inputs: Activations) -> Activations:
        outputs: Activations = self.body(inputs)
        if self.shortcut is not None:
            outputs = outputs + self.shortcut(inputs)
        return outputs.relu_()


class _SubsampleAndPad(nn.Module):
    """Keeps every second row and column, and doubles the channels with zeros."""

    def forward(self, inputs: Activations) -> Activations:
        channels = inputs.shape[1]
        # Before and after the columns, then the rows, then the channels.
        padding = (0, 0, 0, 0, 0, channels)
        return functional.pad(inputs[:, :, ::2, ::2], padding)
