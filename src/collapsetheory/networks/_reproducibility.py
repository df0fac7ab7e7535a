"""What makes a run repeatable: seeds for each of its parts, and a name for all it depends on."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

_DIGITS_OF_A_NAME = 24  # hexadecimal: 96 bits, so no two names meet by chance
_DIGITS_OF_A_SEED = 8  # the CPU's generator reads 32 bits of a seed


def digest(description: object, tensors: Iterable[Tensor] = ()) -> str:
    """Return a name that changes with `description`, which JSON can hold, or with any tensor.

    Saved checkpoints are found by these names, so the recipe must not change.
    """
    hashed = hashlib.sha256(json.dumps(description, sort_keys=True, default=repr).encode())
    for tensor in tensors:
        hashed.update(f"{tensor.dtype}{tuple(tensor.shape)}".encode())
        entries = tensor.detach().cpu().flatten().contiguous()
        hashed.update(entries.view(torch.uint8).numpy().data)
    return hashed.hexdigest()[:_DIGITS_OF_A_NAME]


def derived_seed(*parts: int | str) -> int:
    """Return a seed that is unrelated to that of any other `parts`."""
    return int(digest(parts)[:_DIGITS_OF_A_SEED], base=16)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the generators of the CPU and of `device`, and put their states back afterwards."""
    accelerators = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(accelerators, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        for accelerator in accelerators:
            state = torch.Generator(accelerator).manual_seed(seed).get_state()
            torch.get_device_module(accelerator).set_rng_state(state, accelerator)
        yield
