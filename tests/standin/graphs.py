"""The stand-in's CUDA graphs."""

import threading
from contextlib import contextmanager

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._pytree import tree_leaves, tree_map

from tests.standin.state import STANDIN


class Graph:
    """Like a CUDA graph, it holds addresses: it owns what its capture allocated, and no more."""

    def __init__(self):
        self.thread = threading.get_ident()
        self.calls = []
        self.owned = {}  # tensors by address
        self.borrowed = {}  # a weak reference and a description, by address

    def record(self, op, kernel, args, kwargs, result):
        """Note one operation. `kernel` is None if it only makes a view or allocates."""
        args, kwargs = tree_map(lambda x: self._address(x, op, is_result=False), (args, kwargs))
        results = [self._address(x, op, is_result=True) for x in tree_leaves(result)]
        if kernel is not None:
            self.calls.append((kernel, args, kwargs, None if op._schema.is_mutable else results))

    def replay(self):
        freed = [what for reference, what in self.borrowed.values() if reference.expired()]
        if freed:
            raise RuntimeError(f"the graph uses freed memory: {freed}")
        STANDIN.counts["replays"] += 1
        STANDIN.counts["replayed kernels"] += len(self.calls)
        with torch.inference_mode():
            for kernel, args, kwargs, targets in self.calls:
                result = kernel(*args, **kwargs)
                if targets is not None:
                    for target, value in zip(targets, tree_leaves(result), strict=True):
                        target.copy_(value)

    def _address(self, x, op, is_result):
        """Return a tensor on the memory of x, which does not keep that memory alive."""
        if not isinstance(x, torch.Tensor):
            return x
        storage = x.untyped_storage()
        address = storage.data_ptr()
        if address not in self.owned and address not in self.borrowed:
            if is_result:
                self.owned[address] = x
            else:
                description = f"{x.dtype}{list(x.shape)} in {op}"
                self.borrowed[address] = StorageWeakRef(storage), description
        unowned = torch._C._construct_storage_from_data_pointer(address, x.device, storage.nbytes())
        return torch.empty(0, dtype=x.dtype).set_(unowned, x.storage_offset(), x.shape, x.stride())


@contextmanager
def capturing(graph, **options):
    """Stand in for ``torch.cuda.graph``."""
    if STANDIN.capture is not None:
        raise RuntimeError("only one capture at a time is allowed in a process")
    STANDIN.synchronise("capture")
    STANDIN.counts["captures"] += 1
    STANDIN.capture = graph
    try:
        yield
    finally:
        STANDIN.capture = None
