"""The training loop beside a textbook DataLoader loop, and the cost of the command.

``python benchmarks/networks.py [FOLDER OF FASHION-MNIST]``
"""

import sys
import tempfile
from copy import deepcopy
from dataclasses import replace
from functools import partial

import torch
from _timing import process, report, seconds
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from collapsetheory._core.devices import choose_device
from collapsetheory.networks import Schedule, fit, resnet

DEVICE = choose_device()
CLASSES = 10
ROUNDS = 5
LOSS_RATIO_ALLOWED = 1.05  # the loops draw different batches, so their losses agree only roughly


def textbook_loop(model, images, labels, schedule):
    """Return the mean loss of PyTorch's tutorial loop, on images that are decoded already."""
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


def our_loop(model, images, labels, schedule):
    """Return the mean loss of `fit`."""
    return fit(deepcopy(model), (images, labels), schedule, device=DEVICE)["loss"][-1]


def compare(name, model, image_shape, batch, steps):
    """Return a row of the table, from one epoch of each loop."""
    images = torch.randn(batch * steps, *image_shape)
    labels = torch.randint(CLASSES, (batch * steps,))
    schedule = Schedule(steps=steps, batch=batch, lr=0.01, decay="constant")
    loops = [
        partial(textbook_loop, model, images, labels, schedule),
        partial(our_loop, model, images, labels, schedule),
        partial(our_loop, model, images, labels, replace(schedule, mixed_precision=True)),
    ]
    losses = [loop() for loop in loops]
    if max(losses) > LOSS_RATIO_ALLOWED * min(losses):
        raise SystemExit(f"{name}: the loops' losses differ, {losses}")

    # The loops take turns, so that a busy moment does not fall on one of them alone.
    times = {loop: [] for loop in loops}
    for _ in range(ROUNDS):
        for loop in loops:
            times[loop].append(1000 * seconds(loop, repeats=1) / steps)
    textbook, ours, mixed = [min(times[loop]) for loop in loops]
    return name, textbook, ours, textbook / ours, mixed, textbook / mixed


def time_loops():
    torch.manual_seed(0)
    mlp = nn.Sequential(
        nn.Flatten(),
        nn.Linear(784, 128),
        nn.ReLU(),
        nn.Linear(128, 128),
        nn.ReLU(),
        nn.Linear(128, CLASSES),
    )
    narrow = resnet(20, width=8, channels=1)
    rows = [
        compare("MLP 784-128-128-10", mlp, (1, 28, 28), batch=128, steps=200),
        compare("ResNet-20, width 8, 14 × 14", narrow, (1, 14, 14), batch=64, steps=25),
        compare("ResNet-20, CIFAR-10 shapes", resnet(20), (3, 32, 32), batch=128, steps=4),
    ]
    print(f"{DEVICE}, {torch.get_num_threads()} threads; milliseconds a step\n")
    report(["model", "DataLoader loop", "fit", "ratio", "fit, bfloat16", "ratio"], rows)


def time_python(name, arguments):
    """Return a row of the table, from a new Python process."""
    wall_time, peak_memory = process(sys.executable, *arguments)
    return name, wall_time, peak_memory


def time_commands(folders):
    imports = ("import torch", "import collapsetheory.networks")
    rows = [time_python(statement, ["-c", statement]) for statement in imports]
    for folder in folders:
        with tempfile.TemporaryDirectory() as out:
            command = ["-m", "collapsetheory", "experiment", "noise", "--seeds=1"]
            command += ["--set=steps=100", "--data", folder, "--out", out]
            rows.append(time_python("experiment noise, 100 steps a model", command))
            rows.append(time_python("the same, from its kept job", command))
    report(["command", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    time_commands(sys.argv[1:])  # first, since a child's peak memory starts from this process's
    time_loops()
