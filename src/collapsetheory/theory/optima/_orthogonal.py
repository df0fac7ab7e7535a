"""Orthogonal class means: one neuron for each class."""

from collections import Counter
from typing import Annotated

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory._citations import DANG_LINEAR, DANG_NONNEGATIVE, TIRER_BRUNA
from collapsetheory.theory.arithmetic import Arithmetic, Number, floats
from collapsetheory.theory.model import DUFM, Separable
from collapsetheory.theory.reduction import Form, Term


class Orthogonal(Separable):
    """Each class has a neuron of its own. If the width is short, the largest classes have them.

    Classes of one size share a scale, and small ones vanish first as the decays grow.
    """

    origin = "orthogonal"

    def form(self, arithmetic: Arithmetic, K: Number) -> Form:
        p = self.problem
        # Centring a one-hot target leaves this share of its squared norm.
        gain = (K - 1) / K if p.loss_function.ignores_common_shift else 1
        served = self._served_sizes()
        terms = []
        for n, count in served.items():
            classes = K if count == p.K else count  # K may be a symbol
            relative_size = arithmetic.number(n * p.K) / p.N
            terms.append(Term(classes, classes * relative_size / K, gain, relative_size))
        # Only the squared loss allows a short width here. A sample without a neuron then costs 1/2.
        unserved = p.N - sum(n * count for n, count in served.items())
        return Form(p.loss_function.scale_fit(K), terms, arithmetic.number(unserved) / (2 * p.N))

    def class_vectors(self) -> Annotated[FloatArray, "neuron", "class"]:
        largest_first = np.argsort(-self.problem.class_sizes, kind="stable")
        vectors = np.zeros((self.width, self.problem.K))
        vectors[np.arange(self.width), largest_first[: self.width]] = 1
        return vectors

    def output_vectors(self, vectors: FloatArray) -> Annotated[FloatArray, "class", "neuron"]:
        if not self.problem.loss_function.ignores_common_shift:
            return vectors.T
        K = self.problem.K
        return floats((vectors.T - 1 / K) * np.sqrt(K / (K - 1)))

    def _served_sizes(self) -> dict[int, int]:
        """How many classes of each size have a neuron, the largest size first."""
        p = self.problem
        served = min(p.width or p.K, p.K)
        if isinstance(p.n, int):
            return {p.n: served}
        return Counter(sorted(p.n, reverse=True)[:served])


def orthogonal_source(p: DUFM) -> str:
    """Return who derived the orthogonal solution of a problem without ReLUs."""
    if p.loss_function.ignores_common_shift:
        return DANG_NONNEGATIVE
    is_plain = p.L == 1 and p.is_balanced and p.allows_width(p.K)
    return TIRER_BRUNA if is_plain else DANG_LINEAR
