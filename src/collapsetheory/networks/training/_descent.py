"""The epochs and steps of minibatch SGD. None of them makes the host wait for the device."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.optim.sgd import sgd

from collapsetheory.networks._labels import Scalar
from collapsetheory.networks.training._augmentation import augmented
from collapsetheory.networks.training._schedule import Schedule

# It is called with the model and then the batch's rows of each tensor.
Loss: TypeAlias = Callable[..., Scalar]


class Descent:
    """One run of SGD, on a model and tensors that are on one device.

    Attributes:
        state: All that training changes: the model's weights and buffers, then the momentum.
        epochs: Their number. The last one may be cut short.
    """

    def __init__(
        self, model: nn.Module, tensors: Sequence[Tensor], schedule: Schedule, loss: Loss, seed: int
    ) -> None:
        self.model = model
        self.tensors = tensors
        self.schedule = schedule
        self.seed = seed
        self.device = tensors[0].device
        self._loss = loss
        trained = [weight for weight in model.parameters() if weight.requires_grad]
        self._velocities = {weight: torch.zeros_like(weight) for weight in trained}
        self.state: list[Tensor] = [*model.state_dict().values(), *self._velocities.values()]
        self._samples = len(tensors[0])
        self._batch = min(schedule.batch, self._samples)
        self._steps_in_an_epoch = self._samples // self._batch
        self.epochs = math.ceil(schedule.steps / self._steps_in_an_epoch)

    def steps_before(self, epoch: int) -> int:
        """Return the number of steps in the epochs before this one, which is counted from 0."""
        return min(epoch * self._steps_in_an_epoch, self.schedule.steps)

    def run_epoch(self, epoch: int) -> Iterator[Scalar]:
        """Shuffle the samples, take the epoch's steps one by one, and yield the loss of each."""
        steps = range(self.steps_before(epoch), self.steps_before(epoch + 1))
        batches = torch.split(torch.randperm(self._samples, device=self.device), self._batch)
        for step, samples in zip(steps, batches, strict=False):
            loss = self._differentiate(samples)
            self._update(self.schedule.rate(step))
            yield loss

    def _differentiate(self, samples: Tensor) -> Scalar:
        """Leave a batch's gradient in the weights, and return its loss."""
        for weight in self._velocities:
            weight.grad = None
        inputs, *targets = [tensor.index_select(0, samples) for tensor in self.tensors]
        inputs = augmented(inputs, self.schedule.shift)
        if self.schedule.mixed_precision:
            with torch.autocast(self.device.type, torch.bfloat16):
                loss = self._loss(self.model, inputs, *targets)
            # Inside another autocast block, torch would keep this step's rounded weights.
            torch.clear_autocast_cache()
        else:
            loss = self._loss(self.model, inputs, *targets)
        torch.autograd.backward(loss)
        return loss.detach()

    def _update(self, lr: float) -> None:
        """Move every weight that has a gradient, in one fused kernel."""
        schedule = self.schedule
        gradients = {weight: weight.grad for weight in self._velocities if weight.grad is not None}
        velocities = [
            self._velocities[weight] if schedule.momentum > 0 else None for weight in gradients
        ]
        with torch.no_grad():
            sgd(
                list(gradients),
                list(gradients.values()),
                velocities,
                fused=True,
                weight_decay=schedule.weight_decay,
                momentum=schedule.momentum,
                lr=lr,
                dampening=0.0,
                nesterov=False,
                maximize=False,
            )
