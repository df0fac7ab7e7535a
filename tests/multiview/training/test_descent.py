"""The explicit gradients against autograd, and the learners."""

from dataclasses import replace

import pytest
import torch

from collapsetheory import InputError
from collapsetheory import multiview as mv
from collapsetheory.multiview.training import _descent
from tests.multiview.oracle import oracle_logits, oracle_objective
from tests.multiview.settings import ROUGH

RULES = {
    "labels": {},
    "distillation": {"push_lr": 3.0},
    "self-distillation": {"push_lr": 3.0, "lr": 0.0},
    "temperature": {"push_lr": 3.0, "temperature": 2.5},
}


def coordinates(weight, directions):
    return torch.einsum("krd,fd->fkr", weight, directions)


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize(
    "changes", [{}, {"power": 4, "threshold": 0.7}, {"power": 2.5, "noise_norm": 0}], ids=str
)
def test_agrees_with_autograd_on_rotated_patches(rule, changes):
    setting, rng = replace(ROUGH, **changes), torch.Generator().manual_seed(0)
    sets = [mv.draw(setting, seed=seed) for seed in (1, 2)]
    networks = mv.initialise(sets, 2, device="cpu", dtype=torch.float64)
    targets = (2 * torch.randn(4, 24, 4, generator=rng, dtype=torch.float64)).softmax(-1)
    starts = 0.9 * torch.randn(4, 4, 5, 37, generator=rng, dtype=torch.float64)
    explicit = [
        mv.patches(x, 37, orthogonal_noise=True, dtype=torch.float64) for x in networks.data
    ]
    for i, x in enumerate(explicit):
        networks.weights[i] = coordinates(starts[i], x.features)
        networks.noise[i] = coordinates(starts[i], x.noise)
    trained = mv.descend_on(networks, targets if rule else None, steps=25, **rule)

    for i, x in enumerate(explicit):
        weight = starts[i].clone().requires_grad_()
        for _ in range(25):
            logits = oracle_logits(weight, x.inputs, setting)
            objective = oracle_objective(logits, x.labels, targets[i], setting, **rule)
            weight = weight - torch.autograd.grad(objective, weight)[0]
        logits = oracle_logits(weight, x.inputs, setting)
        assert (weight - starts[i]).abs().max() > 0.1
        assert logits.min() < setting.cap < logits.max()
        assert (trained.weights[i] - coordinates(weight, x.features)).abs().max() < 1e-10
        assert (trained.noise[i] - coordinates(weight, x.noise)).abs().max() < 1e-10
        assert (trained.logits()[i] - logits).abs().max() < 1e-10


def test_a_model_does_not_depend_on_its_batch(monkeypatch):
    setting = replace(ROUGH, steps=5, extra_steps=120)
    sets = [mv.draw(setting, seed=seed) for seed in (1, 2)]
    together = mv.train(sets, 3, device="cpu")
    monkeypatch.setattr(_descent, "CPU_BLOCK", 1)
    torch.testing.assert_close(mv.train(sets[1], 2, device="cpu").weights, together.weights[3:5])


def test_training_goes_on_until_the_set_is_fitted():
    short = replace(ROUGH, steps=1, extra_steps=0)
    assert mv.train(mv.draw(short), 3).train_accuracy().max() < 1
    assert mv.train(mv.draw(replace(short, extra_steps=2000)), 3).train_accuracy().min() == 1


def test_the_start_and_the_global_generator_are_left_alone():
    state = torch.get_rng_state()
    start = mv.initialise(mv.draw(ROUGH))
    before = start.logits()
    mv.evaluate(mv.descend_on(start, steps=3), single_view_tests=9, multi_view_tests=9)
    mv.PatchNetwork(ROUGH, 9)
    assert torch.equal(start.logits(), before)
    assert torch.equal(torch.get_rng_state(), state)


def test_students_do_not_start_where_members_do():
    data = mv.draw(replace(ROUGH, distill_steps=0))
    student = mv.distill(data, torch.full((24, 4), 0.25))
    assert (student.weights != mv.initialise(data).weights).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"targets": torch.full((5, 4), 0.25)}, "shape"),
        ({"targets": torch.ones(24, 4)}, "probabilities"),
        ({"targets": torch.full((24, 4), torch.nan)}, "probabilities"),
        ({"temperature": 2}, "need targets"),
        ({"targets": torch.full((24, 4), 0.25), "push_lr": 1e300}, "push_lr must"),
        ({"targets": torch.full((24, 4), 0.25), "temperature": 1e300}, "temperature must"),
        ({"lr": -1}, "lr must"),
        ({"lr": 1e300}, "overflowed"),
    ],
)
def test_bad_training_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        mv.descend_on(mv.initialise(mv.draw(ROUGH)), steps=3, **arguments)
