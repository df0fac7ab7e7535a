"""Batches give what one array gives, and what is left out is counted."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from collapsetheory import InputError, measure
from collapsetheory.measure import CollapseAccumulator, LeftOut

from .. import definitions
from ..definitions import clusters, seeds

X, LABELS = clusters(K=5, sizes=[9, 1, 12, 3, 7])
W = np.random.default_rng(1).normal(size=(7, 6))


def batches(X, labels, size):
    return [(X[i : i + size], labels[i : i + size]) for i in range(0, len(X), size)]


def filled(pairs, **options):
    accumulator = CollapseAccumulator(**options)
    for pair in pairs:
        accumulator.add(*pair)
    return accumulator


@given(seeds, st.integers(1, 40), st.sampled_from(["f8", "f4", "f2"]))
def test_batches_with_ignored_and_rare_labels_equal_one_filtered_array(seed, size, dtype):
    X, labels = clusters(seed, K=6, sizes=[9, 1, 12, 3, 7, 6])
    X = (X + 30).astype(dtype)
    kept = np.isin(labels, [0, 2, 4])
    expected = measure.collapse(X[kept], labels[kept], weight=W, bias=W[:, 0], outside=-X[:5])
    X_with_holes = np.where(labels[:, None] == 5, np.nan, X).astype(dtype)
    pairs = batches(X_with_holes, labels, size)
    accumulator = filled(pairs, ignore=5)
    accumulator.add_outside(-X[:2])
    accumulator.add_outside(-X[2:5])
    found = accumulator.result(min_count=4, weight=W, bias=W[:, 0], second_pass=pairs)
    assert found["features"].values == approx(expected["features"].values, rel=1e-10)
    layer = found["features"]
    assert layer.left_out == LeftOut(classes=2, samples=4, ignored=6)
    assert (layer.classes.tolist(), layer.counts.tolist()) == ([0, 2, 4], [9, 12, 7])
    for name, values in expected["features"].by_class.items():
        assert layer.by_class[name] == approx(values, rel=1e-10)


def test_one_pass_gives_all_but_the_nearest_means():
    one = filled(batches(X, LABELS, 5)).result(weight=W)["features"].values
    two = dict(measure.collapse(X, LABELS, weight=W)["features"].values)
    for name in ("nc4", "ncc_accuracy", "class_agreement"):
        del two[name]
    assert one == approx(two, rel=1e-10)
    assert filled([(X, LABELS)], scatter=False).result()["features"].nc1_pinv is None


def test_the_scatter_of_rare_classes_never_reaches_nc1_pinv():
    accumulator = filled([(X, LABELS)])
    kept = LABELS != 1  # the class of one sample has no scatter
    expected = definitions.nc1(X[kept], LABELS[kept], True)
    assert accumulator.result(min_count=2)["features"].nc1_pinv == approx(expected)
    assert "second pass" in accumulator.result(min_count=4)["features"].undefined["nc1_pinv"]


def test_results_at_any_time_and_a_reset():
    accumulator = filled([(X[:20], LABELS[:20])])
    early = accumulator.result()
    accumulator = pickle.loads(pickle.dumps(accumulator, protocol=5))
    accumulator.add(X[20:], LABELS[20:] + 3)
    assert early["features"].means == approx(definitions.means(X[:20], LABELS[:20]))
    labels = np.r_[LABELS[:20], LABELS[20:] + 3]
    assert accumulator.result()["features"].nc1 == approx(definitions.nc1(X, labels))
    accumulator.reset()
    with pytest.raises(InputError, match="at least one batch"):
        accumulator.result()
    accumulator.add({"other": X[:, :2]}, LABELS)
    assert accumulator.result()["other"].nc1 == approx(definitions.nc1(X[:, :2], LABELS))


def test_a_huge_offset_cancels_exactly():
    moved = X + 1e12
    found = filled(batches(moved, LABELS, 3)).result()["features"]
    expected = measure.collapse(moved - 1e12, LABELS)["features"]
    for name in ("nc1", "nc1_pinv", "cdnv", "etf_distance", "angle_spread", "uniformity"):
        assert found.values[name] == approx(expected.values[name], rel=1e-10)


@pytest.mark.parametrize(
    ("labels", "ignore"),
    [
        (["a", "longer", "void", "a", "longer", "-100"], "void"),
        (["1", "2", "255", "1", "2", "7.0"], [255, 7]),
        ([b"1", b"2", b"255", b"1", b"2", b"255"], 255),
        (np.uint8([1, 2, 255, 1, 2, 0]), ["255", np.int64(0), "void", 999]),
        ([1.0, 2.0, -1.0, 1.0, 2.0, -100.0], np.array([-1])),
    ],
)
def test_ignored_labels_of_every_kind(labels, ignore):
    pairs = batches([-3, 1, np.nan, -1, 3, np.inf], labels, 1)
    layer = filled([(np.zeros((0, 1)), []), *pairs[::-1]], ignore=ignore).result()["features"]
    assert (layer.nc1, layer.left_out.ignored) == (0.25, 2)


def test_layers_have_classes_of_their_own():
    features = {"empty": X[:2], "single": X[:3], "coarse": X[:6], "fine": X}
    labels = {"empty": [-100] * 2, "single": [0, 0, 1], "coarse": [0, 2] * 3, "fine": LABELS}
    result = measure.collapse(features, labels, min_count=2, weight=W)
    assert result["coarse"].nc1 == approx(definitions.nc1(X[:6], np.arange(6) % 2))
    assert result["coarse"].nc4 is None and result["fine"].nc4 is not None
    assert "fewer than two classes" in result["single"].undefined["nc1"]
    assert result.classes.tolist() == [0, 2, 3, 4]
    counts = ["samples", "classes", "rare_samples", "rare_classes", "ignored"]
    rows = [row[1:] for row in result.cells(counts)[1:]]
    assert rows == [[0, 0, 0, 0, 2], [2, 1, 1, 1, 0], [6, 2, 0, 0, 0], [31, 4, 1, 1, 0]]
    assert result.table(counts) in repr(result)
    assert result.plot().axes


def test_the_table_says_what_was_left_out():
    result = measure.collapse(X, LABELS, min_count=4, ignore=0)
    assert "19 samples in 2 classes" in repr(result)
    assert "2 of the classes, with 4 of the samples" in repr(result)
    assert "ignored label: 9 of the samples" in repr(result)
    assert result.table().splitlines()[2].split()[1:6] == ["19", "2", "4", "2", "9"]
    assert "left out" not in repr(measure.collapse(X, LABELS))


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        ({"a": X, "b": X[:, :3]}, LABELS, "'b' must have one width in every batch"),
        ({"a": X}, LABELS, "every batch must have the layers"),
        ({"a": X, "b": X * np.nan}, LABELS, "'b' must be finite"),
        ({"a": X, "b": X}, LABELS.astype(str), "all whole numbers or all strings"),
        ({"a": X, "b": X}, {"a": LABELS}, "labels by name must be for the layers"),
        ({"a": X, "b": X}, [-100], "same samples"),
    ],
)
def test_a_refused_batch_changes_nothing(features, labels, message):
    accumulator = filled([({"a": X, "b": X}, LABELS)])
    before = repr(accumulator.result())
    with pytest.raises(InputError, match=message):
        accumulator.add(features, labels)
    assert repr(accumulator.result()) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_count": 0}, "min_count must be a whole number"),
        ({"min_count": 10}, "two classes of min_count=10 samples or more, got 1 among 5"),
        ({"ignore": 0.5}, "ignore must be a whole number"),
        ({"ignore": range(5)}, "got none but -100"),
        ({"outside": X[:, :2]}, "outside data of layer 'features' must have the 6 features"),
        ({"outside": {"h": X}}, "outside data must have the layers"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        measure.collapse(X, LABELS, **options)


@pytest.mark.parametrize(
    ("second_pass", "message"),
    [
        (iter([]), "the batches again, got none"),
        (True, "pairs"),
        ((X, LABELS), "pairs"),
        ([(X, LABELS + 1)], "same classes on its second pass"),
        ([(X[:, :2], LABELS)], "one width"),
    ],
)
def test_a_bad_second_pass(second_pass, message):
    with pytest.raises(InputError, match=message):
        filled([(X, LABELS)]).result(second_pass=second_pass)


def test_maps_of_two_resolutions_equal_their_flattened_pixels():
    rng = np.random.default_rng(0)
    masks, fine = rng.integers(5, size=(7, 4, 4)), rng.normal(size=(7, 6, 4, 4))
    coarse = fine[:, :3, 1::2, 1::2]
    pairs = [({"coarse": coarse[s], "fine": fine[s]}, masks[s]) for s in (slice(3), slice(3, 7))]
    found = filled(pairs, spatial="positions", ignore=0).result(weight=W, second_pass=pairs)
    whole = {"coarse": coarse, "fine": fine}
    at_once = measure.collapse(whole, masks, spatial="positions", ignore=0, weight=W)
    for name, labels, weight in [("coarse", masks[:, ::2, ::2], None), ("fine", masks, W)]:
        rows = np.moveaxis(whole[name], 1, -1)[labels != 0]
        expected = measure.collapse(rows, labels[labels != 0], weight=weight)["features"].values
        assert found[name].values == approx(expected, rel=1e-10)
        assert at_once[name].values == approx(expected, rel=1e-10)
    pixels = np.moveaxis(fine, 1, -1).reshape(-1, 6)
    assert measure.nc1(fine, masks, spatial="positions") == approx(
        measure.nc1(pixels, masks.ravel())
    )
