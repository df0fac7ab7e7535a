"""The best known solutions with a last bias and with unequal classes."""

import math
from dataclasses import replace

import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory import measure
from collapsetheory.atlas import references
from collapsetheory.cli import main

SIZES = [3, 9, 1, 6, 4]
SQUARED = ct.DUFM(3, 5, SIZES, 0.006, 0.001, bias=True)
CROSS_ENTROPY = replace(SQUARED, loss="cross-entropy", bias_decay=0.01)
PROBLEMS = [ct.DUFM(2, 7, 2, 0.004, bias=True, width=5), SQUARED, CROSS_ENTROPY]


@pytest.mark.parametrize("p", PROBLEMS)
def test_it_has_its_loss_and_is_above_no_other(p):
    best = ct.best_known(p)
    assert p.objective(best.weights()) == pytest.approx(best.loss, rel=1e-10)
    unbiased = ct.best_known(replace(p, bias=False, bias_decay=0))
    assert best.loss < unbiased.loss
    assert best.loss == min(solution.loss for solution in references(p).values())
    assert ct.lower_bound(unbiased.problem) < unbiased.loss


@pytest.mark.parametrize("p", PROBLEMS[1:])
def test_training_gains_little_from_it_and_is_compared_with_it(p):
    pytest.importorskip("torch")
    best = ct.best_known(p)
    runs = ct.train(p, start=best, width=best.width + 2, perturbation=0.01, steps=1500)
    found = runs.compare(0)
    assert found.gaps["best known"] > -1e-3 * best.loss
    assert {"DNC", "SRG"} <= set(found.gaps) & set(found.gram_distances)


def test_the_order_of_the_classes_plays_no_part():
    best, backwards = ct.srg(SQUARED), ct.srg(replace(SQUARED, n=SIZES[::-1]))
    assert (backwards.loss, backwards.scales) == (best.loss, best.scales[::-1])


def test_a_construction_that_is_too_wide_to_build_still_counts():
    p = ct.DUFM(2, 190, weight_decay=1e-5)
    plain, biased = ct.best_known(p), ct.best_known(replace(p, bias=True))
    assert plain.width * p.K > 10**7
    assert biased.loss <= plain.loss


def test_the_bracket_has_no_index():
    found = ct.bracket(CROSS_ENTROPY)
    assert 0 < found.lower < found.upper == ct.best_known(CROSS_ENTROPY).loss
    assert (found.index_ratio, found.meets) == (math.inf, False)
    assert "index" not in str(found)


def test_a_layer_is_matched_with_them():
    H = SQUARED.features(ct.srg(SQUARED).weights())[-1]
    found = measure.closest_solution(H.T, SQUARED.labels, SQUARED)
    assert (found.name, found.layer) == ("SRG", 3)
    assert found.distance == pytest.approx(0, abs=1e-7)


def test_the_solve_command_prints_numbers_and_no_formula(capsys):
    sizes = ",".join(map(str, SIZES))
    decays = ["--weight-decay", "0.006", "--feature-decay", "0.001"]
    main(["solve", "--L", "3", "--K", "5", "--n", sizes, "--bias", *decays, "--digits", "30"])
    printed = capsys.readouterr().out
    assert all(repr(solution.loss) in printed for solution in references(SQUARED).values())
    assert "LaTeX" not in printed


def test_weights_are_the_callers_own():
    first = ct.best_known(SQUARED).weights()
    for array in first:
        array[:] = np.nan
    assert np.isfinite(SQUARED.objective(ct.best_known(SQUARED).weights()))
