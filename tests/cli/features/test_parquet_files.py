"""Parquet's list columns behave as the arrays of an .npz file, and its others as a text table's."""

import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.cli.samples import COUNT, HEADER, LABELS, NAMES, OTHER, SHUFFLE, X, shows_cka, shows_nc1

COLUMNS = dict(zip(HEADER, X.T, strict=True))
INDEX = "__index_level_0__"


def write(name, columns, index=None):
    """`index` is the entry by which pandas describes its index."""
    metadata = None if index is None else {"pandas": json.dumps({"index_columns": [index]})}
    pq.write_table(pa.table(columns, metadata=metadata), name, row_group_size=10)


def pandas_range(name=None, stop=COUNT):
    return {"kind": "range", "name": name, "start": 0, "stop": stop, "step": 1}


def changed(values, row, value):
    return [value if place == row else old for place, old in enumerate(values.tolist())]


@pytest.mark.parametrize(
    "features",
    [
        COLUMNS,
        {"x": X.tolist()},
        {"x": pa.array(X.tolist(), pa.list_(pa.float32(), 4))},
        {"x": pa.array(X.tolist(), pa.large_list(pa.float64()))},
        {"x": pa.FixedShapeTensorArray.from_numpy_ndarray(X)},
        {"outputs": [{"x": row} for row in X.tolist()]},
        {"x": X.tolist(), "caption": changed(NAMES, 3, None), "text": ["a" * 999] * COUNT},
        {"x": X.tolist(), "words": SHUFFLE, "file": NAMES},
    ],
)
@pytest.mark.parametrize("labels", [LABELS, pa.array(NAMES).dictionary_encode()])
def test_features_and_labels(features, labels, run):
    write("a.parquet", {"Label": labels, **features})
    assert shows_nc1(run("measure a.parquet"))


def test_lists_are_layers_and_single_floats_are_one_more(run):
    write("a.parquet", {"first": OTHER.tolist(), **COLUMNS, "digit": LABELS})
    np.savez("b", first=OTHER, a=X, labels=LABELS)
    assert run("measure a.parquet --labels digit").out == run("measure b.npz").out
    assert shows_nc1(run("measure a.parquet --labels 6 --ignore 1"))


def test_lists_of_lists_have_more_axes(run):
    sequences = np.stack([X, OTHER], axis=1)
    write("a.parquet", {"tokens": sequences.tolist(), "y": LABELS})
    assert shows_nc1(run("measure a.parquet --spatial pool"), (X + OTHER) / 2)


def test_class_names_are_read_as_in_a_text_table(run):
    names = changed(NAMES, NAMES.tolist().index("café"), "cafe\N{COMBINING ACUTE ACCENT} ")
    write("a.parquet", {**COLUMNS, "label": names})
    write("y.parquet", {"animal": names})
    assert shows_nc1(run("measure a.parquet"))
    assert shows_nc1(run("measure a.parquet --labels y.parquet"))
    write("b.parquet", {**COLUMNS, "label": changed(NAMES, 0, "Cat")})
    assert "count as two classes" in run("measure b.parquet").err


def test_y_can_be_a_coordinate(run):
    write("a.parquet", dict(zip("wyza", X.T, strict=True)))
    write("b.parquet", {"x": OTHER.tolist(), "y": LABELS})
    assert shows_cka(run("compare a.parquet b.parquet"), X, OTHER)


def test_a_file_of_labels_and_a_classifier(run):
    write("a.parquet", {"x": X.tolist(), "id": np.arange(COUNT)})
    write("y.parquet", {"digit": LABELS[SHUFFLE], "id": SHUFFLE})
    write("w.parquet", {"rows": OTHER[:3].tolist()})
    np.save("w", OTHER[:3])
    printed = run("measure a.parquet --labels y.parquet --classifier w.parquet")
    assert shows_nc1(printed)
    assert printed.out == run("measure a.parquet --labels y.parquet --classifier w.npy").out


