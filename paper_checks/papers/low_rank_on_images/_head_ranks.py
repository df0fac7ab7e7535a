"""The ranks and the within-class collapse of a head's layers, under either regularisation."""

from typing import cast

import numpy as np

from collapsetheory.networks import Collapse
from paper_checks.check import Outcome
from paper_checks.shared.image_runs import COLLAPSE
from paper_checks.shared.wording import interval

PREDICTION = (
    "In every seed, the class means before each ReLU of the head have rank below K = 10 (singular "
    "values above 1% of the largest), and every head layer has DNC1 below 0.01."
)

_CLASSES = 10
_MOST_DNC1 = 0.01


def collapses_to_low_rank(regularisation: str) -> Outcome:
    """Judge `PREDICTION`. The layers are H1, the backbone's output, and then Z2, H2, Z3, ..."""
    layers = cast(Collapse, COLLAPSE.result.settings).layers
    all_ranks = COLLAPSE.scores("rank")
    all_dnc1 = COLLAPSE.scores("DNC1")
    ranks = {layer: all_ranks[f"{regularisation}, {layer}"] for layer in layers}
    before_relus = [ranks[layer] for layer in layers if layer.startswith("Z")]
    worst_dnc1 = np.max([all_dnc1[f"{regularisation}, {layer}"] for layer in layers[1:]], axis=0)

    listed = "; ".join(f"{layer} {by_seed.tolist()}" for layer, by_seed in ranks.items())
    return Outcome(
        np.max(before_relus) < _CLASSES and worst_dnc1.max() < _MOST_DNC1,
        f"Ranks by seed: {listed}. Largest DNC1 in the head: {interval(worst_dnc1, 5)} "
        f"({COLLAPSE.setting}).",
    )
