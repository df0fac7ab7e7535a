"""Sufficient statistics of labelled features, gathered batch by batch in float64."""

from functools import cached_property
from typing import Any

import numpy as np

from collapsetheory._core import ranks
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import DOUBLE, Precision, Rounding
from collapsetheory.measure import geometry
from collapsetheory.measure._input import UndefinedError, counted, same_samples, spans

_BLOCK = 2**16  # values converted at a time, so that they stay in the cache
_PROJECTED = 2**19
EPSILON = np.finfo(float).eps


class _Class:
    """Sums of one class about its first sample, so that offsets cost no precision."""

    def __init__(self, anchor: np.ndarray) -> None:
        self.anchor = anchor.astype(float)
        self.total = np.zeros_like(self.anchor)
        self.squares = 0.0
        self.count = 0
        # By feature, in half precision only: the squares, and how many samples equal the first.
        self.spread: Any = 0.0
        self.ties: Any = 0


class FirstPass:
    """Counts, means and variances by class; with `scatter`, the d × d within-class scatter too."""

    def __init__(self, name: str, precision: Precision = DOUBLE, *, scatter: bool = False) -> None:
        self.name, self.precision = name, precision
        self.classes: dict[Any, _Class] = {}
        self.scatter: Any = 0.0 if scatter else None

    def add(self, X: np.ndarray, labels: np.ndarray) -> "FirstPass":
        """Count a batch."""
        same_samples({self.name: len(X), "labels": len(labels)})
        order = np.argsort(labels, kind="stable")
        order = order[counted(labels)[order]]
        if not order.size:
            return self
        present, starts = np.unique(labels[order], return_index=True)
        blocks = []
        for label, members in zip(present.tolist(), np.split(order, starts[1:]), strict=True):
            if label not in self.classes:
                self.classes[label] = _Class(X[members[0]])
            sums = self.classes[label]
            sums.count += len(members)
            for span in spans(len(members), _BLOCK // X.shape[1]):
                block = X[members[span]].astype(float, copy=False)
                block -= sums.anchor
                sums.total += np.ones(len(block)) @ block
                sums.squares += float(np.vecdot(block, block).sum())
                if self.precision.coarse:
                    sums.spread += np.einsum("ij,ij->j", block, block)
                    sums.ties += np.count_nonzero(block == 0, axis=0)
                if self.scatter is not None:
                    blocks.append(block)
        if blocks:
            block = np.concatenate(blocks)
            self.scatter += block.T @ block
        return self


class Classes:
    """One layer's classes, in the sorted order of their labels, and the measures they determine.

    Σ_W averages over samples. Σ_B and the global mean give every class the same weight.
    """

    def __init__(self, sums: FirstPass) -> None:
        if not sums.classes:
            raise InputError("labels must have at least two classes, got none but -100")
        if len(sums.classes) < 2:
            raise InputError(
                f"labels must have at least two classes, got only {next(iter(sums.classes))!r}"
            )
        self.name = sums.name
        self.labels = np.array(sorted(sums.classes))
        classes = [sums.classes[label] for label in self.labels.tolist()]
        self.counts = np.array([c.count for c in classes])
        anchors = np.array([c.anchor for c in classes])
        shifts = np.array([c.total / c.count for c in classes])
        self.means = anchors + shifts
        self.centred = anchors - anchors[0] + shifts
        self.centred -= self.centred.mean(axis=0)
        squares = np.array([c.squares for c in classes]) / self.counts
        self.variances = np.maximum(squares - np.sum(shifts**2, axis=1), 0.0)
        self.within = None
        if sums.scatter is not None:
            self.within = (sums.scatter - (shifts.T * self.counts) @ shifts) / self.counts.sum()
        # Distances between means below this are rounding errors.
        self.resolution = 16 * EPSILON * np.hypot(np.linalg.norm(anchors), np.sqrt(squares.sum()))
        self.rounding = None  # of input narrower than float64
        if sums.precision.coarse:
            spread = np.array([c.spread / c.count for c in classes]) - shifts**2
            ties = np.array([c.ties / c.count for c in classes])
            self.rounding = Rounding(sums.precision, self.means**2 + spread, ties)
        elif sums.precision != DOUBLE:
            spread = self.variances[:, None] / self.means.shape[1]
            self.rounding = Rounding(sums.precision, self.means**2 + spread)

    def _vanishes(self, M: np.ndarray) -> bool:
        if np.linalg.norm(M) <= self.resolution:
            return True
        return self.rounding is not None and self.rounding.explains(M)

    def distinct(self) -> np.ndarray:
        """The centred means, unless they all coincide."""
        if self._vanishes(self.centred):
            raise UndefinedError(f"undefined: every class has the same mean in {self.name}")
        return self.centred

    def nonzero(self) -> np.ndarray:
        """The means, unless they all vanish."""
        if self._vanishes(self.means):
            raise UndefinedError(f"undefined: every class mean is zero in {self.name}")
        return self.means

    @cached_property
    def spectrum(self) -> np.ndarray:
        """The K singular values of the uncentred means, zeros included."""
        s = np.linalg.svd(self.means, compute_uv=False)
        if self.rounding is not None:
            s[max(self.rounding.rank(self.means), 1) :] = 0.0
        return np.pad(s, (0, len(self.means) - len(s)))

    @cached_property
    def span(self) -> tuple[np.ndarray, np.ndarray]:
        """Singular values of the centred means, and an orthonormal basis (d × rank) of them."""
        basis, s, _ = np.linalg.svd(self.distinct().T, full_matrices=False)
        noise = max(self.resolution, s[0] * len(s) * EPSILON)
        most = len(s) if self.rounding is None else self.rounding.rank(self.centred)
        rank = int(np.clip(np.sum(s[:most] > noise), 1, len(self.means) - 1))
        return s[:rank], np.ascontiguousarray(basis[:, :rank])

    def nc1(self) -> float:
        """tr Σ_W / tr Σ_B."""
        between = np.sum(self.distinct() ** 2) / len(self.means)
        return float(np.average(self.variances, weights=self.counts) / between)

    def nc1_pinv(self, second: "SecondPass | None", tolerance: float = 1e-3) -> float | None:
        """tr(Σ_W Σ_B⁺) / K, if a second pass or Σ_W gives the variance along the axes of Σ_B."""
        s, basis = self.span
        if second is not None:
            along = second.squares / second.count
        elif self.within is not None:
            along = np.maximum(np.sum(basis * (self.within @ basis), axis=0), 0.0)
        else:
            return None
        return float(np.sum((along / s**2)[: max(int(ranks.rank_of(s, tolerance)), 1)]))

    def cdnv(self) -> float:
        """Mean over pairs of classes of (Var + Var′) / (2 ‖μ − μ′‖²)."""
        M = self.distinct()
        K, norms = len(M), np.sum(M**2, axis=1)
        return sum(self._cdnv_rows(M, norms, rows) for rows in spans(K, _PROJECTED // K))

    def _cdnv_rows(self, M: np.ndarray, norms: np.ndarray, rows: slice) -> float:
        K, sizes = len(M), np.add.outer(norms[rows], norms)
        gaps = sizes - 2 * M[rows] @ M.T
        np.fill_diagonal(gaps[:, rows], np.inf)
        for i in np.flatnonzero(np.any(gaps <= 1e-4 * sizes, axis=1)):  # digits cancelled
            near = gaps[i] <= 1e-4 * sizes[i]
            gaps[i, near] = np.sum((M[near] - M[rows][i]) ** 2, axis=1)
        pair = list(divmod(gaps.argmin() + rows.start * K, K))
        slack = 0.0 if self.rounding is None else 2 * self.rounding.errors[pair].sum(axis=0)
        if gaps.min() <= self.resolution**2 or np.all(np.ptp(M[pair], axis=0) <= slack):
            a, b = self.labels[pair].tolist()
            raise UndefinedError(
                f"undefined: classes {a!r} and {b!r} have the same mean in {self.name}"
            )
        return float(np.sum(self.variances[rows, None] / gaps) / (K * (K - 1)))

    def frame_distance(self) -> float:
        """Distance from the Gram matrix of the means to I, both of norm 1."""
        M = self.nonzero()
        if M.shape[1] < len(M):
            return _narrow_distance(M, len(M))
        return _unit_distance(M @ M.T, np.eye(len(M)))

    def etf_distance(self) -> float:
        """Distance from the Gram matrix of the centred means to I − J/K, both of norm 1."""
        M = self.distinct()
        if M.shape[1] < len(M):
            return _narrow_distance(M, len(M) - 1)
        return _unit_distance(M @ M.T, np.eye(len(M)) - 1 / len(M))

    def condition_number(self, tolerance: float = 1e-3) -> float:
        """Of the uncentred means; infinite if their rank is below K."""
        self.nonzero()
        if ranks.rank_of(self.spectrum, tolerance) < len(self.means):
            return float("inf")
        return float(ranks.condition_number_of(self.spectrum))

    def effective_rank(self) -> float:
        """Of the uncentred means."""
        self.nonzero()
        return float(ranks.effective_rank_of(self.spectrum))

    def row_alignment(self, W: np.ndarray) -> float:
        """DNC3 of a weight matrix (out × d) that reads this layer."""
        if not W.any():
            raise UndefinedError(f"undefined: the weight matrix that reads {self.name} is zero")
        return float(geometry.row_alignment(W, self.nonzero().T))

    def nc3(self, W: np.ndarray) -> float:
        """Distance from the centred classifier (K × d) to the centred means, both of norm 1."""
        if not np.ptp(W, axis=0).any():
            raise UndefinedError(f"undefined: the classifier of {self.name} has equal rows")
        return _unit_distance(W - W.mean(axis=0), self.distinct())

    def rows(self, count: int) -> list[int] | None:
        """Each class's row among `count`, if the labels are row numbers or their digits."""
        labels = self.labels.tolist()
        if self.labels.dtype.kind in "US" and not all(
            label.isascii() and label.isdigit() and len(label) < 20 for label in labels
        ):
            return None
        rows = [int(label) for label in labels]
        return rows if len(set(rows)) == len(rows) and 0 <= min(rows) <= max(rows) < count else None


class SecondPass:
    """What needs the final means. Samples are projected on their span: nothing is d × d."""

    def __init__(self, classes: Classes, *, nearest: bool = True) -> None:
        self.classes, self.nearest = classes, nearest
        self.basis = classes.span[1]
        self.origin = classes.means.mean(axis=0) @ self.basis
        self.centres = classes.centred @ self.basis
        self.squares = np.zeros(self.basis.shape[1])
        self.count = self.correct = self.disagreeing = 0

    def add(
        self, X: np.ndarray, labels: np.ndarray, predicted: np.ndarray | None = None
    ) -> "SecondPass":
        """Count a batch. `predicted` is each sample's index among the classes, or -1 if absent."""
        if predicted is not None and predicted.ndim == 2:
            predicted = predicted.argmax(axis=1)
        if not (kept := counted(labels)).all():
            X, labels = X[kept], labels[kept]
            predicted = None if predicted is None else predicted[kept]
        if not len(X):
            return self
        known = self.classes.labels
        index = np.searchsorted(known, labels).clip(max=len(known) - 1)
        if np.any(known[index] != labels):
            raise InputError("the loader must give the same classes on its second pass")
        halves = np.sum(self.centres**2, axis=1) / 2
        space = np.empty(
            (min(max(_PROJECTED // max(X.shape[1], len(known)), 64), len(X)), X.shape[1])
        )
        for span in spans(len(X), len(space)):
            block = space[: span.stop - span.start]
            block[:] = X[span]
            points = block @ self.basis
            points -= self.origin
            if self.nearest:
                nearest = np.argmax(points @ self.centres.T - halves, axis=1)
                self.correct += int(np.sum(nearest == index[span]))
                if predicted is not None:
                    self.disagreeing += int(np.sum(nearest != predicted[span]))
            points -= self.centres[index[span]]
            self.squares += np.einsum("ij,ij->j", points, points)
        self.count += len(X)
        return self


def _narrow_distance(M: np.ndarray, rank: int) -> float:
    G, d = M.T @ M, M.shape[1]
    inside = np.linalg.norm(G / np.linalg.norm(G) - np.eye(d) / rank**0.5)
    return float(np.hypot(inside, (1 - d / rank) ** 0.5))


def _unit_distance(A: np.ndarray, B: np.ndarray) -> float:
    return float(np.linalg.norm(A / np.linalg.norm(A) - B / np.linalg.norm(B)))
