import inspect

import numpy as np
import pytest

import collapsetheory as ct

P = ct.DUFM(2, 3)
EYE = np.eye(3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ct.DUFM(3, 4, weight_decay=-1), "weight_decay must be 0 or a finite number"),
        (lambda: ct.DUFM(3, 4, weight_decay=float("nan")), "got nan"),
        (lambda: ct.DUFM(3, 4, feature_decay=-1), "feature_decay must be"),
        (lambda: ct.DUFM(2.5, 4), "L must be a whole number"),
        (lambda: ct.DUFM(True, 4), "L must be a whole number"),
        (lambda: ct.DUFM(2, 0), "K must be"),
        (lambda: ct.DUFM(2, 4, weight_decay=[1, 2]), "feature_decay is required"),
        (lambda: ct.DUFM(2, 4, 1, [1, 2, 3], 1), "must list 2 values"),
        (lambda: ct.DUFM(2, 4, [1, 2]), "must list 4 values"),
        (lambda: ct.DUFM(1, 4, bias_decay=1), "bias=True"),
        (lambda: ct.srg(P), "K >= 4"),
        (lambda: ct.srg_loss(3, [3, 9]), "K >= 4"),
        (lambda: ct.srg_loss([3, 3.5, 4], 9), "got 3.5"),
        (lambda: ct.dnc_loss(3, 9, 1, [1, np.nan]), "got nan"),
        (lambda: ct.dnc_loss([1, 2], [1, 2, 3]), "broadcast"),
        (lambda: ct.srg(ct.DUFM(4, 10**6)).weights(), "limit"),
        (lambda: ct.dnc(P).weights(width=2), "at least 3"),
        (lambda: ct.dnc(ct.DUFM(2, 3, width=2)), "needs a width of 3"),
        (lambda: P.objective([EYE, EYE]), "3 arrays"),
        (lambda: P.objective([EYE, np.eye(2), EYE]), "W1 must have 3 columns"),
        (lambda: P.objective([EYE, EYE, EYE * np.nan]), "W2 must be finite"),
        (lambda: ct.direct_sum(ct.DUFM(2, 7), ct.dnc(P)), "7 classes in all"),
        (lambda: ct.phase_map([3, 4], 5, weight_decay=[1e-3, 1e-2]), "not both"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ct.InputError, match=message):
        call()


@pytest.mark.parametrize("solve", [ct.srg, ct.best_known, ct.families.polygon])
@pytest.mark.parametrize(
    "variant",
    [{"activation": "linear"}, {"nonnegative": True}, {"nonnegative": True, "bias": True}],
)
def test_constructions_refuse_other_models(solve, variant):
    with pytest.raises(ct.InputError, match="does not apply"):
        solve(ct.DUFM(3, 6, **variant))


@pytest.mark.parametrize("variant", [{"bias": True}, {"n": [1] * 5 + [2]}])
def test_a_family_refuses_a_bias_and_unequal_classes(variant):
    with pytest.raises(ct.InputError, match="does not apply"):
        ct.families.polygon(ct.DUFM(3, 6, **variant))


@pytest.mark.parametrize("variant", [{"bias": True}, {"hidden_bias": True, "bias_decay": 1}])
def test_the_lower_bound_refuses_other_models(variant):
    with pytest.raises(ct.InputError, match="does not apply"):
        ct.lower_bound(ct.DUFM(3, 2, **variant))


def functions_of_a_problem():
    yield ct.symbolic.values
    places = [(owner, name) for owner in (ct, ct.families) for name in dir(owner)]
    for module, name in places:
        try:
            function = getattr(module, name)
        except ImportError:  # it needs an extra that is not installed
            continue
        if inspect.isfunction(function) and [*inspect.signature(function).parameters][:1] == ["p"]:
            yield function


@pytest.mark.parametrize("wrong", [3, None])
def test_whatever_takes_a_problem_refuses_anything_else(wrong):
    functions = set(functions_of_a_problem())
    assert {ct.lower_bound, ct.bracket, ct.families.polygon} <= functions
    for function in functions:
        _, *others = inspect.signature(function).parameters.values()
        required = [4 for other in others if other.default is other.empty]
        with pytest.raises(ct.InputError, match=r"p must be a (problem|DUFM)"):
            function(wrong, *required)
