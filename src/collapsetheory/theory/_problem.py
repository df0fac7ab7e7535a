"""The problem: a deep unconstrained features model and its objective."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.checks import choice, number, positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory.theory._arithmetic import FLOAT, Arithmetic, Number, as_typed

MAX_L, MAX_K, MAX_N = 10**5, 10**9, 10**12
DECAYS = (1e-100, 1e100)
LOSSES = ("squared", "cross-entropy")


class Parts(NamedTuple):
    """The two terms of the objective."""

    fit: float
    penalty: float


@dataclass(frozen=True)
class DUFM:
    r"""A deep unconstrained features model with `L` weight matrices and `K` classes.

    By default it is the ReLU model with squared loss of Súkeník, Mondelli and Lampert (2024):

    $$F = \frac{1}{2N}\|W_L\,\sigma(W_{L-1}\cdots\sigma(W_1H_1)) - Y\|^2
        + \sum_l\frac{\lambda_l}{2}\|W_l\|^2 + \frac{\lambda_H}{2}\|H_1\|^2.$$

    Weights are a list ``[H1, W1, ..., WL]``, with the bias vector last if there is one. `H1` has
    one column a sample, grouped by class.

    Args:
        L: The number of weight matrices.
        K: The number of classes.
        n: Samples in each class, or a list of the `K` class sizes.
        weight_decay: One value for all layers, or a list of `L`.
        feature_decay: The decay of `H1`. It defaults to `weight_decay` if that is one value.
        loss: With "cross-entropy", the fit is the mean cross-entropy of the outputs.
        activation: With "linear", there are no ReLUs.
        bias: Add a bias to the last layer.
        bias_decay: The bias's decay. It is free at 0.
        nonnegative: Require ``H1 >= 0``.
        width: The most neurons that a layer may have. The default is no limit.

    Examples:
        >>> p = DUFM(L=1, K=2, weight_decay=0.25)
        >>> p.objective([np.eye(2), np.eye(2)])
        0.5
    """

    L: int
    K: int
    n: int | Sequence[int] = 1
    weight_decay: float | Sequence[float] = 1e-3
    feature_decay: float = None  # type: ignore[assignment]
    _: KW_ONLY
    loss: Literal["squared", "cross-entropy"] = "squared"
    activation: Literal["relu", "linear"] = "relu"
    bias: bool = False
    bias_decay: float = 0.0
    nonnegative: bool = False
    width: int | None = None

    def __post_init__(self) -> None:
        choice("loss", self.loss, LOSSES)
        choice("activation", self.activation, ("relu", "linear"))
        L = whole("L", self.L, most=MAX_L)
        K = whole("K", self.K, 1 if self.loss == "squared" else 2, MAX_K)
        decay = _one_or_each("weight_decay", self.weight_decay, L, "layer", check_decay)
        if self.feature_decay is None and isinstance(decay, tuple):
            raise InputError("feature_decay is required when weight_decay lists one value a layer")
        n = _one_or_each("n", self.n, K, "class", lambda name, x: whole(name, x, most=MAX_N))
        feature_decay = decay if self.feature_decay is None else self.feature_decay
        cleaned = {
            "L": L,
            "K": K,
            "n": n[0] if isinstance(n, tuple) and len(set(n)) == 1 else n,
            "weight_decay": decay,
            "feature_decay": check_decay("feature_decay", feature_decay),
            "bias": bool(choice("bias", self.bias, (False, True))),
            "bias_decay": number("bias_decay", self.bias_decay, 0, DECAYS[1]),
            "nonnegative": bool(choice("nonnegative", self.nonnegative, (False, True))),
            "width": None if self.width is None else whole("width", self.width),
        }
        if self.bias_decay and not self.bias:
            raise InputError(f"bias_decay={self.bias_decay} needs a bias; add bias=True")
        for name, value in cleaned.items():
            object.__setattr__(self, name, value)

    @property
    def weight_decays(self) -> tuple[float, ...]:
        """The decay of each of W1 to WL."""
        decay = self.weight_decay
        return tuple(decay) if isinstance(decay, Sequence) else (decay,) * self.L

    @property
    def decays(self) -> tuple[float, ...]:
        """The decay of each entry of a list of weights."""
        return (self.feature_decay, *self.weight_decays, *[self.bias_decay] * self.bias)

    @property
    def class_sizes(self) -> np.ndarray:
        """The number of samples in each class."""
        return np.broadcast_to(self.n, self.K)

    @property
    def N(self) -> int:
        """The number of samples."""
        return sum(self.n) if isinstance(self.n, Sequence) else self.n * self.K

    @property
    def labels(self) -> np.ndarray:
        """The class of each column of H1."""
        return np.repeat(np.arange(self.K), self.class_sizes)

    @cached_property
    def mean_decay(self) -> float:
        r"""$\bar\lambda = (n\lambda_H\lambda_1\cdots\lambda_L)^{1/(L+1)}$, with $n = N/K$.

        Optimal losses depend on the decays through this number alone.
        """
        return float(self.mean_decay_in(FLOAT))

    def mean_decay_in(self, m: Arithmetic) -> Number:
        """`mean_decay` in any arithmetic."""
        return m.exp(self.log_decay_product(m) / (self.L + 1))

    def log_decay_product(self, m: Arithmetic) -> Number:
        """The logarithm of the product in `mean_decay`, which itself underflows at depth."""
        counts = Counter((self.feature_decay, *self.weight_decays))
        logs = [count * m.log(m.number(as_typed(decay))) for decay, count in counts.items()]
        return m.log(m.number(self.N) / self.K) + (math.fsum(logs) if m is FLOAT else sum(logs))

    @property
    def departures(self) -> dict[str, str]:
        """The arguments that make this a variant of the default model, each described."""
        departs = {
            "loss": self.loss != "squared",
            "activation": self.activation != "relu" and self.L > 1,
            "bias": self.bias,
            "n": isinstance(self.n, Sequence),
            "nonnegative": self.nonnegative,
            "width": self.width is not None,
        }
        return {
            name: "unequal class sizes" if name == "n" else f"{name}={getattr(self, name)!r}"
            for name in departs
            if departs[name]
        }

    def require(self, purpose: str, *allowed: str) -> None:
        """Raise if the problem departs from the default model in a way that is not `allowed`."""
        if refused := [text for name, text in self.departures.items() if name not in allowed]:
            raise InputError(
                f"{purpose} does not apply to a problem with {' and '.join(refused)}. "
                "ct.optimum covers the variants whose optimum is known, and ct.train covers all"
            )

    def require_width(self, purpose: str, needed: int) -> None:
        """Raise if the problem allows fewer neurons than `needed`."""
        if self.width is not None and self.width < needed:
            raise InputError(
                f"{purpose} needs a width of {needed}, and the problem has {self.width}"
            )

    def objective(self, weights: Sequence[ArrayLike]) -> float:
        """Return F at ``[H1, W1, ..., WL]``, in float64."""
        return sum(self.parts(weights))

    def parts(self, weights: Sequence[ArrayLike]) -> Parts:
        """Return the fit and the penalty, whose sum is the objective."""
        w = self.checked(weights)
        outputs, exponent = w[0], 0
        for l, W in enumerate(w[1 : self.L + 1], 1):
            # Powers of two are carried apart, as uneven layers can overflow on the way.
            shift = math.frexp(np.abs(outputs).max(initial=0))[1]
            outputs, exponent = W @ np.ldexp(outputs, -shift), exponent + shift
            outputs = self._activate(outputs) if l < self.L else np.ldexp(outputs, exponent)
        if self.bias:
            outputs += w[-1][:, None]
        penalty = sum(decay * np.vdot(x, x) for decay, x in zip(self.decays, w, strict=True)) / 2
        return Parts(float(self.sample_fits(outputs).mean()), float(penalty))

    def sample_fits(self, outputs: np.ndarray) -> np.ndarray:
        """Return each sample's loss, given the K x N outputs."""
        own = (self.labels, np.arange(self.N))
        if self.loss == "squared":
            errors = outputs.copy()
            errors[own] -= 1
            return (errors**2).sum(0) / 2
        return np.logaddexp.reduce(outputs - outputs[own], axis=0)

    def features(self, weights: Sequence[ArrayLike]) -> list[np.ndarray]:
        """Return H1 to HL, the input of each weight matrix, with samples in columns."""
        w = self.checked(weights)
        layers = [w[0]]
        for W in w[1 : self.L]:
            layers.append(self._activate(W @ layers[-1]))
        return layers

    def class_means(self, features: np.ndarray) -> np.ndarray:
        """Average the columns of a layer over each class."""
        sizes = self.class_sizes
        return np.add.reduceat(features, np.cumsum(sizes) - sizes, axis=-1) / sizes

    def checked(self, weights: Sequence[ArrayLike]) -> list[np.ndarray]:
        """Return the weights as float64 arrays, or raise an error that names the layer."""
        names = ["H1", *(f"W{l}" for l in range(1, self.L + 1)), *["the bias"] * self.bias]
        weights = list(weights) if isinstance(weights, Iterable) else [weights]
        if len(weights) != len(names):
            raise InputError(
                f"weights must be the {len(names)} arrays from H1 to {names[-1]}, "
                f"got {len(weights)}"
            )
        w = [real_array(*pair, 1 if pair[0] == "the bias" else 2) for pair in zip(names, weights)]  # noqa: B905
        columns = self.N
        for l, (name, x) in enumerate(zip(names, w[: self.L + 1], strict=False)):
            if x.shape[1] != columns:
                reason = f"row of {names[l - 1]}" if l else "sample"
                raise InputError(
                    f"{name} must have {columns} columns, one a {reason}, got shape {x.shape}"
                )
            columns = len(x)
            if l < self.L and columns > (self.width or columns):
                raise InputError(f"{name} must have at most width={self.width} rows, got {columns}")
        for name, x in zip(names[self.L :], w[self.L :], strict=True):
            if len(x) != self.K:
                raise InputError(f"{name} must have K={self.K} rows, got shape {x.shape}")
        if self.nonnegative and (w[0] < 0).any():
            raise InputError(f"H1 must be non-negative in this problem, got {w[0].min():g}")
        return w

    def _activate(self, x: np.ndarray) -> np.ndarray:
        return np.maximum(x, 0) if self.activation == "relu" else x


def check_decay(name: str, value: Any) -> float:
    """Return a decay as a float, if it is in the supported range."""
    return number(name, positive(name, value), *DECAYS)


def real_array(name: str, value: Any, ndim: int = 2) -> np.ndarray:
    """Return `value` as a finite float64 array with `ndim` axes."""
    try:
        array = np.asarray(value.detach().cpu().double() if hasattr(value, "detach") else value)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds {array.dtype}")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    if array.ndim != ndim:
        raise InputError(f"{name} must have {ndim} axes, got shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but it holds NaN or infinity")
    return array


def _one_or_each(name: str, value: Any, count: int, unit: str, check: Callable) -> Any:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        return check(name, value)
    if len(value) != count:
        raise InputError(f"{name} must list {count} values, one a {unit}, got {len(value)}")
    return tuple(check(f"{name}[{i}]", x) for i, x in enumerate(value))
