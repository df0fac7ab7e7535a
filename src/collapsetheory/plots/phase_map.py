"""The phase map's figure: the loss of SRG, and of the best known solution, over DNC's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import TwoSlopeNorm, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory.atlas import BestMap
from collapsetheory.theory import PhaseMap

__all__ = ["draw"]

_Cells: TypeAlias = Annotated[BoolArray, "row", "K"]
_Legend: TypeAlias = dict[str, Artist]

# The layout is fixed, which halves the time to save. Heights are in inches.
_WIDTH = 7.0
_ROW_HEIGHT = 0.22
_LOWEST_PANEL = 0.7
_TALLEST_PANEL = 2.4
_BOTTOM_MARGIN = 0.85  # for the legend and the lower axis
_PANEL_GAP = 0.55
_TOP_MARGIN = 0.5  # for the setting and the upper title
_SETTING_MARGIN = 0.08
# Places across the figure are shares of its width.
_PANEL_LEFT = 0.105
_PANEL_WIDTH = 0.76
_BAR_LEFT = 0.885
_BAR_WIDTH = 0.02

_SMALL_FONT = 8
_OUTLINE_WIDTH = 1.6
_MOST_CLASS_TICKS = 10
_MOST_DEPTH_TICKS = 8
_DECAY_TICKS = 7
# Each side of the colour scale spans at least this log ratio, so that near ties stay pale.
_LEAST_LOG_SPAN = 0.02


class _Shade(NamedTuple):
    """A colour off the scale, for cells whose ratio is exactly 1, and what it means."""

    colour: str
    meaning: str


_BOTH_ZERO = _Shade("#9e9e9e", "both zero")
_TIE = _Shade("#009E73", "SRG ties with DNC")
_UNBEATEN = _Shade("#F0E442", "no known solution beats DNC")


@dataclass(frozen=True)
class _Panel:
    """One solution against DNC. It may cover only the map's first columns."""

    solution: str
    log_ratio: Annotated[FloatArray, "row", "K"]
    shaded: Mapping[_Shade, _Cells]

    @property
    def columns(self) -> int:
        return int(self.log_ratio.shape[1])


def draw(phases: PhaseMap, best: BestMap | None = None) -> Figure:
    """Draw SRG's loss over DNC's, and below it the same for the best known solution.

    A cell's colour is log(loss / DNC's loss): blue below DNC and red above, each side on its own
    scale. Theorem 5's region is outlined, and a map over decays shows the thresholds.

    Args:
        phases: The map, with a row for each L or decay and a column for each K.
        best: Its `best_map`. Without it there is one panel.

    Examples:
        >>> import collapsetheory as ct
        >>> phases = ct.phase_map(L=[3, 4], K=[6, 10])
        >>> [axes.get_title("left") for axes in draw(phases, ct.best_map(phases)).axes[:2]]
        ['SRG loss / DNC loss', 'Best known loss / DNC loss']
    """
    panels = [_srg_panel(phases)]
    if best is not None and not np.isnan(best.loss).all():
        panels.append(_best_panel(best))
    figure, panel_axes, bar_axes = _empty_figure(len(panels), rows=len(phases.L))
    colours = _colour_scale(panels, bar_axes)

    legend: _Legend = {}
    for axes, panel in zip(panel_axes, panels, strict=True):
        axes.set_title(f"{panel.solution} loss / DNC loss", loc="left", fontsize=10, y=1)
        legend |= _fill_cells(axes, panel, colours)
        _label_axes(axes, phases, panel.columns)
        legend |= _outline_theorem(axes, phases.in_theorem[:, : panel.columns])
    panel_axes[-1].set_xlabel("classes K")
    if phases.over_decays:
        legend |= _draw_thresholds(panel_axes[0], phases)
    elif best is not None and len(panels) > 1 and phases.loss == "squared":
        beyond_theorem = best.dnc_beaten & ~phases.in_theorem
        legend |= _dot_proved(panel_axes[1], beyond_theorem[:, : panels[1].columns])

    top = 1 - _SETTING_MARGIN / figure.get_figheight()
    figure.text(_PANEL_LEFT, top, phases.setting, va="top", fontsize=_SMALL_FONT, color="0.3")
    if legend:
        _add_legend(figure, legend)
    return figure


def _srg_panel(phases: PhaseMap) -> _Panel:
    shaded = {_BOTH_ZERO: phases.winner == "zero", _TIE: phases.winner == "tie"}
    return _Panel("SRG", np.log(phases.ratio), shaded)


def _best_panel(best: BestMap) -> _Panel:
    covered = ~np.isnan(best.loss[0])
    ratio = best.ratio[:, covered]
    zero = best.origin[:, covered] == "zero"
    return _Panel("Best known", np.log(ratio), {_BOTH_ZERO: zero, _UNBEATEN: ~zero & (ratio == 1)})


def _empty_figure(panels: int, rows: int) -> tuple[Figure, list[Axes], Axes]:
    """Return a figure, the axes of its panels from the top down, and those of its colour bar."""
    panel_height = min(max(_ROW_HEIGHT * rows, _LOWEST_PANEL), _TALLEST_PANEL)
    stack_height = panels * panel_height + (panels - 1) * _PANEL_GAP
    height = _BOTTOM_MARGIN + stack_height + _TOP_MARGIN
    figure = Figure(figsize=(_WIDTH, height))
    panel_axes = []
    for panels_below in reversed(range(panels)):
        bottom = _BOTTOM_MARGIN + panels_below * (panel_height + _PANEL_GAP)
        place = (_PANEL_LEFT, bottom / height, _PANEL_WIDTH, panel_height / height)
        panel_axes.append(figure.add_axes(place))
    bar = figure.add_axes((_BAR_LEFT, _BOTTOM_MARGIN / height, _BAR_WIDTH, stack_height / height))
    return figure, panel_axes, bar


