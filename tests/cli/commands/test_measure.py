from pathlib import Path

import numpy as np
import pytest

from collapsetheory import DUFM, measure, srg
from tests.cli.samples import HEADER, LABELS, NAMES, X, save


def test_a_classifier_and_an_exponent_reach_the_measures(run):
    weight, bias = np.array([[1, 0, 0, 2], [0, 1, 0, 2], [3, 0, 1, 0]]), X[3, :3]
    np.savez("x", x=X, labels=LABELS)
    save("w.csv", None, weight)
    np.save("b", bias)
    printed = run("measure x.npz --classifier w.csv --classifier-bias b.npy --p 0.5")
    assert printed.out == f"{measure.collapse({'x': X}, LABELS, weight=weight, bias=bias, p=0.5)}\n"


def test_a_classifier_refuses_names(refusal):
    save("x.csv", [*HEADER, "label"], X, NAMES)
    np.save("w", X[:3])
    assert "row number" in refusal("measure x.csv --classifier w.npy")


def test_the_closest_solution_counts_no_ignored_label_as_a_class(run):
    p = DUFM(L=4, K=10, n=2)
    features = p.features(srg(p).weights())[3].T
    np.savez("srg", h=np.vstack([features, features[:1]]), labels=[*p.labels, -100])
    assert "SRG H4" in run("measure srg.npz --L 4").out


@pytest.mark.parametrize("L", [100_000, 10**400, 0, -3], ids=lambda L: str(L)[:8])
def test_a_depth_out_of_range_is_refused(L, refusal):
    np.savez("x", x=X, labels=LABELS)
    assert "must be a whole number" in refusal(f"measure x.npz --L {L} --out out")
    assert not list(Path().glob("out/*"))
