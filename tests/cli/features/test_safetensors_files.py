"""A safetensors file gives what an .npz file of the same numbers does."""

import csv
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn
from safetensors.numpy import save_file

import collapsetheory as ct
from tests.cli.samples import COUNT, LABELS, OTHER, SHUFFLE, X, noise, shows_cka, shows_nc1


def test_layers_come_in_counting_order_beside_their_labels(run):
    arrays = {"block2": X, "block10": OTHER, "labels": LABELS}
    save_file(arrays, "a.safetensors", metadata={"format": "pt"})
    np.savez("a", **arrays)
    assert run("measure a.safetensors").out == run("measure a.npz").out
    assert shows_nc1(run("measure a.safetensors --layers block10"), OTHER)
    np.save("x", X)
    assert shows_nc1(run("measure x.npy --labels a.safetensors"))


def test_rows_are_matched_by_ids(run):
    save_file({"x": X, "id": np.arange(COUNT)}, "a.safetensors")
    save_file({"x": OTHER[SHUFFLE], "id": SHUFFLE}, "b.safetensors")
    assert shows_cka(run("compare a.safetensors b.safetensors"), X, OTHER)


@pytest.mark.parametrize("dtype", [bfloat16, np.float16])
def test_the_rounding_of_half_precision_is_not_taken_for_rank(dtype, run):
    labels = np.arange(COUNT) % 12
    of_rank_2 = (noise(0, 2) @ noise(1, 20)[:2])[labels]
    save_file({"x": of_rank_2.astype(dtype), "labels": labels}, "a.safetensors")
    run("measure a.safetensors --rank-tolerance 1e-9 --out results")
    with Path("results/collapse.csv").open(encoding="utf-8-sig") as table:
        assert float(next(csv.DictReader(table))["rank"]) == 2


def test_a_classifier_is_picked_from_a_state_dictionary(run, refusal):
    weight, bias = noise(5)[:3], noise(6)[0, :3]
    save_file({"fc.weight": weight, "fc.bias": bias}, "net.safetensors")
    np.savez("x", x=X, labels=LABELS)
    np.save("w", weight)
    np.save("b", bias)
    picked = "--classifier net.safetensors:fc.weight --classifier-bias net.safetensors:fc.bias"
    expected = run("measure x.npz --classifier w.npy --classifier-bias b.npy").out
    assert run(f"measure x.npz {picked}").out == expected
    assert "as in net.safetensors:fc." in refusal("measure x.npz --classifier net.safetensors")
    assert "among fc.bias, fc.weight" in refusal("measure x.npz --classifier net.safetensors:fc")


def test_certify_reads_named_weights(run):
    weights = ct.srg(ct.DUFM(L=3, K=6)).weights()
    named = dict(zip(["H1", "W1", "W2", "W3"], map(np.ascontiguousarray, weights), strict=True))
    save_file(named, "w.safetensors")
    np.savez("w", **named)
    line = "certify --L 3 --K 6 --weights"
    assert run(f"{line} w.safetensors").out == run(f"{line} w.npz").out


@pytest.mark.parametrize("name", ["cut", "empty", "archive", "float8"])
def test_bad_files(name, refusal):
    save_file({"x": X}, "whole.safetensors")
    save_file({"x": X.astype(float8_e4m3fn)}, "float8.safetensors")
    np.savez("x", x=X)
    Path("x.npz").rename("archive.safetensors")
    Path("cut.safetensors").write_bytes(Path("whole.safetensors").read_bytes()[:-8])
    Path("empty.safetensors").touch()
    assert "must be a complete safetensors file" in refusal(f"compare {name}.safetensors")
