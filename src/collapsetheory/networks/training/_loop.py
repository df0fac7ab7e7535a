"""`fit`, which runs the epochs, records them and keeps a checkpoint."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import shown, whole
from collapsetheory._core.devices import DeviceChoice, choose_device, full_precision
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath, output_folder
from collapsetheory.networks._evaluation import in_mode
from collapsetheory.networks._labels import Scalar, classification_loss
from collapsetheory.networks._reproducibility import derived_seed, seeded
from collapsetheory.networks.training._checkpoint import Checkpoint, Progress, checkpoint_of
from collapsetheory.networks.training._descent import Descent, Loss
from collapsetheory.networks.training._schedule import Schedule

Watch: TypeAlias = Callable[[nn.Module], Mapping[str, float]]
History: TypeAlias = dict[str, Annotated[FloatArray, "recorded epoch"]]

SECONDS_BETWEEN_CHECKPOINTS = 20.0
_RECORDS_IN_A_RUN = 25  # enough points for a curve


class DivergedError(InputError):
    """Training reached a loss that is not finite."""


def fit(
    model: nn.Module,
    tensors: Sequence[Tensor],
    schedule: Schedule,
    *,
    loss: Loss = classification_loss,
    watch: Watch | None = None,
    seed: int = 0,
    device: DeviceChoice = None,
    checkpoints: StrPath | None = None,
    key: str = "",
    progress: bool = False,
) -> History:
    """Move `model` to the device and train it in place, by minibatch SGD.

    A step is v ← momentum · v + ∇loss + weight_decay · w, and w ← w − rate · v. The tensors are
    moved once, and the host waits for the device only to record an epoch or save a checkpoint.

    Args:
        model: Any module.
        tensors: The inputs, then the labels or other targets, each with one row a sample.
        schedule: The settings of SGD.
        loss: Called as ``loss(model, *batch)``.
        watch: Measures the model, about 25 times in a run and at its end.
        seed: Fixes the batches, and every random draw of the model and the loss. It borrows
            torch's global generator, so this holds while no other thread draws from that.
        device: The default is a GPU if there is one.
        checkpoints: A folder. The same call resumes from it, and on the CPU gives exactly the
            weights of an unbroken run. A checkpoint is named by the model's description and first
            weights, the tensors, the schedule, the seed, the kind of device and `key`.
        key: Text that changes when the code of the model, `loss` or `watch` does. Checkpoints need
            it with your own `loss` or `watch`. Without it, the model's first outputs stand in.
        progress: Show a progress bar, under the first line of `key`.

    Returns:
        Arrays over the recorded epochs: "step", the epoch's mean "loss", and what `watch` gave.

    Raises:
        DivergedError: The loss is no longer finite.

    Examples:
        >>> model, inputs, labels = nn.Linear(2, 2), torch.eye(2), torch.tensor([1, 0])
        >>> history = fit(model, (inputs, labels), Schedule(steps=50), device="cpu")
        >>> model(inputs).argmax(1)
        tensor([1, 0])
    """
    seed = whole("seed", seed, least=0)
    _check_tensors(tensors, schedule)
    has_own_code = loss is not classification_loss or watch is not None
    if checkpoints is not None and has_own_code and not key:
        raise InputError("checkpoints with your own loss or watch need a key that names them")
    types = {tensor.dtype for tensor in (*tensors, *model.parameters(), *model.buffers())}
    device = choose_device(device, needs_float64=torch.float64 in types)

    on_device = [tensor.to(device) for tensor in tensors]
    descent = Descent(model.to(device), on_device, schedule, loss, seed)
    # The schedule decides the precision, whatever the caller's is.
    with full_precision, torch.autocast(device.type, torch.bfloat16, enabled=False):
        checkpoint = None
        if checkpoints is not None:
            checkpoint = checkpoint_of(descent, output_folder(checkpoints), key)
        title = key.partition("\n")[0] if progress else None
        with in_mode(model, training=True):
            records = _run(descent, watch, checkpoint, title).records
    model.zero_grad()
    return {name: np.array([record[name] for record in records]) for name in records[0]}


def _check_tensors(tensors: Sequence[Tensor], schedule: Schedule) -> None:
    if not isinstance(schedule, Schedule):
        raise InputError(f"schedule must be a Schedule, got {shown(schedule)}")
    if isinstance(tensors, Tensor) or not all(isinstance(tensor, Tensor) for tensor in tensors):
        raise InputError(
            "tensors must be a tuple of torch tensors, such as (inputs, labels); "
            "convert arrays with torch.as_tensor"
        )
    lengths = [len(tensor) for tensor in tensors]
    if len(set(lengths)) != 1 or lengths[0] == 0:
        raise InputError(f"tensors must have one row for each sample, got lengths {lengths}")
    if schedule.shift > 0 and tensors[0].ndim != 4:
        raise InputError(f"shift needs images (N, C, H, W), got shape {tuple(tensors[0].shape)}")


def _run(
    descent: Descent, watch: Watch | None, checkpoint: Checkpoint | None, title: str | None
) -> Progress:
    """Run the epochs that the checkpoint lacks. With a `title`, show a progress bar."""
    done = Progress() if checkpoint is None else checkpoint.restore(descent.epochs)
    epochs_between_records = math.ceil(descent.epochs / _RECORDS_IN_A_RUN)
    next_checkpoint = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
    sum_of_all_losses = torch.zeros((), device=descent.device)  # it remembers any NaN
    bar = tqdm(
        desc=title,
        initial=descent.steps_before(done.epochs),
        total=descent.schedule.steps,
        leave=False,
        disable=title is None,
    )
    with bar:
        for epoch in range(done.epochs, descent.epochs):
            first_step = descent.steps_before(epoch)
            steps = descent.steps_before(epoch + 1)
            is_last = epoch + 1 == descent.epochs
            # Each epoch has a seed of its own, so that a checkpoint needs no random state.
            with seeded(derived_seed(descent.seed, epoch), descent.device):
                sum_of_losses = torch.zeros((), device=descent.device)
                for loss in descent.run_epoch(epoch):
                    sum_of_losses += loss
                    bar.update()
                sum_of_all_losses += sum_of_losses
                if is_last or epoch % epochs_between_records == 0:
                    _check_finite(sum_of_all_losses, steps)
                    mean = sum_of_losses.item() / (steps - first_step)
                    watched = {} if watch is None else watch(descent.model)
                    done.records.append({"step": steps, "loss": mean, **watched})
            done.epochs += 1
            if checkpoint is not None and (is_last or time.monotonic() >= next_checkpoint):
                _check_finite(sum_of_all_losses, steps)
                checkpoint.save(done)
                next_checkpoint = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
    return done


def _check_finite(losses: Scalar, steps: int) -> None:
    value = losses.item()
    if not math.isfinite(value):
        raise DivergedError(
            f"the loss is {value} by step {steps}; lower lr. If that does not help, check the "
            "data, and that a distillation target holds probabilities"
        )
