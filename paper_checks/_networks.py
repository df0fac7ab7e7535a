"""The runs on real images that the checks share: the quick presets, on seeds from 0 up.

The presets were tuned on seeds from 100 up. The environment variable FASHION_MNIST names the folder
of the images; its default is where Debian's dataset-fashion-mnist puts them. Nothing is downloaded.
"""

import os
from functools import cache, partial

import numpy as np

from collapsetheory import networks
from collapsetheory.sweep import sweep
from paper_checks._check import RUNS, interval

SEEDS = {"collapse": 3, "degradation": 3, "noise": 3, "distillation": 5}


@cache
def result(experiment):
    return networks.run_experiment(
        networks.preset(experiment, "quick"),
        os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"),
        seeds=range(SEEDS[experiment]),
        checkpoints=RUNS / "networks" / "checkpoints",
        runner=partial(sweep, folder=RUNS / "networks", executor=1),
    )


def scores(experiment, measure):
    """One measure of every model that has it, as arrays over the seeds."""
    return {
        model: row[measure] for model, row in result(experiment).scores.items() if measure in row
    }


def where(experiment):
    return f"Fashion-MNIST, quick preset, seeds 0 to {SEEDS[experiment] - 1}"


def clearly_positive(values):
    """Whether the 95% Student interval of the mean lies above zero."""
    return bool(values.mean() > networks.half_interval(values))


def gains(experiment, measure, pairs):
    """Whether the first model of every pair clearly scores above the second, and by how much."""
    values = scores(experiment, measure)
    differences = {f"[{a}] − [{b}]": values[a] - values[b] for a, b in pairs}
    text = "; ".join(f"{name} = {interval(gain, 2)}" for name, gain in differences.items())
    return all(map(clearly_positive, differences.values())), f"{measure}: {text}"


def head_ranks(regime):
    """The outcome of the prediction of low rank with DNC1, under one kind of regularisation."""
    ranks, dnc1 = (scores("collapse", measure) for measure in ("rank", "DNC1"))
    names = result("collapse").settings.layers
    before_relu = [ranks[f"{regime}, {name}"] for name in names if name.startswith("Z")]
    worst = np.max([dnc1[f"{regime}, {name}"] for name in names[1:]], axis=0)
    listed = "; ".join(f"{name} {ranks[f'{regime}, {name}'].tolist()}" for name in names)
    return (
        bool(np.max(before_relu) < 10 and worst.max() < 0.01),
        f"Ranks by seed: {listed}. Largest DNC1 in the head: {interval(worst, 5)} "
        f"({where('collapse')}).",
    )


def node_gain(measure):
    """Whether the noise node clearly beats no regulariser, with L2 and dropout for comparison."""
    node = "dense, noise node"
    holds, text = gains("noise", measure, [(node, "dense, none")])
    _, others = gains("noise", measure, [(node, "dense, L2"), (node, "dense, dropout")])
    return holds, f"{text}. For comparison, {others} ({where('noise')})."
