from pathlib import Path

import numpy as np
import pytest

from collapsetheory import DUFM, measure, srg
from tests.cli.samples import HEADER, LABELS, NAMES, OTHER, X, save, shows_nc1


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


def test_labels_and_rare_classes_are_left_out_of_the_measures_and_of_the_problem(run):
    p = DUFM(L=4, K=10, n=2)
    features = p.features(srg(p).weights())[3].T
    extra = [255, 255, 77, 77, 11]
    np.savez("srg", h=np.vstack([features, features[:5]]), labels=[*p.labels, *extra])
    line = "measure srg.npz --L 4 --ignore-label 255 --ignore-label 77 --min-count 2"
    assert "SRG H4" in run(line).out


def test_a_label_for_each_token(run):
    np.savez("tokens", x=X.reshape(4, 9, -1), labels=LABELS.reshape(4, 9))
    assert shows_nc1(run("measure tokens.npz --spatial positions --L 2"))


def test_outside_data_goes_by_the_names_of_the_layers(run, refusal):
    save("x.csv", [*HEADER, "animal"], X, NAMES)
    np.save("other", OTHER[:7])
    printed = run("measure x.csv --labels animal --outside other.npy")
    assert printed.out == f"{measure.collapse({'x': X}, NAMES, outside={'x': OTHER[:7]})}\n"
    assert "a file for each" in refusal("measure x.csv --labels animal --outside x.csv x.csv")


@pytest.mark.parametrize("L", [100_000, 10**400, 0, -3], ids=lambda L: str(L)[:8])
def test_a_depth_out_of_range_is_refused(L, refusal):
    np.savez("x", x=X, labels=LABELS)
    assert "must be a whole number" in refusal(f"measure x.npz --L {L} --out out")
    assert not list(Path().glob("out/*"))
