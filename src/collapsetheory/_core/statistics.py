"""The interval that every result reports."""

import numpy as np

from collapsetheory._core.arrays import FloatArray


def half_interval(values: FloatArray) -> FloatArray:
    """Return half the 95% Student interval of the mean over the first axis; 0 for one value.

    It is t s / √m, for m values with the standard deviation s.

    Examples:
        >>> round(float(half_interval(np.array([1.0, 2.0, 3.0]))), 3)
        2.484
    """
    from scipy.special import stdtrit  # slow to import

    count = len(values)
    if count == 1:
        return np.zeros(values.shape[1:])
    quantile = stdtrit(count - 1, 0.975)
    return np.asarray(quantile * values.std(0, ddof=1) / np.sqrt(count))
