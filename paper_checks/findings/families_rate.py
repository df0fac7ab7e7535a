"""How fast hypercubes drive the cost ratio to zero, against the lower bound κ⁴ >= K² at L = 3."""

import numpy as np

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources

SOURCE = sources.DERIVED_HERE
CLAIM = (
    "At L = 3, hypercubes have κ/K = K^(-1/2) times a power of log K, and no network has a lower "
    "power of K."
)
PREDICTION = (
    "For Hamming(d, 2) with odd d from 13 to 29, κ⁴/K² is at least 1, and its slope against d on a "
    "log-log scale stays below 6 and does not grow. A power of K would make it grow like d."
)

DIMENSIONS = range(13, 30, 2)
STEEPEST_SLOPE = 6
MOST_SLOPE_GROWTH = 0.2  # from first to last; a power of K would double the slope


def measure() -> Outcome:
    cubes = [
        ct.families.hamming(ct.DUFM(L=3, K=2**dimension), dimension, 2) for dimension in DIMENSIONS
    ]
    index = np.array([cube.cost_index for cube in cubes])
    K = np.array([cube.problem.K for cube in cubes], dtype=float)
    over_bound = index**4 / K**2
    slopes = np.diff(np.log(over_bound)) / np.diff(np.log(DIMENSIONS))
    holds = (
        over_bound.min() >= 1
        and slopes.max() < STEEPEST_SLOPE
        and slopes[-1] < slopes[0] + MOST_SLOPE_GROWTH
    )
    ratios = index / K
    return Outcome(
        holds,
        f"Slopes from {slopes[0]:.2f} to {slopes[-1]:.2f}. κ/K falls from {ratios[0]:.3f} to "
        f"{ratios[-1]:.5f}.",
    )
