"""The problem: a deep unconstrained features model and its objective."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Number, as_typed
from collapsetheory.theory.blocks import Cell
from collapsetheory.theory.losses import LOSSES, Loss, LossName, loss_named
from collapsetheory.theory.model._architecture import Architecture
from collapsetheory.theory.model._arguments import Activation, checked_fields
from collapsetheory.theory.model._weights import MAX_ENTRIES, Weights

_ENTRIES_AT_ONCE = 2**21  # of one layer, while the network runs: 16 MiB
# A problem's text and its pickle name these only where they are set.
_NAMED_IF_SET = (
    "residual",
    "layer_norm",
    "layer_norm_eps",
    "hidden_bias",
    "negative_slope",
    "label_smoothing",
)


class Parts(NamedTuple):
    """The two terms of the objective."""

    fit: float
    penalty: float


@dataclass(frozen=True, repr=False)
class DUFM:
    r"""A deep unconstrained features model with `L` weight matrices and `K` classes.

    By default it is the ReLU model with squared loss of Súkeník, Mondelli and Lampert (2024):

    $$F = \frac{1}{2N}\|W_L\,\sigma(W_{L-1}\cdots\sigma(W_1H_1)) - Y\|^2
        + \sum_l\frac{\lambda_l}{2}\|W_l\|^2 + \frac{\lambda_H}{2}\|H_1\|^2.$$

    Weights are a list ``[H1, W1, ..., WL]``, then the hidden biases b1 to b(L−1) and the last
    layer's bias, if it has them. `H1` has one column a sample, grouped by class.

    Args:
        L: The number of weight matrices.
        K: The number of classes.
        n: Samples in each class, or a list of the `K` class sizes.
        weight_decay: One value for all layers, or a list of `L`. Any decay may be 0.
        feature_decay: The decay of `H1`. It defaults to `weight_decay` if that is one value.
        loss: With "cross-entropy", the fit is the mean cross-entropy of the outputs.
        activation: With "linear", there are no ReLUs. "leaky-relu" has `negative_slope`.
        bias: Add a bias to the last layer.
        bias_decay: The decay of every bias. They are free at 0.
        nonnegative: Require ``H1 >= 0``.
        width: The most neurons that a layer may have. The default is no limit.
        residual: Give each hidden layer a shortcut, H + σ(WH + b). All then have one width.
        layer_norm: Apply LayerNorm, with no gain or shift, to H1 and after each hidden layer.
        layer_norm_eps: What it adds to the variance.
        hidden_bias: Add a bias to each of the layers 1 to L − 1.
        negative_slope: The leaky ReLU's slope below zero, from 0 to 1.
        label_smoothing: With ε, the targets of either loss are (1 − ε)Y + ε/K.

    Examples:
        >>> p = DUFM(L=1, K=2, weight_decay=0.25)
        >>> p.objective([np.eye(2), np.eye(2)])
        0.5
    """

    L: int
    K: int
    n: int | Sequence[int] = 1
    weight_decay: float | Sequence[float] = 1e-3
    feature_decay: float = None  # type: ignore[assignment]  # it is a float once initialised
    _: KW_ONLY
    loss: LossName = "squared"
    activation: Activation = "relu"
    bias: bool = False
    bias_decay: float = 0.0
    nonnegative: bool = False
    width: int | None = None
    residual: bool = False
    layer_norm: bool = False
    layer_norm_eps: float = 1e-5
    hidden_bias: bool = False
    negative_slope: float = 0.01
    label_smoothing: float = 0.0

    def __post_init__(self) -> None:
        for name, value in checked_fields(vars(self)).items():
            object.__setattr__(self, name, value)
        for name, needed, is_given in (
            ("bias_decay", "a bias; add bias=True", self.bias or self.hidden_bias),
            ("layer_norm_eps", "layer_norm=True", self.layer_norm),
            ("negative_slope", "activation='leaky-relu'", self.activation == "leaky-relu"),
        ):
            if self._is_set(name) and not is_given:
                raise InputError(f"{name}={getattr(self, name)} needs {needed}")

    def __repr__(self) -> str:
        stated = self.__getstate__()
        names = [field.name for field in fields(self) if field.name in stated]
        return f"DUFM({', '.join(f'{name}={stated[name]!r}' for name in names)})"

    def __getstate__(self) -> dict[str, object]:
        """A sweep knows its finished jobs by this state, so an unused variant adds nothing."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in _NAMED_IF_SET or self._is_set(name)
        }

    def _is_set(self, name: str) -> bool:
        return bool(getattr(self, name) != getattr(DUFM, name))

    @property
    def architecture(self) -> Architecture:
        """The network's layers, apart from its loss and decays."""
        slopes = {"relu": 0.0, "linear": 1.0, "leaky-relu": self.negative_slope}
        first_biased = 1 if self.hidden_bias else self.L
        return Architecture(
            L=self.L,
            slope=slopes[self.activation],
            residual=self.residual and self.L > 1,
            norm_eps=self.layer_norm_eps if self.layer_norm else None,
            biased=range(first_biased, self.L + 1 if self.bias else self.L),
        )

    @property
    def loss_function(self) -> Loss:
        """The object of the loss that `loss` names."""
        return loss_named(self.loss)

    @property
    def is_linear(self) -> bool:
        """Whether the network has no ReLU. With one weight matrix it never has."""
        return self.L == 1 or self.activation == "linear"

    @property
    def is_balanced(self) -> bool:
        """Whether all classes have the same size."""
        return not isinstance(self.n, Sequence)

    def allows_width(self, needed: int) -> bool:
        """Whether a layer may have so many neurons."""
        return self.width is None or needed <= self.width

    @property
    def class_sizes(self) -> Annotated[IntArray, "class"]:
        """The number of samples in each class."""
        return np.broadcast_to(self.n, self.K)

    @property
    def N(self) -> int:
        """The number of samples."""
        return sum(self.n) if isinstance(self.n, Sequence) else self.n * self.K

    @property
    def labels(self) -> Annotated[IntArray, "sample"]:
        """The class of each column of H1."""
        return np.repeat(np.arange(self.K), self.class_sizes)

    @property
    def weight_decays(self) -> tuple[float, ...]:
        """The decay of each of W1 to WL."""
        decay = self.weight_decay
        return tuple(decay) if isinstance(decay, Sequence) else (decay,) * self.L

    @property
    def decays(self) -> tuple[float, ...]:
        """The decay of each entry of a list of weights."""
        of_biases = (self.bias_decay,) * len(self.architecture.biased)
        return (self.feature_decay, *self.weight_decays, *of_biases)

    @property
    def collapsed_decays(self) -> Annotated[FloatArray, "factor"]:
        """Those of M1 and W1 to WL, where a class mean pays for the N/K samples of a mean class."""
        return np.array([self.N / self.K * self.feature_decay, *self.weight_decays])

    @property
    def has_zero_decay(self) -> bool:
        """Whether H1 or a weight matrix is free. There may then be no minimiser."""
        decay = self.weight_decay
        return not (self.feature_decay and (all(decay) if isinstance(decay, Sequence) else decay))

    @cached_property
    def mean_decay(self) -> float:
        r"""$\bar\lambda = (n\lambda_H\lambda_1\cdots\lambda_L)^{1/(L+1)}$, with $n = N/K$.

        Without shortcuts, LayerNorm or hidden biases, optimal losses depend on the decays through
        this number alone.
        """
        return 0.0 if self.has_zero_decay else float(self.mean_decay_in(FLOAT))

    def mean_decay_in(self, m: Arithmetic) -> Number:
        """Return `mean_decay` in the arithmetic `m`: as a float, to many digits or exactly."""
        return self.cell(m).mean_decay(m)

    def log_decay_product(self, m: Arithmetic) -> Number:
        """Return the logarithm of the product in `mean_decay`, in the arithmetic `m`.

        The product itself underflows at depth.
        """
        if self.has_zero_decay:
            raise InputError("the closed forms need every decay above 0. ct.train takes a zero")
        repeats = Counter((self.feature_decay, *self.weight_decays))
        logs = [count * m.log(m.number(as_typed(decay))) for decay, count in repeats.items()]
        total = math.fsum(logs) if m is FLOAT else sum(logs)
        return m.log(m.number(self.N) / self.K) + total

    def cell(self, arithmetic: Arithmetic = FLOAT) -> Cell:
        """Return the three numbers on which a construction's loss depends."""
        return Cell(self.L, self.K, self.log_decay_product(arithmetic))

    @property
    def departures(self) -> dict[str, str]:
        """The arguments that make this a variant of the default model, each described.

        "activation" stands for linear layers, and "negative_slope" for the leaky ReLU.
        """
        has_hidden_layers = self.L > 1
        departs = {
            "loss": self.loss != LOSSES[0],
            "activation": self.activation == "linear" and has_hidden_layers,
            "bias": self.bias,
            "n": not self.is_balanced,
            "nonnegative": self.nonnegative,
            "width": self.width is not None,
            "residual": self.residual and has_hidden_layers,
            "layer_norm": self.layer_norm,
            "hidden_bias": self.hidden_bias and has_hidden_layers,
            "negative_slope": self.activation == "leaky-relu" and has_hidden_layers,
            "label_smoothing": self.label_smoothing > 0,
            "zero_decay": self.has_zero_decay,
        }
        in_words = {
            "n": "unequal class sizes",
            "negative_slope": "activation='leaky-relu'",
            "zero_decay": "a decay of zero",
        }
        return {
            name: in_words.get(name) or f"{name}={getattr(self, name)!r}"
            for name in departs
            if departs[name]
        }

    def require(self, purpose: str, *allowed: str) -> None:
        """Raise if the problem departs from the default model in a way that is not `allowed`."""
        refused = [text for name, text in self.departures.items() if name not in allowed]
        if refused:
            raise InputError(
                f"{purpose} does not apply to a problem with {' and '.join(refused)}. "
                "ct.optimum covers the variants whose optimum is known, and ct.train covers all"
            )

    def require_width(self, purpose: str, needed: int) -> None:
        """Raise if the problem allows fewer neurons than `needed`."""
        if not self.allows_width(needed):
            raise InputError(
                f"{purpose} needs a width of {needed}, and the problem has {self.width}"
            )

    def objective(self, weights: Sequence[ArrayLike]) -> float:
        """Return F at ``[H1, W1, ..., WL]``, in float64."""
        return sum(self.parts(weights))

    def parts(self, weights: Sequence[ArrayLike]) -> Parts:
        """Return the fit and the penalty, whose sum is the objective."""
        arrays = self.checked(weights)
        fit, labels = 0.0, self.labels
        for samples, outputs in self._outputs_by_part(arrays):
            fits = self.loss_function.sample_fits(outputs, labels[samples], self.label_smoothing)
            fit += fits.sum() / self.N
        squares = (np.vdot(array, array) for array in arrays)
        penalty = sum(decay * square for decay, square in zip(self.decays, squares, strict=True))
        return Parts(float(fit), float(penalty / 2))

    def sample_fits(
        self, outputs: Annotated[FloatArray, "class", "sample"]
    ) -> Annotated[FloatArray, "sample"]:
        """Return each sample's loss, given the K x N outputs."""
        return self.loss_function.sample_fits(outputs, self.labels, self.label_smoothing)

    def outputs(self, weights: Sequence[ArrayLike]) -> Annotated[FloatArray, "class", "sample"]:
        """Return the network's K x N outputs, unless they are too many to hold."""
        if self.K * self.N > MAX_ENTRIES:
            raise InputError(
                f"the K x N outputs would have {self.K * self.N:,} entries, and the limit is "
                f"{MAX_ENTRIES:,}. `objective` and `parts` work at any size"
            )
        return np.hstack([outputs for _, outputs in self._outputs_by_part(self.checked(weights))])

    def _outputs_by_part(self, arrays: Weights) -> Iterator[tuple[slice, FloatArray]]:
        """Yield some samples at a time and their outputs, which saves both memory and time."""
        H1, *later = arrays
        step = max(_ENTRIES_AT_ONCE // max(map(len, arrays)), 1)
        for first in range(0, self.N, step):
            samples = slice(first, first + step)
            yield samples, self.architecture.outputs([H1[:, samples], *later])

    def features(
        self, weights: Sequence[ArrayLike]
    ) -> list[Annotated[FloatArray, "neuron", "sample"]]:
        """Return H1 to HL, the input of each weight matrix, with samples in columns.

        With LayerNorm each is normalised, and so is the first.
        """
        return self.architecture.features(self.checked(weights))

    def class_means(
        self, features: Annotated[FloatArray, "neuron", "sample"]
    ) -> Annotated[FloatArray, "neuron", "class"]:
        """Average the columns of a layer over each class."""
        sizes = self.class_sizes
        sums: FloatArray = np.add.reduceat(features, np.cumsum(sizes) - sizes, axis=-1)
        return sums / sizes

    def checked(self, weights: Sequence[ArrayLike]) -> Weights:
        """Return the weights as float64 arrays, or raise an error that names the layer."""
        arrays = self.architecture.checked(weights, self.K, self.N, self.width)
        if self.nonnegative and (arrays[0] < 0).any():
            raise InputError(f"H1 must be non-negative in this problem, got {arrays[0].min():g}")
        return arrays


def check_problem(p: object) -> None:
    """Raise unless `p` is a problem."""
    if not isinstance(p, DUFM):
        raise InputError(f"p must be a problem, such as ct.DUFM(L=4, K=10), got {shown(p)}")
