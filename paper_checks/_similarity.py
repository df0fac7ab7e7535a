"""Small convolutional networks on scikit-learn's 8 × 8 digits, for the similarity checks.

The settings were chosen on seeds from 100 up.
"""

import copy
from collections import OrderedDict

import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

from collapsetheory.measure import checkpoint_similarity, model_similarity
from collapsetheory.sweep import grid, sweep
from paper_checks._check import RUNS

LAYERS = ["conv1", "conv2", "conv3", "conv4", "dense"]
STEPS, BATCH, RATE = 400, 32, 0.05
CHECKPOINTS = [0, 10, 20, 40, 60, 80, 120, 160, 240, 320]
FROZEN_AT = {"conv1": 40, "conv2": 80, "conv3": 120}
PAIRS = range(6)


def digits():
    """1,200 training images and 597 held out."""
    X, y = load_digits(return_X_y=True)
    parts = train_test_split(X / 8 - 0.6, y, train_size=1200, stratify=y, random_state=0)
    X, X_test = (torch.tensor(x, dtype=torch.float32).view(-1, 1, 8, 8) for x in parts[:2])
    return (X, torch.tensor(parts[2])), (X_test, torch.tensor(parts[3]))


def network():
    def conv(a, b, stride):
        return nn.Sequential(nn.Conv2d(a, b, 3, stride, 1), nn.BatchNorm2d(b), nn.ReLU())

    dense = nn.Sequential(nn.Flatten(), nn.Linear(256, 128), nn.BatchNorm1d(128), nn.ReLU())
    blocks = [conv(1, 32, 1), conv(32, 32, 2), conv(32, 64, 1), conv(64, 64, 2), dense]
    return nn.Sequential(OrderedDict(zip(LAYERS, blocks, strict=True), head=nn.Linear(128, 10)))


def train(seed, data, frozen_at):
    """The trained network and its checkpoints. A seed fixes the start and the batches."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model, batches = network(), torch.randint(len(data[1]), (STEPS, BATCH))
    optimiser = torch.optim.SGD(model.parameters(), RATE, momentum=0.9, weight_decay=5e-4)
    schedule, states = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS), {}
    for step, batch in enumerate(batches):
        if step in CHECKPOINTS:
            states[step] = copy.deepcopy(model.state_dict())
        for name in frozen_at:
            if frozen_at[name] == step:
                model.get_submodule(name).requires_grad_(False)
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(data[0][batch]), data[1][batch]).backward()
        optimiser.step()
        schedule.step()
    return model.eval(), states


def pair(index):
    """Everything that the checks need from the seeds 2·index and 2·index + 1."""
    data, test = digits()

    def accuracy(model):
        return 100 * float((model(test[0]).argmax(1) == test[1]).double().mean())

    models, seeds = [], []
    for seed in (2 * index, 2 * index + 1):
        model, states = train(seed, data, {})
        models.append(model)
        history = checkpoint_similarity(
            model, states, [test], LAYERS, method="svcca", spatial="positions"
        )
        seeds.append(
            {
                "svcca": history.values,
                "accuracy": accuracy(model),
                "frozen": accuracy(train(seed, data, FROZEN_AT)[0]),
                "never_trained": accuracy(train(seed, data, dict.fromkeys(FROZEN_AT, 0))[0]),
            }
        )
    cka = model_similarity(*models, [test], LAYERS, debiased=True, spatial="flatten")
    return {"cka": cka.values, "seeds": seeds}


def pairs():
    return sweep(pair, grid(index=PAIRS), RUNS / "similarity")


def seeds():
    return [seed for result in pairs() for seed in result["seeds"]]
