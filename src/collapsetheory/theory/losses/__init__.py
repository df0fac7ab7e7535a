"""The losses. Each is one object, which knows how to fit, scale and compare blocks under it.

A problem names its loss, and `DUFM.loss_function` is the object of that name.

Examples:
    >>> LOSSES
    ('squared', 'cross-entropy')
    >>> loss_named("squared").least_classes
    1
"""

from collapsetheory._core.checks import choice
from collapsetheory.theory.losses._cross_entropy import CrossEntropyLoss
from collapsetheory.theory.losses._loss import (
    Loss,
    LossName,
    PerFormAndBlock,
    Scaling,
    Scores,
    least_total,
    smoothed,
)
from collapsetheory.theory.losses._squared import SquaredLoss

__all__ = [
    "LOSSES",
    "REGISTRY",
    "CrossEntropyLoss",
    "Loss",
    "LossName",
    "PerFormAndBlock",
    "Scaling",
    "Scores",
    "SquaredLoss",
    "least_total",
    "loss_named",
    "smoothed",
]

_REGISTERED: tuple[Loss, ...] = (
    SquaredLoss(),
    CrossEntropyLoss(),
)
REGISTRY: dict[LossName, Loss] = {loss.name: loss for loss in _REGISTERED}
LOSSES = tuple(REGISTRY)  # their names, the default first


def loss_named(name: str) -> Loss:
    """Return the registered loss of this name, or raise an error that lists the names.

    Examples:
        >>> loss_named("cross-entropy").ignores_common_shift
        True
    """
    return REGISTRY[choice("loss", name, REGISTRY)]
