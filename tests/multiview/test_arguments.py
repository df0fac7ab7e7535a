"""Bad settings and bad arguments."""

from dataclasses import fields, replace

import pytest
import torch

from collapsetheory import InputError
from collapsetheory import multiview as mv
from tests.multiview.settings import NOISY, SMALL


@pytest.mark.parametrize("name", [field.name for field in fields(mv.Setting)])
@pytest.mark.parametrize("value", [-1, float("nan"), "3", 1j, ()])
def test_every_parameter_is_checked(name, value):
    with pytest.raises(InputError, match=name):
        mv.Setting(**{name: value})


@pytest.mark.parametrize("name", ["noise_norm", "threshold", "cap", "push_lr"])
def test_a_number_that_single_precision_cannot_hold_is_refused(name):
    with pytest.raises(InputError, match=name):
        mv.Setting(**{name: 1e200})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mv.Setting.preset("huge"), "'quick', 'full'"),
        (lambda: mv.Setting.preset("quick", sigma=1), "init_scale"),
        (lambda: mv.Setting(classes=None), "classes must"),
        (lambda: mv.Setting(dimension=40), "at least 41"),
        (lambda: mv.Setting(patch_noise_norm=0.1), "finite dimension"),
        (lambda: mv.Setting(feature_noise=0.1), "finite dimension"),
        (lambda: mv.Setting(threshold=1e37), "as derived"),
        (lambda: mv.patches(mv.draw(SMALL)), "dimension must"),
        (lambda: mv.patches(mv.draw(NOISY), 64), "omit dimension"),
        (lambda: mv.initialise(mv.draw(SMALL)).vectors(), "finite dimension"),
        (lambda: mv.lottery_rate(1, SMALL, views=3), "not both"),
        (lambda: mv.draw(SMALL, 10**9), "in parts"),
        (lambda: mv.draw(SMALL, seed=-1), "seed"),
        (lambda: mv.patches(mv.draw(SMALL), 10), "at least 11"),
        (lambda: mv.patches(mv.draw(SMALL), 59, orthogonal_noise=True), "at least 60"),
        (lambda: mv.patches(mv.draw(SMALL), 10**8), "fewer samples"),
        (lambda: mv.patches(mv.draw(SMALL), 11, dtype=torch.int64), "floating"),
        (lambda: mv.run_experiment("quick"), "Setting.preset"),
        (lambda: mv.train(SMALL), "from draw"),
        (lambda: mv.train(mv.draw(SMALL), 10**7), "fewer models"),
        (lambda: mv.train([mv.draw(SMALL), mv.draw(SMALL, 7)]), "one size"),
        (lambda: mv.initialise(mv.draw(SMALL)).logits(mv.draw(mv.Setting())), "networks.setting"),
        (lambda: mv.evaluate(mv.initialise(mv.draw(SMALL)), [[0, 1]]), "from 0 to 0"),
        (lambda: mv.evaluate(mv.initialise(mv.draw(SMALL)), [[]]), "a model or more"),
        (lambda: mv.run_experiment(replace(SMALL, members=3, pairs=7)), "at most 6 pairs"),
        (lambda: mv.implied_rate([True, False], SMALL), "shape"),
        (lambda: mv.gaussian_errors(SMALL, "uniform"), "kind"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
