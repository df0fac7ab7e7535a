"""Real networks on real images: parts for your own models, and experiments built from them.

The parts are a training loop, ResNets, noise injection nodes, distillation losses and data sets.
An experiment starts from `preset`, and `run_experiment` turns it into a `Result`.
"""

# ruff: noqa: E402  (the check for torch comes before the imports that need it)
from collapsetheory._core.errors import require

require("torch", "torch")

from collapsetheory._core.statistics import half_interval
from collapsetheory.networks._angular import (
    ViewHeads,
    angular_target,
    inter_angle_loss,
    intra_angle_loss,
    view_loss,
)
from collapsetheory.networks._distillation import distillation_loss, soft_target, tekap_target
from collapsetheory.networks._evaluation import accuracy, fgsm, gradient_norms, outputs
from collapsetheory.networks._expansion import expansion_term, loss_expansion
from collapsetheory.networks._labels import classification_loss
from collapsetheory.networks._noise import NoiseNode, attach_noise, detach_noise
from collapsetheory.networks._phases import Boundaries, LinearNoiseModel, Phase
from collapsetheory.networks._resnet import resnet
from collapsetheory.networks.experiments import (
    Collapse,
    Degradation,
    Distillation,
    Robustness,
    missing_views,
)
from collapsetheory.networks.experiments.base import Experiment, preset
from collapsetheory.networks.experiments.running import (
    Result,
    experiment_job,
    load_result,
    run_experiment,
)
from collapsetheory.networks.images import Split, download, load_images
from collapsetheory.networks.training import DivergedError, Schedule, fit

__all__ = [
    "Boundaries",
    "Collapse",
    "Degradation",
    "Distillation",
    "DivergedError",
    "Experiment",
    "LinearNoiseModel",
    "NoiseNode",
    "Phase",
    "Result",
    "Robustness",
    "Schedule",
    "Split",
    "ViewHeads",
    "accuracy",
    "angular_target",
    "attach_noise",
    "classification_loss",
    "detach_noise",
    "distillation_loss",
    "download",
    "expansion_term",
    "experiment_job",
    "fgsm",
    "fit",
    "gradient_norms",
    "half_interval",
    "inter_angle_loss",
    "intra_angle_loss",
    "load_images",
    "load_result",
    "loss_expansion",
    "missing_views",
    "outputs",
    "preset",
    "resnet",
    "run_experiment",
    "soft_target",
    "tekap_target",
    "view_loss",
]
