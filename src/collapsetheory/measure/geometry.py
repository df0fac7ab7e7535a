"""Measures of weights and Gram matrices for callers who hold class means already.

Nothing is validated, and NaN means undefined. The class means are in columns, as in the theory.
"""

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory.measure._collapse.directions import direction_distance
from collapsetheory.measure._relabelling import Gram, Order, best_order, distance_under
from collapsetheory.measure._spans import TILE_SIDE, spans

__all__ = ["direction_distance", "gram_distance", "row_alignment"]


@np.errstate(all="ignore")
def row_alignment(W: ArrayLike, M: ArrayLike) -> FloatArray:
    """Mean cosine from each row of W to its closest class mean, weighted by squared row norm.

    Deep neural collapse gives 1. A zero mean is nobody's closest.

    Args:
        W: Outputs × features, after any leading axes.
        M: Features × classes, after the same leading axes.

    Examples:
        >>> float(row_alignment([[3, 0], [0, -4]], [[1, 0], [0, 1]]))  # cosines 1 and 0
        0.36
    """
    W = np.asarray(W)
    M = np.asarray(M, dtype=float)
    mean_norms = np.sqrt(np.vecdot(M.mT, M.mT))[..., None, :]
    row_norms = np.empty(W.shape[:-1])
    longest_projections = []
    for rows in spans(W.shape[-2], TILE_SIDE):
        block = W[..., rows, :].astype(float, copy=False)
        row_norms[..., rows] = np.linalg.norm(block, axis=-1)
        longest_by_tile = []
        for tile in spans(M.shape[-1], TILE_SIDE):
            norms = mean_norms[..., tile]
            projections = np.where(norms == 0, -np.inf, block @ M[..., tile] / norms)
            longest_by_tile.append(projections.max(axis=-1))
        longest_projections.append(np.max(longest_by_tile, axis=0))
    weighted_cosines = row_norms * np.concatenate(longest_projections, axis=-1)
    alignment = np.sum(weighted_cosines, axis=-1) / np.sum(row_norms**2, axis=-1)
    return np.where(np.isfinite(alignment), np.clip(alignment, -1.0, 1.0), np.nan)[()]


@np.errstate(all="ignore")
def gram_distance(G: ArrayLike, reference: ArrayLike) -> tuple[float, Order]:
    """Frobenius distance between two K × K Gram matrices of norm 1, over relabellings.

    Returns the distance and the `order` for which ``G[np.ix_(order, order)]`` attains it. The
    relabelling is searched for, so the distance is an upper bound on the least one.

    Examples:
        >>> distance, order = gram_distance([[1, 0], [0, 2]], [[4, 0], [0, 2]])
        >>> distance, order.tolist()
        (0.0, [1, 0])
    """
    gram = _of_norm_one(G)
    target = _of_norm_one(reference)
    defined = np.isfinite(gram + target).all()
    order = best_order(gram, target) if defined else np.arange(len(gram))
    return distance_under(order, gram, target), order


def _of_norm_one(G: ArrayLike) -> Gram:
    gram: Gram = np.array(G, dtype=float)
    gram /= np.abs(gram).max()  # so that the squares cannot overflow
    gram /= np.linalg.norm(gram)
    return gram
