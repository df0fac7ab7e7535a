from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from torch.nn.functional import cosine_similarity

from collapsetheory._core.errors import InputError
from collapsetheory.networks import (
    Schedule,
    ViewHeads,
    accuracy,
    angular_target,
    distillation_loss,
    fit,
    inter_angle_loss,
    intra_angle_loss,
    soft_target,
    tekap_target,
    view_loss,
)


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@given(st.integers(2, 5), st.integers(1, 3), st.integers(2, 6), st.floats(0, 1), st.integers(0, 99))
def test_losses_against_loops_over_pairs(count, batch, size, margin, seed):
    arrays = np.random.default_rng(seed).normal(size=(count + 1, batch, size))
    inter, intra = [], []
    for teacher, *views in arrays.transpose(1, 0, 2):
        pairs = list(permutations(views, 2))
        outside = np.mean([max(0, 1 - margin - cosine(view, teacher)) for view in views])
        inter.append(np.mean([cosine(a, b) for a, b in pairs]) + 5 * outside)
        intra.append(np.mean([cosine(teacher - a, teacher - b) for a, b in pairs]))
    teacher, views = torch.tensor(arrays[0]), torch.tensor(arrays[1:])
    assert inter_angle_loss(teacher, views, margin).item() == pytest.approx(np.mean(inter))
    assert intra_angle_loss(teacher, views).item() == pytest.approx(np.mean(intra))


@pytest.mark.parametrize(("count", "margin"), [(2, 0.05), (5, 0.2)])
def test_free_views_settle_on_the_margin_as_a_regular_simplex(count, margin):
    teacher = torch.ones(1, 8) / 8**0.5
    views = torch.nn.ParameterList([teacher + 0.05 * torch.randn(count, 1, 8)])
    schedule = Schedule(steps=400, lr=0.02)
    fit(views, [teacher], schedule, loss=lambda v, t: inter_angle_loss(t, v[0], margin))
    found, c = views[0].detach().cpu(), 1 - margin
    assert cosine_similarity(found, teacher, dim=-1).numpy() == pytest.approx(c, abs=0.002)
    least = c**2 - (1 - c**2) / (count - 1)
    assert inter_angle_loss(teacher, found, margin).item() == pytest.approx(least, abs=0.005)


def test_views_equal_to_the_teacher_have_finite_gradients():
    teacher = torch.rand(3, 4)
    views = teacher.repeat(5, 1, 1).requires_grad_()
    (inter_angle_loss(teacher, views) + intra_angle_loss(teacher, views)).backward()
    assert views.grad.isfinite().all()


def test_heads_start_orthogonal_learn_the_labels_and_leave_the_teacher_alone():
    labels = torch.arange(64) % 4
    features = (torch.eye(4, 12)[labels] * 3 + torch.rand(64, 12)).requires_grad_()
    logits, heads = features[:, :4] * 2, ViewHeads(12, 4)
    for view in heads.views:
        torch.testing.assert_close(view[1].weight @ view[1].weight.T, torch.eye(12))
    fit(heads, (features, logits, labels), Schedule(steps=80), loss=view_loss, device="cpu")
    views, view_logits = heads.eval()(features)
    assert features.grad is None
    assert min(accuracy(one, labels) for one in view_logits) == 100
    assert 0.75 < cosine_similarity(views, features, dim=-1).mean() < 0.97
    expected = softmax(torch.cat([logits[None], view_logits]).detach().numpy() / 4, -1).mean(0)
    assert angular_target(heads, features, logits).numpy() == pytest.approx(expected, abs=1e-6)


def test_the_students_gradient_has_its_closed_form():
    logits, labels = torch.randn(6, 5, requires_grad=True), torch.arange(6) % 5
    target = soft_target(torch.randn(3, 6, 5), 3.0)
    distillation_loss(logits, labels, target, 3.0, 0.8).backward()
    hard, soft = logits.softmax(1) - torch.eye(5)[labels], (logits / 3).softmax(1) - target
    torch.testing.assert_close(logits.grad, (0.2 * hard + 0.8 * 3 * soft) / 6)


def test_tekap_has_the_mean_and_spread_of_its_definition():
    logits = np.array([2.0, 0.0, -1.0])
    copies = 0.9 * logits + 0.1 * np.random.default_rng(0).normal(size=(3, 20_000, 3))
    expected = (softmax(logits) + softmax(copies, -1).sum(0)) / 4
    drawn = tekap_target(torch.tensor(logits).expand(20_000, 3), 1.0).numpy()
    assert drawn.mean(0) == pytest.approx(expected.mean(0), abs=5e-4)
    assert drawn.std(0) == pytest.approx(expected.std(0), rel=0.05)


def test_wrong_layouts_are_refused():
    flat = torch.ones(4, 3)
    for call, message in [
        (lambda: soft_target(flat), r"logits\[None\]"),
        (lambda: inter_angle_loss(flat, flat), "V ≥ 2"),
        (lambda: intra_angle_loss(flat, flat[None]), "V ≥ 2"),
        (lambda: ViewHeads(5, 2)(flat), r"\(B, 5\)"),
        (lambda: distillation_loss(flat, flat[:, 0].long(), flat[0]), r"must be \(4, 3\)"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_logits_are_not_taken_for_a_target():
    logits, labels = torch.randn(64, 100), torch.arange(64)
    for wrong in (logits, logits.relu(), logits.log_softmax(1)):
        with pytest.raises(InputError, match="probabilities"):
            distillation_loss(logits, labels, wrong)
    assert distillation_loss(logits, labels, logits.bfloat16().softmax(1)) > 0
