"""True regions are proved, and false ones refused."""

import pytest
import sympy as sp

import collapsetheory as ct
from collapsetheory.theory import proof, symbolic


def test_theorem_5_is_proved():
    claims = [step.claim for step in proof.prove_theorem5()]
    assert "L >= 4 and K >= 6" in claims[0] and "L >= 3 and K >= 10" in claims[1]
    assert "(3 - L)/(2*(L + 1))" in claims[2]


@pytest.mark.parametrize("region", [(3, 8), (5, 5), (40, 1000)])
def test_wider_true_regions_are_proved(region):
    assert proof.prove_region(*region).steps


@pytest.mark.parametrize("region", [(3, 6), (3, 7), (4, 5), (99, 4), (2, 6), (2, 500)])
def test_false_regions_are_refused_with_a_counterexample(region):
    with pytest.raises(proof.ProofError, match=f"at L={region[0]}, K={region[1]}"):
        proof.prove_region(*region)
    p = ct.DUFM(*region, weight_decay=1e-9)
    assert ct.srg(p).loss >= ct.dnc(p).loss * (1 - 1e-13)


def test_the_proof_fails_for_a_construction_that_loses_at_large_sizes(monkeypatch):
    true = symbolic.srg_index_power()
    monkeypatch.setattr(symbolic, "srg_index_power", lambda: true * sp.Rational(1001, 1000))
    with pytest.raises(proof.ProofError, match="sign conditions"):
        proof.prove_region(3, 10)
