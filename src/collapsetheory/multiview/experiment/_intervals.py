"""The interval of a measured error rate."""

import numpy as np
from scipy.special import betaincinv

from collapsetheory._core.statistics import half_interval
from collapsetheory.multiview.experiment._measurement import Rates

_TAIL = 0.025  # the probability on each side of a 95% interval
_ENOUGH_SEEDS = 5  # for Student's interval over their means to be of use


def rate_interval(errors: Rates, tests: int) -> list[float]:
    """Return a 95% interval for the mean of (data seeds, models) error rates.

    It covers two intervals. One is Student's, over the data seeds' means, or over the models if
    there are under five seeds. The other is Clopper and Pearson's, for `tests` samples a seed, so
    that a measured rate of zero still has an upper bound.

    Examples:
        >>> round(rate_interval(np.zeros((1, 4)), 1000)[1], 4)
        0.0037
    """
    mean = errors.mean()
    low, high = _clopper_pearson(mean, trials=tests * len(errors))
    independent = errors.mean(1) if len(errors) >= _ENOUGH_SEEDS else errors.ravel()
    if len(independent) > 1:
        half_width = half_interval(independent)
        low = min(low, float(mean - half_width))
        high = max(high, float(mean + half_width))
    return [max(low, 0.0), min(high, 1.0)]


def _clopper_pearson(rate: np.floating, trials: int) -> tuple[float, float]:
    """The exact binomial interval, whose ends are quantiles of beta distributions."""
    wrong = rate * trials
    right = trials - wrong
    low = betaincinv(wrong, right + 1, _TAIL) if rate > 0 else 0.0
    high = betaincinv(wrong + 1, right, 1 - _TAIL) if rate < 1 else 1.0
    return float(low), float(high)
