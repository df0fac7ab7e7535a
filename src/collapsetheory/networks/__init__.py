"""Real networks on real images: ResNets, noise injection, distillation, and four experiments."""

from collapsetheory._core.errors import require

require("torch", "torch")

from collapsetheory._core.statistics import half_interval  # noqa: E402
from collapsetheory.networks._angular import (  # noqa: E402
    ViewHeads,
    angular_target,
    distillation_loss,
    inter_angle_loss,
    intra_angle_loss,
    soft_target,
    tekap_target,
    view_loss,
)
from collapsetheory.networks._collapse import Collapse  # noqa: E402
from collapsetheory.networks._data import Split, download, load_images  # noqa: E402
from collapsetheory.networks._degradation import Degradation, gradient_norms  # noqa: E402
from collapsetheory.networks._distillation import Distillation  # noqa: E402
from collapsetheory.networks._expansion import expansion_term, loss_expansion  # noqa: E402
from collapsetheory.networks._experiment import Experiment  # noqa: E402
from collapsetheory.networks._loop import (  # noqa: E402
    DivergedError,
    Schedule,
    accuracy,
    classification_loss,
    fit,
    outputs,
)
from collapsetheory.networks._missing_views import missing_views  # noqa: E402
from collapsetheory.networks._noise import NoiseNode, attach_noise, detach_noise  # noqa: E402
from collapsetheory.networks._phases import Boundaries, LinearNoiseModel, Phase  # noqa: E402
from collapsetheory.networks._presets import preset  # noqa: E402
from collapsetheory.networks._resnet import resnet  # noqa: E402
from collapsetheory.networks._result import Result  # noqa: E402
from collapsetheory.networks._robustness import Robustness, fgsm  # noqa: E402
from collapsetheory.networks._run import experiment_job, load_result, run_experiment  # noqa: E402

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
