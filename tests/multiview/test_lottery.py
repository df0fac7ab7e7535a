"""The closed forms against enumeration and simulation."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collapsetheory import multiview as mv


@given(st.sampled_from([(2, 3), (3, 2), (2, 1), (3, 1)]), st.integers(2, 4), st.floats(0, 1))
def test_the_lottery_is_the_mean_over_all_its_draws(sizes, views, share):
    classes, members = sizes
    setting = mv.Setting(classes=classes, views=views, foreign=share * classes)
    draws = np.array(list(product(range(views), repeat=members * classes)))
    learned = (draws.reshape(-1, members, classes, 1) == np.arange(views)).any(1)
    expected = mv.implied_rate(learned, setting).mean()
    assert mv.lottery_rate(members, setting) == pytest.approx(expected, abs=1e-12)
    assert mv.lottery_rate(members, views=views) == pytest.approx(1 - learned.mean(), abs=1e-12)


@pytest.mark.parametrize(
    "table", [[[1, 0], [0, 1], [1, 1], [0, 0]], [[1, 0, 0], [0, 1, 1], [0, 0, 1], [0, 0, 0]]]
)
def test_the_implied_rate_is_the_error_of_a_network_with_those_views(table):
    learned, views = np.array(table, dtype=bool), len(table[0])
    setting = mv.Setting(
        classes=4, views=views, foreign=1, neurons=8, train_samples=4, faded_strengths=[0.002]
    )
    network = mv.initialise(mv.draw(setting))
    network.weights.zero_()
    for label, view in np.argwhere(learned):
        network.weights[0, views * label + view, label, 0] = 25
    assert network.learned_views()[0].tolist() == learned.tolist()
    measured = mv.evaluate(network, single_view_tests=40_000, multi_view_tests=1).single_view
    assert measured == pytest.approx(mv.implied_rate(learned, setting), abs=0.008)
