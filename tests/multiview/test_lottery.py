"""The closed forms against enumeration and simulation."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collapsetheory import multiview as mv


@given(st.integers(2, 3), st.integers(1, 3), st.floats(0, 1))
def test_the_lottery_is_the_mean_over_all_its_draws(classes, members, share):
    setting = mv.Setting(classes=classes, foreign=share * classes)
    coins = np.array(list(product((0, 1), repeat=members * classes))).reshape(-1, members, classes)
    learned = (coins[..., None] == [0, 1]).any(1)
    expected = mv.implied_rate(learned, setting).mean()
    assert mv.lottery_rate(members, setting) == pytest.approx(expected, abs=1e-12)


def test_the_implied_rate_is_the_error_of_a_network_with_those_views():
    setting = mv.Setting(classes=4, foreign=1, neurons=8, train_samples=4, mu=0.25)
    learned = np.array([[1, 0], [0, 1], [1, 1], [0, 0]], dtype=bool)
    network = mv.initialise(mv.draw(setting))
    network.weights.zero_()
    for label, view in np.argwhere(learned):
        network.weights[0, 2 * label + view, label, 0] = 25
    assert network.learned_views()[0].tolist() == learned.tolist()
    measured = mv.evaluate(network, single_view_tests=40_000, multi_view_tests=1).single_view
    assert measured == pytest.approx(mv.implied_rate(learned, setting), abs=0.008)
