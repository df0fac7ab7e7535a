"""The multi-view model of Allen-Zhu and Li (arXiv 2012.09816): its data, learners and rates."""

from collapsetheory._errors import require

require("torch", "torch")

from collapsetheory.multiview._distribution import Samples, draw  # noqa: E402
from collapsetheory.multiview._evaluation import Errors, evaluate  # noqa: E402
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
from collapsetheory.multiview._setting import Setting  # noqa: E402
from collapsetheory.multiview._table import smoothed_relu  # noqa: E402

__all__ = [
    "Errors",
    "Networks",
    "PatchNetwork",
    "Patches",
    "Samples",
    "Setting",
    "descend_on",
    "distill",
    "draw",
    "evaluate",
    "implied_rate",
    "initialise",
    "lottery_rate",
    "patches",
    "self_distill",
    "smoothed_relu",
    "soft_labels",
    "train",
]
