"""A second try at finding counterparts by CKA, with a width that was chosen after the first."""

from paper_checks.check import Outcome
from paper_checks.shared.digit_networks import WIDTH
from paper_checks.shared.digit_runs import layers_correspond

SOURCE = "This project's explanation of why similarity_corresponding_layers falls short"
CLAIM = "In wider networks, whose seeds differ less, CKA matches each layer to its counterpart."
PREDICTION = "With three times the width, and on other seeds, at least 90% of the layers match."

OTHER_SEEDS = range(12, 24)


def measure() -> Outcome:
    return layers_correspond(OTHER_SEEDS, 3 * WIDTH)
