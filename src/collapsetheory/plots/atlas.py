"""Figures of the atlas."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from collapsetheory._core.figures import COLOURS, new_figure
from collapsetheory.atlas import CLASSES, DEPTHS, entry
from collapsetheory.theory import Solution


def table() -> Figure:
    """Draw each entry's cost index over K, with its first layer's rank and its width."""
    entries = [[entry(L, K) for L in DEPTHS] for K in CLASSES]
    ratios = np.array([[s.cost_index / s.problem.K for s in row] for row in entries])
    figure = new_figure(8, 9)
    axes = figure.subplots()
    axes.imshow(ratios, cmap="Blues_r", vmin=0, vmax=1, aspect="auto")
    for (i, j), ratio in np.ndenumerate(ratios):
        s = entries[i][j]
        closed = all(block.family != "witness" for block in s.blocks)
        text = f"{ratio:.4f}{'*' * closed} ({s.widths[0]}, {s.width})"
        colour = "white" if ratio < 0.45 else "black"
        axes.text(j, i, text, ha="center", va="center", fontsize=7.5, color=colour)
    axes.set_xticks(range(len(DEPTHS)), [f"L = {L}" for L in DEPTHS])
    axes.set_yticks(range(len(CLASSES)), map(str, CLASSES), fontsize=8)
    axes.xaxis.tick_top()
    axes.set_ylabel("classes K")
    axes.set_title(
        "Best known κ/K (first layer's rank, width). * marks a closed form.", fontsize=10
    )
    return figure


def geometries(solutions: Sequence[Solution]) -> Figure:
    """Draw each solution's first layer: the cosines between classes, and two main directions."""
    figure = new_figure(2.2 * len(solutions), 4.6)
    grid = figure.subplots(2, len(solutions), squeeze=False)
    for s, (above, below) in zip(solutions, grid.T, strict=True):
        M = s.problem.class_means(s.weights()[0])
        units = M / np.linalg.norm(M, axis=0)
        centred = units - units.mean(1, keepdims=True)
        x, y = np.linalg.svd(centred, full_matrices=False)[0][:, :2].T @ centred
        order = np.argsort(x)
        image = above.imshow(units[:, order].T @ units[:, order], cmap="RdBu_r", vmin=-1, vmax=1)
        above.set_title(f"L = {s.problem.L}, K = {s.problem.K}, rank {len(M)}", fontsize=10)
        below.scatter(x, y, s=18, color=COLOURS[0], alpha=0.8)
        below.set_aspect("equal", "datalim")
        for axes in (above, below):
            axes.set(xticks=[], yticks=[])
    grid[0, 0].set_ylabel("cosines between classes")
    grid[1, 0].set_ylabel("two main directions")
    figure.colorbar(image, ax=grid[0], shrink=0.8)
    return figure
