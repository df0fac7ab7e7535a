"""A strict stand-in GPU, the device "sim", which computes on the CPU.

It lets device code run where there is no device. Like CUDA, it refuses operations that mix
devices, rounds float32 convolutions to TF32 unless told not to, and has graphs that hold addresses
and not tensors. Unlike CUDA, it notices a graph that reads freed memory, and counts launches and
host synchronisations. It leans on torch's private hooks, so it is no part of the package.

Tests reach it through the fixtures `device` and `standin`.
"""

from tests.standin.backend import install
from tests.standin.state import NAME, STANDIN

__all__ = ["NAME", "STANDIN", "install"]
