"""A block given by its matrices, whose cost index is computed exactly."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from collapsetheory.theory._arithmetic import FLOAT, Arithmetic, Number
from collapsetheory.theory._blocks import Block, Layer, Pairs
from collapsetheory.theory._citations import FOUND_BY_SEARCH
from collapsetheory.theory._exact import IntegerNetwork
from collapsetheory.theory._noise import counted_values, denoised


class _Pass(NamedTuple):
    """A forward pass in floats."""

    factors: list[np.ndarray]
    before: list[np.ndarray]  # each layer's class means, before its ReLU
    shift: int  # the factors' product is the matrices' over 2^shift


class Witness(Block):
    """M1, W1, ..., W_{L-1} as arrays of integers or floats. A float is the rational that it stores.

    Each factor is divided by a power of two, so that no layer overflows.
    """

    def __init__(
        self, matrices: Sequence[np.ndarray], name: str, citation: str = FOUND_BY_SEARCH
    ) -> None:
        self.citation = citation
        self.matrices, self.name = list(matrices), name
        self.L, self.K = len(matrices), matrices[0].shape[1]

    @cached_property
    def _pass(self) -> _Pass:
        found, means = _Pass([], [], 0), np.empty(0)
        for l, matrix in enumerate(self.matrices):
            factor, first = _normalised(matrix.astype(float))
            before, second = _normalised(factor @ means if l else factor)
            found.factors.append(np.ldexp(factor, -second))
            found.before.append(before)
            found = found._replace(shift=found.shift + first + second)
            means = np.maximum(before, 0) if l else before
        return found

    @cached_property
    def _norms(self) -> list[float]:
        """A zero factor counts as 1: the block is zero whatever it costs."""
        return [np.vdot(factor, factor) or 1.0 for factor in self._pass.factors]

    def factors(self) -> list[np.ndarray]:
        return list(self._pass.factors)

    def last_means(self) -> np.ndarray:
        return np.maximum(self._pass.before[-1], 0 if self.L > 1 else -np.inf)

    def layers(self) -> list[Layer]:
        return [
            Layer(len(x), norm, _pairs(x), _pairs(np.maximum(x, 0) if l else x))
            for l, (x, norm) in enumerate(zip(self._pass.before, self._norms, strict=True))
        ]

    def preactivations(self) -> list[np.ndarray]:
        return list(self._pass.before)

    def counted_layers(self, weakest_read: float) -> list[Layer]:
        stages, weights = [self._pass.before[0]], []
        for W, means in zip(self._pass.factors[1:], self._pass.before[1:], strict=True):
            stages += [means, np.maximum(means, 0)]
            weights += [W, None]
        found = [[(s * s, 1) for s in x] for x in counted_values(stages, weights, weakest_read)]
        spectra = [found[0], *found]
        layers = zip(self.widths, self._norms, spectra[::2], spectra[1::2], strict=True)
        return [Layer(*layer) for layer in layers]

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(map(len, self.matrices))

    @cached_property
    def integers(self) -> IntegerNetwork:
        return IntegerNetwork(self.matrices)

    @cached_property
    def _unit(self) -> Fraction:
        """What turns the integer network's Gram matrix into that of the factors."""
        return Fraction(4) ** -(self._pass.shift + self.integers.shift)

    def cost(self, m: Arithmetic) -> Number:
        return m.number(math.prod(norm or 1 for norm in self.integers.norms) * self._unit)

    def log_cost(self, m: Arithmetic) -> Number:
        return math.fsum(np.log(self._norms)) if m is FLOAT else m.log(self.cost(m))

    @cached_property
    def _spectrum(self) -> Pairs:
        pairs = _pairs(self.last_means())
        return [*pairs, *[(0.0, 1)] * (self.K - len(pairs))]

    def spectrum(self, m: Arithmetic) -> Pairs:
        if m is FLOAT:
            return self._spectrum
        return [(m.number(x * self._unit), n) for x, n in self.integers.eigenvalues(m.bits)]

    def inverse_trace(self, m: Arithmetic) -> Number:
        if m is FLOAT and self.matrices[0].dtype == float:
            return super().inverse_trace(m)
        return m.around(*(x / self._unit for x in self.integers.inverse_trace(m.bits)))

    def mass(self, m: Arithmetic) -> Number:
        if m is FLOAT:
            return np.sum(np.linalg.pinv(self.last_means()).sum(0) ** 2)
        return m.around(*(x / self._unit for x in self.integers.enclosures(m.bits)[1]))


def _normalised(x: np.ndarray) -> tuple[np.ndarray, int]:
    shift = math.frexp(np.abs(x).max())[1]
    return np.ldexp(x, -shift), shift


def _pairs(means: np.ndarray) -> Pairs:
    values = denoised(np.linalg.svd(means, compute_uv=False), means.shape)
    return [(s, 1) for s in (values**2).tolist()]
