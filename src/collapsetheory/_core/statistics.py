"""The interval that every result reports."""

import numpy as np


def half_interval(values: np.ndarray) -> np.ndarray:
    """Return half the 95% Student interval of the mean over the first axis; 0 for one value."""
    from scipy.special import stdtrit

    count = len(values)
    if count == 1:
        return np.zeros(values.shape[1:])
    return stdtrit(count - 1, 0.975) * values.std(0, ddof=1) / np.sqrt(count)
