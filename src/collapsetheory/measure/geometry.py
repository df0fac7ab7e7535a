"""Measures of spectra, weights and Gram matrices, without validation: NaN means undefined.

All but `gram_distance` are batched over any leading axes.
"""

import numpy as np
from numpy.typing import ArrayLike

_BEAM_WORK = 2e7  # the beam's width times K³; fixes the cost of a match up to K of about 270
_WIDEST_BEAM = 256
_POLISHED = 8


@np.errstate(all="ignore")
def row_alignment(W: ArrayLike, M: ArrayLike) -> np.ndarray:
    """Mean cosine from each row of W to its closest class mean, weighted by squared row norm.

    W is (..., out, d) and M is (..., d, K), with the class means in columns. A zero mean is
    nobody's closest. Deep neural collapse gives 1.
    """
    W, M = np.asarray(W, dtype=float), np.asarray(M, dtype=float)
    rows, means = np.linalg.norm(W, axis=-1), np.linalg.norm(M, axis=-2, keepdims=True)
    parts = np.array_split(W, 1 + W.shape[-2] * M.shape[-1] // 2**19, axis=-2)
    closest = np.concatenate(
        [np.where(means == 0, -np.inf, part @ M / means).max(axis=-1) for part in parts], axis=-1
    )
    value = np.sum(rows * closest, axis=-1) / np.sum(rows**2, axis=-1)
    return np.where(np.isfinite(value), np.clip(value, -1.0, 1.0), np.nan)[()]


@np.errstate(all="ignore")
def gram_distance(G: ArrayLike, reference: ArrayLike) -> tuple[float, np.ndarray]:
    """Frobenius distance between two K × K Gram matrices of norm 1, over relabellings.

    Returns the distance and the `order` for which ``G[np.ix_(order, order)]`` attains it. The
    minimum is a quadratic assignment problem, searched by a beam and then by exchanges, so the
    distance is an upper bound on it.
    """
    A, R = _unit(G), _unit(reference)
    order = np.arange(len(A))
    if np.isfinite(A + R).all() and not (_symmetric(A) or _symmetric(R)):
        polished = [_exchanged(A, R, start) for start in [order, *_beam(A, R)[:_POLISHED]]]
        order = min(polished, key=lambda p: float(np.linalg.norm(A[np.ix_(p, p)] - R)))
    return float(np.linalg.norm(A[np.ix_(order, order)] - R)), order


def _unit(G: ArrayLike) -> np.ndarray:
    G = np.asarray(G, dtype=float)
    G = G / np.abs(G).max()
    return G / np.linalg.norm(G)


def _symmetric(G: np.ndarray) -> bool:
    """Whether no relabelling changes G, a matrix of norm 1."""
    return len(G) < 2 or max(np.ptp(np.diag(G)), np.ptp(G[~np.eye(len(G), dtype=bool)])) < 1e-15


def _visiting_order(R: np.ndarray) -> list[int]:
    """Each next class is the one that those before it tell apart from the most others."""
    resolution = 0.05 * R[~np.eye(len(R), dtype=bool)].var() + 1e-30
    apart = np.subtract.outer(np.diag(R), np.diag(R)) ** 2
    left, visited = list(range(len(R))), []
    while left:
        lookalikes = np.sum(apart[np.ix_(left, left)] < resolution, axis=1)
        visited.append(left.pop(int(lookalikes.argmin())))
        apart += np.subtract.outer(R[visited[-1]], R[visited[-1]]) ** 2
    return visited


def _beam(A: np.ndarray, R: np.ndarray) -> np.ndarray:
    """Match R's classes one at a time, keeping the cheapest partial matches; best first."""
    K = len(A)
    width = int(np.clip(_BEAM_WORK / K**3, 1, _WIDEST_BEAM))
    # Sorted rows need no labels, so they warn early of a class matched into the wrong block.
    a, r = np.sort(A, axis=1), np.sort(R, axis=1)
    unlike = np.add.outer(np.sum(r**2, axis=1), np.sum(a**2, axis=1)) - 2 * r @ a.T
    unlike += np.subtract.outer(np.diag(R), np.diag(A)) ** 2
    visits = _visiting_order(R)
    matches, costs = np.empty((1, 0), dtype=int), np.zeros(1)
    for step, i in enumerate(visits):
        misfit = A[matches] - R[i, visits[:step], None]
        extended = costs[:, None] + unlike[i] + 2 * np.sum(misfit**2, axis=1)
        np.put_along_axis(extended, matches, np.inf, axis=1)
        kept = np.argsort(extended, axis=None, kind="stable")[: min(width, len(costs) * (K - step))]
        matches, costs = np.column_stack([matches[kept // K], kept % K]), extended.flat[kept]
    return matches[:, np.argsort(visits)]


def _exchanged(A: np.ndarray, R: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Make the best exchange of two classes until none brings A closer to R."""

    def gaps(G: np.ndarray) -> np.ndarray:
        return np.add.outer(np.diag(G), np.diag(G)) - G - G.T

    order, A = order.copy(), A[np.ix_(order, order)]
    product, reference_gaps = A @ R, gaps(R)
    while True:
        gain = gaps(A) * reference_gaps - 2 * gaps(product)
        i, j = divmod(int(gain.argmax()), len(A))
        if gain[i, j] < 1e-14:
            return order
        product += np.outer(A[:, j] - A[:, i], R[i] - R[j])
        for swapped in (order, A, A.T, product):
            swapped[[i, j]] = swapped[[j, i]]
