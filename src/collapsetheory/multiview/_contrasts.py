"""Two cases where the multi-view mechanism is absent: frozen features, and Gaussian data."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from collapsetheory._core.checks import choice, positive, whole
from collapsetheory._core.devices import DeviceChoice, choose_device, full_precision
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._distribution import Stream, checked_seed, draw, generator
from collapsetheory.multiview._networks import accuracy, initialise
from collapsetheory.multiview._patches import PatchNetwork
from collapsetheory.multiview._setting import Setting

_TESTS = 10_000
_MOMENTUM = 0.9


def random_feature_errors(
    setting: Setting,
    *,
    steps: int = 1000,
    lr: float = 1.0,
    temperature: float = 2.0,
    seed: int = 0,
    device: DeviceChoice = "cpu",
) -> dict[str, float]:
    """Return the test errors of linear classifiers on frozen random neurons, on multi-view data.

    A model's features are the standardised activations of one untrained network, which has
    classes × neurons of them. Make ``setting.init_scale`` large, so that they are ReLU features.
    Training is full-batch descent with momentum 0.9.

    Returns:
        The total error of ``single`` models, of the ``ensemble`` of ``setting.members`` of them, of
        their average when it is trained ``directly``, and of the ``distilled`` models: the same
        features, trained on the ensemble's outputs at `temperature`.
    """
    temperature, device = positive("temperature", temperature), choose_device(device)
    data, tests = draw(setting, seed=seed), draw(setting, _TESTS + setting.train_samples, seed=seed)
    frozen = initialise(data, setting.members, device=device)
    labels = data.labels.to(device)
    seen, unseen = (frozen.hidden(samples).flatten(2) for samples in (data, tests))
    spread, centre = torch.std_mean(seen, 1, keepdim=True)
    seen, unseen = ((x - centre) / spread.clamp(min=1e-30) for x in (seen, unseen))

    def fitted(loss: Callable[[Tensor], Tensor]) -> Tensor:
        weight = seen.new_zeros(len(seen), seen.shape[-1], setting.classes, requires_grad=True)
        _minimise(lambda: loss(seen @ weight), weight, steps, lr)
        return weight.detach()

    def summed_loss(logits: Tensor, target: Tensor) -> Tensor:
        return torch.stack([cross_entropy(member, target) for member in logits]).sum()

    single = fitted(lambda logits: summed_loss(logits, labels))
    direct = fitted(lambda logits: len(logits) * cross_entropy(logits.mean(0), labels))
    with full_precision:
        soft = ((seen @ single).mean(0) / temperature).softmax(-1)
    student = fitted(lambda logits: temperature**2 * summed_loss(logits / temperature, soft))
    with full_precision:
        return {
            "single": _error(unseen @ single, tests.labels),
            "ensemble": _error((unseen @ single).mean(0), tests.labels),
            "directly": _error((unseen @ direct).mean(0), tests.labels),
            "distilled": _error(unseen @ student, tests.labels),
        }


def gaussian_errors(
    setting: Setting,
    kind: str = "mixture",
    *,
    steps: int = 300,
    lr: float = 1.0,
    seed: int = 0,
    device: DeviceChoice = "cpu",
) -> dict[str, float]:
    """Return the errors of `PatchNetwork` models, and of their ensemble, on Gaussian inputs.

    An input is one standard Gaussian patch in 2 × classes dimensions. Class i has a random
    direction u_i. For ``kind="linear"`` the label is the largest ⟨u_i, x⟩; for ``"mixture"`` the
    label is uniform and 3 u_i is added to the input. Training is full-batch descent with momentum
    0.9.

    Returns:
        The test error of ``single`` models and of the ``ensemble`` of ``setting.members`` of them,
        and the members' ``train`` error.
    """
    choice("kind", kind, ("linear", "mixture"))
    device = choose_device(device)
    k, count = setting.classes, setting.train_samples
    rng = generator(Stream.CONTRAST, checked_seed(seed))
    directions = torch.from_numpy(rng.standard_normal((k, 2 * k), dtype="float32"))
    directions /= directions.norm(dim=1, keepdim=True)
    x = torch.from_numpy(rng.standard_normal((count + _TESTS, 2 * k), dtype="float32"))
    if kind == "linear":
        labels = (x @ directions.T).argmax(1)
    else:
        labels = torch.from_numpy(rng.integers(k, size=len(x)))
        x += 3 * directions[labels]

    x = x.to(device)

    def member() -> Tensor:
        network = PatchNetwork(setting, 2 * k, seed=int(rng.integers(2**32))).to(device)
        inputs, targets = x[:count, None], labels[:count].to(device)
        _minimise(lambda: cross_entropy(network(inputs), targets), network.weight, steps, lr)
        return network(x[:, None]).detach()

    logits = torch.stack([member() for _ in range(setting.members)])
    return {
        "single": _error(logits[:, count:], labels[count:]),
        "ensemble": _error(logits[:, count:].mean(0), labels[count:]),
        "train": _error(logits[:, :count], labels[:count]),
    }


def _minimise(loss: Callable[[], Tensor], weight: Tensor, steps: int, lr: float) -> None:
    optimiser = torch.optim.SGD([weight], positive("lr", lr), _MOMENTUM)
    for _ in range(whole("steps", steps, 0)):
        optimiser.zero_grad()
        with full_precision:
            loss().backward()
        optimiser.step()
    if not weight.isfinite().all():
        raise InputError("training overflowed; lower lr, init_scale or the strengths")


def _error(logits: Tensor, labels: Tensor) -> float:
    return 1 - accuracy(logits, labels).mean().item()
