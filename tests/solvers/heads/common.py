"""Heads as users write them, and their objective from torch alone."""

import torch
from torch import nn
from torch.nn import functional

import collapsetheory as ct

K, WIDTH = 4, 6
DECAY = 5e-3


def data(sizes=(5,) * K, dtype=torch.float64):
    """Features and labels in no order. The same seed then gives the head its weights."""
    torch.manual_seed(0)
    labels = torch.repeat_interleave(torch.tensor(sizes))
    labels = labels[torch.randperm(len(labels))]
    return torch.randn(len(labels), WIDTH).to(dtype), labels


def hidden(bias=True):
    return nn.Linear(WIDTH, WIDTH, bias)


def last(bias=True):
    return nn.Linear(WIDTH, K, bias)


def norm(**settings):
    return nn.LayerNorm(WIDTH, elementwise_affine=False, **settings)


def plain(bias=True):
    return nn.Sequential(hidden(bias), nn.ReLU(), hidden(bias), nn.ReLU(), last(bias))


class Block(nn.Module):
    """A `Linear` and a forward pass that uses it: by default, a residual block's."""

    def __init__(self, function=lambda x, linear: x + torch.relu(linear(x)), bias=True):
        super().__init__()
        self.linear, self.function = hidden(bias), function

    def forward(self, x):
        return self.function(x, self.linear)


def residual(bias=True):
    return nn.Sequential(Block(bias=bias), Block(bias=bias), last(bias))


def fitted(head, H, labels, criterion=None, weight_decay=DECAY, **decays):
    criterion = criterion or nn.MSELoss()
    return ct.from_torch(head, H, labels, criterion=criterion, weight_decay=weight_decay, **decays)


def loss_of(head, H, labels, criterion):
    is_squared = isinstance(criterion, nn.MSELoss)
    targets = functional.one_hot(labels, K).to(H.dtype) if is_squared else labels
    return criterion(head(H.clone()), targets)


def objective_of(head, H, labels, criterion, decay=DECAY):
    penalty = sum(parameter.square().sum() for parameter in head.parameters())
    return loss_of(head, H, labels, criterion) + decay / 2 * penalty


def without_features(fit):
    """The problem's objective less the penalty on H1, in the head's scaling."""
    p, weights = fit.problem, fit.weights
    return fit.scale * (p.objective(weights) - p.feature_decay / 2 * (weights[0] ** 2).sum())
