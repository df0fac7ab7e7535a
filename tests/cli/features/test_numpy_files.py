"""Numpy files are read, and damaged ones get a message from every command."""

from pathlib import Path

import numpy as np
import pytest

from collapsetheory.cli import main
from tests.cli.samples import LABELS, X, shows_nc1


def test_layers_and_labels(run):
    np.savez("all", x=X, other=X**2, labels=LABELS)
    np.save("x", X)
    np.save("y", LABELS.astype(str))
    assert shows_nc1(run("measure all.npz --layers other"), X**2)
    assert shows_nc1(run("measure x.npy --labels y.npy"))
    assert shows_nc1(run("measure x.npy --labels all.npz"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare objects.npy", "Pickled objects are never loaded"),
        ("compare objects.npz", "Object arrays cannot be loaded"),
        ("compare model.pkl", "Pickles and workbooks are not read"),
        ("compare cut.npy", "complete .npy file"),
        ("compare twice.npy", "longer than its header says"),
        ("compare missing.npy", "there is none"),
        ("compare empty.npz", "must hold features"),
        ("compare scalar.npy", "got shape ()"),
        ("compare x.npy short.npy", "got 36 and 35"),
        ("compare a.npz --layers y", "no layer 'y' among x"),
        ("compare wide.npy --method cca", "debiased CKA"),
        ("measure x.npy --labels missing.npy", "no file missing.npy"),
    ],
)
def test_bad_files(line, message, refusal):
    objects = np.array([X, X[1:]], dtype=object)
    arrays = {"objects": objects, "x": X, "short": X[1:], "wide": X.T, "scalar": 1.5}
    for name, array in arrays.items():
        np.save(name, array)
    np.savez("objects", x=objects)
    np.savez("a", x=X, labels=LABELS)
    np.savez("empty")
    Path("model.pkl").touch()
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-8])
    Path("twice.npy").write_bytes(2 * Path("x.npy").read_bytes())
    assert message in refusal(line)


@pytest.mark.parametrize(
    "header", ["[" * 200_000, "[" * 5000, "{'descr': 1", "{[]: 1}", "-" * 5000]
)
def test_a_header_that_is_no_dictionary(header, refusal):
    size = len(header).to_bytes(4, "little")
    Path("x.npy").write_bytes(b"\x93NUMPY\x02\x00" + size + header.encode())
    Path("x.json").write_text(header)
    message = refusal("compare x.npy")
    assert "cannot read x.npy" in message and "allow_pickle" not in message
    assert "x.json is refused" in refusal("verify x.json")


@pytest.mark.parametrize(
    "line", ["compare x.npz", "measure y.npy --labels x.npz", "certify --L 2 --K 4 --means x.npz"]
)
def test_a_flipped_bit_in_an_archive(line, refusal):
    np.save("y", X)
    np.savez_compressed("x", X)
    content = bytearray(Path("x.npz").read_bytes())
    content[len(content) // 2] ^= 4
    Path("x.npz").write_bytes(content)
    assert "cannot read x.npz" in refusal(line)


def test_no_flipped_bit_in_a_header_gives_a_traceback(run, capsys):
    np.save("x", X)
    content = Path("x.npy").read_bytes()
    statuses = set()
    for place in range(content.index(b"}")):
        damaged = bytearray(content)
        damaged[place] ^= 1 << place % 8
        Path("damaged.npy").write_bytes(damaged)
        statuses.add(main(["compare", "x.npy", "damaged.npy"]))
    assert 2 in statuses and statuses <= {0, 2}
