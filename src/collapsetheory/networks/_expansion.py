"""The loss of a model with a noise node, as a series in the noise: L = L₀ + R₁ + R₂ + ..."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import whole
from collapsetheory._core.devices import full_precision
from collapsetheory._core.errors import InputError
from collapsetheory.networks._evaluation import in_mode
from collapsetheory.networks._labels import Scalar
from collapsetheory.networks._noise import Noise, NoiseNode

if TYPE_CHECKING:
    from sympy import Expr, Symbol

# The work grows quickly with the order, and for a network exponentially.
_HIGHEST_SYMBOLIC_ORDER = 50
_HIGHEST_NUMERICAL_ORDER = 8


def expansion_term(
    k: int, loss: "Expr", z: Sequence["Symbol"], w: Sequence["Expr"], epsilon: "Expr"
) -> "Expr":
    """Return one sample's R_k = (ε w·∇_z)^k ℓ / k!, as a sympy expression.

    These terms are what a noise node adds to the loss. A batch's R_k is the mean over its samples.
    For the mean over the noise, pass a `sympy.stats.Normal` as `epsilon` and apply `sympy.stats.E`.

    Args:
        k: The order. R_0 is the loss.
        loss: ℓ, in terms of `z`. It may be an undefined function.
        z: The values to which the node adds εw.
        w: The node's weights, one for each of `z`.
        epsilon: The noise.

    Examples:
        >>> import sympy
        >>> a, z, y, w, e = sympy.symbols("a z y w e")
        >>> [expansion_term(k, (a * z - y) ** 2 / 2, [z], [w], e) for k in (1, 2, 3)]
        [a*e*w*(a*z - y), a**2*e**2*w**2/2, 0]
    """
    import sympy  # slow to load, and nothing else here needs it

    k = whole("k", k, 0, _HIGHEST_SYMBOLIC_ORDER)
    are_symbols = all(isinstance(value, sympy.Symbol) for value in z)
    if not isinstance(loss, sympy.Expr) or not are_symbols:
        raise InputError(f"loss must be a sympy expression in the symbols z, got {loss!r} in {z!r}")
    if len(z) != len(w):
        raise InputError(f"w must have one weight for each of the {len(z)} symbols, got {len(w)}")

    # Dummies stand in for w, which is constant even if it is written in terms of z.
    direction = [sympy.Dummy() for _ in w]
    derivative = loss
    for _ in range(k):
        slopes = [derivative.diff(value) for value in z]
        terms = [step * slope for step, slope in zip(direction, slopes, strict=True)]
        derivative = sympy.Add(*terms)
    return epsilon**k * derivative.subs(zip(direction, w, strict=True)) / math.factorial(k)


def loss_expansion(
    model: nn.Module,
    inputs: Tensor,
    targets: Tensor,
    noise: Noise,
    *,
    loss: Callable[[Tensor, Tensor], Scalar] = functional.cross_entropy,
    order: int = 2,
) -> Annotated[FloatArray, "order"]:
    """Return [L₀, R₁, ..., R_order] on one batch, by automatic differentiation.

    R_k is the k-th Taylor coefficient, at t = 0, of the loss under the noise tε. The model is taken
    in evaluation mode, and does not change. With σ for every sample's noise, R₂ is its mean over
    ε, ½σ² wᵀ⟨H⟩w. Derivatives do not see the kinks of a ReLU, so for such a network the series
    holds only while no unit changes sign.

    Args:
        model: A module with exactly one `NoiseNode`.
        inputs: A batch.
        targets: Its targets.
        noise: ε, (samples,).
        loss: Maps outputs and targets to one number.
        order: The last term.

    Examples:
        >>> node = NoiseNode(1, sigma=1.0)
        >>> _ = nn.init.constant_(node.weight, 3.0)
        >>> x, y = torch.ones(1, 1), torch.zeros(1, 1)  # the loss is (1 + 3ε)²
        >>> loss_expansion(node, x, y, torch.ones(1), loss=functional.mse_loss).tolist()
        [1.0, 6.0, 9.0]
    """
    order = whole("order", order, 0, _HIGHEST_NUMERICAL_ORDER)
    node = _only_node(model)
    noise = torch.as_tensor(noise, dtype=node.weight.dtype, device=node.weight.device)
    if noise.shape != inputs.shape[:1]:
        raise InputError(f"noise must have shape ({len(inputs)},), got {tuple(noise.shape)}")
    strength = noise.new_zeros((), requires_grad=True)  # the t of the docstring
    with (
        torch.enable_grad(),
        full_precision,
        sdpa_kernel(SDPBackend.MATH),  # the fused attention kernels have no second derivative
        in_mode(model, training=False),
        node.held(strength * noise),
    ):
        value = loss(model(inputs), targets)
        if value.ndim > 0:
            raise InputError(f"loss must return one number, got shape {tuple(value.shape)}")
        return _taylor_coefficients(value, strength, order)


def _only_node(model: nn.Module) -> NoiseNode:
    nodes = [module for module in model.modules() if isinstance(module, NoiseNode)]
    if len(nodes) != 1:
        raise InputError(f"the model must have one noise node (attach_noise), got {len(nodes)}")
    return nodes[0]


def _taylor_coefficients(
    value: Scalar, variable: Scalar, order: int
) -> Annotated[FloatArray, "order"]:
    """Coefficient k is the derivative of coefficient k − 1, divided by k."""
    coefficients = [value]
    for k in range(1, order + 1):
        previous = coefficients[-1] + 0 * variable  # a constant has no graph to differentiate
        (derivative,) = torch.autograd.grad(previous, variable, create_graph=True)
        coefficients.append(derivative / k)
    return np.array([coefficient.item() for coefficient in coefficients])
