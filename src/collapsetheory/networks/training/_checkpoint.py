"""The file from which an interrupted run resumes, and the name that ties it to that run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.archive import Content, FileFormat
from collapsetheory._core.errors import InputError
from collapsetheory.networks._evaluation import in_mode
from collapsetheory.networks._reproducibility import digest, seeded
from collapsetheory.networks.training._descent import Descent

# One epoch's "step" and mean "loss", and what was watched.
Record: TypeAlias = dict[str, float]

_FORMAT = FileFormat("network checkpoint", 1)
_OUTPUT_DIGITS = 5  # enough to tell an edited model apart, and seldom moved by the thread count


@dataclass
class Progress:
    """How far a run has come: the number of finished epochs, and their records."""

    epochs: int = 0
    records: list[Record] = field(default_factory=list)


@dataclass(frozen=True)
class Checkpoint:
    """A file, and the tensors of a run that it keeps."""

    path: Path
    state: Sequence[Tensor]

    def save(self, progress: Progress) -> None:
        """Write the state and the progress, atomically."""
        arrays = [_storable(tensor.cpu()).numpy() for tensor in self.state]
        content = {"epochs": progress.epochs, "rows": progress.records, "state": arrays}
        _FORMAT.save(self.path, content)

    def restore(self, epochs: int) -> Progress:
        """Fill the state from the file, if there is one, for a run of so many `epochs`."""
        if not self.path.exists():
            return Progress()
        try:
            content = _FORMAT.load(self.path)
            self._check(content, epochs)
        except InputError as error:
            raise InputError(f"{error}. Delete this checkpoint to train its model again") from None
        for tensor, array in zip(self.state, content["state"], strict=True):
            tensor.copy_(torch.from_numpy(array))
        return Progress(content["epochs"], content["rows"])

    def _check(self, content: Content, epochs: int) -> None:
        finished = content.get("epochs")
        if not isinstance(finished, int) or not 1 <= finished <= epochs:
            raise InputError(f"{self.path} must say how many of {epochs} epochs are finished")
        if not _are_records(content.get("rows")):
            raise InputError(f"{self.path} must hold the steps and losses so far, and does not")
        if not _fill(content.get("state"), self.state):
            raise InputError(f"{self.path} must hold every weight of its model, and does not")


def checkpoint_of(descent: Descent, folder: Path, key: str) -> Checkpoint:
    """Return the checkpoint of a run that has not begun. Any other run has another name."""
    model = descent.model
    is_trained = [weight.requires_grad for weight in model.parameters()]
    schedule = asdict(descent.schedule)
    description = [repr(model), is_trained, schedule, descent.seed, descent.device.type, key]
    if not key:
        description.append(_size_of_first_outputs(descent))
    name = digest(description, [*descent.state, *descent.tensors])
    return Checkpoint(folder / f"{name}.npz", descent.state)


def _size_of_first_outputs(descent: Descent) -> str:
    """Sum up what `forward` computes, which `repr` does not show, and leave the state as it was."""
    before = [tensor.clone() for tensor in descent.state]
    inputs = descent.tensors[0][: descent.schedule.batch]
    with torch.no_grad(), in_mode(descent.model, training=True), seeded(0, descent.device):
        size = descent.model(inputs).cpu().double().norm().item()
        for tensor, kept in zip(descent.state, before, strict=True):
            tensor.copy_(kept)
    return f"{size:.{_OUTPUT_DIGITS}g}"


def _storable(tensor: Tensor) -> Tensor:
    """numpy has no bfloat16, and float32 holds each of its values exactly."""
    return tensor.float() if tensor.dtype == torch.bfloat16 else tensor


def _are_records(rows: object) -> bool:
    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        return False
    names = rows[0].keys()
    return names >= {"step", "loss"} and all(row.keys() == names for row in rows)


def _fill(arrays: object, tensors: Sequence[Tensor]) -> bool:
    """Whether `arrays` has the numbers of each of `tensors`, in its shape and type."""
    if not isinstance(arrays, list) or len(arrays) != len(tensors):
        return False
    for array, tensor in zip(arrays, tensors, strict=True):
        dtype = _storable(torch.empty(0, dtype=tensor.dtype)).numpy().dtype
        if not isinstance(array, np.ndarray) or (array.shape, array.dtype) != (tensor.shape, dtype):
            return False
    return True
