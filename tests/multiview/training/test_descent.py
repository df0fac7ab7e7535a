"""The explicit gradients against autograd, and the learners."""

from dataclasses import replace

import pytest
import torch

from collapsetheory import InputError
from collapsetheory import multiview as mv
from collapsetheory.multiview.training import _descent, _finite
from tests.multiview.oracle import oracle_logits, oracle_objective
from tests.multiview.settings import NOISY, ROUGH

RULES = {
    "labels": {},
    "distillation": {"push_lr": 3.0},
    "self-distillation": {"push_lr": 3.0, "lr": 0.0},
    "temperature": {"push_lr": 3.0, "temperature": 2.5},
}


def coordinates(weight, directions):
    return torch.einsum("krd,fd->fkr", weight, directions)


def by_autograd(weight, x, targets, setting, steps, **rule):
    targets = 0 if targets is None else targets
    for _ in range(steps):
        weight = weight.detach().requires_grad_()
        logits = oracle_logits(weight, x.inputs, setting)
        objective = oracle_objective(logits, x.labels, targets, setting, **rule)
        weight = weight - torch.autograd.grad(objective, weight)[0]
    return weight.detach()


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize(
    "changes",
    [{}, {"power": 4, "threshold": 0.7}, {"power": 2.5, "noise_norm": 0}, {"power": 2, "views": 3}],
    ids=str,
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
        weight = by_autograd(starts[i], x, targets[i], setting, steps=25, **rule)
        logits = oracle_logits(weight, x.inputs, setting)
        assert (weight - starts[i]).abs().max() > 0.1
        assert logits.min() < setting.cap < logits.max()
        assert (trained.weights[i] - coordinates(weight, x.features)).abs().max() < 1e-10
        assert (trained.noise[i] - coordinates(weight, x.noise)).abs().max() < 1e-10
        assert (trained.logits()[i] - logits).abs().max() < 1e-10


@pytest.mark.parametrize("power", [2, 3, 5])
def test_small_weights_grow_as_under_autograd(power):
    """From the derived start nearly all groups are small, and in the end many stand still."""
    setting = mv.Setting(classes=4, train_samples=24, view_patches=3, neurons=5, power=power)
    setting = replace(setting, init_scale=max(2 * setting.init_scale, 0.05), lr=setting.lr / 4)
    start = mv.initialise(mv.draw(setting), device="cpu", dtype=torch.float64)
    x = mv.patches(start.data[0], 32, orthogonal_noise=True, dtype=torch.float64)
    weight = torch.einsum("fkr,fd->krd", start.weights[0], x.features)
    weight += torch.einsum("nkr,nd->krd", start.noise[0], x.noise) / setting.noise_norm**2
    weight = by_autograd(weight, x, None, setting, steps=400)
    trained = mv.descend_on(start, steps=400)
    assert trained.learned_views().any()
    assert (trained.weights[0] - coordinates(weight, x.features)).abs().max() < 1e-10
    assert (trained.noise[0] - coordinates(weight, x.noise)).abs().max() < 1e-10


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize(
    "changes",
    [{}, {"dimension": 200, "views": 3, "gate": False}, {"init_scale": 0.02, "lr": 40}],
    ids=str,
)
def test_finite_steps_agree_with_autograd(rule, changes):
    setting, rng = replace(NOISY, **changes), torch.Generator().manual_seed(0)
    sets = [mv.draw(setting, seed=seed) for seed in (1, 2)]
    start = mv.initialise(sets, 2, device="cpu", dtype=torch.float64)
    targets = (2 * torch.randn(4, 24, 4, generator=rng, dtype=torch.float64)).softmax(-1)
    trained = mv.descend_on(start, targets if rule else None, steps=25, **rule)
    for i, samples in enumerate(start.data):
        x = mv.patches(samples, dtype=torch.float64)
        first = start.vectors()[i].movedim(0, -1)
        weight = by_autograd(first, x, targets[i], setting, steps=25, **rule)
        assert (weight - first).abs().max() > 1e-6
        assert (trained.vectors()[i].movedim(0, -1) - weight).abs().max() < 1e-10
        assert (trained.logits()[i] - oracle_logits(weight, x.inputs, setting)).abs().max() < 1e-10


def test_holding_back_slow_neurons_costs_single_precision_little():
    setting = replace(NOISY, dimension=200, init_scale=0.1, neurons=16, lr=8, noise_norm=0.5)
    single, double = (
        mv.descend_on(mv.initialise(mv.draw(setting), device="cpu", dtype=dtype), steps=300)
        for dtype in (torch.float32, torch.float64)
    )
    assert double.learned_views().any()
    torch.testing.assert_close(single.logits().double(), double.logits(), rtol=0, atol=2e-3)


def test_steps_that_are_held_back_to_the_end_are_not_dropped(monkeypatch):
    """The inputs then never move, so each step is the first one again."""
    start = mv.initialise(mv.draw(NOISY), 2, device="cpu", dtype=torch.float64)
    one_step = mv.descend_on(start, steps=1).vectors() - start.vectors()
    monkeypatch.setattr(_finite, "_ROUNDINGS_HELD", float("inf"))
    held_back = mv.descend_on(start, steps=3).vectors() - start.vectors()
    assert one_step.abs().max() > 0.01
    torch.testing.assert_close(held_back, 3 * one_step, rtol=0, atol=1e-12)


def test_each_phase_trains_until_it_is_done():
    hasty = mv.Setting(classes=6, train_samples=120, steps=0, distill_steps=0, self_distill_steps=0)
    pair = mv.train(mv.draw(hasty), 2, device="cpu")
    union = pair.learned_views().any(0)
    assert (pair.train_accuracy() == 1).all()
    assert not torch.equal(pair.learned_views()[0], union)
    targets = mv.soft_labels(pair.logits().mean(0), hasty)
    assert torch.equal(mv.self_distill(pair, targets).weights, pair.weights)

    patient = replace(hasty, extra_distill_steps=9000, extra_self_distill_steps=9000)
    data = mv.draw(patient)
    for taught in (
        mv.self_distill(replace(pair, data=(data, data)), targets),
        mv.distill(data, targets),
    ):
        assert (taught.learned_views().cpu() >= union).all()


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
