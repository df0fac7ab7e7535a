"""Mixed precision on the stand-in: as on CUDA, products and convolutions get narrower inputs."""

from functools import partial

import torch
from torch.utils._pytree import tree_map

from tests.standin.state import NAME

aten = torch.ops.aten
KEY = torch._C.DispatchKey.AutocastPrivateUse1
NARROWED = [
    aten.conv1d.default,
    aten.conv2d.default,
    aten.conv3d.default,
    aten.linear.default,
    aten.matmul.default,
    aten.mm.default,
    aten.bmm.default,
    aten.addmm.default,
]


def register_autocast():
    """Add the kernels, and return their libraries, which have to stay alive."""
    others = torch.library.Library("_", "IMPL")
    others.fallback(torch.library.fallthrough_kernel, KEY.name)
    narrowed = torch.library.Library("aten", "IMPL")
    for op in NARROWED:
        narrowed.impl(op, partial(_run_narrowed, op), KEY.name)
    return others, narrowed


def _run_narrowed(op, *args, **kwargs):
    with torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(KEY)):
        return op(*tree_map(_narrowed, args), **kwargs)


def _narrowed(x):
    if isinstance(x, torch.Tensor) and x.is_floating_point() and x.dtype != torch.float64:
        return x.to(torch.get_autocast_dtype(NAME))
    return x
