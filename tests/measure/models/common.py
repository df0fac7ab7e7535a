"""Small models and data for the tests of the model calls."""

import copy

import torch
from torch import nn

from .. import definitions

X, LABELS = map(torch.tensor, definitions.clusters(K=3, sizes=[20, 6, 9]))
WHOLE = [(X, LABELS)]


def seeded(build, seed=0):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return build().double()


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0), dtype=torch.float64)


def mlp(seed=0):
    return seeded(
        lambda: nn.Sequential(
            nn.Linear(6, 8), nn.ReLU(inplace=True), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 3)
        ),
        seed,
    )


def outputs(model):
    model = copy.deepcopy(model).eval()
    return {str(i): model[: i + 1](X).detach().numpy() for i in range(len(model))}


def nc1(features, labels):
    """By the definition, for a tensor or a list of rows."""
    rows = torch.stack(list(features)).detach().double()
    return definitions.nc1(rows.numpy(), labels.numpy())


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)
