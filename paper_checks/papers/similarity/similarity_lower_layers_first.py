"""The step at which each layer settles."""

import numpy as np

from paper_checks.check import Outcome
from paper_checks.shared.digit_networks import CHECKPOINTS, STEPS
from paper_checks.shared.digit_runs import SEEDS, svcca_with_final_state
from paper_checks.shared.wording import interval, seed_range

SOURCE = "Raghu et al. 2017 (SVCCA), from a summary; the networks and the data are this project's"
CLAIM = "Lower layers reach their final representation before upper layers do."
PREDICTION = (
    "A layer has settled once its SVCCA with its final state stays at or above 0.9. In at least "
    "11 of 12 five-layer networks on the digits, the lowest two layers settle earlier, on average, "
    "than the highest two."
)

SETTLED = 0.9
FEWEST_NETWORKS = 11


def measure() -> Outcome:
    svcca = svcca_with_final_state()
    # A layer settles at the checkpoint after the last one at which it is still unsettled.
    next_step = np.array([*CHECKPOINTS[1:], STEPS])[:, None]
    settled_at = np.where(svcca < SETTLED, next_step, 0).max(axis=1)  # by seed and layer
    lowest_two = settled_at[:, :2].mean(axis=1)
    highest_two = settled_at[:, -2:].mean(axis=1)
    in_order = np.count_nonzero(lowest_two < highest_two)

    steps = ", ".join(interval(layer, 0) for layer in settled_at.T)
    at_start = ", ".join(f"{layer:.2f}" for layer in svcca[:, 0].mean(axis=0))
    return Outcome(
        in_order >= FEWEST_NETWORKS,
        f"{in_order} of {len(SEEDS)} ({seed_range(SEEDS)}). From the lowest up, the layers settle "
        f"at steps {steps} of {STEPS}. They do not start level: SVCCA at step 0 is {at_start}.",
    )
