import csv
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from collapsetheory import measure
from tests.cli.samples import LABELS, OTHER, X, cka


@pytest.fixture(autouse=True)
def two_files(run):
    np.save("a", X)
    np.save("b", X + OTHER)


@pytest.mark.parametrize(
    ("flag", "debiased"), [("", True), ("--debiased", True), ("--no-debiased", False)]
)
def test_cka_is_debiased_by_default(flag, debiased, run):
    printed = run(f"compare a.npy b.npy {flag}").out
    assert float(printed.split()[-1]) == approx(cka(X, X + OTHER, debiased), abs=6e-5)


@pytest.mark.parametrize("method", measure.SIMILARITY_MEASURES)
def test_every_registered_method_is_offered(method, run):
    expected = measure.similarity({"a": X}, {"b": X + OTHER}, method=method)
    assert run(f"compare a.npy b.npy --method {method}").out == f"{expected}\n"


def test_a_methods_options_reach_it_and_no_other(run, refusal):
    expected = measure.similarity({"a": X}, {"b": X + OTHER}, kernel="rbf", bandwidth=0.5)
    assert run("compare a.npy b.npy --kernel rbf --bandwidth 0.5").out == f"{expected}\n"
    assert "variance" in refusal("compare a.npy b.npy --variance 0.5")


def test_the_table_has_full_precision_and_no_formulas(run):
    formulas = ["=1+1", "+a", "-a", "@a", " =a"]
    np.savez("first", dead=0 * X, labels=LABELS, **dict.fromkeys(formulas, X))
    np.savez("second", **{"=b": X**2})
    printed = run("compare first.npz second.npz --out o")
    assert "'dead' is the same for every sample" in printed.out
    header, dead, *live = csv.reader(Path("o/similarity.csv").read_text().splitlines())
    assert (header, dead) == (["", "'=b"], ["dead", "undefined"])
    assert [name for name, _ in live] == [f"'{formula}" for formula in formulas]
    assert float(live[0][1]) == approx(cka(X, X**2), abs=1e-13)
    assert Path("o/similarity.png").stat().st_size
