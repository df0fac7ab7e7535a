"""The best known solutions under cross-entropy."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings

import collapsetheory as ct
from collapsetheory import atlas
from collapsetheory.atlas import cross_entropy
from collapsetheory.atlas.cross_entropy import Shelf
from collapsetheory.atlas.cross_entropy._ring import Ring
from collapsetheory.theory.blocks import ClosedForm, Witness
from collapsetheory.theory.families import DNC
from tests.oracles import close, problems

CE = "cross-entropy"


def problem(L, K, decay=0.004, **others):
    return ct.DUFM(L, K, 1, decay, loss=CE, **others)


@pytest.mark.parametrize(
    ("L", "K", "decay", "trained"),
    [
        (2, 10, 0.004, 0.21137),
        (3, 15, 0.004, 0.254974),
        (4, 10, 0.004, 0.168832),
        (6, 17, 0.002, 0.104036),
    ],
)
def test_it_matches_long_training(L, K, decay, trained):
    assert ct.best_known(problem(L, K, decay)).loss < 1.005 * trained


@settings(max_examples=12)
@given(problems(L=(2, 14), K=(2, 18), low=-6, high=-0.7, loss=CE))
def test_it_is_attained_and_below_the_closed_forms(p):
    s = ct.best_known(p)
    assert p.objective(s.weights()) == close(s.loss)
    assert ct.lower_bound(p) <= s.loss <= ct.dnc(p).loss
    assert p.K < 4 or s.loss <= ct.srg(p).loss


@pytest.mark.parametrize(
    ("L", "K", "decay", "widths"),
    [
        (2, 9, 0.03, range(2, 11)),
        (5, 12, 0.0007, range(2, 15)),
        (15, 7, 0.002, range(2, 10)),
        (3, 43, 0.002, (2, 4, 9)),
        (4, 400, 1e-4, (2, 3)),
        (3, 510, 1e-3, (4, 5, 8)),
        (4, 10**6, 1e-8, (2, 40, 200, 10**4)),
    ],
)
def test_more_width_is_never_worse(L, K, decay, widths):
    p = problem(L, K, decay)
    solutions = [ct.best_known(p, width) for width in widths]
    assert all(s.width <= width for s, width in zip(solutions, widths, strict=True))
    assert all(wider.loss <= s.loss for s, wider in pairwise(solutions))
    assert solutions[-1].loss < solutions[0].loss < math.log(K) + 1e-12
    if K < 1000:
        assert [p.objective(s.weights()) for s in solutions] == close([s.loss for s in solutions])


def test_the_table_picks_the_best_network_of_a_shelf():
    shelf = cross_entropy.load(cross_entropy.PATH)[4, 8]
    for decay in (1e-9, 6e-4, 0.012, 0.045):
        p = problem(4, 8, decay)
        blocks = [shelf.block(place, 4) for place in range(len(shelf.networks))]
        losses = np.array([ct.Construction(p, [block]).loss for block in blocks])
        for width in (2, 3, 7):
            assert ct.best_known(p, width).loss <= losses[shelf.widths <= width].min()


def test_classes_between_two_shelves_lie_between_their_losses():
    fewer, between, more = (ct.best_known(problem(3, K, 0.002)).loss for K in (40, 45, 50))
    assert fewer < between < 1.01 * (fewer + more) / 2


@pytest.mark.parametrize(
    ("L", "decay", "width", "trained"), [(2, 9e-4, 16, 0.8989), (3, 3e-4, 10, 0.1824)]
)
def test_it_matches_training_where_classes_far_outnumber_neurons(L, decay, width, trained):
    p = problem(L, 300, decay, width=width)
    s = ct.best_known(p)
    assert p.objective(s.weights()) == close(s.loss) and s.loss < 1.01 * trained


def test_added_layers_keep_the_polished_classifier():
    p = problem(12, 520, 1e-4, width=3)
    s = ct.best_known(p)
    assert p.objective(s.weights()) == close(s.loss) and s.origin.startswith("spread")


@pytest.mark.parametrize(("L", "K", "others"), [(2, 7, 0), (5, 12, 0), (3, 8, 2)])
def test_a_ring_has_the_numbers_of_its_matrices(L, K, others):
    p = problem(L, K + others, 0.001)
    ring, rest = ClosedForm(L, Ring(K)), [DNC(others).block(L)] if others else []
    s = ct.Construction(p, [ring, *rest])
    explicit = ct.Construction(p, [Witness(ring.factors(), "its matrices"), *rest])
    assert (s.loss, s.cost_index) == close((explicit.loss, explicit.cost_index), 1e-7)
    assert p.objective(s.weights()) == close(s.loss)


def test_three_neurons_part_thousands_of_classes():
    s = ct.best_known(problem(3, 5000, 1e-4, width=3))
    assert s.loss < math.log(5000) - 1 and s.cost_index < math.inf


def test_a_sum_of_codes_is_attained():
    p = problem(4, 333, 1e-4, width=100)
    sums = [blocks for blocks in cross_entropy.candidates(p) if "[T]" in blocks[0].name]
    s = ct.Construction(p, sums[-1])
    assert p.objective(s.weights()) == close(s.loss) and s.has_best_classifier


@pytest.mark.parametrize(
    ("L", "against_dnc", "against_simplex"),
    list(zip(range(2, 9), (14, 6, 4, 3, 3, 3, 3), (18, 10, 7, 6, 6, 5, 4), strict=True)),
)
def test_the_fewest_classes_at_which_collapse_is_beaten(L, against_dnc, against_simplex):
    assert atlas.entry(L, against_dnc, loss=CE).beats_dnc
    assert atlas.entry(L, against_simplex, loss=CE).beats_simplex


def test_the_index_falls_as_the_width_grows():
    known = [
        ct.Construction(problem(5, 9), blocks) for blocks in cross_entropy.index_candidates(5, 9)
    ]
    assert known[0].width == 2
    assert all(s.width < t.width and s.cost_index > t.cost_index for s, t in pairwise(known))
    assert atlas.entry(5, 9, loss=CE).cost_index == known[-1].cost_index
    assert atlas.entry(5, 9, width=2, loss=CE).cost_index == known[0].cost_index


def test_the_shipped_atlas_has_every_cell_and_is_small():
    shelves = cross_entropy.load(cross_entropy.PATH)
    for L in range(2, 9):
        for K in (*range(3, 41), 100):
            assert shelves[L, K].widths.min() == 2
    assert sum(path.stat().st_size for path in cross_entropy.PATH.parent.glob("*.npz")) < 1.5e6


def test_a_shelf_keeps_what_gains_and_survives_a_file(tmp_path):
    angles = np.linspace(0, np.pi / 2, 4)
    even, uneven = (
        [np.array([np.cos(x), np.sin(x)]), np.eye(2)] for x in (angles, angles**3 / 2.5)
    )
    shelf = Shelf.empty(2, 4).with_offers([(even, 1e-4), (even, 1e-4), ([np.eye(4)] * 2, 1e-4)])
    assert shelf.widths.tolist() == [2]  # one copy, and nothing that only ties with DNC
    kept = shelf.with_offers([(uneven, 1e-4)])
    (best,) = kept.promising(1e-4, L=2, width=2)
    assert kept.networks[best] is shelf.networks[0]

    cross_entropy.save(tmp_path / "own.npz", {(2, 4): shelf})
    again = cross_entropy.load(tmp_path / "own.npz")[2, 4]
    assert again.scores == pytest.approx(shelf.scores, abs=2e-4)
    s = ct.Construction(problem(2, 4, 0.001), [Witness(again.networks[0].matrices, "again")])
    assert again.estimates(0.001, 2) == pytest.approx([math.log(s.loss / 0.001)], abs=5e-4)

    cross_entropy.save(tmp_path / "other.npz", {})
    (tmp_path / "other-scores.npz").replace(tmp_path / "own-scores.npz")
    with pytest.raises(ct.InputError, match="must hold the scores"):
        cross_entropy.load(tmp_path / "own.npz")


@pytest.mark.parametrize(
    "p", [problem(1, 4), problem(3, 4, width=1), problem(3, 4, layer_norm=True)]
)
def test_what_it_refuses(p):
    with pytest.raises(ct.InputError):
        ct.best_known(p)
