"""One similarity measure between two lists of layers, from samples that arrive in batches."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from collapsetheory._core.checks import choice, number, positive
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import DOUBLE, precision_in
from collapsetheory.measure import _cca, _hsic
from collapsetheory.measure._covariance import MAX_BYTES, Covariances, Layers, covariance_size
from collapsetheory.measure._input import UndefinedError, UndefinedWarning, same_samples
from collapsetheory.measure._results import Similarity

METHODS = ("cka", "cca", "svcca", "pwcca")
HELD_BYTES = 2**28  # samples are kept up to this size, or that of the covariances if it is larger
MAX_HELD_BYTES = 4 * 2**30
_FOLDED_ROWS = 1024


@dataclass(frozen=True)
class Method:
    """A similarity measure and its settings."""

    name: str = "cka"
    kernel: str = "linear"
    debiased: bool | None = None
    bandwidth: float = 1.0
    variance: float = 0.99

    def __post_init__(self) -> None:
        choice("method", self.name, METHODS)
        choice("kernel", self.kernel, ("linear", "rbf"))
        number("bandwidth", self.bandwidth, 0.05, 1000)
        number("variance", positive("variance", self.variance), 0, 1)
        if self.debiased is None:
            object.__setattr__(self, "debiased", self.name == "cka")
        if self.debiased and self.name != "cka":
            raise InputError(f"debiased applies only to CKA, got it with {self}")
        for setting, owner, applies in (
            ("kernel", "CKA", self.name == "cka"),
            ("bandwidth", "the rbf kernel", self.kernel == "rbf"),
            ("variance", "SVCCA", self.name == "svcca"),
        ):
            if not applies and getattr(self, setting) != getattr(Method, setting):
                raise InputError(f"{setting} applies only to {owner}, got it with {self}")

    def __str__(self) -> str:
        if self.name != "cka":
            share = f" ({100 * self.variance:g}% of the variance)" if self.name == "svcca" else ""
            return self.name.upper() + share
        kernel = f"RBF (bandwidth {self.bandwidth:g})" if self.kernel == "rbf" else "linear"
        return f"{'debiased ' if self.debiased else ''}{kernel} CKA"


class Comparison:
    """Keeps the samples while they are the smaller summary, and covariances from then on.

    Either way the result is that of all samples at once, whatever the batches were.
    `names` says how messages refer to the layers of each side.
    """

    def __init__(self, method: Method, names: Sequence[Sequence[str]]) -> None:
        self.method, self.names = method, names
        self.held: list[tuple[Layers, Layers]] = []
        self.sums: Covariances | None = None
        self.precisions = [[DOUBLE] * len(side) for side in names]
        self.count = self.held_bytes = 0

    def add(self, A: Layers, B: Layers) -> "Comparison":
        """Count a batch. Pass one list twice to compare layers among themselves."""
        named = zip([*self.names[0], *self.names[1]], [*A, *B], strict=True)
        same_samples({name: len(X) for name, X in named})
        if self.held:
            self._make_room(8 * covariance_size(A, B))
        if not self.count:
            self.precisions = [[precision_in(X) for X in side] for side in (A, B)]
        self.held.append((A, B))
        self.held_bytes += sum(X.nbytes for X in (A if B is A else [*A, *B]))
        self.count += len(A[0])
        return self

    def _make_room(self, covariance_bytes: int) -> None:
        if self.sums is not None:
            if self.count - self.sums.count >= _FOLDED_ROWS:
                self.sums.add(*self._release())
        elif self.method.kernel == "linear" and covariance_bytes <= MAX_BYTES:
            if self.held_bytes > max(HELD_BYTES, covariance_bytes):
                self.sums = Covariances(*self._release(), norms=self.method.debiased)
        elif self.held_bytes > MAX_HELD_BYTES:
            raise InputError(
                f"{self.method} must keep these layers' samples, and they passed the limit of "
                f"{MAX_HELD_BYTES / 2**30:g} GiB at {self.count:,} samples; "
                "use spatial='pool', fewer layers or fewer samples"
            )

    def _release(self) -> tuple[Layers, Layers]:
        held, self.held, self.held_bytes = self.held, [], 0
        if len(held) == 1:
            return held[0]

        def joined(side: int) -> Layers:
            return [np.concatenate(parts) for parts in zip(*(h[side] for h in held), strict=True)]

        A = joined(0)
        return A, A if held[0][0] is held[0][1] else joined(1)

    def finish(self) -> tuple[np.ndarray, list[str]]:
        """The matrix, with NaN where the measure is undefined, and the reasons for those."""
        same_samples({"the features": self.count}, 4 if self.method.debiased else 2)
        A, B = self._release()
        if self.sums is not None:
            self.sums.add(A, B)
        if self.method.name == "cka":
            return self._hsic(A, B).alignment(self.names)
        variance = self.method.variance if self.method.name == "svcca" else None
        if self.sums is None:
            spaces = _cca.from_samples(A, B, variance, self.precisions)
        else:
            spaces = _cca.from_covariances(self.sums, variance, self.precisions)
        summary = spaces.weighted_mean if self.method.name == "pwcca" else spaces.mean
        values, reasons = np.full((len(A), len(B)), np.nan), []
        for i, j in np.ndindex(values.shape):
            try:
                values[i, j] = summary(i, j, (self.names[0][i], self.names[1][j]))
            except UndefinedError as error:
                reasons.append(str(error))
        return values, reasons

    def _hsic(self, A: Layers, B: Layers) -> _hsic.Hsic:
        if self.sums is not None:
            return _hsic.from_covariances(self.sums)
        if self.method.kernel == "rbf":
            return _hsic.gaussian(A, B, self.method.debiased, self.method.bandwidth)
        return _hsic.linear(A, B, self.method.debiased)


def announced(result: Similarity) -> Similarity:
    """Return `result`, after a warning to the public function's caller if it holds a NaN."""
    if result.undefined:
        more = len(result.undefined) - 1
        rest = f" (and {more} more, listed in the result's `undefined`)" if more else ""
        warnings.warn(result.undefined[0] + rest, UndefinedWarning, stacklevel=3)
    return result
