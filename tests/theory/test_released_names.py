"""Names and keywords that the first release's API reference shows, and its pages do not."""

import inspect
import math

import pytest

import collapsetheory as ct
from collapsetheory import symbolic
from collapsetheory.theory.arithmetic import FLOAT


def test_the_largest_polygon():
    with pytest.raises(ct.InputError, match=f"{ct.families.MAX_POLYGON:,}"):
        ct.families.polygon(ct.DUFM(L=3, K=ct.families.MAX_POLYGON + 1))


def test_keywords():
    p = ct.DUFM(L=2, K=3, n=8, weight_decay=0.01)
    assert p.mean_decay_in(m=FLOAT) == pytest.approx(0.02)
    assert p.log_decay_product(m=FLOAT) == pytest.approx(math.log(8e-6))
    assert list(inspect.signature(symbolic.scheme_rate).parameters) == ["algebra", "t", "constant"]
