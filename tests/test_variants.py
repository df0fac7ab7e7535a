"""Every public callable that takes a problem either covers a variant, or refuses it."""

import dataclasses
import importlib
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import collapsetheory as ct
from tests.oracles import close

torch = pytest.importorskip("torch")

SIZE = {"L": 3, "K": 6, "n": 2, "weight_decay": 0.004}
VARIANTS = {
    "residual": {"residual": True},
    "hidden_bias": {"hidden_bias": True},
    "layer_norm": {"layer_norm": True},
    "leaky": {"activation": "leaky-relu"},
    "label_smoothing": {"label_smoothing": 0.1},
    "free features": {"feature_decay": 0},
    "a free layer": {"weight_decay": [0.004, 0, 0.004], "feature_decay": 0.004},
}
NEED_A_HIDDEN_LAYER = ("residual", "hidden_bias", "leaky", "a free layer")
# The problems to which a variant is added. Each is covered by theorems of its own.
BASES = [
    {},
    {"loss": "cross-entropy"},
    {"K": 2},
    {"activation": "linear"},
    {"activation": "linear", "loss": "cross-entropy"},
    {"bias": True, "n": [1, 2, 3, 1, 2, 3]},
    {"L": 1},
    {"L": 1, "loss": "cross-entropy", "n": [1, 2, 3, 1, 2, 3]},
]

# These assume no theorem, or leave out whatever does not apply.
TAKE_ALL = {"train", "local_minimum", "compare", "gram_matrices", "references"}
_KNOWN_SOLUTIONS = {"dnc", "best_known", "closest_solution", "collapse", "model_collapse"}
MAY_TAKE = {
    "residual": _KNOWN_SOLUTIONS | {"lower_bound", "bracket", "bracket_among", "values"},
    "hidden_bias": _KNOWN_SOLUTIONS | {"srg"},
    "label_smoothing": {"schatten_bound"},  # which is of the penalty alone
}


def documented_modules():
    reference = (Path(__file__).parents[1] / "docs/api.md").read_text("utf-8")
    return [ct, *map(importlib.import_module, re.findall(r"^::: (\S+)", reference, re.MULTILINE))]


def problem_parameter(function):
    parameters = inspect.signature(function).parameters.values()
    return next((x.name for x in parameters if "DUFM" in str(x.annotation)), None)


def callables_of_a_problem():
    found = {}
    for module in documented_modules():
        for name in dir(module) if module is ct else getattr(module, "__all__", []):
            value = getattr(module, name)
            if inspect.isclass(value) and not dataclasses.is_dataclass(value):
                function = value.__init__
            else:
                function = value
            if inspect.isfunction(function) and problem_parameter(function):
                found[name] = value
    return found


def random_weights(p, width=7):
    rng = np.random.default_rng(0)
    rows = [width] * p.L + [p.K]
    matrices = [rng.normal(size=shape) for shape in zip(rows, [p.N, *rows], strict=False)]
    return matrices + [rng.normal(size=rows[l]) for l in p.architecture.biased]


def other_arguments(name, p):
    """What each callable needs beside the problem, such that it takes the plain model."""
    weights = random_weights(p)
    features = p.features(weights)[-1].T

    def orthogonal(K):
        return ct.dnc(ct.DUFM(p.L, K))

    def model():
        loader = [(torch.tensor(features), torch.tensor(p.labels))]
        return torch.nn.Sequential(torch.nn.Linear(7, p.K).double()), loader

    lazily = {
        "Construction": lambda: ((orthogonal(p.K).blocks,), {}),
        "direct_sum": lambda: ((orthogonal(1), orthogonal(p.K - 1)), {}),
        "delete_classes": lambda: ((orthogonal(p.K + 1), [0]), {}),
        "from_means": lambda: (([np.eye(p.K)] * max(p.L - 1, 1),), {}),
        "from_weights": lambda: ((ct.dnc(ct.DUFM(p.L, p.K, 2)).weights(),), {}),
        "bracket_among": lambda: ((ct.atlas.references(p),), {}),
        "train": lambda: ((), {"steps": 2}),
        "local_minimum": lambda: ((weights,), {"starts": 1, "steps": 10}),
        "search": lambda: ((), {"rounds": 1, "batch": 8}),
        "closest_solution": lambda: ((features, p.labels), {}),
        "collapse": lambda: ((features, p.labels), {}),
        "model_collapse": lambda: (model(), {}),
        "of_blocks": lambda: ((orthogonal(p.K).blocks, ()), {}),
        "of_form": lambda: ((ct.optimum(ct.DUFM(1, p.K)).form,), {}),
        "subsets": lambda: ((4,), {}),
        "johnson": lambda: ((4, 2), {}),
        "hamming": lambda: ((1, p.K), {}),
        "cap": lambda: ((3,), {}),
        "strongly_regular": lambda: ((ct.graphs.triangular_graph(4),), {}),
    }
    if name in ("schatten_bound", "compare", "gram_matrices"):
        return (weights,), {}
    return lazily.get(name, lambda: ((), {}))()


def called(name, function, p):
    """Return the result, or None if the problem is refused."""
    arguments, options = other_arguments(name, p)
    try:
        if name in ("closest_solution", "collapse", "model_collapse"):
            return function(*arguments, problem=p)
        return function(p, *arguments, **options)
    except ct.InputError:
        return None


CALLABLES = callables_of_a_problem()


def test_the_walk_finds_the_callables_that_are_listed():
    assert set(CALLABLES) >= TAKE_ALL.union(*MAY_TAKE.values()) | {"Construction", "appendix"}


@pytest.mark.parametrize("name", CALLABLES)
def test_a_variant_is_covered_or_refused(name):
    function = CALLABLES[name]
    plain = (ct.DUFM(**SIZE | base) for base in BASES)
    assert any(called(name, function, p) is not None for p in plain), "its arguments are wrong"
    for variant, fields in VARIANTS.items():
        bases = BASES[:1] if name in TAKE_ALL | MAY_TAKE.get(variant, set()) else BASES
        for base in bases:
            if base.get("L") == 1 and variant in NEED_A_HIDDEN_LAYER:
                continue
            p = ct.DUFM(**SIZE | base | fields)
            found = called(name, function, p)
            if name in TAKE_ALL:
                assert found is not None, p
            elif name not in MAY_TAKE.get(variant, ()):
                assert found is None, p
            if isinstance(found, ct.Solution):
                assert found.loss == close(p.objective(found.weights()))


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_references_of_a_variant_are_its_own(variant):
    p = ct.DUFM(**SIZE | VARIANTS[variant])
    solutions = ct.atlas.references(p)
    assert variant in ("residual", "hidden_bias") or not solutions
    for solution in solutions.values():
        assert solution.loss == close(p.objective(solution.weights()))
    with pytest.raises(ct.InputError, match="it is for the default model"):
        ct.display(ct.symbolic.dnc()).evaluate(p)
