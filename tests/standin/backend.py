"""Making the stand-in known to torch. This lasts as long as the process."""

from contextlib import nullcontext
from functools import cache, partial
from types import SimpleNamespace

import torch
from torch.utils import backend_registration

from tests.standin.autocast import register_autocast
from tests.standin.graphs import Graph, capturing
from tests.standin.state import NAME, STANDIN
from tests.standin.tensor import GENERATOR, run

aten = torch.ops.aten
CpuGenerator = torch.Generator
# These are given a device and no tensor on it, so they never reach `DeviceTensor`.
FACTORIES = [
    aten.empty.memory_format,
    aten.empty_strided.default,
    aten._copy_from.default,
    aten.arange.default,
    aten.arange.start,
    aten.arange.start_step,
    aten.eye.default,
    aten.eye.m,
    aten.randperm.default,
]


class DeviceModule(backend_registration._DummyBackendModule):
    """What ``torch.get_device_module`` returns."""

    def get_rng_state(self, device=None):
        return GENERATOR.get_state()

    def set_rng_state(self, state, device=None):
        GENERATOR.set_state(state)

    def get_amp_supported_dtype(self):
        return [torch.bfloat16, torch.float16]


class Generator(CpuGenerator):
    def __new__(cls, device="cpu"):
        return CpuGenerator()


@cache
def register():
    """Add the device. It returns the kernels' libraries, which have to stay alive."""
    backend_registration._setup_privateuseone_for_python_backend(NAME, DeviceModule())
    library = torch.library.Library("aten", "IMPL")
    for op in FACTORIES:
        library.impl(op, partial(run, op), "PrivateUse1")
    return library, register_autocast()


def install(monkeypatch):
    """For one test, answer the calls to ``torch.cuda`` that device code makes."""
    register()
    STANDIN.reset()
    stream = SimpleNamespace(wait_stream=lambda other: None)
    replacements = {
        "CUDAGraph": Graph,
        "graph": capturing,
        "Stream": lambda: stream,
        "current_stream": lambda: stream,
        "stream": lambda stream: nullcontext(),
        "device": lambda device: nullcontext(),
    }
    for name, replacement in replacements.items():
        monkeypatch.setattr(torch.cuda, name, replacement)
    monkeypatch.setattr(torch, "Generator", Generator)
    # Otherwise `module.to` assigns to `.data`, which would drop the wrapper's class.
    monkeypatch.setattr(torch.__future__, "_swap_module_params_on_conversion", True)
