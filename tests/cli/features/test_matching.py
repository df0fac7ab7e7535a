"""Rows in another order are put right by their ids, or refused."""

import numpy as np
import pytest

from tests.cli.samples import (
    COUNT,
    HEADER,
    LABELS,
    NAMES,
    OTHER,
    SHUFFLE,
    X,
    save,
    shows_cka,
    shows_nc1,
)

NUMBERS = np.arange(COUNT)
WORDS = np.array([f"image_{number}.png" for number in NUMBERS])
Y = (X + OTHER).round(5)


@pytest.mark.parametrize(
    ("ids", "as_saved_again"),
    [(NUMBERS, NUMBERS / 1), (WORDS, WORDS), (10**18 + NUMBERS, 10**18 + NUMBERS)],
    ids=["numbers", "words", "beyond a float"],
)
def test_ids_put_the_rows_in_order(ids, as_saved_again, run):
    save("a.csv", ["id", *HEADER, "label"], ids, X, LABELS)
    save("b.csv", [*HEADER, "ID", "label"], Y[SHUFFLE], as_saved_again[SHUFFLE], NAMES[SHUFFLE])
    np.savez("c", h=Y[SHUFFLE], ids=ids[SHUFFLE])
    for other in ("b.csv", "c.npz"):
        assert shows_cka(run(f"compare a.csv {other}"), X, Y)
    assert shows_cka(run("compare a.csv c.npz --keep-order"), X, Y[SHUFFLE])


def test_an_array_of_another_length_does_not_hide_the_ids(run):
    np.savez("a", weight=X[:3], h=X, id=NUMBERS)
    np.savez("b", h=Y[SHUFFLE], id=SHUFFLE, weight=X[:3])
    assert shows_cka(run("compare a.npz b.npz --layers h"), X, Y)


def test_ids_outrank_the_row_numbers_of_pandas(run):
    save("a.csv", ["", "id", *HEADER], NUMBERS, NUMBERS, X)
    save("b.csv", ["", "id", *HEADER], NUMBERS, SHUFFLE, Y[SHUFFLE])
    assert shows_cka(run("compare a.csv b.csv"), X, Y)


def test_a_file_of_labels_is_matched_by_its_ids(run):
    save("x.csv", ["id", *HEADER], WORDS, X)
    save("y.csv", ["id", "label"], WORDS[SHUFFLE], NAMES[SHUFFLE])
    np.savez("y", id=WORDS[SHUFFLE], y=LABELS[SHUFFLE])
    for labels in ("y.csv", "y.npz"):
        assert shows_nc1(run(f"measure x.csv --labels {labels}"))


@pytest.mark.parametrize(
    ("names", "options", "advice"),
    [
        (("", ""), "", "--ids ''"),
        (("index", "index"), "", "--ids index"),
        (("sample", "sample"), "--ignore sample", "--ids sample"),
        (("id", "sample"), "--ignore sample", "--ids sample"),
    ],
)
def test_other_columns_in_another_order_are_refused(names, options, advice, run, refusal):
    save("a.csv", [names[0], *HEADER], NUMBERS, X)
    save("b.csv", [names[1], *HEADER], SHUFFLE, Y[SHUFFLE])
    line = f"compare a.csv b.csv {options}"
    assert advice in refusal(line)
    assert shows_cka(run(f"{line} {advice}"), X, Y)


def test_row_numbers_that_agree_do_not_hide_ids_that_differ(refusal):
    save("a.csv", ["", "id", *HEADER], NUMBERS, WORDS, X)
    save("b.csv", ["", "file", *HEADER], NUMBERS, WORDS[SHUFFLE], Y[SHUFFLE])
    assert "--ids file" in refusal("compare a.csv b.csv --ignore file")


def test_row_numbers_from_zero_and_from_one_agree(run):
    save("a.csv", ["", *HEADER], NUMBERS, X)
    save("b.csv", ["", *HEADER], NUMBERS + 1, Y)
    assert shows_cka(run("compare a.csv b.csv"), X, Y)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [(NUMBERS, NUMBERS + 5, "only one has the id '0'"), (LABELS, LABELS[SHUFFLE], "ids repeat")],
)
def test_ids_that_cannot_be_matched(first, second, message, refusal):
    save("a.csv", ["id", *HEADER], first, X)
    save("b.csv", ["id", *HEADER], second, Y)
    assert message in refusal("compare a.csv b.csv")


def test_labels_without_ids_cannot_follow_two_orders(refusal):
    save("a.csv", ["id", *HEADER], NUMBERS, X)
    save("b.csv", ["id", *HEADER], SHUFFLE, Y[SHUFFLE])
    np.save("y", LABELS)
    assert "y.npy has no ids" in refusal("measure a.csv b.csv --labels y.npy")


@pytest.mark.parametrize("labels", [LABELS, NUMBERS // 12], ids=["mixed", "sorted and balanced"])
@pytest.mark.parametrize("command", ["compare", "measure"])
def test_labels_in_another_order_are_refused(labels, command, refusal):
    np.savez("a", x=X, labels=labels)
    np.savez("b", x=X[::-1], labels=labels[::-1])
    assert "labels differ" in refusal(f"{command} a.npz b.npz")


@pytest.mark.parametrize("ids", [NUMBERS, WORDS], ids=["numbers", "words"])
def test_shuffled_ids_beside_a_file_without_ids_get_a_warning(ids, run):
    save("shuffled.csv", ["id", *HEADER], ids[SHUFFLE], X[SHUFFLE])
    save("sorted.csv", ["id", *HEADER], ids, X)
    np.save("other", Y[SHUFFLE])
    np.save("labels", LABELS[SHUFFLE])
    printed = run("compare other.npy shuffled.csv")
    assert shows_cka(printed, X, Y)
    assert "ids of shuffled.csv are not in order, and other.npy has none" in printed.err
    assert "labels.npy has none" in run("measure shuffled.csv --labels labels.npy").err
    assert "warning" not in run("compare other.npy shuffled.csv --keep-order").err
    assert "warning" not in run("compare other.npy sorted.csv").err
