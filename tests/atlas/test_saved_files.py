"""Files that an earlier release wrote open whole."""

import json
from pathlib import Path

import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory import atlas
from collapsetheory.atlas import store
from tests.oracles import close

SAVED = Path(__file__).parents[1] / "saved"


def test_an_atlas_keeps_every_integer():
    with np.load(SAVED / "atlas.npz") as file:
        content = json.loads(file["__header__"].tobytes())["content"]
        integers = file[content["entries"]["__array__"]]
    stored = store.load(SAVED / "atlas.npz")
    assert stored and list(stored) == [(cell["L"], cell["K"]) for cell in content["cells"]]
    read = [matrix.ravel() for witness in stored.values() for matrix in witness.matrices]
    assert np.array_equal(np.concatenate(read), integers)
    for L, K in stored:
        s = atlas.entry(L, K, stored)
        assert s.origin == f"witness({K})" and s.problem.objective(s.weights()) == close(s.loss)


@pytest.mark.parametrize("name", ["certificate.json", "certificate-v1.json"])
def test_a_certificate_verifies_with_its_own_claims(name):
    claims = json.loads((SAVED / name).read_text())
    found = ct.verify(SAVED / name)
    assert (found.L, found.K, found.beats_dnc) == (claims["L"], claims["K"], claims["beats_dnc"])
    assert found.cost_index == close(claims["cost_index"], 1e-14)


def test_a_witness_beyond_32_bits_is_not_saved_as_another(tmp_path):
    large = store.witness([np.diag([2**32 + 1, 1]), np.eye(2, dtype=int)])
    with pytest.raises(ct.InputError, match="largest entry"):
        store.save(tmp_path / "atlas.npz", {(2, 2): large})
    assert not list(tmp_path.iterdir())
