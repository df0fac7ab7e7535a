"""Classes and ids are never taken for features in silence, and whole features stay usable."""

import shlex

import numpy as np
import pytest

from tests.cli.samples import (
    COUNT,
    HEADER,
    LABELS,
    OTHER,
    SHUFFLE,
    X,
    noise,
    save,
    shows_cka,
    shows_nc1,
)

SERIES = [f"f{number}" for number in range(8)]


def counts(seed, most=3):
    return np.random.default_rng(seed).integers(0, most, (COUNT, len(SERIES)))


@pytest.mark.parametrize("name", ["y", "Y", "targets", "Class"])
def test_a_usual_name_makes_a_column_the_labels(name, run):
    save("a.csv", [*HEADER, name], X, 50 * LABELS)
    save("b.csv", [name, *HEADER], 50 * LABELS, OTHER)
    assert shows_cka(run("compare a.csv b.csv"), X, OTHER)
    assert shows_nc1(run("measure a.csv"))


def test_a_coordinate_called_y_is_a_feature(run):
    save("a.csv", ["w", "y", "z", "t", "label"], X, LABELS)
    assert shows_nc1(run("measure a.csv"))


@pytest.mark.parametrize(
    "column",
    [LABELS, LABELS / 1, 2 * (LABELS > 0) - 1, np.array([3, 281, 950])[LABELS], 7 * SHUFFLE + 1000],
    ids=["integers", "floats", "signs", "with gaps", "ids"],
)
@pytest.mark.parametrize(
    ("header", "name"), [(["a", "digit", "b", "c", "d"], "digit"), (None, "2")]
)
def test_any_other_column_of_whole_numbers_is_refused(column, header, name, run, refusal):
    save("a.csv", header, X[:, 0], column, X[:, 1:])
    save("b.csv", header, OTHER[:, 0], column, OTHER[:, 1:])
    np.save("y", LABELS)
    for line in ("compare a.csv b.csv", "measure a.csv --labels y.npy"):
        assert f"a.csv: column '{name}' holds whole numbers" in refusal(line)
    assert shows_cka(run(f"compare a.csv b.csv --ignore {name}"), X, OTHER)
    kept = [np.column_stack([side, column]) for side in (X, OTHER)]
    assert shows_cka(run("compare a.csv b.csv --integer-features"), *kept)


def test_one_hot_columns_and_predictions_are_refused(refusal):
    save("a.csv", ["a", "cat", "dog", "cow"], X[:, 0], np.eye(3, dtype=int)[LABELS])
    assert "'cat' holds whole numbers that look like classes" in refusal("compare a.csv")
    save("b.csv", [*HEADER, "label", "predicted"], X, LABELS, LABELS[SHUFFLE])
    assert "--ignore predicted" in refusal("measure b.csv")


def test_the_advice_works_for_files_of_different_widths(run, refusal):
    wide = noise(5, width=7)
    save("a.csv", None, X, LABELS)
    save("b.csv", None, wide, LABELS)
    line = "compare a.csv b.csv"
    for _ in range(2):
        line += " --ignore " + shlex.split(refusal(line).split("--ignore ")[1])[0]
    assert shows_cka(run(line), X, wide)


def test_dead_and_nearly_dead_neurons_are_features(run):
    features = np.column_stack([np.zeros(COUNT), X, np.full(COUNT, 6.0), np.eye(COUNT)[0]])
    save("a.csv", None, features)
    np.save("a", features)
    np.save("y", LABELS)
    for file in ("a.csv", "a.npy"):
        assert shows_nc1(run(f"measure {file} --labels y.npy"), features)


@pytest.mark.parametrize("header", [SERIES, None])
@pytest.mark.parametrize("most", [2, 5, 256])
def test_tables_of_whole_numbers_are_features(header, most, run):
    first, second = counts(1, most), counts(2, most)
    save("a.csv", header, first)
    save("b.csv", header, second)
    printed = run("compare a.csv b.csv")
    assert shows_cka(printed, first, second) and "all whole numbers" in printed.err
    assert shows_cka(run("compare a.csv a.csv"), first, first)


def test_classes_among_whole_features_are_found(refusal):
    np.save("y", LABELS)
    save(
        "named.csv", [*SERIES[:4], "digit", *SERIES[4:]], counts(1)[:, :4], LABELS, counts(2)[:, 4:]
    )
    save("pixels.csv", None, LABELS, counts(1, 256))
    save("a.csv", None, counts(1), LABELS)
    save("b.csv", None, counts(2), LABELS)
    assert "column 'digit'" in refusal("compare named.csv")
    assert "column '1'" in refusal("compare pixels.csv")
    assert "column '9'" in refusal("compare a.csv b.csv")
    assert "column '9'" in refusal("measure a.csv --labels y.npy")


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize("numbers", [np.arange(COUNT), SHUFFLE], ids=["in order", "shuffled"])
def test_a_row_counter_in_any_column(place, numbers, run, refusal):
    header = [*HEADER[:place], "sample_id", *HEADER[place:], "label"]
    blocks = [block for block in (X[:, :place], numbers, X[:, place:], LABELS) if block.size]
    save("x.csv", header, *blocks)
    for command in ("measure", "compare --integer-features"):
        assert "add --ignore sample_id" in refusal(f"{command} x.csv")
    assert shows_nc1(run("measure x.csv --ignore sample_id"))


@pytest.mark.parametrize(
    ("name", "labels"), [("y", LABELS), ("Labels", LABELS[:, None]), ("y", np.eye(3)[LABELS])]
)
def test_label_arrays_are_no_layers(name, labels, run):
    np.savez("a", h=X, **{name: labels})
    np.savez("b", h=OTHER, **{name: labels})
    assert shows_cka(run("compare a.npz b.npz"), X, OTHER)


@pytest.mark.parametrize("labels", [LABELS, LABELS / 1, LABELS.astype(str)])
def test_a_label_array_of_another_name_is_refused(labels, run, refusal):
    np.savez("a", h=X, y_test=labels)
    assert "--labels y_test" in refusal("compare a.npz")
    assert shows_nc1(run("measure a.npz --labels y_test"))
    for option in ("--layers h", "--ignore y_test"):
        assert shows_cka(run(f"compare a.npz {option}"), X, X)


def test_labels_stacked_beside_an_array_are_refused(run, refusal):
    stacked = np.column_stack([X, LABELS])
    np.save("a", stacked)
    np.savez("b", h=stacked[:, ::-1])
    assert "the last column of the array" in refusal("compare a.npy")
    assert "the first column of 'h'" in refusal("compare b.npz")
    np.save("other", OTHER)
    assert shows_cka(run("compare a.npy other.npy --integer-features"), stacked, OTHER)
