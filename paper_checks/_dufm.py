"""Training runs that checks share. No check reports a seed that its settings were tuned on."""

from functools import cache

import numpy as np

import collapsetheory as ct
from paper_checks._check import RUNS

PAPER = "Súkeník, Mondelli and Lampert (2024)"
OURS = "Derived here"
SEED = 2000
FIGURE_2 = ct.DUFM(L=4, K=10, n=50, weight_decay=0.004)


def trained(name, p, *, lr, seed=SEED, **options):
    """Train from the reporting seeds, or load the finished runs. Every check states its rate."""
    return ct.train(p, lr=lr, seed=seed, checkpoint=RUNS / f"{name}.npz", **options)


@cache
def figure2(shortcut=False):
    name = "figure2-means" if shortcut else "figure2"
    return trained(name, FIGURE_2, width=30, runs=10, steps=100_000, lr=0.5, shortcut=shortcut)


@cache
def figure6():
    return trained("figure6", ct.DUFM(7, 15, 10, 0.0025), width=40, runs=10, steps=30_000, lr=0.5)


def seeds(runs):
    return f"seeds {min(runs.plan.seeds)} to {max(runs.plan.seeds)}"


def spread(values, style=".4f"):
    """The median and the range."""
    return f"{np.median(values):{style}} ({np.min(values):{style}} to {np.max(values):{style}})"
