"""Real networks on real images: ResNets, noise injection, distillation, and four experiments."""

from collapsetheory._core.errors import require

require("torch", "torch")

from collapsetheory._core.statistics import half_interval  # noqa: E402
from collapsetheory.networks._angular import (  # noqa: E402
    ViewHeads,
    angular_target,
    inter_angle_loss,
    intra_angle_loss,
    view_loss,
)
from collapsetheory.networks._collapse import Collapse  # noqa: E402
from collapsetheory.networks._data import Split, download, load_images  # noqa: E402
from collapsetheory.networks._degradation import Degradation  # noqa: E402
from collapsetheory.networks._distillation import distillation_loss, soft_target, tekap_target  # noqa: E402
from collapsetheory.networks._distillation_experiment import Distillation  # noqa: E402
from collapsetheory.networks._evaluation import accuracy, fgsm, gradient_norms, outputs  # noqa: E402
from collapsetheory.networks._expansion import expansion_term, loss_expansion  # noqa: E402
from collapsetheory.networks._experiment import Experiment  # noqa: E402
from collapsetheory.networks._labels import classification_loss  # noqa: E402
from collapsetheory.networks._missing_views import missing_views  # noqa: E402
from collapsetheory.networks._noise import NoiseNode, attach_noise, detach_noise  # noqa: E402
from collapsetheory.networks._phases import Boundaries, LinearNoiseModel, Phase  # noqa: E402
from collapsetheory.networks._presets import preset  # noqa: E402
from collapsetheory.networks._resnet import resnet  # noqa: E402
from collapsetheory.networks._result import Result, load_result  # noqa: E402
from collapsetheory.networks._robustness import Robustness  # noqa: E402
from collapsetheory.networks._run import experiment_job, run_experiment  # noqa: E402
from collapsetheory.networks.training import DivergedError, Schedule, fit  # noqa: E402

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
