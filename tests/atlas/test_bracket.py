"""The bracket holds the optimum, and says that its sides meet only where that is proved."""

import math
from dataclasses import FrozenInstanceError

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import collapsetheory as ct
from collapsetheory.theory.losses import LOSSES
from tests.oracles import close, problems

CE = {"loss": "cross-entropy"}


@settings(max_examples=10)
@given(st.sampled_from(LOSSES).flatmap(lambda loss: problems((2, 6), (3, 9), -5, -2, loss=loss)))
def test_its_sides_are_the_bounds_and_the_best_known(p):
    found, best = ct.bracket(p), ct.best_known(p)
    assert (found.lower, found.index_lower) == (ct.lower_bound(p), ct.index_bound(p))
    assert found.upper == close(best.loss, 1e-12)
    assert p.objective(found.solution.weights()) == close(found.upper, 1e-8)
    assert found.index_lower <= found.index_upper <= best.cost_index
    assert found.ratio == found.upper / found.lower > 1 and not found.meets
    with pytest.raises(FrozenInstanceError):
        found.lower = 0


@pytest.mark.parametrize(
    "p",
    [
        ct.DUFM(1, 10),
        ct.DUFM(1, 10, **CE),
        ct.DUFM(5, 2, weight_decay=0.05),
        ct.DUFM(5, 2, weight_decay=0.03, **CE),
        ct.DUFM(4, 1),
        ct.DUFM(3, 3, [9, 5, 1], activation="linear"),
        ct.DUFM(1, 5, bias=True),
        ct.DUFM(1, 5, width=2),
    ],
)
def test_it_closes_on_a_proven_optimum(p):
    found = ct.bracket(p)
    assert found.meets and found.index_meets and found.ratio == found.index_ratio == 1
    assert found.upper * (1 - 1e-11) < found.lower <= found.upper == ct.optimum(p).loss
    assert "is optimal" in str(found) and "nan" not in str(found) and "inf" not in str(found)


@pytest.mark.parametrize("loss", LOSSES)
def test_under_heavy_decay_the_zero_network_is_proved_optimal(loss):
    found = ct.bracket(ct.DUFM(3, 7, weight_decay=1, loss=loss))
    assert found.meets and found.solution.is_zero and not found.index_meets
    assert found.index_upper == close(ct.bracket(ct.DUFM(3, 7, loss=loss)).index_upper, 1e-9)
    assert "The zero network is optimal" in str(found)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_zero_best_known_solution_is_not_yet_proved_optimal(loss):
    decay = 1.05 * ct.dnc(ct.DUFM(2, 5, loss=loss)).threshold
    found = ct.bracket(ct.DUFM(2, 5, weight_decay=decay, loss=loss))
    assert found.solution.is_zero and not found.meets and found.ratio > 1


def test_a_ratio_within_rounding_of_one_proves_nothing_at_a_finite_decay():
    found = ct.bracket(ct.DUFM(2, 3, weight_decay=1e-60))
    assert found.index_meets and found.ratio < 1 + 1e-9 and not found.meets
    with pytest.raises(ct.UnknownOptimumError, match="only in the limit of a vanishing decay"):
        ct.optimum(ct.DUFM(2, 3, weight_decay=1e-60))


@pytest.mark.parametrize("L", range(2, 9))
def test_under_cross_entropy_twenty_classes_are_within_a_factor_of_two(L):
    p = ct.DUFM(L, 20, weight_decay=1e-3, **CE)
    assert 1 < ct.best_known(p).loss / ct.lower_bound(p) < 2


def test_a_width_limits_the_upper_side():
    free, narrow = (ct.bracket(ct.DUFM(3, 7, width=width)) for width in (None, 4))
    assert narrow.lower == free.lower and narrow.upper > free.upper and narrow.solution.width <= 4
    assert narrow.index_ratio == math.inf and "cost index" not in str(narrow)


def test_deep_linear_cross_entropy_takes_the_better_construction():
    p = ct.DUFM(3, 6, activation="linear", **CE)
    assert ct.bracket(p).lower < ct.bracket(p).upper == ct.paired(p).loss


@pytest.mark.parametrize("p", [ct.DUFM(2, 3, layer_norm=True), ct.DUFM(2, 3, bias=True)])
def test_a_variant_without_two_sides_is_refused_with_advice(p):
    with pytest.raises(ct.InputError, match=r"ct\.train"):
        ct.bracket(p)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_map_has_the_bracket_of_each_cell(loss):
    phases = ct.phase_map(L=3, K=[4, 9], weight_decay=[1e-3, 0.5], loss=loss)
    best = ct.best_map(phases)
    assert best.meets.tolist() == [[False, False], [True, True]]
    for cell, p in phases.problems(phases.K > 0):
        found = ct.bracket(p)
        assert (best.lower[cell], best.gap[cell]) == close((found.lower, found.ratio), 1e-8)
