"""Every loss and target on padded, masked, half-precision, soft-labelled and token-shaped input."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from scipy.special import log_softmax, rel_entr, softmax
from torch import nn
from torch.nn.functional import cross_entropy, one_hot

from collapsetheory._core.errors import InputError
from collapsetheory.networks import (
    ViewHeads,
    accuracy,
    angular_target,
    classification_loss,
    distillation_loss,
    fgsm,
    inter_angle_loss,
    intra_angle_loss,
    soft_target,
    tekap_target,
    view_loss,
)

K = 5
PADDED = torch.tensor([3, -100, 0, 1, -100, 2, 2, -100])
KEPT = PADDED != -100
MASKS = [-torch.inf, -1e4, torch.finfo(torch.float32).min]


@pytest.fixture(params=["cpu", "gpu"])
def place(request, device):
    """The CPU drops an ignored row and a GPU masks it, so both are tried."""
    return device if request.param == "gpu" else "cpu"


def by_definition(student, labels, teacher, temperature=4.0, weight=0.9):
    student, teacher = (x.detach().cpu().double().numpy() for x in (student, teacher))
    hard = -log_softmax(student, -1)[np.arange(len(labels)), labels.numpy()].mean()
    soft = rel_entr(softmax(teacher / temperature, -1), softmax(student / temperature, -1))
    return (1 - weight) * hard + weight * temperature**2 * soft.sum(-1).mean()


def with_gradient(loss, logits, place="cpu"):
    logits = logits.detach().to(place).requires_grad_()
    value = loss(logits)
    value.backward()
    return value.item(), logits.grad.cpu()


def heads_without_dropout(classes=K):
    return ViewHeads(6, classes, dropouts=(0, 0, 0))


def gradients(heads):
    return torch.cat([weight.grad.cpu().flatten() for weight in heads.parameters()])


def test_a_student_learns_nothing_from_ignored_rows(place):
    student, teacher = torch.randn(2, 8, K)
    expected = by_definition(student[KEPT], PADDED[KEPT], teacher[KEPT])
    student[1], teacher[4], teacher[7] = torch.nan, torch.nan, -torch.inf
    target = soft_target(teacher[None].to(place))
    value, gradient = with_gradient(
        lambda z: distillation_loss(z, PADDED.to(place), target), student, place
    )
    assert value == pytest.approx(expected, rel=1e-5)
    hard = student.softmax(1)[KEPT] - one_hot(PADDED[KEPT], K)
    soft = ((student / 4).softmax(1) - (teacher / 4).softmax(1))[KEPT]
    torch.testing.assert_close(gradient[KEPT], (0.1 * hard + 0.9 * 4 * soft) / 5)
    assert not gradient[~KEPT].any()


@pytest.mark.parametrize("momentum", [0.1, None])
def test_heads_and_their_batchnorm_learn_nothing_from_ignored_rows(place, momentum):
    features, logits, alone = torch.randn(8, 6), torch.randn(8, K), heads_without_dropout()
    for view in alone.views:
        view[2].momentum = momentum
        nn.init.normal_(view[2].bias)
    features[1], features[4], logits[7] = torch.nan, 1e6, torch.nan
    padded = deepcopy(alone).to(place)
    expected = view_loss(alone, features[KEPT], logits[KEPT], PADDED[KEPT])
    found = view_loss(padded, features.to(place), logits.to(place), PADDED.to(place))
    expected.backward()
    found.backward()
    assert found.item() == pytest.approx(expected.item(), rel=1e-5)
    torch.testing.assert_close(gradients(padded), gradients(alone), rtol=1e-3, atol=1e-4)
    for name, buffer in padded.named_buffers():
        torch.testing.assert_close(buffer.cpu(), alone.get_buffer(name))


@pytest.mark.parametrize("counted", [0, 1])
def test_a_batch_of_almost_nothing_but_padding(place, counted):
    labels = torch.tensor([2 if counted else -100, -100, -100]).to(place)
    student, teacher = torch.randn(2, 3, K)
    target = soft_target(teacher[None].to(place))
    hard = -student.log_softmax(1)[0, 2].item()
    for loss, of_one_row in [
        (lambda z: classification_loss(nn.Identity(), z, labels), hard),
        (
            lambda z: distillation_loss(z, labels, target),
            by_definition(student[:1], torch.tensor([2]), teacher[:1]),
        ),
    ]:
        value, gradient = with_gradient(loss, student, place)
        assert value == pytest.approx(of_one_row if counted else 0, rel=1e-5)
        assert not gradient[counted:].any()
    heads = heads_without_dropout().to(place)
    loss = view_loss(heads, torch.randn(3, 6).to(place), teacher.to(place), labels)
    loss.backward()
    assert gradients(heads).isfinite().all() and gradients(heads).any() == bool(counted)
    assert (loss.item() == 0) == (counted == 0)
    assert heads.views[0][2].running_var.tolist() == [1] * 6


def test_accuracy_and_fgsm_leave_ignored_rows_out():
    logits = torch.eye(K)[[3, 0, 0, 1, 0, 2, 4, 0]]
    logits[1] = torch.nan
    assert accuracy(logits, PADDED) == 80
    with pytest.raises(InputError, match="not labelled -100"):
        accuracy(logits[~KEPT], PADDED[~KEPT])
    inputs = torch.randn(8, K)
    _, gradient = with_gradient(lambda z: cross_entropy(z, PADDED), inputs)
    assert torch.equal(fgsm(nn.Identity(), inputs, PADDED, 0.5), inputs + 0.5 * gradient.sign())


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("soft", [False, True])
def test_a_class_that_both_models_mask_is_left_out(mask, soft):
    student, teacher = torch.randn(2, 8, K)
    labels = torch.arange(8) % 4
    expected = by_definition(student[:, :4], labels, teacher[:, :4], temperature=0.5)
    student[:, 4] = teacher[:, 4] = mask
    target, given = soft_target(teacher[None], 0.5), one_hot(labels, K).float() if soft else labels
    value, gradient = with_gradient(lambda z: distillation_loss(z, given, target, 0.5), student)
    assert value == pytest.approx(expected, rel=1e-5)
    assert gradient.isfinite().all() and not gradient[:, 4].any()


def test_a_class_that_one_model_masks():
    free, masked = torch.randn(2, 8, K)
    masked[:, 4], labels = -torch.inf, torch.arange(8) % 4
    for student, teacher in ((free, masked), (masked, free)):
        target = soft_target(teacher[None])
        value, gradient = with_gradient(
            lambda z, target=target: distillation_loss(z, labels, target), student
        )
        assert value == pytest.approx(by_definition(student, labels, teacher), rel=1e-5)
        assert gradient.isfinite().all()
    hard_only = distillation_loss(masked, labels, soft_target(free[None]), weight=0)
    assert hard_only == cross_entropy(masked, labels)
    unused_labels = torch.full((8,), 4)
    assert distillation_loss(masked, unused_labels, soft_target(masked[None]), weight=1) < 1e-5


@pytest.mark.parametrize("mask", MASKS)
def test_views_and_noisy_copies_take_over_the_teachers_mask(mask):
    features, logits, labels = torch.randn(8, 6), torch.randn(8, K), torch.arange(8) % 4
    logits[:, 4] = mask
    heads, fewer = heads_without_dropout().eval(), heads_without_dropout(4).eval()
    state = heads.state_dict().items()
    fewer.load_state_dict({name: x[:4] if "classifiers" in name else x for name, x in state})
    target = angular_target(heads, features, logits)
    torch.testing.assert_close(target[:, :4], angular_target(fewer, features, logits[:, :4]))
    loss = view_loss(heads, features, logits, labels)
    torch.testing.assert_close(loss, view_loss(fewer, features, logits[:, :4], labels))
    loss.backward()
    assert gradients(heads).isfinite().all()
    assert view_loss(heads, features, logits, torch.full((8,), 4)).isfinite()
    noisy = tekap_target(logits)
    assert not noisy[:, 4].any()
    torch.testing.assert_close(noisy, (logits / 4).softmax(1), atol=0.05, rtol=0)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("autocast", [False, True])
def test_half_precision_rounds_the_logits_and_not_the_loss(place, dtype, autocast):
    student, teacher = (3 * torch.randn(2, 16, 300)).to(dtype)
    labels = torch.arange(16)
    z, y, t = student.to(place), labels.to(place), teacher.to(place)
    with torch.autocast(place, dtype, enabled=autocast):
        for target in (soft_target(z[None]), tekap_target(z, noise=0)):
            assert 0 <= distillation_loss(z, y, target, weight=1).item() < 5e-5
        found = distillation_loss(z, y, soft_target(t[None])).item()
    assert found == pytest.approx(by_definition(student, labels, teacher), rel=1e-5)


def test_a_target_that_was_rounded_does_not_shift_the_loss():
    logits = torch.zeros(4, 3)  # in bfloat16, three thirds are 1.002
    target = logits.bfloat16().softmax(1)
    for rounded in (target, target.float()):
        assert distillation_loss(logits, torch.arange(4) % 3, rounded, weight=1) < 1e-5


def test_angles_of_half_precision_features():
    teacher, views = torch.rand(8, 6).bfloat16(), torch.rand(3, 8, 6).bfloat16()
    for loss in (inter_angle_loss, intra_angle_loss):
        expected = loss(teacher.double(), views.double()).item()
        assert loss(teacher, views).item() == pytest.approx(expected, abs=1e-5)
    heads, logits = heads_without_dropout(), torch.randn(8, K).bfloat16()
    assert view_loss(heads, teacher, logits, PADDED) == view_loss(
        heads, teacher.float(), logits.float(), PADDED
    )
    with torch.autocast("cpu", torch.bfloat16):
        sums = angular_target(heads, teacher, logits).sum(1)
    torch.testing.assert_close(sums, torch.ones(8))


def test_mixup_labels_mix_the_losses():
    first, second = torch.arange(8) % K, torch.arange(8) // 2
    mixed = 0.3 * one_hot(first, K) + 0.7 * one_hot(second, K)
    heads, features, (student, teacher) = (
        heads_without_dropout(),
        torch.randn(8, 6),
        torch.randn(2, 8, K),
    )
    for loss in [
        lambda labels: view_loss(heads, features, teacher, labels),
        lambda labels: distillation_loss(student, labels, soft_target(teacher[None])),
        lambda labels: classification_loss(nn.Identity(), student, labels),
    ]:
        torch.testing.assert_close(loss(mixed), 0.3 * loss(first) + 0.7 * loss(second))
        torch.testing.assert_close(loss(first.int()), loss(one_hot(first, K)))
    _, gradient = with_gradient(lambda z: cross_entropy(z, mixed), student)
    assert torch.equal(fgsm(nn.Identity(), student, mixed, 1), student + gradient.sign())


@pytest.mark.parametrize("classes", [4, 7])  # as many as the tokens, and more
def test_each_token_is_a_sample(place, classes):
    features, (student, teacher) = torch.randn(8, 6), torch.randn(2, 8, classes)
    heads = heads_without_dropout(classes).eval()
    expected_views = view_loss(heads, features[KEPT], teacher[KEPT], PADDED[KEPT]).item()
    expected_target = angular_target(heads, features, teacher)
    h, z, t, y = (x.unflatten(0, (2, 4)).to(place) for x in (features, student, teacher, PADDED))
    heads.to(place)
    assert distillation_loss(z, y, soft_target(t[None])).item() == pytest.approx(
        by_definition(student[KEPT], PADDED[KEPT], teacher[KEPT]), rel=1e-5
    )
    assert view_loss(heads, h, t, y).item() == pytest.approx(expected_views, rel=1e-4)
    torch.testing.assert_close(angular_target(heads, h, t).cpu().flatten(0, 1), expected_target)
    torch.testing.assert_close(tekap_target(t, noise=0).cpu(), (t.cpu() / 4).softmax(-1))


def test_cross_entropy_finds_the_classes_or_refuses():
    logits, labels, model = torch.randn(2, 4, K), PADDED.view(2, 4), nn.Identity()
    expected = cross_entropy(logits.flatten(0, 1), PADDED)
    torch.testing.assert_close(classification_loss(model, logits, labels), expected)
    torch.testing.assert_close(classification_loss(model, logits.mT, labels), expected)
    soft = torch.randn(2, 4, K).softmax(-1)
    found = classification_loss(model, logits.mT, soft.mT)
    torch.testing.assert_close(found, cross_entropy(logits.mT, soft.mT))
    for wrong_logits, wrong_labels, message in [
        (logits[:, :, :4], labels, "could be the classes"),
        (logits, soft, "second axis"),
        (logits[0], torch.tensor([0, 1, -1, 2]), "from 0 to 4, or -100"),
        (logits[0], torch.ones(4), "whole class numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            classification_loss(model, wrong_logits, wrong_labels)


def test_on_a_gpu_logits_in_place_of_a_target_give_no_number(device):
    logits, labels = torch.randn(8, K), (torch.arange(8) % K).to(device)
    target = logits.abs().to(device)
    value, gradient = with_gradient(lambda z: distillation_loss(z, labels, target), logits, device)
    assert np.isnan(value) and gradient.isnan().all()


@pytest.mark.parametrize("labels", [PADDED, torch.rand(8, K).softmax(1)], ids=["padded", "soft"])
def test_no_loss_makes_the_host_wait(standin, labels):
    heads = ViewHeads(6, K).to(standin.name)
    h, z, y = (x.to(standin.name) for x in (torch.randn(8, 6), torch.randn(8, K), labels))
    standin.reset()
    student = z.clone().requires_grad_()
    loss = view_loss(heads, h, z, y) + classification_loss(nn.Identity(), student, y)
    for target in (soft_target(z[None]), tekap_target(z), angular_target(heads, h, z)):
        loss = loss + distillation_loss(student, y, target)
    loss.backward()
    assert standin.counts["launches"] > 0 and not standin.sync_sites


def test_a_list_of_teachers_is_told_to_stack():
    with pytest.raises(InputError, match=r"torch\.stack"):
        soft_target([torch.zeros(2, K), torch.ones(2, K)])
