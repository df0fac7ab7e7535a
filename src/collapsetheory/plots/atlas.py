"""Figures of the atlas: its table, and the geometry of single solutions."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from matplotlib.figure import Figure

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.figures import COLOURS, new_figure
from collapsetheory.atlas import CLASSES, DEPTHS, entry
from collapsetheory.theory import Construction, Solution
from collapsetheory.theory.blocks import Witness

__all__ = ["geometries", "table"]

_DARKEST_UNDER_BLACK_TEXT = 0.45  # a cell with a lower κ/K is so dark that its text is white
_INCHES_A_SOLUTION = 2.2


def table() -> Figure:
    """Draw each entry's cost index over K, with its first layer's rank and its width.

    There is a row for each K in `atlas.CLASSES` and a column for each L in `atlas.DEPTHS`. DNC has
    κ/K = 1, so every darker cell beats it.

    Examples:
        >>> table().axes[0].texts[0].get_text()  # L = 2 and K = 2, where DNC is optimal
        '1.0000* (2, 2)'
    """
    entries = [[entry(L, K) for L in DEPTHS] for K in CLASSES]
    ratios = np.array([[best.cost_index / best.problem.K for best in row] for row in entries])
    figure = new_figure(8, 9)
    axes = figure.subplots()
    axes.imshow(ratios, cmap="Blues_r", vmin=0, vmax=1, aspect="auto")
    for (row, column), ratio in np.ndenumerate(ratios):
        text = _cell_text(entries[row][column], ratio)
        colour = "white" if ratio < _DARKEST_UNDER_BLACK_TEXT else "black"
        axes.text(column, row, text, ha="center", va="center", fontsize=7.5, color=colour)
    axes.set_xticks(range(len(DEPTHS)), [f"L = {L}" for L in DEPTHS])
    axes.set_yticks(range(len(CLASSES)), [str(K) for K in CLASSES], fontsize=8)
    axes.xaxis.tick_top()
    axes.set_ylabel("classes K")
    axes.set_title(
        "Best known κ/K (first layer's rank, width). * marks a closed form.", fontsize=10
    )
    return figure


def geometries(solutions: Sequence[Solution]) -> Figure:
    """Draw the first layer of each solution, in a column of two panels.

    Above are the K × K cosines between class means. Below are the means, at unit length, along
    their two principal directions. The classes are sorted along the first of these, so that a ring
    or a chain of classes shows as a band.

    Examples:
        >>> import collapsetheory as ct
        >>> geometries([ct.srg(ct.DUFM(L=4, K=10))]).axes[0].get_title()
        'L = 4, K = 10, rank 5'
    """
    if not solutions:
        raise InputError("solutions must hold at least one solution, got none")
    figure = new_figure(_INCHES_A_SOLUTION * len(solutions), 4.6)
    upper_axes, lower_axes = figure.subplots(2, len(solutions), squeeze=False)
    for solution, above, below in zip(solutions, upper_axes, lower_axes, strict=True):
        p = solution.problem
        M = p.class_means(solution.weights()[0])
        units = M / np.linalg.norm(M, axis=0)
        first, second = _principal_coordinates(units)
        in_order = units[:, np.argsort(first)]
        image = above.imshow(in_order.T @ in_order, cmap="RdBu_r", vmin=-1, vmax=1)
        above.set_title(f"L = {p.L}, K = {p.K}, rank {solution.ranks[0]}", fontsize=10)
        below.scatter(first, second, s=18, color=COLOURS[0], alpha=0.8)
        below.set_aspect("equal", "datalim")
        for axes in (above, below):
            axes.set(xticks=[], yticks=[])
    upper_axes[0].set_ylabel("cosines between classes")
    lower_axes[0].set_ylabel("two main directions")
    figure.colorbar(image, ax=upper_axes, shrink=0.8)
    return figure


def _cell_text(best: Construction, ratio: float) -> str:
    found_by_search = any(isinstance(block, Witness) for block in best.blocks)
    star = "" if found_by_search else "*"
    return f"{ratio:.4f}{star} ({best.ranks[0]}, {best.width})"


def _principal_coordinates(
    points: Annotated[FloatArray, "neuron", "class"],
) -> Annotated[FloatArray, "direction", "class"]:
    """Return where each point lies along the two directions in which the points spread most."""
    centred = points - points.mean(axis=1, keepdims=True)
    directions = np.linalg.svd(centred, full_matrices=False).U[:, :2]
    coordinates: FloatArray = directions.T @ centred
    return coordinates
