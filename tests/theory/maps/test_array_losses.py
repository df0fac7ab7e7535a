"""The losses over arrays are those of the solutions."""

import numpy as np

import collapsetheory as ct
from tests.oracles import close


def test_arrays_broadcast():
    L, K, decay = np.array([2, 5])[:, None, None], np.arange(4, 24)[:, None], np.array([1e-5, 0.02])
    found = ct.srg_loss(L, K, 3, decay, 1e-3)
    for i, j, k in np.ndindex(found.shape):
        p = ct.DUFM(L.flat[i], K.flat[j], 3, decay[k], 1e-3)
        assert found[i, j, k] == close(ct.srg(p).loss, 1e-13)
    assert ct.dnc_loss([], 4).shape == ct.srg_loss([], 4).shape == (0,)
