"""The settings of each experiment, at two sizes."""

from dataclasses import fields, replace
from typing import Any

from collapsetheory._core.checks import choice
from collapsetheory.networks._collapse import Collapse
from collapsetheory.networks._degradation import Degradation
from collapsetheory.networks._distillation_experiment import Distillation
from collapsetheory.networks._experiment import Experiment
from collapsetheory.networks._robustness import Robustness

_NOISE = Robustness(
    steps=3000,
    lr=0.05,
    momentum=0.0,
    decay="constant",
    rates=(0.002, 0.005, 0.015, 0.05),
    decays=(0.003, 0.01, 0.03, 0.06),
    dropouts=(0.3, 0.5, 0.7, 0.8),
    sigmas=(50.0, 100.0, 150.0, 200.0),
)
PRESETS: dict[str, dict[str, Experiment]] = {
    "collapse": {
        "quick": Collapse(
            per_class=30,
            size=7,
            steps=3000,
            lr=0.3,
            batch=50,
            warmup=100,
            weight_decay=0.005,
            feature_decay=5e-6 * 5000 / 30,  # the closed forms of the paper preset
            penalty_warmup=800,
        ),
        "paper": Collapse(
            dataset="cifar-10",
            per_class=5000,
            steps=100_000,
            lr=0.05,
            warmup=400,
            weight_decay=0.005,
            feature_decay=5e-6,
            penalty_warmup=10_000,
        ),
    },
    "degradation": {
        "quick": Degradation(
            per_class=1000, size=14, width=8, steps=800, batch=64, warmup=40, weight_decay=1e-4
        ),
        "paper": Degradation(
            dataset="cifar-10",
            depths=(20, 32, 44, 56),
            steps=64_000,
            decay="steps",
            weight_decay=1e-4,
            shift=4,
            mixed_precision=True,
        ),
    },
    "noise": {
        "quick": _NOISE,
        "paper": replace(
            _NOISE,
            dataset="mnist",
            architectures=("dense", "conv"),
            steps=20_000,
            sigmas=(20.0, 50.0, 100.0, 150.0),
        ),
    },
    "distillation": {
        "quick": Distillation(
            per_class=300,
            size=14,
            teacher_depth=8,
            teacher_width=16,
            student_depth=8,
            student_width=4,
            steps=700,
            lr=0.2,
            batch=64,
            warmup=40,
            weight_decay=5e-4,
            rates=(0.03, 0.1, 0.4),
        ),
        "paper": Distillation(
            dataset="cifar-10",
            teacher_depth=56,
            teacher_width=16,
            student_depth=20,
            student_width=16,
            members=10,
            steps=64_000,
            decay="steps",
            weight_decay=5e-4,
            shift=4,
            mixed_precision=True,
            rates=(0.05, 0.1),
        ),
    },
}


def preset(experiment: str, preset: str = "quick", /, **changes: Any) -> Experiment:
    """Return an experiment's settings, with `changes` to its fields.

    Args:
        experiment: "collapse", "degradation", "noise" or "distillation".
        preset: "quick" takes minutes on a CPU, on Fashion-MNIST. "paper" is for a GPU.
        **changes: As for `dataclasses.replace`.

    Examples:
        >>> preset("degradation", "paper", depths=[20, 110]).depths
        (20, 110)
    """
    sizes = PRESETS[choice("experiment", experiment, PRESETS)]
    settings = sizes[choice("preset", preset, sizes)]
    for name in changes:
        choice(f"a setting of {experiment}", name, [field.name for field in fields(settings)])
    return replace(settings, **changes)


def experiment_named(name: str) -> type[Experiment]:
    """Return the class of an experiment's settings."""
    return type(PRESETS[choice("experiment", name, PRESETS)]["quick"])
