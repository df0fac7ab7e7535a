"""From how many classes on depth helps the plain model too."""

import numpy as np

import collapsetheory as ct
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.shared import history, sources
from paper_checks.verdicts import above, below

MOST_CLASSES = 300
LIGHT, HEAVY = 1e-6, 1e-3

SOURCE = sources.DERIVED_HERE
CLAIM = (
    "With enough classes a deep plain network beats one layer. That takes fewer classes with more "
    "depth or more samples, and more classes under a heavier decay."
)
SETUP = (
    "The turning point is the least K at which the best known plain loss is below the optimum at "
    f"L = 1. It is found at L = 4 and 8, at the decays {LIGHT:g} and {HEAVY:g}, and at n = 1 and "
    "50. A better solution would lower it."
)
PREDICTIONS = {
    "Its change from L = 4 to L = 8": below(0),
    "Its least change from the light decay to the heavy one": above(0),
    "Its largest change from n = 1 to n = 50": below(0),
}
AFTER_A_MISS = "None, but the directions were stated after the turning points had been computed."
TUNING = history.NOTHING_TUNED


def turning_point(L: int, n: int, decay: float) -> int:
    return next(
        K
        for K in range(2, MOST_CLASSES)
        if ct.best_known(ct.DUFM(L, K, n, decay)).loss < ct.dnc(ct.DUFM(1, K, n, decay)).loss
    )


def measure() -> Measurement:
    light, heavy, sampled = (
        np.array([turning_point(L, n, decay) for L in (4, 8)])
        for n, decay in ((1, LIGHT), (1, HEAVY), (50, LIGHT))
    )
    return Measurement(
        [
            estimates.exact(light[1] - light[0]),
            estimates.exact((heavy - light).min()),
            estimates.exact((sampled - light).max()),
        ],
        details=(
            "At L = 4 and 8 it is {} and {} at the light decay, {} and {} at the heavy one, and {} "
            "and {} at n = 50.".format(*light, *heavy, *sampled)
        ),
    )
