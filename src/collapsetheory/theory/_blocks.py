"""Blocks: collapsed networks whose factors are each known up to a positive scale."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from collapsetheory.theory._arithmetic import FLOAT, Arithmetic, Number
from collapsetheory.theory._citations import DERIVED_HERE
from collapsetheory.theory._noise import denoised

Pairs = Sequence[tuple[Number, Number]]  # squared singular values, with their multiplicities


class Layer(NamedTuple):
    """One of M1 to ML, and the factor (M1, W1, ..., W_{L-1}) that produces it."""

    width: int
    norm: float  # the factor's squared Frobenius norm
    before: Pairs  # the class means' spectrum before the ReLU
    after: Pairs


class Block(ABC):
    """A collapsed network M1, W1, ..., W_{L-1} on K classes."""

    L: int
    K: int
    name: str
    citation: str

    @abstractmethod
    def cost(self, m: Arithmetic) -> Number:
        """C, the product of the factors' squared norms. As a float it can overflow."""

    @abstractmethod
    def spectrum(self, m: Arithmetic) -> Pairs:
        """The K squared singular values of the last class means."""

    @abstractmethod
    def factors(self) -> list[np.ndarray]:
        """M1, W1, ..., W_{L-1}."""

    @abstractmethod
    def layers(self) -> list[Layer]:
        """What is known of each layer without building it."""

    def counted_layers(self, weakest_read: float) -> list[Layer]:
        """The layers without noise, given the least singular value that the classifier reads."""
        return self.layers()

    @abstractmethod
    def log_cost(self, m: Arithmetic) -> Number:
        """log C."""

    @abstractmethod
    def mass(self, m: Arithmetic) -> Number:
        """The sum of the entries of the last class means' inverse Gram matrix."""

    def inverse_trace(self, m: Arithmetic) -> Number:
        """The trace of the last class means' inverse Gram matrix, if they have full rank."""
        return inverse_trace(self.spectrum(m))

    @property
    def full_rank(self) -> bool:
        return all(s > 0 for s, count in self.spectrum(FLOAT) if count)

    def cost_index(self, m: Arithmetic) -> Number:
        """(C sum_i s_i^-2)^(1/(L+1)), if the last class means have full rank."""
        return m.exp((self.log_cost(m) + m.log(self.inverse_trace(m))) / (self.L + 1))

    @abstractmethod
    def last_means(self) -> np.ndarray:
        """The last class means that the factors produce."""

    @property
    def family(self) -> str:
        return self.name.partition("(")[0]

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(layer.width for layer in self.layers())

    def classifier(self, means: np.ndarray, u: float) -> np.ndarray:
        """Ridge regression of the identity on the class means, with penalty 1/u."""
        left, s, right = np.linalg.svd(means, full_matrices=False)
        s = denoised(s, means.shape)
        return (right.T * (u * s / (1 + u * s * s))) @ left.T


class Shape(NamedTuple):
    """The spectra of a construction with one hidden matrix, in any arithmetic.

    Layers 2 to L-1 are a non-negative matrix T, which the ReLU leaves alone. Layer L is a matrix A
    with rows in the row space of T, and then its ReLU.
    """

    hidden: Pairs  # of T, without its zeros
    before: Pairs  # of A
    after: Pairs  # of ReLU(A), all K of them
    exit: Number  # the squared norm of A T^+
    mass: Number  # as in Block.mass

    @property
    def rank(self) -> Number:
        return sum(count for _, count in self.hidden)

    def cost_factors(self, m: Arithmetic, L: Number, shallow: bool) -> Pairs:
        """C as pairs (base, exponent). `shallow` says that L is 2, so that there is no T."""
        if shallow:
            return [(nuclear_norm(m, self.before), 2)]
        return [(nuclear_norm(m, self.hidden), 2), (self.rank, L - 3), (self.exit, 1)]


@dataclass(frozen=True)
class Pattern(Block):
    """A block with a closed form: its `Shape`, and a way to build T and A."""

    L: int
    K: int
    name: str
    rows: tuple[int, int] = field(compare=False)  # the rows of T and of A
    shape: Callable[[Arithmetic], Shape] = field(compare=False, repr=False)
    matrices: Callable[[], tuple[np.ndarray, np.ndarray]] = field(compare=False, repr=False)
    citation: str = DERIVED_HERE

    @cached_property
    def floats(self) -> Shape:
        return self.shape(FLOAT)

    def _shape(self, m: Arithmetic) -> Shape:
        return self.floats if m is FLOAT else self.shape(m)

    def cost(self, m: Arithmetic) -> Number:
        return product(self._shape(m).cost_factors(m, self.L, self.L == 2))

    def log_cost(self, m: Arithmetic) -> Number:
        return log_product(m, self._shape(m).cost_factors(m, self.L, self.L == 2))

    def spectrum(self, m: Arithmetic) -> Pairs:
        return self._shape(m).after

    def mass(self, m: Arithmetic) -> Number:
        return self._shape(m).mass

    def layers(self) -> list[Layer]:
        shape = self.floats
        second = [(s, n) for s, n in (shape.before if self.L == 2 else shape.hidden) if s and n]
        root = [(np.sqrt(s), count) for s, count in second]
        nuclear = nuclear_norm(FLOAT, second)
        layers = [Layer(round(sum(count for _, count in root)), nuclear, root, root)]
        for l in range(2, self.L):
            norm = nuclear if l == 2 else shape.rank
            layers.append(Layer(self.rows[0], norm, shape.hidden, shape.hidden))
        last = Layer(self.rows[1], nuclear if self.L == 2 else shape.exit, *shape[1:3])
        return [*layers, last][: self.L]

    def last_means(self) -> np.ndarray:
        return np.maximum(self.matrices()[1], 0)

    def factors(self) -> list[np.ndarray]:
        T, A = self.matrices()
        left, s, right = np.linalg.svd(A if self.L == 2 else T, full_matrices=False)
        rank = self.layers()[0].width
        left, s, right = left[:, :rank], s[:rank], right[:rank]
        factors = [np.sqrt(s)[:, None] * right, left * np.sqrt(s)]
        if self.L > 2:
            factors += [left @ left.T] * (self.L - 3) + [(A @ right.T / s) @ left.T]
        return factors


def nuclear_norm(m: Arithmetic, spectrum: Pairs) -> Number:
    return sum(count * m.sqrt(s) for s, count in spectrum)


def inverse_trace(spectrum: Pairs) -> Number:
    return sum(count / s for s, count in spectrum)


def product(factors: Pairs) -> Number:
    result = 1
    for base, exponent in factors:
        result = result * base**exponent
    return result


def log_product(m: Arithmetic, factors: Pairs) -> Number:
    return sum(exponent * m.log(base) for base, exponent in factors)


def columns(spectra: Sequence[Pairs]) -> tuple[np.ndarray, np.ndarray]:
    """Lay float spectra side by side, as the scale reduction takes them."""
    table = np.zeros((2, max(map(len, spectra)), len(spectra)))
    for j, spectrum in enumerate(spectra):
        table[:, : len(spectrum), j] = np.transpose(spectrum)
    return table[0], table[1]
