"""What an experiment is written with. Nothing here knows any one experiment."""

from collapsetheory.networks.experiments.base._drawing import (
    LEGEND_TEXT,
    colour,
    draw_band,
    draw_intervals,
    draw_legend,
)
from collapsetheory.networks.experiments.base._experiment import Experiment, LayerWidth
from collapsetheory.networks.experiments.base._findings import ArraysByModel, Findings
from collapsetheory.networks.experiments.base._registry import (
    EXPERIMENTS,
    experiment_named,
    preset,
    registered,
    settings_from,
)
from collapsetheory.networks.experiments.base._trial import Trial, accuracy_on, tuned

__all__ = [
    "EXPERIMENTS",
    "LEGEND_TEXT",
    "ArraysByModel",
    "Experiment",
    "Findings",
    "LayerWidth",
    "Trial",
    "accuracy_on",
    "colour",
    "draw_band",
    "draw_intervals",
    "draw_legend",
    "experiment_named",
    "preset",
    "registered",
    "settings_from",
    "tuned",
]
