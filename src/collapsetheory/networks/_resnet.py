"""He et al.'s CIFAR-10 networks, with and without shortcuts."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

from collapsetheory._core.checks import choice, whole
from collapsetheory._core.errors import InputError

MAX_DEPTH = 6002
MAX_WIDTH = 1024
_VECTOR = 16  # with fewer channels than fill a CPU's vector, channels-last BatchNorm is slow


def resnet(
    depth: int,
    shortcut: str | None = "identity",
    *,
    width: int = 16,
    channels: int = 3,
    classes: int = 10,
) -> nn.Sequential:
    """Return a network of 6n + 2 layers: a convolution, three stages of n blocks, a classifier.

    It maps images (N, `channels`, height, width) of any size to logits (N, `classes`). Its children
    are ``stem``, ``stage1`` to ``stage3``, ``pool`` and ``classifier``, so ``model[:-1]`` is the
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
    blocks = blocks_per_stage(depth)
    choice("shortcut", shortcut, ("identity", "projection", None))
    width = whole("width", width, 1, MAX_WIDTH)
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        stem=nn.Sequential(*_convolution(whole("channels", channels), width), nn.ReLU(inplace=True))
    )
    for stage in range(3):
        after = width << stage
        first = _Block(after // 2 if stage else after, after, shortcut)
        rest = [_Block(after, after, shortcut) for _ in range(blocks - 1)]
        layers[f"stage{stage + 1}"] = nn.Sequential(first, *rest)
    layers["pool"] = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
    layers["classifier"] = nn.Linear(4 * width, whole("classes", classes))
    model = nn.Sequential(layers)
    if width >= _VECTOR:
        for weight in model.parameters():
            if weight.ndim == 4:
                weight.data = weight.data.to(memory_format=torch.channels_last)
    return model


def blocks_per_stage(depth: int) -> int:
    """Return n, if `depth` is 6n + 2."""
    blocks, rest = divmod(whole("depth", depth, 8, MAX_DEPTH) - 2, 6)
    if rest:
        raise InputError(
            f"depth must be 6n + 2, such as {6 * blocks + 2} or {6 * blocks + 8}, got {depth}"
        )
    return blocks


def _convolution(before: int, after: int, stride: int = 1, kernel: int = 3) -> list[nn.Module]:
    layer = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return [layer, nn.BatchNorm2d(after)]


class _Block(nn.Module):
    def __init__(self, before: int, after: int, shortcut: str | None) -> None:
        super().__init__()
        stride = after // before
        self.body = nn.Sequential(
            *_convolution(before, after, stride), nn.ReLU(inplace=True), *_convolution(after, after)
        )
        self.shortcut: nn.Module | None = nn.Identity() if shortcut else None
        if stride > 1 and shortcut == "identity":
            self.shortcut = _SubsampleAndPad()
        elif stride > 1 and shortcut == "projection":
            self.shortcut = nn.Sequential(*_convolution(before, after, stride, kernel=1))

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = self.body(inputs)
        if self.shortcut is not None:
            outputs = outputs + self.shortcut(inputs)
        return outputs.relu_()


class _SubsampleAndPad(nn.Module):
    def forward(self, inputs: Tensor) -> Tensor:
        return functional.pad(inputs[:, :, ::2, ::2], (0, 0, 0, 0, 0, inputs.shape[1]))
