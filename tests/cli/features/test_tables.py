"""Tables as people save them give the clean result, or a message that names the cause."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from tests.cli.samples import HEADER, LABELS, NAMES, X, rows_of, save, shows_nc1, text

ROWS = rows_of(X, NAMES)
TOP = [*HEADER, "label"]
CLEAN = text([TOP, *ROWS])
FORMS = {
    "clean": CLEAN.encode(),
    "excel": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r").encode("mac_roman"),
    "european": CLEAN.replace(",", ";").replace(".", ",").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "japanese": CLEAN.replace("café", "猫").replace("cat", "ねこ、犬").encode("shift_jis"),
    "title and blank rows": f"Run 3,,,,\n\n{CLEAN},,,,\n\n".encode(),
    "title of four cells": f"Run 3,seed 2,layer 4,test set\n{CLEAN}".encode(),
    "trailing delimiter": CLEAN.replace("\n", ",\n").encode(),
    "padded": CLEAN.replace(",", ", ").encode(),
    "bars": CLEAN.replace(",", "|").encode(),
    "capitals": CLEAN.upper().encode(),
    "typeset": CLEAN.replace("-", "−").replace("big dog", "big\xa0dog", 1).encode(),
    "decomposed accent": CLEAN.replace("é", "e\u0301", 1).encode(),
    "a class called average": text([row[::-1] for row in [TOP, *ROWS]])
    .replace("cat", "average")
    .encode(),
    "numpy header": f"# {CLEAN}".encode(),
    "numpy spaces": ("# " + text([TOP, *rows_of(X, LABELS)], " ")).encode(),
    "pandas": text([["", 0, 1, 2, 3, "label"], *rows_of(range(len(X)), X, NAMES)]).encode(),
    "R": text(
        [TOP, *([f'"{i}"', *row[:4], f'"{row[4]}"'] for i, row in enumerate(ROWS, 1))], " "
    ).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_csv_as_people_save_it(form, run):
    Path("x.csv").write_bytes(FORMS[form])
    assert shows_nc1(run("measure x.csv"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_first_accent_far_into_the_file(encoding, run):
    features = np.random.default_rng(0).normal(size=(3000, 6))
    names = np.array(["cat", "dog"] * 1498 + ["né", "nè"] * 2)
    content = text([[*"abcdef", "label"], *rows_of(features, names)]).encode(encoding)
    assert content.index(b"\xa9" if encoding == "utf-8" else b"\xe9") > 300_000
    Path("x.csv").write_bytes(content)
    assert shows_nc1(run("measure x.csv"), features, names)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (",,\n,,\n", "empty"),
        (text([TOP]), "got none"),
        (CLEAN.replace(str(ROWS[2][1]), "NaN"), "line 4, column 'b': a feature must be a finite"),
        (text([["NA", *X[0, 1:]], *X[1:].tolist()]), "line 1, column '1'"),
        (CLEAN + "1,2\n", "line 38: every row must have 5 cells"),
        (CLEAN + "1,2,3,4,\n", "line 38: every sample must have a label"),
        (CLEAN.replace(str(ROWS[0][1]), "(0.59)"), "got '(0.59)'; write numbers plainly"),
        ('a,b,label\n"1,234.5",0.5,x\n"2,345.5",0.7,y\n', "thousands separators"),
        (text([[*TOP, "Remarks"], *([*row, "ok"] for row in ROWS)]), "--ignore Remarks"),
        (CLEAN + CLEAN, "line 38, column 'a'"),
        (CLEAN + "1,2,3,4,Total\n", "remove the 'Total'"),
        (text([row[::-1] for row in [TOP, *ROWS, [1, 2, 3, 4, "Total"]]]), "remove the 'Total'"),
        (CLEAN.replace("cat", '"cat', 1), "stray quotation mark"),
        (text([[0, 1, 2], [4, 1, 1], [2, 0, 7]]), "--header or --no-header"),
        ("a;b;label\n1,234;2;x\n3,456;5;y\n", "--decimal"),
        (text(X.tolist()), "labels are required"),
        (text([TOP, *([*row[:4], "cat"] for row in ROWS)]), "at least two classes"),
    ],
    ids=lambda value: ascii(value[-20:]),
)
def test_bad_tables(content, message, refusal):
    Path("x.csv").write_text(content, "utf-8")
    assert message in refusal("measure x.csv")


def test_a_compressed_table_is_refused(refusal):
    Path("x.csv").write_bytes(gzip.compress(CLEAN.encode()))
    assert "binary data" in refusal("measure x.csv")


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ("Cat", "'Cat' and 'cat' count as two classes"),
        ("**cat**", "'**cat**' and 'cat' count as two classes"),
        ("<b>cat</b>", "only one sample has the class '<b>cat</b>'"),
    ],
)
def test_a_slip_in_a_label_is_reported(slip, message, run):
    Path("x.csv").write_text(CLEAN.replace("cat", slip, 1), "utf-8")
    assert message in run("measure x.csv").err


@pytest.mark.parametrize("header", [None, [0, 1, 2, 3]])
@pytest.mark.parametrize(
    "labels",
    [
        text(rows_of(NAMES)),
        text(rows_of(NAMES)).replace("cat", "target").replace("café", "class"),
        text([["animal"], *rows_of(LABELS)]),
        text([["Run 3"], ["Label"], *rows_of(NAMES)]),
        text([["", 0], *enumerate(LABELS)]),
        text([["id", "animal"], *enumerate(NAMES)], ";"),
        text([LABELS / 1]),
    ],
    ids=["words", "like headings", "header", "title", "pandas", "ids", "one line"],
)
def test_labels_in_their_own_file(header, labels, run):
    save("x.csv", header, X)
    Path("y.txt").write_text(labels, "utf-8")
    assert shows_nc1(run("measure x.csv --labels y.txt"))


def test_one_label_too_many_is_not_taken_for_a_header(refusal):
    np.save("x", X)
    save("y.txt", None, [*NAMES, "cat"])
    assert "got 36 and 37" in refusal("measure x.npy --labels y.txt")


def test_a_header_without_labels(refusal):
    np.save("x", X)
    Path("y.txt").write_text("id,label\n")
    assert "must have 36 labels, got 2: 'id', 'label'" in refusal("measure x.npy --labels y.txt")


def test_a_column_that_no_file_has(refusal):
    save("x.csv", TOP, X, NAMES)
    assert "x.csv has 'a', 'b', 'c', 'd'" in refusal("measure x.csv --ignore e")


@pytest.mark.parametrize("style", ["%.18e", "%s", "%.6f"], ids=["numpy", "pandas", "rounded"])
def test_low_rank_features_measure_alike_in_text(style, run):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(10), 5)
    means = rng.normal(size=(10, 5)) @ rng.normal(size=(5, 64))
    spread = 0.05 * rng.normal(size=(10, 5, 64))
    spread = (spread - spread.mean(1, keepdims=True)).reshape(50, 64)
    np.save("y", labels)
    np.savetxt("x.csv", np.float32(means[labels] + spread), style, ",")
    header, _, row = map(str.split, run("measure x.csv --labels y.npy").out.splitlines()[1:4])
    inverse = np.linalg.pinv(means - means.mean(0), rcond=1e-10)
    expected = ((spread @ inverse) ** 2).sum() / 50
    assert float(row[header.index("nc1_pinv")]) == pytest.approx(expected, rel=1e-3)
