"""The linear maps of a forward pass.

Those are the calls of `Linear` modules and of 1 × 1 convolutions, and products with one of the
model's own matrices, such as ``h @ embedding.weight.T``, ``F.linear(h, embedding.weight)`` or an
``einsum`` that does the same.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from collapsetheory._core.errors import InputError
from collapsetheory.measure._input import module_of
from collapsetheory.measure._models.hooks import CallNames
from collapsetheory.measure._models.layers import find_modules, plain_modules
from collapsetheory.measure._models.nested import first_tensor, tensors_in

_CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)
_PRODUCTS = ("linear", "matmul", "mm")
# What is still the same matrix after these. "get" is how the properties `T` and `mT` appear.
_KEEP_A_MATRIX = ("get", "t", "transpose", "permute", "contiguous", "detach", "to", "float")
_SUGGESTED_MAPS = 5


@dataclass(frozen=True)
class LinearCall:
    """One use of a linear map. Its tensors are the model's own, and must not be kept.

    Attributes:
        name: Of the module or the matrix, with "#2" for its second use.
        weight: Gives the matrix, outputs × features.
        read: The input.
        written: The output, with any bias.
        axis: That of the features in both.
    """

    name: str
    weight: Callable[[], Tensor]
    read: Tensor
    written: Tensor
    axis: int


class CallListener:
    """Is told what happens in one forward pass. By default it does nothing."""

    def started(self) -> None:
        """The pass begins, or begins anew."""

    def before(self, name: str) -> None:
        """A linear map is about to be computed."""

    def after(self, call: LinearCall) -> None:
        """It has been. A product comes once more if a bias is then added to it."""

    def upsampled(self, maps: Tensor, result: Tensor) -> None:
        """Maps have been interpolated."""


class LinearMaps:
    """The modules and matrices of one model that can be linear maps.

    Attributes:
        modules: The name of each such module.
        matrices: Each matrix among the parameters and buffers, by its name less ".weight".
        convolved_widths: The numbers of channels that its convolutions of any size write.
    """

    def __init__(self, model: nn.Module) -> None:
        self._model = model
        self._multiplied: set[str] = set()  # the matrices that were used outside their modules
        self.modules: dict[nn.Module, str] = {}
        self.matrices: dict[str, Tensor] = {}
        self.convolved_widths: set[int] = set()
        for name, module in plain_modules(model).items():
            if isinstance(module, nn.Linear) or _is_pointwise(module):
                self.modules.setdefault(module, name)
            if isinstance(module, _CONVOLUTIONS):
                self.convolved_widths.add(module.out_channels)
            own = [*module.named_parameters(name, False), *module.named_buffers(name, False)]
            self.matrices |= {key.removesuffix(".weight"): W for key, W in own if W.ndim == 2}
        # Tied weights go by the first of their names, which is that of a module if one has them.
        of_modules = [name for name in self.modules.values() if name in self.matrices]
        self.matrices = {name: self.matrices[name] for name in [*of_modules, *self.matrices]}

    def call_named(self, classifier: object) -> str:
        """Return the name of the call that a user means, who may name any of tied weights."""
        if not isinstance(classifier, str):
            raise InputError(
                f"classifier must be the name of a Linear, got {type(classifier).__name__}"
            )
        name = module_of(classifier)
        if name in self.modules.values():
            return classifier
        number = classifier.removeprefix(name)
        matrix = self.matrices.get(name.removesuffix(".weight"))
        found = [] if matrix is not None else list(find_modules(self._model, name).values())
        if len(found) == 1 and found[0] in self.modules:
            return self.modules[found[0]] + number
        if matrix is None:
            raise InputError(
                "classifier must name one Linear, 1 × 1 convolution or tied embedding, got "
                f"{classifier!r}; the model's last ones are "
                f"{list(self.modules.values())[-_SUGGESTED_MAPS:]}"
            )
        return next(key for key, each in self.matrices.items() if each is matrix) + number

    @contextmanager
    def watching(self, listener: CallListener, only: str | None = None) -> Iterator[None]:
        """Tell the listener of one forward pass.

        `only` is a call from an earlier pass, if no other is of interest. That saves time.
        """
        listener.started()
        watcher = _Watcher(self.matrices, listener)
        wanted = None if only is None else module_of(only)
        needs_all = wanted is None or wanted in self._multiplied
        with ExitStack() as hooks:
            for module, name in self.modules.items():
                if needs_all or name == wanted:
                    enter = module.register_forward_pre_hook(partial(watcher.enter, name))
                    hooks.enter_context(enter)
                    leave = module.register_forward_hook(watcher.leave, with_kwargs=True)
                    hooks.enter_context(leave)
            if needs_all:
                hooks.enter_context(watcher)
            yield
        self._multiplied |= watcher.multiplied


class _Product(NamedTuple):
    """A tensor times a matrix, which is outputs × features unless it is transposed."""

    read: Tensor
    matrix: Tensor
    is_transposed: bool
    axis: int = -1

    @classmethod
    def of_indices(
        cls, read: Tensor, matrix: Tensor, of_read: str, of_matrix: str, of_result: str
    ) -> "_Product | None":
        """Return an einsum's, if the matrix just replaces the last axis or the second."""
        for feature, output in permutations(of_matrix, 2):
            is_replaced = of_read.count(feature) == 1 and output not in of_read
            if is_replaced and of_read.replace(feature, output) == of_result:
                if of_read.endswith(feature):
                    return cls(read, matrix, of_matrix.startswith(feature))
                if of_read.index(feature) == 1:
                    return cls(read, matrix, of_matrix.startswith(feature), axis=1)
        return None


