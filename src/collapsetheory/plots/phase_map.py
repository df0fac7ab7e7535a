"""The phase map's figure."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import TwoSlopeNorm, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from collapsetheory.atlas import BestMap
from collapsetheory.theory import PhaseMap

_TIES = {"zero": ("#9e9e9e", "both zero"), "tie": ("#F0E442", "equal to DNC")}
_WIDTH, _MARGINS = 7.0, (0.85, 0.55)  # inches; below the panels, and above each


def draw(phases: PhaseMap, best: BestMap | None = None) -> Figure:
    """Draw SRG's loss over DNC's, and below it the same for the best known solution."""
    panels = [("SRG", phases.ratio, phases.winner)]
    if best is not None and (covered := int((~np.isnan(best.loss[0])).sum())):
        ties = np.where(best.origin == "zero", "zero", np.where(best.ratio == 1, "tie", ""))
        panels.append(("Best known", best.ratio[:, :covered], ties[:, :covered]))
    logs = np.log(np.concatenate([ratio.ravel() for _, ratio, _ in panels]))
    low, high = min(logs.min(), -0.02), max(logs.max(), 0.02)
    colours = ScalarMappable(TwoSlopeNorm(0, low, high), colormaps["RdBu_r"])

    # A fixed layout halves the time to save.
    tall = float(np.clip(0.22 * len(phases.L), 0.7, 2.4))
    height = _MARGINS[0] + len(panels) * (tall + _MARGINS[1]) - 0.05
    figure = Figure(figsize=(_WIDTH, height))
    legend: dict[str, Any] = {}
    for i, (name, ratio, winner) in enumerate(panels):
        bottom = _MARGINS[0] + (len(panels) - 1 - i) * (tall + _MARGINS[1])
        axes = figure.add_axes((0.105, bottom / height, 0.76, tall / height))
        axes.set_title(f"{name} loss / DNC loss", loc="left", fontsize=10, y=1)
        legend |= _cells(axes, colours.to_rgba(np.log(ratio)), winner)
        _label(axes, phases, ratio.shape[1], last=i == len(panels) - 1)
        legend |= _outline(axes, phases.in_theorem[:, : ratio.shape[1]])
        if i and best is not None and not phases.over_decays and phases.loss == "squared":
            legend |= _dots(axes, (best.dnc_beaten & ~phases.in_theorem)[:, : ratio.shape[1]])
        elif not i and phases.over_decays:
            legend |= _thresholds(axes, phases)
    bar = figure.add_axes((0.885, _MARGINS[0] / height, 0.02, 1 - (_MARGINS[0] + 0.5) / height))
    ticks = [*np.linspace(low, 0, 4), high / 2, high]
    figure.colorbar(colours, cax=bar).set_ticks(ticks, labels=[f"{x:.3g}" for x in np.exp(ticks)])
    bar.tick_params(labelsize=8)
    figure.text(0.105, 1 - 0.08 / height, phases.setting, va="top", fontsize=8, color="0.3")
    if legend:
        style: dict[str, Any] = {"ncols": 5, "frameon": False, "fontsize": 8, "columnspacing": 1.2}
        figure.legend(legend.values(), legend, loc="lower center", **style)
    return figure


def _cells(axes: Axes, image: np.ndarray, winner: np.ndarray) -> dict[str, Any]:
    legend = {}
    for kind, (colour, label) in _TIES.items():
        if (winner == kind).any():
            image[winner == kind], legend[label] = to_rgba(colour), Patch(color=colour)
    pixels = np.rint(255 * image).astype(np.uint8)
    axes.imshow(pixels, origin="lower", aspect="auto", interpolation="none")
    return legend


def _label(axes: Axes, phases: PhaseMap, columns: int, last: bool) -> None:
    """Cells are evenly spaced whatever their values, so ticks name the cells that they stand on."""
    K, rows = phases.K[0, :columns], len(phases.L)
    axes.set_xticks(at := _ticks(K, 10), [str(k) for k in K[at]])
    axes.set_xlabel("classes K" if last else "")
    if phases.over_decays:
        at = np.unique(np.linspace(0, rows - 1, 7).round().astype(int))
        axes.set_yticks(at, [f"{decay:.2g}" for decay in phases.weight_decay[at, 0]])
    else:
        axes.set_yticks(at := _ticks(phases.L[:, 0], 8), [str(L) for L in phases.L[at, 0]])
    axes.set_ylabel("weight decay" if phases.over_decays else "layers L")
    axes.tick_params(labelsize=8)


def _ticks(values: np.ndarray, most: int) -> np.ndarray:
    if np.ptp(values) >= len(values) or len(values) <= most:
        return np.unique(np.linspace(0, len(values) - 1, most).round().astype(int))
    locator = MaxNLocator(most, integer=True, steps=[1, 2, 5, 10])
    return np.flatnonzero(np.isin(values, locator.tick_values(values[0], values[-1])))


def _outline(axes: Axes, region: np.ndarray) -> dict[str, Any]:
    """Each row of the region runs to the right edge, so its outline is a staircase."""
    rows = np.flatnonzero(region.any(1))
    if not rows.size:
        return {}
    right = region.shape[1] - 0.5
    left = [(region[row].argmax() - 0.5, row + side) for row in rows for side in (-0.5, 0.5)]
    path = [(right, rows[0] - 0.5), *left, (right, rows[-1] + 0.5), (right, rows[0] - 0.5)]
    axes.add_collection(LineCollection([path], colors="k", linewidths=1.6, clip_on=False), False)
    return {"Theorem 5": Line2D([], [], color="k", linewidth=1.6)}


def _dots(axes: Axes, mask: np.ndarray) -> dict[str, Any]:
    rows, columns = np.nonzero(mask)
    (dots,) = axes.plot(columns, rows, "k.", markersize=4, scalex=False, scaley=False)
    return {"DNC also proved not optimal": dots} if rows.size else {}


def _thresholds(axes: Axes, phases: PhaseMap) -> dict[str, Any]:
    """Draw the weight decays from which each solution is zero."""
    grid, legend = phases.grid, {}
    levels = (grid.log_decays / (grid.L + 1)).reshape(phases.L.shape)[:, 0]
    for name, style, threshold in zip(("DNC", "SRG"), ("--", ":"), phases.thresholds, strict=True):
        rows = np.interp(np.log(threshold[0]), levels, range(len(levels)), np.nan, np.nan)
        (legend[f"{name} threshold"],) = axes.plot(rows, "k" + style, scalex=False, scaley=False)
    return legend
