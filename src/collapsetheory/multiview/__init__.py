"""The multi-view model of Allen-Zhu and Li (arXiv 2012.09816): its data, learners and rates."""

from collapsetheory._core.errors import require

require("torch", "torch")

from collapsetheory.multiview._contrasts import gaussian_errors, random_feature_errors  # noqa: E402
from collapsetheory.multiview._distribution import Samples, draw  # noqa: E402
from collapsetheory.multiview._evaluation import Errors, evaluate  # noqa: E402
from collapsetheory.multiview._experiment import run_experiment  # noqa: E402
from collapsetheory.multiview._learners import (  # noqa: E402
    descend_on,
    distill,
    self_distill,
    soft_labels,
    train,
)
from collapsetheory.multiview._networks import Networks, initialise  # noqa: E402
from collapsetheory.multiview._patches import Patches, PatchNetwork, patches  # noqa: E402
from collapsetheory.multiview._predictions import implied_rate, lottery_rate  # noqa: E402
from collapsetheory.multiview._result import Measurement, Result, rate_interval  # noqa: E402
from collapsetheory.multiview._setting import Setting  # noqa: E402
from collapsetheory.multiview._table import smoothed_relu  # noqa: E402

__all__ = [
    "Errors",
    "Measurement",
    "Networks",
    "PatchNetwork",
    "Patches",
    "Result",
    "Samples",
    "Setting",
    "descend_on",
    "distill",
    "draw",
    "evaluate",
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
