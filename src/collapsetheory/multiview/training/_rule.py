"""What a learner descends on: the labels, and perhaps a push toward soft labels.

Every step has the form  w += mean over samples X of Σ_i pull_i(X) ∇F_i(X).  The learners differ
in the pull alone.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Self, TypeAlias

import torch
from torch import Tensor
from torch.nn.functional import hardshrink

from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.training._soft_labels import capped_softmax

PerLogit: TypeAlias = Annotated[Tensor, "model", "sample", "class"]
PerModel: TypeAlias = Annotated[Tensor, "model"]

# Accuracy alone would stop a teacher at a near tie, which its soft labels would pass on.
_FITTED_PROBABILITY = 0.5
_NAMED_SHARE = 0.5  # a soft label names the classes that have this much of its largest share
_FOLLOWED_SHARE = 0.25  # a student follows it once it gives such a class this much of its share
_MOST_UNMET_SHARE = 0.1  # of the samples that name a class. Some do so by a faint feature
_NEGLIGIBLE_PULL = 1e-20  # smaller ones would only breed denormal numbers, which are slow


@dataclass(frozen=True, eq=False)
class Push:
    """The push toward soft labels.

    Attributes:
        targets: The soft labels of each model's training set.
        lr: η′, its rate.
        temperature: None for the paper's one-sided push, or the T of ordinary distillation.
    """

    targets: PerLogit
    lr: float
    temperature: float | None = None

    def add_to(self, pull: PerLogit, logits: PerLogit, setting: Setting) -> None:
        """Add this push to a pull, in place."""
        if self.temperature is None:
            shortfall = (self.targets - capped_softmax(logits, setting)).relu_()
            if setting.gate:  # without it, self-distillation may raise a logit without end
                shortfall *= logits < setting.cap
            pull.add_(shortfall, alpha=self.lr)
        else:
            # This is minus the derivative of T² × the cross-entropy of softmax(logits / T).
            gap = self.targets - (logits / self.temperature).softmax(-1)
            pull.add_(gap, alpha=self.lr * self.temperature)

    def is_satisfied(self, logits: PerLogit, setting: Setting) -> PerModel:
        """Whether each model follows its teacher on every class, in nearly all samples."""
        is_named = self.targets > _NAMED_SHARE * self.targets.amax(-1, keepdim=True)
        is_short = capped_softmax(logits, setting) < _FOLLOWED_SHARE * self.targets
        unmet = (is_named & is_short & (logits < setting.cap)).sum(-2)  # samples, for each class
        return (unmet <= _MOST_UNMET_SHARE * is_named.sum(-2)).all(-1)


@dataclass(frozen=True, eq=False)
class Rule:
    """One learner's step.

    Attributes:
        lr: The rate of descent on the cross-entropy of the labels. It is 0 in self-distillation.
        push: Its push toward soft labels, if it has one.
    """

    lr: float
    push: Push | None = None

    def for_models(self, models: slice) -> Self:
        """Return the rule of a part of the batch."""
        if self.push is None:
            return self
        return replace(self, push=replace(self.push, targets=self.push.targets[models]))

    def pull(self, logits: PerLogit, one_hot_labels: PerLogit, setting: Setting) -> PerLogit:
        """Return the coefficient of each ∇F_i(X) in a step, before the mean over samples."""
        if self.lr > 0:
            pull = (one_hot_labels - logits.softmax(-1)).mul_(self.lr)
        else:
            pull = torch.zeros_like(logits)
        if self.push is not None:
            self.push.add_to(pull, logits, setting)
        return hardshrink(pull, _NEGLIGIBLE_PULL)

    def is_done(self, logits: PerLogit, one_hot_labels: PerLogit, setting: Setting) -> PerModel:
        """Whether each model fits the labels that it descends on, and follows any teacher."""
        of_the_labels = (logits.softmax(-1) * one_hot_labels).sum(-1)
        is_fitted = (of_the_labels > _FITTED_PROBABILITY).all(-1)
        if self.push is None:
            return is_fitted
        is_satisfied = self.push.is_satisfied(logits, setting)
        if self.lr == 0:  # nothing would fit a label that is not fitted yet
            return is_satisfied
        return is_satisfied & is_fitted
