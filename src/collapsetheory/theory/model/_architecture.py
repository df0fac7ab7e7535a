"""The layers of a problem's network, and its forward pass in float64."""

import math
from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory.theory.losses import Scores
from collapsetheory.theory.model._weights import Weights, checked_chain, real_array

Signal: TypeAlias = Annotated[FloatArray, "neuron", "sample"]


class Architecture(NamedTuple):
    """What a network computes from ``[H1, W1, ..., WL]`` and the biases that follow them.

    Hidden layer l maps H to N(σ(W_l H + b_l)), or with a shortcut to N(H + σ(W_l H + b_l)). N is
    LayerNorm or the identity, and the first layer reads N(H1).

    Attributes:
        L: The number of weight matrices.
        slope: That of σ below zero: 0 for the ReLU, and 1 for no activation.
        residual: Whether the hidden layers have shortcuts.
        norm_eps: What LayerNorm adds to the variance, or None without LayerNorm.
        biased: The layers, from 1 to L, that have a bias.

    Examples:
        >>> block = Architecture(L=2, slope=0.0, residual=True, norm_eps=None, biased=())
        >>> block.outputs([np.array([[1.0, -1.0]]), np.array([[2.0]]), np.array([[1.0]])])
        array([[ 3., -1.]])
    """

    L: int
    slope: float
    residual: bool
    norm_eps: float | None
    biased: Sequence[int]

    @property
    def has_hidden_bias(self) -> bool:
        """Whether any layer before the last has a bias."""
        return bool(self.biased) and self.biased[0] < self.L

    @property
    def hidden_biases(self) -> slice:
        """Where the hidden layers' biases stand in a list of weights. It may be empty."""
        first = self.L + 1
        return slice(first, first + (self.L - 1 if self.has_hidden_bias else 0))

    @property
    def trading_factors(self) -> list[int]:
        """Which of H1 to WL can grow as another of them shrinks, with the same outputs.

        Any hidden biases between the two grow with the lower one.
        """
        if self.norm_eps is not None:
            return []
        return [0, self.L] if self.residual else list(range(self.L + 1))

    @property
    def is_rescalable(self) -> bool:
        """Whether the outputs stay as they are when one of H1 to WL grows as another shrinks."""
        return not self.residual and self._passes_scale

    def checked(self, weights: Sequence[ArrayLike], K: int, N: int, width: int | None) -> Weights:
        """Return the weights as float64 arrays, or raise an error that names the layer."""
        L = self.L
        names = ["the bias" if l == L else f"b{l}" for l in self.biased]
        given = list(weights) if isinstance(weights, Iterable) else [weights]
        if len(given) != L + 1 + len(names):
            raise InputError(
                f"weights must be the {L + 1 + len(names)} arrays from H1 to "
                f"{names[-1] if names else f'W{L}'}, got {len(given)}"
            )
        arrays = checked_chain(given[: L + 1], N, width)
        if len(arrays[L]) != K:
            raise InputError(f"W{L} must have K={K} rows, got shape {arrays[L].shape}")
        for l, W in enumerate(arrays[1:L], start=1):
            if self.residual and W.shape[0] != W.shape[1]:
                raise InputError(f"W{l} must be square in a residual block, got shape {W.shape}")
        for l, name, value in zip(self.biased, names, given[L + 1 :], strict=True):
            bias = real_array(name, value, ndim=1)
            if len(bias) != len(arrays[l]):
                rows = f"K={K} rows" if l == L else f"{len(arrays[l])} rows, as W{l} has"
                raise InputError(f"{name} must have {rows}, got shape {bias.shape}")
            arrays.append(bias)
        return arrays

    def features(self, weights: Weights) -> list[Signal]:
        """Return the input of each weight matrix."""
        biases = self._biases(weights)
        layers = [self.normalised(weights[0].T).T]
        for l in range(1, self.L):
            layers.append(self._hidden(layers[-1], weights[l], biases.get(l)))
        return layers

    def outputs(self, weights: Weights) -> Annotated[FloatArray, "class", "sample"]:
        """Run the network. Powers of two are carried apart, as uneven layers can overflow."""
        biases = self._biases(weights)
        signal, exponent = self.normalised(weights[0].T).T, 0
        for l, W in enumerate(weights[1 : self.L + 1], start=1):
            if self._passes_scale:
                shift = math.frexp(np.abs(signal).max(initial=0))[1]
                exponent += shift
                signal = np.ldexp(signal, -shift)
            signal = self._hidden(signal, W, biases.get(l)) if l < self.L else W @ signal
        outputs: FloatArray = np.ldexp(signal, exponent)
        return outputs + biases[self.L][:, None] if self.L in biases else outputs

    def layer_output(self, inputs: Scores, preactivations: Scores) -> Scores:
        """Finish a hidden layer, for numpy's or torch's arrays with neurons on the last axis."""
        branch = preactivations
        if self.slope < 1:
            branch = preactivations.clip(min=0)
        if 0 < self.slope < 1:
            branch = branch + self.slope * preactivations.clip(max=0)
        return self.normalised(inputs + branch if self.residual else branch)

    def normalised(self, signal: Scores) -> Scores:
        """Apply the LayerNorm, if there is one, to such an array."""
        if self.norm_eps is None:
            return signal
        centred, root_eps = signal - signal.mean(-1)[..., None], math.sqrt(self.norm_eps)
        unit = abs(centred).mean(-1)[..., None] + root_eps  # in which no square overflows
        scaled = centred / unit
        variance = (scaled**2).mean(-1)[..., None] + (root_eps / unit) ** 2
        result: Scores = scaled / variance**0.5
        return result

    @property
    def _passes_scale(self) -> bool:
        """Whether a multiple of H1 gives that multiple of each layer's features."""
        return self.norm_eps is None and not self.has_hidden_bias

    def _biases(self, weights: Weights) -> dict[int, FloatArray]:
        return dict(zip(self.biased, weights[self.L + 1 :], strict=True))

    def _hidden(self, signal: Signal, W: FloatArray, bias: FloatArray | None) -> Signal:
        product = W @ signal if bias is None else W @ signal + bias[:, None]
        return self.layer_output(signal.T, product.T).T
