"""A user's own matrices, as a solution like any other."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from collapsetheory._core.archive import load_arrays
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.theory import _surgery
from collapsetheory.theory._blocks import Block
from collapsetheory.theory._choice import construct
from collapsetheory.theory._citations import FROM_THE_USER, derived_from
from collapsetheory.theory._construction import Construction
from collapsetheory.theory._parts import uneven_parts
from collapsetheory.theory._problem import DUFM, real_array
from collapsetheory.theory._rounding import relative_rounding
from collapsetheory.theory._solution import check_size
from collapsetheory.theory._witness import Witness

MAX_CLASSES = 4000


def from_weights(p: DUFM, weights: Any) -> Construction:
    """Collapse and rescale a network. The loss is at most ``p.objective(weights)``.

    Each class keeps its best sample, the factors are balanced, and ridge regression replaces the
    last layer.

    Args:
        p: The problem, with squared loss.
        weights: ``[H1, W1, ..., WL]`` as arrays or sympy matrices, or the path of an .npz file
            that holds them under those names, or in that order without names.

    Examples:
        >>> round(from_weights(DUFM(L=2, K=3), [np.eye(3)] * 3).cost_index, 12)
        3.0
    """
    p.require("from_weights", "width")
    whole("K", p.K, most=MAX_CLASSES)
    given = _matrices(weights)
    w = p.checked(given)
    with np.errstate(over="ignore", invalid="ignore"):
        fits = p.sample_fits(w[-1] @ p.features(w)[-1]) / p.N
        costs = np.nan_to_num(fits + p.feature_decay / 2 * (w[0] ** 2).sum(0), nan=np.inf)
    best = costs.reshape(p.K, -1).argmin(1) + np.arange(p.K) * (p.N // p.K)
    first, *rest = (_exactly(*pair) for pair in zip(given[:-1], w, strict=False))
    whole_network = Witness([first[:, best], *rest], "given weights", FROM_THE_USER)
    blocks = []
    for classes, neurons in uneven_parts(whole_network.preactivations()):
        steps = zip(whole_network.matrices, neurons, [classes, *neurons], strict=False)
        matrices = [x[rows][:, columns] for x, rows, columns in steps]
        blocks.append(Witness(matrices, "given weights", FROM_THE_USER))
    return construct(p, "this network", blocks)


def from_means(p: DUFM, means: Any) -> Construction:
    """Return the cheapest network with the given class means, for L >= 2.

    Args:
        p: The problem.
        means: The class means of layers 2 to L before their ReLUs, each with K columns and known up
            to scale: arrays, sympy matrices or the path of an .npz file that names them M2, M3, ...
            The cheapest M1 follows from them.

    Raises:
        InputError: If no weights can produce a layer. The message names it.

    Examples:
        >>> from collapsetheory.theory.graphs import incidence
        >>> B = incidence(5)
        >>> round(from_means(DUFM(L=3, K=10), [B, 1 - B.T @ B]).cost_index, 6)
        9.234374
    """
    whole("L", p.L, 2)
    whole("K", p.K, most=MAX_CLASSES)
    given = _matrices(means)
    if len(given) != p.L - 1:
        raise InputError(f"means must be the {p.L - 1} matrices of layers 2 to L, got {len(given)}")
    layers = [real_array(f"layer {l}", x) for l, x in enumerate(given, 2)]
    for l, x in enumerate(layers, 2):
        if x.shape[1] != p.K:
            raise InputError(f"layer {l} must have K={p.K} columns, got shape {x.shape}")
        if not (x > 0).any() and any(layer.any() for layer in layers):
            raise InputError(f"layer {l} must have a positive entry, or its ReLU is zero")
    noise = max(map(relative_rounding, layers))
    blocks = []
    for part in uneven_parts(layers):
        own = [x[rows, part.classes] for x, rows in zip(layers, part.neurons, strict=True)]
        factors = _feasible_factors(_surgery.unit(own), noise)
        blocks.append(Witness(factors, "given means", FROM_THE_USER))
    return construct(p, "these means", blocks)


def _feasible_factors(layers: list[np.ndarray], noise: float) -> list[np.ndarray]:
    """Ignore the directions that rounding explains, unless the means need them."""
    if noise:
        coarse = _surgery.cheapest(layers, noise)
        feasible = max(_misses(coarse, layers), default=0) <= 10 * noise
        if feasible and _surgery.log_cost_index(coarse) < np.inf:
            return coarse
    factors = _surgery.cheapest(layers)
    for l, miss in enumerate(_misses(factors, layers), 3):
        if miss > max(1e-9, 10 * noise):
            raise InputError(
                f"layer {l} is infeasible: its rows must lie in the row space of layer {l - 1} "
                f"after the ReLU, and they miss it by {miss:.2g} of their norm"
            )
    return factors


def _misses(factors: list[np.ndarray], layers: list[np.ndarray]) -> list[float]:
    steps = zip(factors[2:], layers, layers[1:], strict=False)
    return [np.linalg.norm(W @ np.maximum(below, 0) - target) for W, below, target in steps]


def delete_classes(p: DUFM, solution: Construction, classes: int | Iterable[int]) -> Construction:
    """Delete classes from a construction and recompute the cheapest weights, for the problem `p`.

    Examples:
        >>> import collapsetheory as ct
        >>> round(delete_classes(DUFM(3, 9), ct.srg(DUFM(3, 10)), [0]).cost_index, 6)
        8.626967
    """
    L, K = solution.problem.L, solution.problem.K
    gone = {
        whole("a class", k, 0, K - 1)
        for k in (classes if isinstance(classes, Iterable) else [classes])
    }
    if (L, K - len(gone)) != (p.L, p.K):
        raise InputError(f"p must have L={L} and K={K - len(gone)}, got L={p.L} and K={p.K}")
    blocks, start = [], 0
    for block in solution.blocks:
        own = [k - start for k in gone if start <= k < start + block.K]
        start += block.K
        if len(own) < block.K:
            blocks.append(shrunk(block, own) if own else block)
    return construct(p, "this construction", blocks)


def shrunk(block: Block, classes: Sequence[int]) -> Witness:
    if block.K > MAX_CLASSES:
        raise InputError(
            f"deleting classes needs a block of at most {MAX_CLASSES:,}, and {block.name} has "
            f"{block.K:,}; use a smaller one"
        )
    check_size(block.K * max(block.widths))
    factors = _surgery.without_classes(block.factors(), list(classes))
    return Witness(factors, f"{block.name} less {len(classes)}", derived_from(block.citation))


def _matrices(source: Any) -> list[Any]:
    if not isinstance(source, str | os.PathLike):
        return list(source) if isinstance(source, Iterable) else [source]
    arrays = load_arrays(source)
    for pattern in (r"arr_\d+", r"H1|W\d+", r"M\d+"):
        if all(re.fullmatch(pattern, name) for name in arrays):
            order = sorted(arrays, key=lambda x: (x != "H1", int(re.sub(r"\D", "", x))))
            return [arrays[name] for name in order]
    raise InputError(
        f"the arrays in {source} must be named H1, W1, ..., or M2, M3, ..., or be saved in order "
        f"without names; got {', '.join(list(arrays)[:12])}"
    )


def _exactly(given: Any, floats: np.ndarray) -> np.ndarray:
    """A matrix of fractions as integers. Its scale does not matter."""
    entries = np.asarray(given) if not hasattr(given, "detach") else floats
    if entries.dtype != object or not all(isinstance(x, Rational) for x in entries.flat):
        return floats if floats.size else np.zeros(np.maximum(floats.shape, 1))
    fractions = [Fraction(int(x.numerator), int(x.denominator)) for x in entries.flat]
    scale = math.lcm(*(x.denominator for x in fractions))
    if scale > 2**256:
        return floats
    return np.array([int(x * scale) for x in fractions], object).reshape(entries.shape)
