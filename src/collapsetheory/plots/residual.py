"""What depth does to the best known solution, with shortcuts and without."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from collapsetheory._core.checks import instance
from collapsetheory._core.figures import palette, panel_grid, printed
from collapsetheory._core.figures.page import PAGE_WIDTH
from collapsetheory.atlas import ResidualMap
from collapsetheory.plots._cells import name_cells
from collapsetheory.plots._ratios import Ratios, Side, fill

__all__ = ["draw", "low_rank_panel", "plain_panel", "rank_panel", "residual_panel"]

_WORSE = "////"  # the hatching of ratios above 1


def draw(found: ResidualMap, *, width: float = PAGE_WIDTH) -> Figure:
    """Draw the four panels of a `ct.residual_map` as a figure that is `width` inches wide.

    Examples:
        >>> import collapsetheory as ct
        >>> draw(ct.residual_map(L=[2], K=[2])).axes[0].get_title()
        'Plain: loss over that at L = 1'
    """
    instance("found", found, ResidualMap)
    panels = (plain_panel, rank_panel, residual_panel, low_rank_panel)
    with printed(width) as figure:
        for axes, panel in zip(panel_grid(figure, len(panels)), panels, strict=True):
            panel(axes, found)
    return figure


def plain_panel(axes: Axes, found: ResidualMap) -> None:
    """Draw the best known plain loss over the optimum at L = 1. Degradation is hatched."""
    _check(axes, found)
    _ratio_panel(axes, found, found.plain / found.shallow, "Plain: loss over that at L = 1")


def rank_panel(axes: Axes, found: ResidualMap) -> None:
    """Draw the rank of the best known plain solution's first layer, over K. Zero is left white."""
    _check(axes, found)
    shares = np.where(found.plain_rank > 0, found.plain_rank / found.K[:, None], 1)
    _ratio_panel(axes, found, shares, "Plain: first layer's rank over K")


def residual_panel(axes: Axes, found: ResidualMap) -> None:
    """Draw the best known residual loss over the optimum at L = 1."""
    _check(axes, found)
    _ratio_panel(axes, found, found.residual / found.shallow, "Residual: loss over that at L = 1")


def low_rank_panel(axes: Axes, found: ResidualMap) -> None:
    """Draw the best known residual loss over DNC's. Where it is white, nothing better is known."""
    _check(axes, found)
    _ratio_panel(axes, found, found.residual / found.collapsed, "Residual: loss over DNC's")


def _check(axes: Axes, found: ResidualMap) -> None:
    instance("axes", axes, Axes)
    instance("found", found, ResidualMap)


def _ratio_panel(axes: Axes, found: ResidualMap, ratios: Ratios, title: str) -> None:
    fill(
        axes,
        Side(ratios, ratios < 1, palette.BEST_KNOWN_SCALE, is_above=False),
        Side(ratios, ratios > 1, palette.DNC_SCALE, is_above=True, pattern=_WORSE),
    )
    axes.set(xlabel="layers L", ylabel="classes K", title=title)
    name_cells(axes.xaxis, found.L)
    name_cells(axes.yaxis, found.K)
