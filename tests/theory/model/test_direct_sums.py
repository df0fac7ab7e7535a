"""Direct sums, against the sum of explicit blocks."""

import numpy as np

import collapsetheory as ct
from tests import oracles
from tests.oracles import close


def test_a_direct_sum_gives_each_block_its_own_scale():
    p = ct.DUFM(5, 18, 2, 0.003)
    s = ct.direct_sum(p, ct.srg(ct.DUFM(5, 10)), ct.srg(ct.DUFM(5, 6)), ct.dnc(ct.DUFM(5, 2)))
    means = [oracles.srg_means(5, 5), oracles.srg_means(5, 4), [np.eye(2)] * 4]
    assert s.loss == close(sum(oracles.block_loss(p, x) for x in means))
    assert p.objective(s.weights()) == close(s.loss)
