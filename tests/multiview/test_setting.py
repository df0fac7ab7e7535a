"""The constants that follow from a setting."""

import pickle
from copy import deepcopy
from dataclasses import asdict, replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from collapsetheory import multiview as mv

SIZES = st.fixed_dictionaries(
    {
        "classes": st.integers(2, 200),
        "views": st.integers(2, 6),
        "power": st.floats(2, 8),
        "train_samples": st.integers(1, 10**4),
        "view_patches": st.integers(1, 64),
        "threshold": st.floats(0.01, 10),
        "dimension": st.none() | st.integers(1300, 10**4),
    }
)


@given(SIZES, SIZES)
def test_replace_derives_the_constants_again(first, second):
    assert replace(mv.Setting(**first), **second) == mv.Setting(**second)


def test_a_given_constant_stays_and_the_others_follow_it():
    setting = replace(mv.Setting(lr=100.0), classes=10)
    assert setting.lr == 100
    assert "lr" not in setting.derived
    assert setting.derived["push_lr"] == pytest.approx(mv.Setting(lr=100).push_lr)
    assert replace(mv.Setting(), classes=10, neurons=7).neurons == 7


def test_a_constant_that_is_given_at_its_derived_value_stays():
    setting = mv.Setting()
    assert (setting.neurons, setting.foreign) == (64, 4)
    changed = replace(setting, power=5, neurons=64, foreign=4.0)
    assert changed == mv.Setting(power=5, neurons=64, foreign=4)
    assert mv.Setting(power=5, neurons=setting.neurons).neurons == 64


def test_asdict_gives_plain_numbers():
    values = asdict(mv.Setting())
    kinds = {type(value) for value in [*values.values(), *values["faint_strengths"]]}
    assert kinds == {int, float, bool, tuple, type(None)}


def test_constants_can_be_held_fixed():
    setting = mv.Setting()
    expected = asdict(setting) | {"power": 4}
    assert asdict(replace(setting, power=4, derived={})) == expected
    assert asdict(mv.Setting(**expected)) == expected


def test_a_copied_setting_still_knows_what_was_derived():
    for copy in (pickle.loads(pickle.dumps(mv.Setting())), deepcopy(mv.Setting())):
        assert replace(copy, power=5) == mv.Setting(power=5)


def test_given_steps_of_distillation_are_exact():
    setting = mv.Setting(distill_steps=7)
    assert setting.extra_distill_steps == 0 < setting.extra_self_distill_steps
    assert mv.Setting(self_distill_steps=7).extra_self_distill_steps == 0
    assert replace(setting, extra_distill_steps=5).extra_distill_steps == 5


@pytest.mark.parametrize(
    "sizes",
    [
        {"power": 3},
        {"power": 4, "view_patches": 8, "threshold": 0.5},
        {"power": 5, "views": 3, "view_strengths": [2]},
    ],
    ids=str,
)
def test_a_view_is_learned_in_about_the_derived_number_of_steps(sizes):
    setting = mv.Setting(classes=12, train_samples=120, neurons=64, **sizes)
    start = mv.initialise(mv.draw(setting), 2, device="cpu")
    early = mv.descend_on(start, steps=setting.steps // 3)
    late = mv.descend_on(early, steps=2 * setting.steps)
    assert early.learned_views().any(-1).double().mean() < 0.25
    assert late.learned_views().any(-1).double().mean() > 0.75


@given(SIZES)
def test_the_cap_is_the_foreign_logit_of_a_pushed_view(sizes):
    setting = mv.Setting(**sizes | {"view_strengths": [1], "foreign_strengths": [0.3]})
    weights = torch.logspace(-2, 3, 20_000, dtype=torch.float64)
    on_a_view = setting.view_patches * mv.smoothed_relu(weights / setting.view_patches, setting)
    pushed = weights[(on_a_view - 4.5).abs().argmin()]
    assert mv.smoothed_relu(0.3 * pushed, setting).item() == pytest.approx(setting.cap, rel=0.01)
