"""Soft labels: a teacher's logits as the probabilities that a student is pushed toward."""

from typing import Annotated, TypeAlias

from torch import Tensor

from collapsetheory._core.checks import positive
from collapsetheory.multiview._setting import Setting

ByClass: TypeAlias = Annotated[Tensor, "...", "class"]


def soft_labels(logits: ByClass, setting: Setting, *, temperature: float | None = None) -> ByClass:
    """Turn a teacher's logits, or the mean logits of an ensemble, into soft labels.

    With F = ``setting.teacher_scale * logits`` they are ``softmax(beta * min(F / cap, 1))`` over
    the last axis. With a `temperature` T they are ``softmax(logits / T)``.

    Examples:
        >>> import torch
        >>> soft_labels(torch.tensor([9.0, 2.0, 0.0]), Setting()).round(decimals=3).tolist()
        [0.5, 0.5, 0.0]
    """
    if temperature is None:
        return capped_softmax(setting.teacher_scale * logits, setting)
    return (logits / positive("temperature", temperature)).softmax(-1)


def capped_softmax(logits: ByClass, setting: Setting) -> ByClass:
    """Return ``softmax(beta * min(logits / cap, 1))``.

    The cap gives equal shares to all classes that are clearly present. So a foreign feature that
    the teacher knows shows in its soft label, which is how a student hears of a view.
    """
    return (logits.clamp(max=setting.cap) * (setting.beta / setting.cap)).softmax(-1)
