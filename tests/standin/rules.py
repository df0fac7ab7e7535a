"""What CUDA refuses, what makes the host wait for it, and where it rounds."""

import torch

from tests.standin.state import NAME, STANDIN

aten = torch.ops.aten

COPIES = {aten.copy_, aten._to_copy, aten._copy_from}
INDEXING = {aten.index, aten.index_put_, aten.index_put, aten._index_put_impl_}
# The host needs a value from these, if only to know the shape of their result.
SYNCHRONISING = {
    aten._local_scalar_dense,
    aten.nonzero,
    aten.bincount,
    aten.equal,
    aten.masked_select,
    aten._unique2,
    aten._linalg_check_errors,
}
WITHOUT_A_KERNEL = {
    aten.empty,
    aten.empty_strided,
    aten.empty_like,
    aten.new_empty,
    aten.new_empty_strided,
    aten._unsafe_view,
}
CONVOLUTIONS = {aten.convolution, aten.convolution_overrideable}
PRODUCTS = {aten.mm, aten.bmm, aten.addmm, aten.baddbmm}
TF32_DROPPED_BITS = 13


def on_device(tensor):
    return tensor.device.type == NAME


def enforce(op, args, kwargs, tensors):
    """Raise where CUDA would, and count a synchronisation where it would make one."""
    kind = op.overloadpacket
    if kind in COPIES:
        _count_copy(kind, args, kwargs)
    elif kind in INDEXING:
        _check_indexing(op, args)
    else:
        _check_one_device(op, args, kwargs, tensors)
    if kind in SYNCHRONISING:
        STANDIN.synchronise(kind.__name__)
    if kind is aten._fused_sgd_:
        _check_fused_layouts(args)
    if kind is aten._adaptive_avg_pool2d and not STANDIN.has_float64:
        _check_even_pooling(*args)


def _check_even_pooling(images, sizes):
    """Apple's "mps" pools only where one size divides the other."""
    for before, after in zip(images.shape[-2:], sizes, strict=True):
        if before % after and after % before:
            raise RuntimeError("Adaptive pool MPS: input sizes must be divisible by output sizes")


def _count_copy(kind, args, kwargs):
    if kind is aten._to_copy:
        source, target = args[0], torch.device(kwargs.get("device") or args[0].device)
    elif kind is aten.copy_:
        source, target = args[1], args[0].device
    else:
        source, target = args[0], args[1].device
    if target.type != NAME:
        STANDIN.synchronise("to host")
    elif not on_device(source) and source.dim():
        STANDIN.synchronise("to device")


def _check_indexing(op, args):
    indexed, indices = args[:2]
    values = [x for x in args[2:3] if x.dim()]
    if not all(map(on_device, [indexed, *values])):
        raise RuntimeError(f"{op}: indices or values are on another device")
    for index in indices:
        if index is not None and (not on_device(index) or index.dtype == torch.bool):
            STANDIN.synchronise("host index or mask")


def _check_one_device(op, args, kwargs, tensors):
    """A host tensor may only be a single number, and may not be written to."""
    on_host = [x for x in tensors if not on_device(x)]
    reads_an_array = any(x.dim() and x.numel() for x in on_host)
    writes = op._schema.is_mutable and any(x is kwargs.get("out", args[0]) for x in on_host)
    if reads_an_array or writes:
        raise RuntimeError(f"{op}: Expected all tensors to be on the same device")


def _check_fused_layouts(args):
    """CUDA's fused optimisers need a weight, its gradient and its momentum laid out alike."""

    def layout(x):
        return x.dtype, *(step for step, size in zip(x.stride(), x.shape, strict=True) if size > 1)

    for group in zip(*(tensors for tensors in args[:3] if tensors), strict=True):
        if len({layout(x) for x in group}) > 1:
            raise RuntimeError(
                "params, grads and momentum must have same dtype, device, and layout"
            )


def uses_tf32(op):
    """Whether torch's switches let CUDA round this operation's inputs."""
    if op.overloadpacket in CONVOLUTIONS:
        return torch.backends.cudnn.conv.fp32_precision == "tf32"
    return op.overloadpacket in PRODUCTS and torch.backends.cuda.matmul.fp32_precision == "tf32"


def rounded_to_tf32(x):
    if not isinstance(x, torch.Tensor) or x.dtype != torch.float32:
        return x
    unit = 1 << TF32_DROPPED_BITS
    bits = x.contiguous().view(torch.int32)
    return ((bits + unit // 2) & -unit).view(torch.float32)
