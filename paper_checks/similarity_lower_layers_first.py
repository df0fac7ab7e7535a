import numpy as np

from paper_checks._check import Outcome, interval
from paper_checks._similarity import CHECKPOINTS, STEPS, seeds

SOURCE = "Raghu et al. 2017 (SVCCA), from a summary; the networks and the data are this project's"
CLAIM = "Lower layers reach their final representation before upper layers do."
PREDICTION = (
    "A layer has settled once its SVCCA with its final state stays at or above 0.9. In at least "
    "11 of 12 five-layer networks on the digits, the lowest two layers settle earlier, on average, "
    "than the highest two."
)


def measure():
    svcca = np.array([seed["svcca"] for seed in seeds()])  # seeds × checkpoints × layers
    next_step = np.array([*CHECKPOINTS[1:], STEPS])[:, None]
    settled = np.max((svcca < 0.9) * next_step, axis=1)
    earlier = np.sum(settled[:, :2].mean(1) < settled[:, -2:].mean(1))
    return Outcome(
        earlier >= 11,
        f"{earlier} of {len(settled)} (seeds 0 to 11). From the lowest up, the layers settle at "
        f"steps {', '.join(interval(layer, 0) for layer in settled.T)} of {STEPS}. They do not "
        f"start level: SVCCA at step 0 is {', '.join(f'{x:.2f}' for x in svcca[:, 0].mean(0))}.",
    )
