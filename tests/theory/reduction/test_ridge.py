"""The scale reduction finds the global minimum, in floats and to many digits."""

import mpmath
import numpy as np
import pytest

import collapsetheory as ct
from tests import oracles
from tests.oracles import close


@pytest.mark.parametrize("c", ["0.0001", "0.5", "0.9999999999999999", "1", "7"])
def test_one_layer_to_many_digits(c):
    precision = mpmath.mp.dps
    loss = ct.dnc(ct.DUFM(1, 1, weight_decay=float(c))).precise_loss(80)
    assert mpmath.mp.dps == precision
    x = min(loss.context.mpf(c), 1)
    assert abs(loss / (x - x * x / 2) - 1) < 1e-78


def test_the_reduction_finds_the_lowest_of_several_minima():
    """A spread spectrum has one dip for each cluster, and the winner changes with the decay."""
    means, scales = [np.diag([1e3] * 3 + [1.0] * 3)] * 2, []
    for decay in np.geomspace(1e-6, 0.2, 40):
        p = ct.DUFM(3, 6, weight_decay=decay)
        s = ct.from_means(p, means)
        assert s.loss == close(oracles.block_loss(p, means))
        scales.append(s.scale)
    assert min(scales) == 0 and np.diff(np.log([u for u in scales if u])).min() < -5


def test_uneven_decays_do_not_overflow():
    p = ct.DUFM(200, 6, 1, [1e-14] * 100 + [1e3] * 100, 1e-3)
    assert p.objective(ct.srg(p).weights()) == close(ct.srg(p).loss)
