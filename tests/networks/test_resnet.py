import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune

from collapsetheory._core.errors import InputError
from collapsetheory.networks import gradient_norms, resnet


@pytest.mark.parametrize(
    ("depth", "plain", "projection"),
    [(20, 269_722, 272_474), (56, 853_018, 855_770), (110, 1_727_962, 1_730_714)],
)
def test_parameter_counts(depth, plain, projection):
    models = [resnet(depth, shortcut) for shortcut in (None, "identity", "projection")]
    assert [sum(w.numel() for w in m.parameters()) for m in models] == [plain, plain, projection]
    assert sum(isinstance(m, nn.Conv2d | nn.Linear) for m in models[0].modules()) == depth


@pytest.mark.parametrize("shortcut", [None, "identity", "projection"])
def test_any_image_size(shortcut):
    model = resnet(8, shortcut, width=4, channels=2, classes=7)
    assert model(torch.randn(3, 2, 7, 9)).shape == (3, 7)


def test_empty_blocks_pass_their_input_on_only_with_shortcuts():
    inputs = torch.rand(2, 4, 6, 6)
    expected = torch.cat([inputs[:, :, ::2, ::2], torch.zeros(2, 4, 3, 3)], 1)
    for shortcut, output in (("identity", expected), (None, 0 * expected)):
        stage = resnet(14, shortcut, width=4).stage2.eval()
        for weight in stage.parameters():
            nn.init.zeros_(weight)
        assert torch.equal(stage(inputs), output)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((18,), "such as 14 or 20"), ((2,), "from 8"), ((10**9,), "6,002"), ((20, "A"), "shortcut")],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        resnet(*arguments)


def test_gradient_norms_are_those_of_a_training_step_and_leave_the_model_alone():
    model = resnet(8, "projection", width=4).eval()
    images, labels = torch.randn(6, 3, 8, 8), torch.arange(6)
    norms = gradient_norms(model, images, labels)
    assert model.stem[1].num_batches_tracked == 0 and not model.training
    nn.functional.cross_entropy(model.train()(images), labels).backward()
    expected = [w.grad.norm().item() for w in model.parameters() if w.shape[2:] == (3, 3)]
    assert norms.tolist() == pytest.approx(expected)


def test_gradient_norms_of_pruned_normalised_and_frozen_layers():
    plain = resnet(8, width=2)
    images, labels = torch.randn(6, 3, 8, 8), torch.arange(6)
    expected = gradient_norms(plain, images, labels)
    prune.identity(plain.stem[0], "weight")
    parametrizations.weight_norm(plain.stage1[0].body[0])
    plain.stage2.requires_grad_(False)
    with torch.no_grad():
        assert gradient_norms(plain, images, labels) == pytest.approx(expected, rel=1e-4)
    assert not any(weight.requires_grad for weight in plain.stage2.parameters())
    assert all(weight.grad is None for weight in plain.parameters())
