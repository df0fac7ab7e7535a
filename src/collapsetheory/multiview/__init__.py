"""The multi-view model of Allen-Zhu and Li (arXiv 2012.09816): its data, learners and rates.

Each class has a few features, its views, and some samples show only one. A network that is trained
on labels learns one view a class, as if by a coin. That lottery predicts the test errors of one
model, of an ensemble, of its students and of self-distillation.

A `Setting` holds every parameter. `draw` makes data, `train`, `distill` and `self_distill` make
`Networks`, and `evaluate` tests them. `run_experiment` does all of that and returns a `Result`.
"""

# ruff: noqa: E402

from collapsetheory._core.errors import require

require("torch", "torch")

from collapsetheory.multiview._lottery import implied_rate, lottery_rate
from collapsetheory.multiview._setting import Preset, Setting
from collapsetheory.multiview.contrasts._gaussian import gaussian_errors
from collapsetheory.multiview.contrasts._random_features import random_feature_errors
from collapsetheory.multiview.data._patches import Patches, patches
from collapsetheory.multiview.data._samples import Samples, draw
from collapsetheory.multiview.experiment._evaluation import Errors, evaluate
from collapsetheory.multiview.experiment._intervals import rate_interval
from collapsetheory.multiview.experiment._measurement import Measurement
from collapsetheory.multiview.experiment._result import Result
from collapsetheory.multiview.experiment._run import experiment_job, run_experiment
from collapsetheory.multiview.experiment._summary import LearnerSummary, Summary
from collapsetheory.multiview.model._activation import smoothed_relu
from collapsetheory.multiview.model._initialisation import initialise
from collapsetheory.multiview.model._networks import Networks
from collapsetheory.multiview.model._patch_network import PatchNetwork
from collapsetheory.multiview.training._learners import descend_on, distill, self_distill, train
from collapsetheory.multiview.training._soft_labels import soft_labels

__all__ = [
    "Errors",
    "LearnerSummary",
    "Measurement",
    "Networks",
    "PatchNetwork",
    "Patches",
    "Preset",
    "Result",
    "Samples",
    "Setting",
    "Summary",
    "descend_on",
    "distill",
    "draw",
    "evaluate",
    "experiment_job",
    "gaussian_errors",
    "implied_rate",
    "initialise",
    "lottery_rate",
    "patches",
    "random_feature_errors",
    "rate_interval",
    "run_experiment",
    "self_distill",
    "smoothed_relu",
    "soft_labels",
    "train",
]
