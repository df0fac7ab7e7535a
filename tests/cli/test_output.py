"""No command loses a file or a result: to its own output, a full disk or the console."""

import io
import os
import sys
from pathlib import Path

import numpy as np
import pytest

from collapsetheory._core.errors import DeviceError
from collapsetheory.cli import main
from collapsetheory.cli.commands import verify
from tests.cli.samples import HEADER, LABELS, OTHER, X, save


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "measure out/collapse.csv --out out",
        "measure ./out/../out/collapse.csv --out linked_folder",
        "measure link.csv --out out/.",
        "measure hard_link.csv --out out",
        "measure x.npy --labels out/collapse.csv --out out",
        "measure x.npy --labels link.csv --classifier x.npy --out out",
        "compare x.npy out/similarity.csv --out out",
    ],
)
def test_no_input_is_replaced(line, refusal):
    Path("out").mkdir()
    for name in ("collapse", "similarity"):
        save(f"out/{name}.csv", [*HEADER, "label"], X, LABELS)
    np.save("x", X)
    Path("linked_folder").symlink_to("out")
    Path("link.csv").symlink_to("out/collapse.csv")
    Path("hard_link.csv").hardlink_to("out/collapse.csv")
    before = contents("out")
    assert "would replace an input" in refusal(line)
    assert contents("out") == before


@pytest.mark.parametrize(
    ("line", "stem"),
    [
        ("compare x.npz", "similarity"),
        ("measure x.npz", "collapse"),
        ("phase-map --L 3 --K 101..600 --loss cross-entropy", "phase_map"),
        ("phase-map --L 3 --K 6", "phase_map"),
    ],
)
def test_a_failed_write_names_its_file_and_leaves_the_folder_old(line, stem, refusal):
    resource = pytest.importorskip("resource")
    np.savez("x", h=X, labels=LABELS)
    Path("out").mkdir()
    for suffix in ("csv", "tex", "png", "pdf"):
        Path(f"out/{stem}.{suffix}").write_text("old")
    before = contents("out")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        message = refusal(f"{line} --out out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"cannot write out/{stem}." in message
    assert contents("out") == before and len(list(Path("out").iterdir())) == len(before)


def test_a_name_that_the_console_lacks(run, monkeypatch):
    np.savez("x", λ1=X, other=OTHER)
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", console)
    assert main(["compare", "x.npz", "--out", "out"]) == 0
    console.flush()
    assert rb"\u03bb1" in console.buffer.getvalue() and console.errors == "strict"
    assert "λ1" in Path("out/similarity.csv").read_text("utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_no_text(run):
    name = os.fsdecode(b"caf\xe9.npy")
    np.save(name, X)
    run(f"compare {name} --out out")
    assert "caf" in Path("out/similarity.csv").read_text("utf-8")


@pytest.mark.parametrize("error", [DeviceError("the GPU differs"), MemoryError("9 TiB")])
def test_failures_of_the_machine_get_a_message(error, refusal, monkeypatch):
    def fail(args):
        raise error

    monkeypatch.setattr(verify, "run", fail)
    assert str(error) in refusal("verify file")
