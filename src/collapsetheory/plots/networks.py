"""Figures of the experiments on real images, and the phase diagram of noise injection."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator

from collapsetheory._core.figures import COLOURS, new_figure
from collapsetheory.networks import LinearNoiseModel, Phase, Result, half_interval

_SMALL: dict[str, Any] = {"fontsize": "small", "frameon": False}


def plot_experiment(result: Result) -> Figure:
    """Draw any experiment's result. Error bars are 95% intervals, and bands span the seeds."""
    draw = {
        "collapse": _collapse,
        "degradation": _degradation,
        "noise": _noise,
        "distillation": _distillation,
    }
    figure = draw[result.settings.name](result, result.settings)
    count = len(result.seeds)
    title = f"{result.settings.dataset}, {result.settings.steps:,} steps, {count} seed"
    figure.suptitle(title + "s" * (count > 1), fontsize="medium")
    return figure


def plot_phases(model: LinearNoiseModel | None = None, *, seed: int = 0) -> Figure:
    """Draw the simulated phases over σ and the first noise weight v, under the formulas' lines.

    The right panel enlarges the catapult phase.
    """
    model = model or LinearNoiseModel()
    weights = abs(model.a) * np.geomspace(0.1, 3, 36)
    models = [replace(model, v=v) for v in weights]
    lines = np.array([one.boundaries() for one in models])
    low, high = lines[:, 1].min() / 1.5, lines[:, 2].max() * 1.5
    least = max(lines[:, 0].min() / 2, 1e-6 * low)
    grids = np.array([np.geomspace(least, 2 * high, 100), np.geomspace(low, high, 100)])
    phases = np.stack([one.simulate(grids, steps=30, seed=seed) for one in models], axis=-1)
    shades = [to_rgba(COLOURS[k], 0.55) for k in (5, 2, 4, 1)]
    figure = new_figure(8, 3.6)
    for axes, sigmas, found in zip(figure.subplots(1, 2), grids, phases, strict=True):
        axes.pcolormesh(weights, sigmas, found, cmap=ListedColormap(shades), vmin=-0.5, vmax=3.5)
        drawn = axes.plot(weights, lines, color="black", linewidth=1, label="formulas")
        axes.set(xscale="log", yscale="log", xlabel="first noise weight v", ylabel="σ")
        axes.set(xlim=weights[[0, -1]], ylim=sigmas[[0, -1]])
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
    keys = [Patch(color=shades[phase], label=phase.name.lower()) for phase in Phase]
    figure.legend(handles=[*keys, drawn[0]], loc="outside upper center", ncols=5, **_SMALL)
    return figure


def _band(
    axes: Axes, x: Any, values: np.ndarray, colour: str, label: str, style: str = "-"
) -> None:
    axes.plot(x, values.mean(0), style, color=colour, label=label, markersize=4)
    axes.fill_between(x, values.min(0), values.max(0), color=colour, alpha=0.2, linewidth=0)


def _dots(axes: Axes, result: Result, models: list[str], measure: str) -> None:
    """One row for each model, with the mean and its interval."""
    values = np.array([result.scores[model][measure] for model in models]).T
    axes.errorbar(values.mean(0), models, xerr=half_interval(values), fmt="o", color=COLOURS[0])
    axes.set(xlabel=measure, ylim=(len(models) - 0.5, -0.5))
    axes.grid(alpha=0.3)


