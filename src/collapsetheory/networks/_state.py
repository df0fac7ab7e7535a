"""Borrowing torch's random state and a model's mode, and naming what a result depends on."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn


def digest(description: Any, tensors: Iterable[Tensor] = ()) -> str:
    """Return a name that changes with `description`, which JSON can hold, or with any tensor."""
    hashed = hashlib.sha256(json.dumps(description, sort_keys=True, default=repr).encode())
    for tensor in tensors:
        hashed.update(f"{tensor.dtype}{tuple(tensor.shape)}".encode())
        hashed.update(tensor.detach().cpu().flatten().contiguous().view(torch.uint8).numpy().data)
    return hashed.hexdigest()[:24]


def derived_seed(*parts: int | str) -> int:
    """Return a seed that is unrelated to that of any other `parts`."""
    return int(digest(parts)[:8], 16)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the generators of the CPU and of `device`, and put their states back afterwards."""
    others = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(others, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        for other in others:
            state = torch.Generator(other).manual_seed(seed).get_state()
            torch.get_device_module(other).set_rng_state(state, other)
        yield


@contextmanager
def in_mode(model: nn.Module, *, training: bool) -> Iterator[None]:
    """Put `model` in training or evaluation mode, and restore each module's mode afterwards."""
    before = {module: module.training for module in model.modules()}
    model.train(training)
    try:
        yield
    finally:
        for module, mode in before.items():
            module.training = mode
