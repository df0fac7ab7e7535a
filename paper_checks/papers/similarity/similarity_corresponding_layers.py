"""Whether CKA finds a layer's counterpart in a network from another seed."""

from paper_checks.check import Outcome
from paper_checks.shared.digit_networks import WIDTH
from paper_checks.shared.digit_runs import SEEDS, layers_correspond

SOURCE = "Kornblith et al. 2019, as recalled; the networks and the data are this project's"
CLAIM = "In two networks trained from different seeds, CKA matches each layer to its counterpart."
PREDICTION = (
    "For six pairs of five-layer networks on the digits, 32 channels wide at first, at least 90% "
    "of the layers have their highest debiased CKA, on held-out images, with the same layer of "
    "the other network. Chance is 20%."
)
CAUSE = (
    "At this width, two seeds' second layers differ as much as the second does from the first. "
    "See similarity_corresponding_layers_wide."
)


def measure() -> Outcome:
    return layers_correspond(SEEDS, WIDTH, CAUSE)
