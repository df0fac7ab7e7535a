"""A tensor on the stand-in GPU: a wrapper that runs every operation on a CPU tensor inside it."""

import torch
from torch.utils._pytree import tree_leaves, tree_map

from tests.standin import rules
from tests.standin.state import NAME, STANDIN

aten = torch.ops.aten
GENERATOR = torch.Generator().manual_seed(1)  # the device's own random numbers


class DeviceTensor(torch.Tensor):
    is_cuda = True
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        if held.dtype == torch.float64 and not STANDIN.has_float64:
            raise TypeError("Cannot convert a MPS Tensor to float64 dtype")
        if held.nbytes > STANDIN.largest_allocation:
            raise torch.OutOfMemoryError("CUDA out of memory")
        self = cls._make_wrapper_subclass(
            cls,
            held.shape,
            held.stride(),
            held.storage_offset(),
            dtype=held.dtype,
            device=f"{NAME}:0",
        )
        self.held = held
        return self

    def numpy(self, force=False):
        if not force:
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        return self.detach().cpu().numpy()

    def tolist(self):
        return self.cpu().tolist()

    def __repr__(self):
        return f"DeviceTensor({self.held})"

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        composite = torch._C.DispatchKey.CompositeImplicitAutograd
        # Inference mode hands over composite operations whole. Only those written in C++ count.
        if torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), composite):
            return op._op_dk(composite, *args, **kwargs)
        return run(op, *args, **kwargs)


def run(op, *args, **kwargs):
    """Check one operation, compute it on the CPU, and record it if a graph is being captured."""
    tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
    rules.enforce(op, args, kwargs, tensors)
    host_args, host_kwargs = tree_map(_held, (args, kwargs))
    if "device" in host_kwargs:
        host_kwargs["device"] = "cpu"
    if op.overloadpacket is aten._copy_from:
        host_args[1].copy_(host_args[0])
        return args[1]

    kernel = _kernel(op)
    result = kernel(*host_args, **host_kwargs)
    launches = not op.is_view and op.overloadpacket not in rules.WITHOUT_A_KERNEL
    if launches:
        STANDIN.counts["launches"] += 1
    if STANDIN.own_capture is not None:
        STANDIN.own_capture.record(op, kernel if launches else None, host_args, host_kwargs, result)

    if torch.device(kwargs.get("device") or NAME).type != NAME:
        return result
    return tree_map(lambda x: _wrapped(x, op, tensors), result)


def _held(x):
    return x.held if isinstance(x, DeviceTensor) else x


def _kernel(op):
    """The operation as the device would do it: in TF32, or from its own random numbers."""

    def in_tf32(*args, **kwargs):
        return op(*map(rules.rounded_to_tf32, args), **kwargs)

    def with_own_generator(*args, **kwargs):
        host_state = torch.get_rng_state()
        torch.set_rng_state(GENERATOR.get_state())
        result = op(*args, **kwargs)
        GENERATOR.set_state(torch.get_rng_state())
        torch.set_rng_state(host_state)
        return result

    if rules.uses_tf32(op):
        return in_tf32
    return with_own_generator if torch.Tag.nondeterministic_seeded in op.tags else op


def _wrapped(result, op, inputs):
    """Put one result on the device. An operation in place returns the wrapper that it was given."""
    if not isinstance(result, torch.Tensor):
        return result
    if op._schema.is_mutable:
        for wrapper in inputs:
            if _held(wrapper) is result:
                _follow_resize(wrapper, result)
                return wrapper
    if op.is_view:  # a view is an inference tensor exactly if its base is
        with torch.inference_mode(inputs[0].is_inference()):
            return DeviceTensor(result)
    return DeviceTensor(result)


def _follow_resize(wrapper, held):
    if (wrapper.shape, wrapper.stride()) != (held.shape, held.stride()):
        only_metadata = torch._C._IncludeDispatchKeyGuard(torch._C.DispatchKey.Meta)
        with torch._C._DisableTorchDispatch(), only_metadata:
            aten.as_strided_(wrapper, held.shape, held.stride(), held.storage_offset())
