from itertools import combinations
from pathlib import Path

import numpy as np


def save_triangular_means(path):
    """SRG on the 10 edges of the complete graph with 5 vertices."""
    edges = list(combinations(range(5), 2))
    B = np.array([[vertex in edge for edge in edges] for vertex in range(5)], float)
    with Path(path).open("wb") as file:
        np.savez(file, B, 1 - B.T @ B)


def test_certify_then_verify(run):
    save_triangular_means("means.npz")
    run("certify --L 3 --K 10 --means means.npz --out .")
    printed = run("verify L3-K10-yours.json").out
    assert "0.92343743" in printed and "DNC is not optimal at that width or more" in printed


def test_a_certificate_does_not_replace_its_input(refusal):
    save_triangular_means("L3-K10-yours.json")
    assert "replace an input" in refusal("certify --L 3 --K 10 --means L3-K10-yours.json --out .")
    assert len(np.load("L3-K10-yours.json").files) == 2


def test_empty_files_get_a_message(refusal):
    Path("file").touch()
    assert "refused" in refusal("verify file")
    assert "cannot read" in refusal("certify --L 3 --K 4 --means file")
