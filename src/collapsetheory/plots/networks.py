"""Figures of the experiments on real images, and the phase diagram of noise injection."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.figures import COLOURS, new_figure
from collapsetheory.networks import Boundaries, LinearNoiseModel, Phase, Result
from collapsetheory.networks.experiments.base import LEGEND_TEXT, Findings

__all__ = ["plot_experiment", "plot_phases"]

_SHADE_OPACITY = 0.55
_SHADES = {
    Phase.DECOUPLED: to_rgba(COLOURS[5], _SHADE_OPACITY),
    Phase.DECAY: to_rgba(COLOURS[2], _SHADE_OPACITY),
    Phase.CATAPULT: to_rgba(COLOURS[4], _SHADE_OPACITY),
    Phase.DIVERGENT: to_rgba(COLOURS[1], _SHADE_OPACITY),
}
_V_OVER_A = np.geomspace(0.1, 3, 36)  # on both sides of 1, where the catapult phase closes
_SIGMAS_IN_A_PANEL = 100
_SIMULATED_STEPS = 30
# A panel reaches beyond the formulas' lines by these factors.
_CLOSE_MARGIN = 1.5
_WIDE_MARGIN = 2
# The decay boundary is at σ = 0 if au = M, so the wide panel stops this far below the close one.
_LOWEST_SHARE = 1e-6


def plot_experiment(result: Result) -> Figure:
    """Draw any experiment's result. Error bars are 95% intervals, and bands span the seeds."""
    settings = result.settings
    width, height = settings.figure_size
    figure = new_figure(width, height)
    try:
        settings.draw(figure, Findings(result.seeds, result.scores, result.curves))
    except KeyError as error:
        raise InputError(
            f"a result of {settings.name} must hold {error}, and this one does not; "
            "run the experiment again"
        ) from error
    seeds = "1 seed" if len(result.seeds) == 1 else f"{len(result.seeds)} seeds"
    figure.suptitle(f"{settings.dataset}, {settings.steps:,} steps, {seeds}", fontsize="medium")
    return figure


def plot_phases(model: LinearNoiseModel | None = None, *, seed: int = 0) -> Figure:
    """Draw the simulated phases over σ and the first noise weight v, under the formulas' lines.

    The right panel enlarges the catapult phase.

    Args:
        model: It gives every setting but v. The default is ``LinearNoiseModel()``.
        seed: Of the simulation.
    """
    model = LinearNoiseModel() if model is None else model
    weights = abs(model.a) * _V_OVER_A
    columns = [replace(model, v=weight) for weight in weights]
    boundaries = [column.boundaries() for column in columns]
    sigmas = _sigmas_around(boundaries)
    simulated = [column.simulate(sigmas, steps=_SIMULATED_STEPS, seed=seed) for column in columns]
    phases = np.stack(simulated, axis=-1)

    figure = new_figure(8, 3.6)
    for panel, axes in enumerate(figure.subplots(1, 2)):
        _draw_phases(axes, weights, sigmas[panel], phases[panel])
        lines = axes.plot(weights, boundaries, color="black", linewidth=1, label="formulas")
    keys = [Patch(color=shade, label=phase.name.lower()) for phase, shade in _SHADES.items()]
    handles = [*keys, lines[0]]
    figure.legend(
        handles=handles,
        loc="outside upper center",
        ncols=len(handles),
        fontsize=LEGEND_TEXT,
        frameon=False,
    )
    return figure


def _sigmas_around(boundaries: list[Boundaries]) -> Annotated[FloatArray, "panel", "sigma"]:
    """The σs of a wide panel, with every boundary, and of a close one, with the last two."""
    low = min(found.catapult for found in boundaries) / _CLOSE_MARGIN
    high = max(found.divergent for found in boundaries) * _CLOSE_MARGIN
    lowest = max(min(found.decay for found in boundaries) / _WIDE_MARGIN, _LOWEST_SHARE * low)
    wide = np.geomspace(lowest, _WIDE_MARGIN * high, _SIGMAS_IN_A_PANEL)
    close = np.geomspace(low, high, _SIGMAS_IN_A_PANEL)
    return np.array([wide, close])


def _draw_phases(
    axes: Axes,
    weights: Annotated[FloatArray, "weight"],
    sigmas: Annotated[FloatArray, "sigma"],
    phases: Annotated[IntArray, "sigma", "weight"],
) -> None:
    shades = ListedColormap([_SHADES[phase] for phase in sorted(Phase)])
    axes.pcolormesh(
        weights, sigmas, phases, cmap=shades, vmin=min(Phase) - 0.5, vmax=max(Phase) + 0.5
    )
    axes.set(xscale="log", yscale="log", xlabel="first noise weight v", ylabel="σ")
    axes.set(xlim=(weights[0], weights[-1]), ylim=(sigmas[0], sigmas[-1]))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