class _Watcher(TorchFunctionMode):
    """Follows one forward pass: modules through its hooks, and the rest while it is entered.

    Attributes:
        multiplied: The names of the matrices in the products that it has seen.
    """

    def __init__(self, matrices: Mapping[str, Tensor], listener: CallListener) -> None:
        self.multiplied: set[str] = set()
        self._listener = listener
        self._names = CallNames()
        self._open_calls: list[str] = []
        self._latest_product: LinearCall | None = None
        # By identity. Each is held, so that no other tensor takes its place in memory.
        self._matrices: dict[int, tuple[str, Tensor]] = {}
        for name, matrix in matrices.items():
            self._matrices.setdefault(id(matrix), (name, matrix))

    def enter(self, name: str, module: nn.Module, args: object) -> None:
        self._open_calls.append(self._names.next(name))
        self._listener.before(self._open_calls[-1])

    def leave(self, module: nn.Module, args: object, kwargs: object, output: object) -> None:
        read = first_tensor([args, kwargs])
        if read is not None and isinstance(output, Tensor):
            axis = -1 if isinstance(module, nn.Linear) else 1
            weight = partial(_weight_of, module)
            self._report(LinearCall(self._open_calls[-1], weight, read, output, axis))
        self._open_calls.pop()

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        kwargs = kwargs or {}
        run = partial(func, *args, **kwargs)
        if self._open_calls:
            return run()
        operands = [each for each in (*args, *kwargs.values()) if isinstance(each, Tensor)]
        operation = getattr(func, "__name__", "").strip("_")
        if operation in _PRODUCTS and len(operands) > 1 and id(operands[1]) in self._matrices:
            return self._product(run, _Product(operands[0], operands[1], operation != "linear"))
        if operation == "einsum" and (product := self._einsum_product(args)) is not None:
            return self._product(run, product)
        result = run()
        if operands and isinstance(result, Tensor):
            self._follow(operation, operands, result)
        return result

    def _einsum_product(self, args: Sequence[object]) -> _Product | None:
        """What an einsum multiplies, if it applies one of the matrices at each position."""
        operands = [tensor for _, tensor in tensors_in(list(args[1:]))]
        if not args or not isinstance(args[0], str) or len(operands) != 2:
            return None
        terms, _, written = args[0].replace(" ", "").partition("->")
        indexed = list(zip(terms.split(","), operands, strict=False))
        for (indices, read), (matrix_indices, matrix) in permutations(indexed, 2):
            if id(matrix) in self._matrices:
                return _Product.of_indices(read, matrix, indices, matrix_indices, written)
        return None

    def _product(self, run: Callable[[], object], product: _Product) -> object:
        read, matrix, is_transposed, axis = product
        name = self._names.next(self._matrices[id(matrix)][0])
        self.multiplied.add(module_of(name))
        self._listener.before(name)
        written = run()
        if isinstance(written, Tensor):
            weight = matrix.t if is_transposed else matrix.detach
            self._latest_product = LinearCall(name, weight, read, written, axis)
            self._report(self._latest_product)
        return written

    def _follow(self, operation: str, operands: Sequence[Tensor], result: Tensor) -> None:
        first, product = operands[0], self._latest_product
        if operation in _KEEP_A_MATRIX and id(first) in self._matrices and result.ndim == 2:
            self._matrices[id(result)] = (self._matrices[id(first)][0], result)
        elif operation == "interpolate":
            self._listener.upsampled(first, result)
        elif operation in ("add", "iadd") and product is not None and len(operands) == 2:
            unbiased, bias = sorted(operands, key=torch.numel, reverse=True)
            if unbiased is product.written and bias.numel() == unbiased.shape[product.axis]:
                self._report(replace(product, written=result))

    def _report(self, call: LinearCall) -> None:
        is_real = call.read.is_floating_point() and not call.read.is_nested
        if is_real and call.read.ndim == call.written.ndim >= 2:
            self._listener.after(call)


def _is_pointwise(module: nn.Module) -> bool:
    """Whether this is a convolution that applies one matrix at each position."""
    if not isinstance(module, _CONVOLUTIONS):
        return False
    is_unpadded = isinstance(module.padding, str) or not any(module.padding)
    return is_unpadded and {*module.kernel_size, *module.stride, module.groups} == {1}


def _weight_of(module: nn.Module) -> Tensor:
    weight = module.weight
    if not isinstance(weight, Tensor):
        raise InputError(f"the weight of a {type(module).__name__} must be a tensor")
    return weight.flatten(1)
