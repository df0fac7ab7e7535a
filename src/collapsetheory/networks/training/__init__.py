"""The training loop: minibatch SGD on tensors that stay on the device, with checkpoints."""

from collapsetheory.networks.training._augmentation import augmented
from collapsetheory.networks.training._descent import Loss
from collapsetheory.networks.training._loop import DivergedError, History, Watch, fit
from collapsetheory.networks.training._schedule import Schedule

__all__ = ["DivergedError", "History", "Loss", "Schedule", "Watch", "augmented", "fit"]
