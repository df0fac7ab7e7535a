"""Small convolutional networks on scikit-learn's 8 × 8 digits, for the similarity checks.

The settings were chosen on seeds from 100 up.
"""

import copy
from collections import OrderedDict

import numpy as np
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

from collapsetheory.measure import checkpoint_similarity, model_similarity
from collapsetheory.sweep import grid, sweep
from paper_checks._check import RUNS, Outcome, interval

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


def network(w):
    def conv(a, b, stride):
        return nn.Sequential(nn.Conv2d(a, b, 3, stride, 1), nn.BatchNorm2d(b), nn.ReLU())

    dense = nn.Sequential(nn.Flatten(), nn.Linear(8 * w, 4 * w), nn.BatchNorm1d(4 * w), nn.ReLU())
    blocks = [conv(1, w, 1), conv(w, w, 2), conv(w, 2 * w, 1), conv(2 * w, 2 * w, 2), dense]
    return nn.Sequential(OrderedDict(zip(LAYERS, blocks, strict=True), head=nn.Linear(4 * w, 10)))


def train(seed, data, frozen_at=(), width=32):
    """The trained network and its checkpoints. A seed fixes the start and the batches."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model, batches = network(width), torch.randint(len(data[1]), (STEPS, BATCH))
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
        model, states = train(seed, data)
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
    return {"cka": cka(models, test), "seeds": seeds}


def cka(models, test):
    return model_similarity(*models, [test], LAYERS, debiased=True, spatial="flatten").values


def wide_pair(index, width):
    """The CKA matrix of the seeds 2·index and 2·index + 1."""
    data, test = digits()
    return cka([train(2 * index + i, data, width=width)[0] for i in (0, 1)], test)


def pairs():
    return sweep(pair, grid(index=PAIRS), RUNS / "similarity")


def seeds():
    return [seed for result in pairs() for seed in result["seeds"]]


def matching(matrices, which, cause=""):
    """Whether at least 90% of the layers have their highest CKA with their counterpart."""
    matrices = np.array(matrices)
    same = np.eye(len(LAYERS), dtype=bool)
    best = np.hstack([matrices.argmax(axis) - np.arange(len(LAYERS)) for axis in (1, 2)])
    return Outcome(
        np.mean(best == 0) >= 0.9,
        f"{np.sum(best == 0)} of {best.size} layers ({which}). The largest miss, in layers, is "
        f"{np.abs(best).max()}. CKA is {interval(matrices[:, same].mean(1))} between "
        f"counterparts and {interval(matrices[:, ~same].mean(1))} between other layers.",
        cause,
    )
