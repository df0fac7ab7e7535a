"""A measure that is registered appears everywhere, and each agrees with what it says of itself."""

import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from collapsetheory import DUFM, measure
from collapsetheory.measure import COLLAPSE_MEASURES, SIMILARITY_MEASURES, CollapseMeasure
from collapsetheory.measure._collapse.registry import CollapsePanel

from . import definitions
from .definitions import clusters, pair

X, LABELS = clusters()
W = np.random.default_rng(1).normal(size=(4, 6))
PROBLEM = DUFM(L=3, K=4)


@pytest.fixture
def register(monkeypatch):
    """Register a collapse measure for one test."""
    monkeypatch.setattr(COLLAPSE_MEASURES, "_measures", dict(COLLAPSE_MEASURES))
    scale = measure.MeasureScale(measure.MeasureKind.DESCRIPTION)

    def registered(name, **parts):
        words = {"label": name, "formula": "", "citation": ""}
        COLLAPSE_MEASURES.register(
            CollapseMeasure(name=name, scale=scale, function=len, **words, **parts)
        )

    return registered


def test_a_new_collapse_measure(register):
    register("mean_norm", from_samples=lambda block: np.linalg.norm(block.features, axis=1))
    register("top", from_layer=lambda layer: layer.classes.means.max(), panel=CollapsePanel("Size"))
    result = measure.collapse({"h": X}, LABELS)
    assert result["h"].mean_norm == approx(np.linalg.norm(X, axis=1).mean())
    assert result["h"].top == approx(definitions.means(X, LABELS).max())
    columns = list(result.records()[0])
    assert columns.index("etf_distance") < columns.index("mean_norm") < columns.index("top")
    assert "mean_norm" in repr(result) and "top" in dir(result["h"])
    assert "Size" in [axes.get_title() for axes in result.plot().axes]


def test_mistakes_in_a_new_measure_are_named(register):
    with pytest.raises(ValueError, match="already registered"):
        register("nc1", from_layer=len)
    with pytest.raises(ValueError, match="from_layer or from_samples"):
        register("empty")
    register("greedy", from_layer=lambda layer: layer.weight.sum())
    with pytest.raises(LookupError, match=r"must list Need\.WEIGHT"):
        measure.collapse(X, LABELS)


def test_the_columns_keep_their_order():
    header = measure.collapse(X, LABELS, weight=W, problem=PROBLEM).cells()[0]
    expected = (
        "layer width nc1 nc1_pinv cdnv row_alignment nc3 nc4 ncc_accuracy rank effective_rank "
        "condition_number schatten_norm frame_distance etf_distance closest closest_distance"
    )
    assert [name for name in header if name in expected.split()] == expected.split()


def test_each_function_gives_its_column():
    layer = measure.collapse(X, LABELS, weight=W, problem=PROBLEM)["features"]
    of_labels = "nc1 nc1_pinv cdnv ncc_accuracy rank condition_number frame_distance etf_distance"
    for name in of_labels.split():
        assert getattr(measure, name)(X, LABELS) == approx(getattr(layer, name))
    for name in ("row_alignment", "nc3", "nc4"):
        assert getattr(measure, name)(X, LABELS, W) == approx(getattr(layer, name))
    assert measure.closest_solution(X, LABELS, PROBLEM).distance == layer.closest_distance
    for name, value in layer.values.items():
        scale = COLLAPSE_MEASURES[name].scale
        assert isinstance(value, str) or scale.least <= value <= scale.most


@pytest.mark.parametrize("name", SIMILARITY_MEASURES)
def test_each_similarity_is_best_for_a_layer_with_itself(name):
    method = SIMILARITY_MEASURES[name]
    A, B = pair()
    values = measure.similarity([A], [A, B], method=name).values[0]
    best = 0 if method.scale.kind is measure.MeasureKind.DISTANCE else 1
    assert values == approx([best, method.function(A, B)])
    assert method.scale.least < values[1] < method.scale.most


@pytest.mark.parametrize("registry", [COLLAPSE_MEASURES, SIMILARITY_MEASURES])
def test_every_measure_is_public_and_described(registry):
    for entry in registry.values():
        assert getattr(measure, entry.function.__name__) is entry.function
        assert entry.function.__name__ in measure.__all__
        assert ">>>" in entry.function.__doc__
        assert entry.formula in registry.table() and entry.citation


def test_results_can_be_pickled():
    for result in (measure.collapse(X, LABELS), measure.similarity(X)):
        assert pickle.loads(pickle.dumps(result)).records() == result.records()
    with pytest.raises(AttributeError, match="nc5"):
        _ = measure.collapse(X, LABELS)["features"].nc5


def test_the_example_for_contributors_is_the_measure_itself():
    page = Path(__file__).parents[2] / "docs" / "contributing.md"
    assert inspect.getsource(inspect.getmodule(measure.norm_spread)) in page.read_text("utf-8")