def _collapse(result: Result, settings: Any) -> Figure:
    figure = new_figure(10.5, 6.2)
    (loss, dnc1, rank), spectra = figure.subplots(2, 3)
    layers, curve = settings.layers, result.curves["DUFM-like"]
    _band(loss, curve["step"][0], curve["DUFM loss"], COLOURS[0], "DUFM-like")
    best = result.scores["best known"]["DUFM loss"][0]
    loss.axhline(best, color="lightgrey", linewidth=4, label="best known")
    for name, style in (("DNC", "--"), ("SRG", ":")):
        level = result.scores[name]["DUFM loss"][0]
        loss.axhline(level, linestyle=style, color="black", linewidth=1, label=name)
    top = 1.5 * max(result.scores["DNC"]["DUFM loss"][0], curve["DUFM loss"][:, -1].max())
    loss.set(xlabel="step", ylabel="DUFM loss", ylim=(0.9 * best, top))
    for regime, colour, axes in zip(("DUFM-like", "ordinary"), COLOURS, spectra, strict=False):
        for panel, measure in ((dnc1, "DNC1"), (rank, "rank")):
            values = np.array([result.scores[f"{regime}, {name}"][measure] for name in layers])
            _band(panel, layers, np.maximum(values.T, 1e-12), colour, regime, "o-")
        for k, name in enumerate(layers):
            spectrum = result.curves[f"{regime}, {name}"]["spectrum"][0]
            style = "o-" if name.startswith("Z") else ".:"
            shade = COLOURS[(k + 1) // 2 % len(COLOURS)]
            relative = spectrum / (spectrum[0] or 1)
            indices = range(1, len(relative) + 1)
            axes.plot(indices, relative, style, color=shade, label=name, markersize=4)
        axes.axhline(settings.rank_tolerance, color="grey", linewidth=0.8, label="rank tolerance")
        axes.set_title(f"{regime}, seed {result.seeds[0]}", fontsize="medium")
        axes.set(xlabel="index", ylabel="singular value / largest", ylim=(1e-7, 1.5))
        axes.set_yscale("log")
    dnc1.set(xlabel="layer", ylabel="DNC1", yscale="log")
    rank.set(xlabel="layer", ylabel="rank of the class means", ylim=(0, 10.5))
    loss.legend(**_SMALL)
    rank.legend(**_SMALL)
    spectra[2].axis("off")
    title = "Z is before a ReLU, H after"
    spectra[2].legend(*axes.get_legend_handles_labels(), loc="center left", title=title, **_SMALL)
    return figure


def _degradation(result: Result, settings: Any) -> Figure:
    figure = new_figure(10.5, 3.5)
    errors, *gradients = figure.subplots(1, 3)
    depths = settings.depths
    for kind, colour in (("plain", COLOURS[1]), ("residual", COLOURS[0])):
        for part, style in (("training", "o-"), ("test", "s--")):
            values = np.array([result.scores[f"{kind}-{d}"][f"{part} error %"] for d in depths])
            _band(errors, depths, values.T, colour, f"{kind}, {part}", style)
        for axes, when in zip(gradients, ("first", "last"), strict=True):
            for depth, style in {depths[0]: ":", depths[-1]: "-"}.items():
                norms = result.curves[f"{kind}-{depth}"][f"{when} gradients"]
                _band(axes, range(1, depth), norms, colour, f"{kind}-{depth}", style)
    errors.set(xlabel="depth", ylabel="error %", xticks=depths, ylim=(0, None))
    for axes, when in zip(gradients, ("before", "after"), strict=True):
        axes.set(xlabel="convolution", ylabel=f"gradient norm {when} training", yscale="log")
    errors.legend(**_SMALL)
    gradients[0].legend(**_SMALL)
    return figure


def _noise(result: Result, settings: Any) -> Figure:
    figure = new_figure(10.5, 3.5)
    noise, shift, attack = figure.subplots(1, 3, width_ratios=(3, 2, 2))
    for k, (model, curve) in enumerate(result.curves.items()):
        style = "o-" if model.startswith("dense") else "s--"
        _band(noise, curve["noise"][0], curve["accuracy"], COLOURS[k % 4], model, style)
    noise.set(xlabel="noise / standard deviation of the pixels", ylabel="test accuracy %")
    noise.legend(**_SMALL)
    _dots(shift, result, list(result.curves), "domain shift %")
    _dots(attack, result, list(result.curves), "FGSM %")
    attack.tick_params(labelleft=False)
    return figure


def _distillation(result: Result, settings: Any) -> Figure:
    figure = new_figure(7, 4.6)
    _dots(figure.subplots(), result, list(result.scores), "test accuracy %")
    return figure
