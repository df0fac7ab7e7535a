"""A run that leaves the regime says so, and names a setting to change."""

import re
from dataclasses import fields

import numpy as np
import pytest

from collapsetheory import multiview as mv
from tests.multiview.settings import TINY

SETTING = mv.Setting()


def ideal_result(setting=SETTING, **single_view_errors):
    """A result in which each learner has just the lottery's share of the views."""
    one, both = [True, False], [True, True]
    half = setting.classes // 2
    tables = {
        "single": [one] * setting.classes,
        "ensemble": [both] * setting.classes,
        "distilled": [both] * setting.classes,
        "self_distilled": [one] * half + [both] * half,
    }
    learners = {}
    for name, table in tables.items():
        error = single_view_errors.get(name, mv.implied_rate(table, setting))
        errors = np.broadcast_to(error, (1, 2)).astype(float)
        views = np.array([[table, table]])
        learners[name] = mv.Measurement(errors, np.zeros((1, 2)), np.ones((1, 2)), views)
    return mv.Result(setting, [0], learners, [(0, 1)], {}, {})


def assert_each_names_a_setting(problems):
    """Only the advice counts, since a finding too has words such as "views" and "classes"."""
    names = {field.name for field in fields(mv.Setting)}
    for key, sentence in problems.items():
        advice = r"^(\w+) is" if key == "constants" else r"\b(?:raise|lower|change) (\w+)"
        advised = set(re.findall(advice, sentence))
        assert advised and advised <= names, sentence


def test_the_lottery_itself_has_no_problem():
    assert ideal_result().problems() == {}
    assert ideal_result(mv.Setting(lr=1)).problems() == {}  # an odd constant is none in itself


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ({"single": 0.525}, ["off_the_law"]),
        ({"single": 0.435}, ["off_the_law"]),
        ({"single": 0.4}, ["off_the_law", "unexplained_rate"]),
        ({"ensemble": 0.006}, ["off_the_law", "unexplained_rate"]),
        ({"distilled": 0.079}, ["off_the_law", "unexplained_rate"]),
        ({"distilled": 0.004}, ["unexplained_rate"]),
        ({"self_distilled": 0.265}, ["off_the_law"]),
        ({"self_distilled": [0.24, 0.26]}, ["wide_interval"]),
    ],
    ids=str,
)
def test_a_rate_that_is_off_is_reported(errors, expected):
    problems = ideal_result(**errors).problems()
    assert sorted(problems) == expected
    (learner,) = errors
    assert all(sentence.startswith(learner) for sentence in problems.values())
    assert_each_names_a_setting(problems)


def test_too_few_foreign_features_are_named_as_the_cause():
    problems = ideal_result(mv.Setting(foreign=1)).problems()
    assert "raise foreign" in problems["off_the_law"]
    assert problems["constants"].startswith("foreign is 1 and not 4")


def test_fields_that_the_rule_was_not_fitted_for_are_named_beside_another_problem():
    setting = mv.Setting(power=2, gate=False, classes=40)
    assert ideal_result(setting).problems() == {}
    sentence = ideal_result(setting, single=0.3).problems()["untuned"]
    assert sentence.startswith("power is 2.0 and not 3 to 5, gate is False and not True;")


def test_a_student_that_stops_too_soon_is_told_to_go_on():
    result = ideal_result(mv.Setting(distill_steps=100))
    result.learners["distilled"].train_accuracy[:] = 0.5
    assert "raise extra_distill_steps" in result.problems()["not_fitted"]
    assert "distill_steps is 100 and not 1300" in result.problems()["constants"]


def test_a_rate_whose_interval_holds_the_law_may_be_off_by_chance():
    assert "chance" in ideal_result(self_distilled=[0.1, 0.2]).problems()["off_the_law"]
    assert "chance" not in ideal_result(self_distilled=0.15).problems()["off_the_law"]


def test_training_that_goes_wrong_says_what_broke():
    untrained = mv.run_experiment(mv.Setting(**TINY)).problems()
    assert {"mu", "no_view", "not_fitted", "multi_view_error", "off_the_law"} <= set(untrained)
    assert "steps is 4 and not 300" in untrained["constants"]
    coarse = mv.Setting(**TINY | {"steps": 50, "distill_steps": 0}, init_scale=3.0)
    problems = mv.run_experiment(coarse).problems()
    assert {"both_views", "missed_views"} <= set(problems)
    assert_each_names_a_setting(untrained | problems)
