"""Results cross to other processes whole, and threads leave no library's precision changed."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import pytest

import collapsetheory as ct
from collapsetheory import atlas


@pytest.mark.parametrize("digits", [5, 30, 200])
def test_a_precise_loss_keeps_its_digits_through_pickle(digits):
    loss = ct.srg(ct.DUFM(4, 11)).precise_loss(digits)
    for value in (loss, loss / 3):
        copy = pickle.loads(pickle.dumps(value))
        assert copy == value and str(copy) == str(value) and str(copy / 7) == str(value / 7)


def test_threads_get_the_same_digits_and_leave_the_precision_alone():
    def work(digits):
        s = atlas.entry(4, 3 + digits % 4)
        return str(s.precise_loss(digits)), s.beats_dnc

    jobs, precisions = range(20, 260, 5), (flint.ctx.prec, mpmath.mp.prec)
    expected, interval = [work(digits) for digits in jobs], sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(work, jobs))
    finally:
        sys.setswitchinterval(interval)
    assert found == expected
    assert (flint.ctx.prec, mpmath.mp.prec) == precisions
