"""A torch loss as a multiple of a problem's fit."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from collapsetheory._core.errors import InputError
from collapsetheory.theory.losses import LossName

_ON_NLL = "; pass the latter, and the head without its LogSoftmax"


@dataclass(frozen=True)
class Criterion:
    """A torch loss that some problem has.

    Attributes:
        module: The loss itself.
        loss: The problem's name for it.
        label_smoothing: Its smoothing of the targets.
        ignored: The label of the samples that it leaves out, if there is one.
    """

    module: nn.MSELoss | nn.CrossEntropyLoss
    loss: LossName
    label_smoothing: float = 0.0
    ignored: int | None = None

    def scale(self, N: int, K: int) -> float:
        """Return this loss over the problem's fit, for N samples and K outputs.

        The fit is a mean over the samples, and its squared loss has a factor of ½. The mean of
        `MSELoss` is over the outputs too.

        Examples:
            >>> criterion_of(nn.MSELoss()).scale(N=500, K=10)
            0.2
        """
        is_sum = self.module.reduction == "sum"
        if self.loss == "squared":
            return 2.0 * N if is_sum else 2 / K
        return float(N) if is_sum else 1.0

    def value(self, outputs: Tensor, labels: Tensor) -> float:
        """Return what torch computes. The targets of the squared loss are one-hot."""
        targets = labels
        if self.loss == "squared":
            targets = torch.zeros_like(outputs).scatter_(1, labels[:, None], 1.0)
        return float(self.module(outputs, targets))


def criterion_of(given: object) -> Criterion:
    """Recognise a user's loss."""
    if given is functional.mse_loss:
        given = nn.MSELoss()
    elif given is functional.cross_entropy:
        given = nn.CrossEntropyLoss()
    if not isinstance(given, nn.MSELoss | nn.CrossEntropyLoss):
        name = f"the class {given.__name__}" if isinstance(given, type) else type(given).__name__
        advice = _ON_NLL if isinstance(given, nn.NLLLoss) or given is functional.nll_loss else ""
        raise InputError(
            f"criterion must be an nn.MSELoss() or an nn.CrossEntropyLoss(), got {name}{advice}"
        )
    if given.reduction not in ("mean", "sum"):
        raise InputError(
            f"the criterion's reduction must be 'mean' or 'sum', got {given.reduction!r}; "
            "pass the one by which training reduced the losses"
        )
    if isinstance(given, nn.MSELoss):
        return Criterion(given, "squared")
    if given.weight is not None:
        raise InputError("criterion must have no class weights, which the theory cannot state")
    return Criterion(given, "cross-entropy", given.label_smoothing, given.ignore_index)
