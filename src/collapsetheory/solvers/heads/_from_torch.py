"""Stating a trained head as a problem, and checking the statement against the head."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import number
from collapsetheory._core.errors import InputError
from collapsetheory.solvers.heads._balance import balancing_decay, penalties
from collapsetheory.solvers.heads._criterion import Criterion, criterion_of
from collapsetheory.solvers.heads._fit import HeadFit
from collapsetheory.solvers.heads._layers import NO_ACTIVATION, Network, network_of
from collapsetheory.solvers.heads._replica import replica_of
from collapsetheory.solvers.heads._samples import Samples, sorted_samples
from collapsetheory.solvers.heads._tracing import described
from collapsetheory.theory import DUFM

# Both sides of each check are computed in float64. This leaves room for long sums that cancel.
_AGREEMENT = 1e-9
_ROUNDING_OF_A_FIT = 1e-12  # a cross-entropy near 0 is a difference of numbers near the outputs


def from_torch(
    head: nn.Module,
    H: Tensor | ArrayLike,
    labels: Tensor | ArrayLike,
    *,
    criterion: nn.Module | Callable[..., Tensor],
    weight_decay: float | Sequence[float],
    bias_decay: float | None = None,
    feature_decay: float | None = None,
) -> HeadFit:
    r"""State a trained head and its input as a problem and weights, to hold against the theory.

    With c = `fit.scale`, the head's parameters θ and the problem's objective F,

    $$\mathrm{criterion} + \frac{\mathrm{weight\_decay}}{2}\|\theta\|^2
        = c\,\Big(F - \frac{\lambda_H}{2}\|H_1\|^2\Big).$$

    All three decays mean what `torch.optim.SGD`'s does, and the problem's are these over c. The
    head is read as in evaluation mode, and is left as it was.

    Args:
        head: `Linear` layers, with a ReLU, a leaky ReLU or nothing between them. Hidden layers
            may be blocks ``x + relu(linear(x))``. A LayerNorm without gain or shift may stand
            first and after every hidden layer.
        H: The head's input, with samples in rows, in any order.
        labels: The number of each sample's output, or one-hot targets.
        criterion: An `nn.MSELoss`, against one-hot targets, or an `nn.CrossEntropyLoss`.
        weight_decay: One value, or a list with one for each `Linear`.
        bias_decay: That of the biases, if it is not `weight_decay`.
        feature_decay: That of H. The default balances its penalty with the head's.

    Raises:
        InputError: If no problem has this head or criterion. The message names the part.

    Examples:
        >>> head = nn.Linear(4, 4, bias=False)
        >>> _ = nn.init.eye_(head.weight)
        >>> fit = from_torch(head, np.eye(4), range(4), criterion=nn.MSELoss(), weight_decay=0.01)
        >>> fit.scale, fit.problem.decays, round(fit.gaps["optimum"], 12)
        (0.5, (0.02, 0.02), 0.0032)
    """
    loss = criterion_of(criterion)
    replica = replica_of(head)
    network = network_of(replica)
    samples = sorted_samples(H, labels, network, loss.ignored)
    scale = loss.scale(N=len(samples.order), K=len(samples.class_sizes))
    p = _problem(network, samples, loss)
    p = _with_decays(p, scale, weight_decay, bias_decay)
    weights = p.checked(_weights(p, network, samples))

    stated = p.outputs(weights)
    outputs = _checked_outputs(replica, network, samples, stated)
    fit = float(p.sample_fits(stated).mean())
    penalty = sum(penalties(p, weights))  # H1 has no decay yet
    head_objective = _checked_loss(loss, outputs, p, fit, scale) + scale * penalty

    notes = _passed_over(network, samples)
    if feature_decay is None:
        balanced = balancing_decay(p, weights)
        p = replace(p, feature_decay=max(balanced, 0.0))
        notes.append(_on_feature_decay(p, balanced * scale))
    else:
        p = replace(p, feature_decay=number("feature_decay", feature_decay, least=0) / scale)
    return HeadFit(p, weights, samples.order, scale, head_objective, tuple(notes))


def _problem(network: Network, samples: Samples, loss: Criterion) -> DUFM:
    """Return the problem, with no decays yet."""
    *hidden, last = network.layers
    p = DUFM(
        L=len(network.layers),
        K=len(samples.class_sizes),
        n=samples.class_sizes.tolist(),
        weight_decay=0.0,
        loss=loss.loss,
        label_smoothing=loss.label_smoothing,
        bias=last.bias is not None,
        hidden_bias=any(layer.bias is not None for layer in hidden),
        residual=any(layer.residual for layer in hidden),
        width=max(layer.weight.shape[-1] for layer in network.layers),
    )
    if network.norm_eps is not None:
        p = replace(p, layer_norm=True, layer_norm_eps=network.norm_eps)
    slope = hidden[0].slope if hidden else 0.0
    if slope == NO_ACTIVATION:
        return replace(p, activation="linear")
    return replace(p, activation="leaky-relu", negative_slope=slope) if slope else p


def _with_decays(
    p: DUFM, scale: float, weight_decay: float | Sequence[float], bias_decay: float | None
) -> DUFM:
    """Return the problem with the head's decays, in the problem's scaling."""
    given = replace(p, weight_decay=weight_decay).weight_decay  # the problem checks and tidies it
    if bias_decay is not None:
        bias_decay = number("bias_decay", bias_decay, least=0)
    if isinstance(given, Sequence):
        p = replace(p, weight_decay=[decay / scale for decay in given])
    else:
        p = replace(p, weight_decay=given / scale)
        bias_decay = given if bias_decay is None else bias_decay
    if not p.architecture.biased:
        return p
    if bias_decay is None:
        raise InputError("bias_decay is required when weight_decay lists one value a layer")
    return replace(p, bias_decay=bias_decay / scale)


def _weights(p: DUFM, network: Network, samples: Samples) -> list[ArrayLike]:
    """A hidden layer without a bias, among others that have one, gets zeros."""
    H1 = np.ascontiguousarray(samples.features.reshape(p.N, -1).T)
    biased = [network.layers[l - 1] for l in p.architecture.biased]
    biases = [np.zeros(len(one.weight)) if one.bias is None else one.bias for one in biased]
    return [H1, *(layer.weight for layer in network.layers), *biases]


def _checked_outputs(
    replica: nn.Module, network: Network, samples: Samples, stated: FloatArray
) -> Tensor:
    """Run the head with its hooks, and return its outputs if they are the `stated` ones."""
    expected = torch.from_numpy(stated.T)
    try:
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            outputs = replica(torch.from_numpy(samples.features).clone())  # it may work in place
    except Exception as error:  # of a user's hook, or of torch
        raise _mismatch_error(replica, network, f"it raises {error!r}") from None
    if not isinstance(outputs, Tensor) or outputs.shape != expected.shape:
        raise _mismatch_error(replica, network, f"they are not of shape {tuple(expected.shape)}")
    difference = float((outputs - expected).abs().max())
    if not difference <= _AGREEMENT * float(expected.abs().max()):
        raise _mismatch_error(replica, network, f"they differ by up to {difference:.3g}")
    return outputs


def _mismatch_error(replica: nn.Module, network: Network, finding: str) -> InputError:
    suspects = [
        f"a hook on {described(name, module)}"
        for name, module in replica.named_modules()
        if module._forward_hooks or module._forward_pre_hooks
    ]
    suspects += [f"the reshaping in {place}" for place in network.reshapes]
    cause = " or ".join(suspects) or "a global hook, or an operation in place"
    return InputError(
        f"the head's outputs must be those of its layers, but in float64 on the CPU {finding}. "
        f"The cause may be {cause}; remove it"
    )


def _checked_loss(loss: Criterion, outputs: Tensor, p: DUFM, fit: float, scale: float) -> float:
    """Return the criterion's own value, if it is `scale` times the problem's `fit`."""
    value = loss.value(outputs, torch.from_numpy(p.labels))
    if not math.isclose(value / scale, fit, rel_tol=_AGREEMENT, abs_tol=_ROUNDING_OF_A_FIT):
        raise InputError(
            f"criterion must compute what torch's own does, {scale * fit:.6g}, but this "
            f"{type(loss.module).__name__} gives {value:.6g}. If it is a multiple of torch's, pass "
            "torch's and divide the decays by that factor"
        )
    return value


def _passed_over(network: Network, samples: Samples) -> list[str]:
    notes = []
    if samples.ignored:
        notes.append(f"{samples.ignored:,} samples are left out, as the criterion ignores them.")
    if network.has_dropout:
        notes.append("Dropout is off, as in evaluation, so training had another objective.")
    hidden = network.layers[:-1]
    unbiased = [layer.place for layer in hidden if layer.bias is None]
    if 0 < len(unbiased) < len(hidden):
        notes.append(f"The problem has a bias, here zero, for {', '.join(unbiased)} too.")
    return notes


def _on_feature_decay(p: DUFM, balanced: float) -> str:
    if p.layer_norm:
        return "The features have no decay, as LayerNorm makes their scale free."
    if balanced < 0:
        return "The features have no decay, as the hidden biases outweigh the last layer."
    return f"feature_decay={balanced:.6g}, in the head's scaling, balances the layers."