def _colour_scale(panels: Sequence[_Panel], bar_axes: Axes) -> ScalarMappable:
    """Return the colour of each log ratio, and draw the bar that labels it with the ratios."""
    low = min(-_LEAST_LOG_SPAN, *(float(panel.log_ratio.min()) for panel in panels))
    high = max(_LEAST_LOG_SPAN, *(float(panel.log_ratio.max()) for panel in panels))
    colours = ScalarMappable(TwoSlopeNorm(0, low, high), colormaps["RdBu_r"])
    ticks = [low, 2 * low / 3, low / 3, 0, high / 2, high]
    bar = bar_axes.figure.colorbar(colours, cax=bar_axes)
    bar.set_ticks(ticks, labels=[f"{ratio:.3g}" for ratio in np.exp(ticks)])
    bar_axes.tick_params(labelsize=_SMALL_FONT)
    return colours


def _fill_cells(axes: Axes, panel: _Panel, colours: ScalarMappable) -> _Legend:
    image = np.asarray(colours.to_rgba(panel.log_ratio))
    legend: _Legend = {}
    for shade, cells in panel.shaded.items():
        if cells.any():
            image[cells] = to_rgba(shade.colour)
            legend[shade.meaning] = Patch(color=shade.colour)
    pixels = np.rint(np.iinfo(np.uint8).max * image).astype(np.uint8)  # quicker to draw than floats
    axes.imshow(pixels, origin="lower", aspect="auto", interpolation="none")
    return legend


def _label_axes(axes: Axes, phases: PhaseMap, columns: int) -> None:
    """Cells are evenly spaced whatever their values, so ticks name the cells that they stand on."""
    classes = phases.K[0, :columns]
    ticks = _round_ticks(classes, _MOST_CLASS_TICKS)
    axes.set_xticks(ticks, [str(K) for K in classes[ticks]])
    if phases.over_decays:
        ticks = _even_ticks(len(phases.L), _DECAY_TICKS)
        axes.set_yticks(ticks, [f"{decay:.2g}" for decay in phases.weight_decay[ticks, 0]])
        axes.set_ylabel("weight decay")
    else:
        ticks = _round_ticks(phases.L[:, 0], _MOST_DEPTH_TICKS)
        axes.set_yticks(ticks, [str(L) for L in phases.L[ticks, 0]])
        axes.set_ylabel("layers L")
    axes.tick_params(labelsize=_SMALL_FONT)


def _even_ticks(cells: int, most: int) -> Annotated[IntArray, "tick"]:
    return np.unique(np.linspace(0, cells - 1, most).round().astype(int))


def _round_ticks(values: Annotated[IntArray, "cell"], most: int) -> Annotated[IntArray, "tick"]:
    """Return the cells whose values are round numbers, if the values are many and have no gaps."""
    has_gaps = np.ptp(values) >= len(values)
    if has_gaps or len(values) <= most:
        return _even_ticks(len(values), most)
    locator = MaxNLocator(most, integer=True, steps=[1, 2, 5, 10])
    return np.flatnonzero(np.isin(values, locator.tick_values(values[0], values[-1])))


def _outline_theorem(axes: Axes, region: _Cells) -> _Legend:
    """Each row of the region runs to the right edge, so its outline is a staircase."""
    rows = np.flatnonzero(region.any(axis=1))
    if not rows.size:
        return {}
    # A cell reaches half a unit to each side of its index.
    right = region.shape[1] - 0.5
    corners = [(right, rows[0] - 0.5)]
    for row in rows:
        left = region[row].argmax() - 0.5
        corners += [(left, row - 0.5), (left, row + 0.5)]
    corners += [(right, rows[-1] + 0.5), corners[0]]
    outline = LineCollection([corners], colors="k", linewidths=_OUTLINE_WIDTH, clip_on=False)
    axes.add_collection(outline, autolim=False)
    return {"Theorem 5": Line2D([], [], color="k", linewidth=_OUTLINE_WIDTH)}


def _dot_proved(axes: Axes, cells: _Cells) -> _Legend:
    if not cells.any():
        return {}
    rows, columns = np.nonzero(cells)
    (dots,) = axes.plot(columns, rows, "k.", markersize=4, scalex=False, scaley=False)
    return {"DNC also proved beaten, given the width": dots}


def _draw_thresholds(axes: Axes, phases: PhaseMap) -> _Legend:
    """Draw the weight decays from which DNC and SRG are zero, where the map reaches them."""
    rows = range(len(phases.L))
    mean_decays = [phases.problem(row, 0).mean_decay for row in rows]
    dnc_thresholds, srg_thresholds = phases.thresholds
    legend: _Legend = {}
    for name, style, thresholds in (("DNC", "k--", dnc_thresholds), ("SRG", "k:", srg_thresholds)):
        heights = np.interp(
            np.log(thresholds[0]), np.log(mean_decays), rows, left=np.nan, right=np.nan
        )
        (line,) = axes.plot(heights, style, scalex=False, scaley=False)
        legend[f"{name} threshold"] = line
    return legend


def _add_legend(figure: Figure, legend: _Legend) -> None:
    """Up to three entries fit in one line, and more take two."""
    figure.legend(
        list(legend.values()),
        list(legend),
        loc="lower center",
        ncols=3,
        frameon=False,
        fontsize=_SMALL_FONT,
        columnspacing=1.2,
        borderaxespad=0.1,
    )
