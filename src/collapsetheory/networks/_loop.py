"""The training loop: minibatch SGD on tensors that stay on the device."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.sgd import sgd
from tqdm import tqdm

from collapsetheory._core.archive import FileFormat
from collapsetheory._core.checks import choice, number, positive, whole
from collapsetheory._core.devices import choose_device
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath, output_folder
from collapsetheory.networks._data import augmented
from collapsetheory.networks._state import derived_seed, digest, in_mode, seeded

Loss = Callable[..., Tensor]
History = dict[str, np.ndarray]
SECONDS_BETWEEN_CHECKPOINTS = 20.0
_FORMAT = FileFormat("network checkpoint", 1)
_RECORDS = 25
_CHUNK = 256


class DivergedError(InputError):
    """Training reached a loss that is not finite."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The settings of minibatch SGD.

    Attributes:
        steps: Number of updates.
        lr: Peak learning rate.
        batch: Samples in a step. An epoch leaves out the samples that do not fill a batch.
        momentum: As in `torch.optim.SGD`.
        weight_decay: As in `torch.optim.SGD`, on every parameter.
        warmup: Steps over which the rate rises linearly.
        decay: "cosine", "constant", or "steps": a tenth at half of the steps, a hundredth at 3/4.
        shift: If not 0, images are moved by up to this many pixels and mirrored at random.
        mixed_precision: Compute the loss under bfloat16 autocast.
    """

    steps: int
    lr: float = 0.1
    batch: int = 128
    momentum: float = 0.9
    weight_decay: float = 0.0
    warmup: int = 0
    decay: str = "cosine"
    shift: int = 0
    mixed_precision: bool = False

    def __post_init__(self) -> None:
        self._keep(
            steps=whole("steps", self.steps),
            lr=positive("lr", self.lr),
            batch=whole("batch", self.batch),
            momentum=number("momentum", self.momentum, 0, 1),
            weight_decay=number("weight_decay", self.weight_decay, 0),
            warmup=whole("warmup", self.warmup, 0),
            decay=choice("decay", self.decay, ("cosine", "constant", "steps")),
            shift=whole("shift", self.shift, 0, 64),
            mixed_precision=bool(choice("mixed_precision", self.mixed_precision, (False, True))),
        )

    def _keep(self, **checked: object) -> None:
        vars(self).update(checked)

    def rate(self, step: int) -> float:
        """Return the learning rate of a step, counted from 0.

        Examples:
            >>> Schedule(steps=100, lr=0.2).rate(50)
            0.1
        """
        done = step / self.steps
        factor = 1.0
        if self.decay == "cosine":
            factor = (1 + math.cos(math.pi * done)) / 2
        elif self.decay == "steps":
            factor = 0.1 ** ((done >= 0.5) + (done >= 0.75))
        return self.lr * factor * min(1, (step + 1) / max(self.warmup, 1))


def classification_loss(model: nn.Module, inputs: Tensor, labels: Tensor) -> Tensor:
    """Return the mean cross-entropy of a batch."""
    return functional.cross_entropy(model(inputs), labels)


def fit(
    model: nn.Module,
    tensors: Sequence[Tensor],
    schedule: Schedule,
    *,
    loss: Loss = classification_loss,
    watch: Callable[[nn.Module], Mapping[str, float]] | None = None,
    seed: int = 0,
    device: str | torch.device | None = None,
    checkpoints: StrPath | None = None,
    key: str = "",
    progress: bool = False,
) -> History:
    """Move `model` to the device and train it in place.

    Args:
        model: Any module.
        tensors: The inputs, then the labels or other targets, each with one row a sample.
        schedule: The settings of SGD.
        loss: Called as ``loss(model, *batch)``.
        watch: Measures the model, about 25 times in a run and at its end.
        seed: Fixes the batches, and every random draw of the model and the loss.
        device: The default is a GPU if there is one.
        checkpoints: A folder. The same call resumes from it, and on the CPU gives exactly the
            weights of an unbroken run. A checkpoint is named by the model's description and first
            weights, the tensors, the schedule, the seed, the kind of device and `key`.
        key: Text that changes when the code of the model, `loss` or `watch` does. Checkpoints need
            it with your own `loss` or `watch`. Without it, the model's first outputs stand in.
        progress: Show a progress bar.

    Returns:
        Arrays over the recorded epochs: "step", the epoch's mean "loss", and what `watch` gave.

    Raises:
        DivergedError: The loss is no longer finite.

    Examples:
        >>> model, inputs, labels = nn.Linear(2, 2), torch.eye(2), torch.tensor([1, 0])
        >>> history = fit(model, (inputs, labels), Schedule(steps=50), device="cpu")
        >>> accuracy(outputs(model, inputs), labels)
        100.0
    """
    device, seed = choose_device(device), whole("seed", seed, 0)
    if isinstance(tensors, Tensor) or not all(isinstance(tensor, Tensor) for tensor in tensors):
        raise InputError(
            "tensors must be a tuple of torch tensors, such as (inputs, labels); "
            "convert arrays with torch.as_tensor"
        )
    lengths = [len(tensor) for tensor in tensors]
    if len(set(lengths)) != 1 or not lengths[0]:
        raise InputError(f"tensors must have one row for each sample, got lengths {lengths}")
    if schedule.shift and tensors[0].ndim != 4:
        raise InputError(f"shift needs images (N, C, H, W), got shape {tuple(tensors[0].shape)}")
    tensors = [tensor.to(device) for tensor in tensors]
    model.to(device)
    velocities = {w: torch.zeros_like(w) for w in model.parameters() if w.requires_grad}
    state = [*model.state_dict().values(), *velocities.values()]
    path = None
    if checkpoints is not None:
        if not key and (loss is not classification_loss or watch is not None):
            raise InputError("checkpoints with your own loss or watch need a key that names them")
        trained = [weight.requires_grad for weight in model.parameters()]
        described = [repr(model), trained, asdict(schedule), seed, device.type, key]
        if not key:
            described.append(_behaviour(model, tensors[0][: schedule.batch], state))
        path = output_folder(checkpoints) / f"{digest(described, [*state, *tensors])}.npz"
    first, rows = _resume(path, state)

    batch = min(schedule.batch, lengths[0])
    length = lengths[0] // batch
    epochs = math.ceil(schedule.steps / length)
    saved = time.monotonic()
    bar = tqdm(
        desc=key.partition("\n")[0],
        initial=min(first * length, schedule.steps),
        total=schedule.steps,
        leave=False,
        disable=not progress,
    )
    with bar, in_mode(model, training=True):
        for epoch in range(first, epochs):
            steps = range(epoch * length, min((epoch + 1) * length, schedule.steps))
            total, last = torch.zeros((), device=device), epoch == epochs - 1
            # Each epoch has a seed of its own, so that a checkpoint needs no random state.
            with seeded(derived_seed(seed, epoch), device):
                order = torch.randperm(lengths[0], device=device)
                for step, chosen in zip(steps, order.split(batch), strict=False):
                    samples = [tensor.index_select(0, chosen) for tensor in tensors]
                    total += _step(model, loss, samples, velocities, schedule, step)
                    bar.update()
                mean = total.item() / len(steps)
                if not math.isfinite(mean):
                    raise DivergedError(f"the loss is {mean} by step {steps.stop}; lower lr")
                if last or epoch % math.ceil(epochs / _RECORDS) == 0:
                    rows.append(
                        {"step": steps.stop, "loss": mean, **(watch(model) if watch else {})}
                    )
            if path and (last or time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS):
                arrays = [tensor.cpu().numpy() for tensor in state]
                _FORMAT.save(path, {"epochs": epoch + 1, "rows": rows, "state": arrays})
                saved = time.monotonic()
    model.zero_grad()
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _behaviour(model: nn.Module, inputs: Tensor, state: Sequence[Tensor]) -> str:
    """Sum up what `forward` computes, which `repr` does not show, and leave `state` as it was.

    Five digits tell an edited model apart, and seldom depend on the number of threads.
    """
    before = [tensor.clone() for tensor in state]
    with torch.no_grad(), in_mode(model, training=True), seeded(0, inputs.device):
        size = model(inputs).double().norm().item()
        for tensor, kept in zip(state, before, strict=True):
            tensor.copy_(kept)
    return f"{size:.5g}"


def _resume(path: Path | None, state: Sequence[Tensor]) -> tuple[int, list[dict[str, float]]]:
    """Fill `state` from the checkpoint, if there is one. Return its epochs and its records."""
    if path is None or not path.exists():
        return 0, []
    try:
        content = _FORMAT.load(path)
    except InputError as error:
        raise InputError(f"{error}. Delete this checkpoint to train its model again") from None
    for tensor, array in zip(state, content["state"], strict=True):
        tensor.copy_(torch.from_numpy(array))
    return content["epochs"], content["rows"]


def _step(
    model: nn.Module,
    loss: Loss,
    samples: Sequence[Tensor],
    velocities: Mapping[nn.Parameter, Tensor],
    schedule: Schedule,
    step: int,
) -> Tensor:
    for weight in velocities:
        weight.grad = None
    inputs = augmented(samples[0], schedule.shift)
    with torch.autocast(inputs.device.type, torch.bfloat16, enabled=schedule.mixed_precision):
        value = loss(model, inputs, *samples[1:])
    value.backward()
    gradients = {weight: weight.grad for weight in velocities if weight.grad is not None}
    with torch.no_grad():
        sgd(
            list(gradients),
            list(gradients.values()),
            [velocities[weight] if schedule.momentum else None for weight in gradients],
            fused=True,
            weight_decay=schedule.weight_decay,
            momentum=schedule.momentum,
            lr=schedule.rate(step),
            dampening=0.0,
            nesterov=False,
            maximize=False,
        )
    return value.detach()


def outputs(model: nn.Module, inputs: Tensor) -> Tensor:
    """Return ``model(inputs)`` in evaluation mode, a few rows at a time and without gradients."""
    with torch.no_grad(), in_mode(model, training=False):
        return torch.cat([model(chunk) for chunk in inputs.split(_CHUNK)])


def accuracy(logits: Tensor, labels: Tensor) -> float:
    """Return the percentage of rows whose largest logit is the label's, or NaN if a logit is NaN.

    The logits are (B, K), and the labels are class numbers, (B,).
    """
    if logits.ndim != 2 or labels.shape != logits.shape[:1] or not len(labels):
        raise InputError(
            "logits must be (B, K) and labels class numbers (B,), with B ≥ 1, "
            f"got {tuple(logits.shape)} and {tuple(labels.shape)}"
        )
    if logits.isnan().any():
        return math.nan
    return 100 * int((logits.argmax(1) == labels).sum()) / len(labels)
