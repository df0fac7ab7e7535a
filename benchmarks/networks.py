"""The training loop beside a textbook DataLoader loop, and the cost of the command.

``python benchmarks/networks.py [FOLDER OF FASHION-MNIST]``
"""

import sys
import tempfile
from copy import deepcopy
from functools import partial

import torch
from _timing import process, report, seconds
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from collapsetheory.networks import Schedule, fit, resnet

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ROUNDS = 5


def textbook(model, images, labels, schedule):
    """The loop of PyTorch's tutorials, on images that are already decoded and standardised."""
    model = deepcopy(model).to(DEVICE, memory_format=torch.contiguous_format)
    loader = DataLoader(TensorDataset(images, labels), schedule.batch, shuffle=True)
    optimiser = torch.optim.SGD(model.parameters(), schedule.lr, schedule.momentum)
    total = 0.0
    for inputs, targets in loader:
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs.to(DEVICE)), targets.to(DEVICE))
        loss.backward()
        optimiser.step()
        total += loss.item()
    return total / len(loader)


def ours(model, images, labels, schedule):
    return fit(deepcopy(model), (images, labels), schedule, device=DEVICE)["loss"][-1]


def compare(name, model, shape, batch, steps):
    images, labels = torch.randn(batch * steps, *shape), torch.randint(10, (batch * steps,))
    settings = partial(Schedule, steps=steps, batch=batch, lr=0.01, decay="constant")
    runs = [
        partial(textbook, model, images, labels, settings()),
        partial(ours, model, images, labels, settings()),
        partial(ours, model, images, labels, settings(mixed_precision=True)),
    ]
    losses = [run() for run in runs]  # the batches differ, so the losses agree only roughly
    if max(losses) > 1.05 * min(losses):
        raise SystemExit(f"{name}: the loops' losses differ, {losses}")
    rounds = [[seconds(run, 1) for run in runs] for _ in range(ROUNDS)]
    slow, same, mixed = (1000 * min(times) / steps for times in zip(*rounds, strict=True))
    return name, slow, same, slow / same, mixed, slow / mixed


def loops():
    torch.manual_seed(0)
    layers = [nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 10)]
    cases = [
        ("MLP 784-128-128-10", nn.Sequential(nn.Flatten(), *layers), (1, 28, 28), 128, 200),
        ("ResNet-20, width 8, 14 × 14", resnet(20, width=8, channels=1), (1, 14, 14), 64, 25),
        ("ResNet-20, CIFAR-10 shapes", resnet(20), (3, 32, 32), 128, 4),
    ]
    print(f"{DEVICE}, {torch.get_num_threads()} threads; milliseconds a step\n")
    headers = ["model", "DataLoader loop", "fit", "ratio", "fit, bfloat16", "ratio"]
    report(headers, [compare(*case) for case in cases])


def commands():
    python, command = [sys.executable, "-c"], [sys.executable, "-m", "collapsetheory", "experiment"]
    rows = [
        ("import torch", *process(*python, "import torch")),
        ("import collapsetheory.networks", *process(*python, "import collapsetheory.networks")),
    ]
    for folder in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as out:
            options = ["--seeds", 1, "--set", "steps=100", "--data", folder, "--out", out]
            for name in ("experiment noise, 100 steps a model", "the same, from its kept job"):
                rows.append((name, *process(*command, "noise", *options)))
    report(["command", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    commands()  # first, since a child's peak memory starts from this process's
    loops()