@pytest.mark.parametrize("name", [INDEX, "file"])
def test_the_index_of_pandas_is_no_feature(name, run):
    write("a.parquet", {**COLUMNS, "label": LABELS, name: SHUFFLE}, index=name)
    assert shows_nc1(run("measure a.parquet"))


def test_an_index_saved_as_a_range_shows_the_order(run, refusal):
    write("a.parquet", COLUMNS, index=pandas_range())
    write("b.parquet", {"x": OTHER[SHUFFLE].tolist(), INDEX: SHUFFLE}, index=INDEX)
    assert f"--ids {INDEX}" in refusal("compare a.parquet b.parquet")
    assert shows_cka(run(f"compare a.parquet b.parquet --ids {INDEX}"), X, OTHER)
    write("c.parquet", COLUMNS, index=pandas_range("id"))
    np.savez("d", x=OTHER[SHUFFLE], id=SHUFFLE)
    assert shows_cka(run("compare c.parquet d.npz"), X, OTHER)
    write("stale.parquet", COLUMNS, index=pandas_range("id", stop=COUNT + 1))
    assert shows_cka(run("compare stale.parquet d.npz"), X, OTHER[SHUFFLE])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": changed(X, 11, None)}, "'x' must have no nulls, got one in row 12"),
        ({"x": changed(X, 11, [1.0, None, 2.0, 3.0])}, "no nulls, got one in row 12"),
        ({"x": changed(X, 0, [1.0])}, "'x' must have lists of one length, got 1 in row 1 and 4"),
        ({**COLUMNS, "e": changed(X[:, 0], 2, None)}, "'e' must have no nulls, got one in row 3"),
        ({**COLUMNS, "e": changed(X[:, 0], 2, np.inf)}, "row 3, column 'e': a feature must be"),
        ({**COLUMNS, "label": changed(NAMES, 4, None)}, "'label' must have no nulls"),
        ({**COLUMNS, "label": changed(NAMES, 4, "")}, "row 5: every sample must have a label"),
        ({**COLUMNS, "e": X[:, 0].astype(str)}, "save it as numbers"),
        ({**COLUMNS, "animal": NAMES}, "add --labels animal or --ignore animal"),
        ({**COLUMNS, "digit": LABELS}, "column 'digit' holds whole numbers that look like"),
        ({**COLUMNS, "row": SHUFFLE}, "column 'row' counts the rows"),
        ({"x": np.column_stack([X, LABELS]).tolist()}, "the last column of 'x' holds whole"),
        ({"x": [[]] * COUNT}, "got empty lists"),
        ({"x": pa.array([], pa.float32())}, "must have rows"),
        ({"label": LABELS}, "must hold features"),
    ],
)
def test_bad_columns(columns, message, refusal):
    write("a.parquet", columns)
    assert message in refusal("compare a.parquet")


@pytest.mark.parametrize("choice", ["--layers x", "--ignore tokens"])
def test_a_bad_column_that_is_not_used_does_no_harm(choice, run):
    write("a.parquet", {"tokens": changed(X, 0, [1.0]), "x": X.tolist(), "label": LABELS})
    assert shows_nc1(run(f"measure a.parquet {choice}"))


def test_bad_files(refusal, monkeypatch):
    write("a.parquet", COLUMNS)
    pq.write_table(pa.table([X[:, 0], X[:, 1]], names=["a", "a"]), "twice.parquet")
    Path("cut.parquet").write_bytes(Path("a.parquet").read_bytes()[:-8])
    Path("a.csv").write_bytes(Path("a.parquet").read_bytes())
    Path("parts.parquet").mkdir()
    assert "got 'a' twice" in refusal("compare twice.parquet")
    assert "must be a complete Parquet file" in refusal("compare cut.parquet")
    assert "known by its suffix" in refusal("compare a.csv")
    assert "it is a folder" in refusal("compare parts.parquet")
    monkeypatch.setattr("collapsetheory.cli.features.formats.parquet_files._MOST_VALUES", 100)
    assert "at most 100 values, got 144" in refusal("compare a.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "Install the 'parquet' extra" in refusal("compare a.parquet")
