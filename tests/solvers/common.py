"""Problems and oracles for the tests of training."""

import itertools
import signal
import threading
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest
import torch
from torch.nn import functional

import collapsetheory as ct
from collapsetheory.solvers.descent import _group

CE = {"loss": "cross-entropy"}
DOUBLE = {"dtype": "float64"}
SMOOTH_LEAKY = {"label_smoothing": 0.1, "activation": "leaky-relu", "negative_slope": 0.2}
SMALL = ct.DUFM(3, 3, 4, 0.01)
VARIANTS = [
    ct.DUFM(3, 4, 3, [0.01, 0.002, 0.02], 0.005),
    ct.DUFM(1, 3, [4, 1, 2], 0.01, nonnegative=True, **CE),
    ct.DUFM(2, 3, [1, 5, 2], 0.01, activation="linear", bias=True, bias_decay=0.1),
    ct.DUFM(3, 3, 2, 0.01, bias=True, **CE),
    ct.DUFM(3, 3, 2, 0.01, 0, residual=True, layer_norm=True, hidden_bias=True, **SMOOTH_LEAKY),
]
OPTIMISERS = {
    "gd": lambda w: torch.optim.SGD(w, 0.02),
    "momentum": lambda w: torch.optim.SGD(w, 0.02, momentum=0.9),
    "nesterov": lambda w: torch.optim.SGD(w, 0.02, momentum=0.9, nesterov=True),
    "adam": lambda w: torch.optim.Adam(w, 0.02),
}


def torch_objective(p, w):
    """The objective, from torch's own layers and losses."""

    def normalised(x):
        return functional.layer_norm(x, x.shape[1:], eps=p.layer_norm_eps) if p.layer_norm else x

    activation = {
        "relu": functional.relu,
        "linear": lambda x: x,
        "leaky-relu": lambda x: functional.leaky_relu(x, p.negative_slope),
    }[p.activation]
    biases, labels = iter(w[p.L + 1 :]), torch.tensor(p.labels)
    x = normalised(w[0].T)
    for W in w[1 : p.L]:
        branch = activation(functional.linear(x, W, next(biases) if p.hidden_bias else None))
        x = normalised(x + branch if p.residual else branch)
    out = functional.linear(x, w[p.L], next(biases) if p.bias else None)
    if p.loss == "squared":
        one_hot = torch.eye(p.K, dtype=out.dtype)[labels]
        targets = one_hot.lerp(torch.full_like(one_hot, 1 / p.K), p.label_smoothing)
        fit = functional.mse_loss(out, targets) * p.K / 2
    else:
        fit = functional.cross_entropy(out, labels, label_smoothing=p.label_smoothing)
    return fit + sum(d * x.square().sum() for d, x in zip(p.decays, w, strict=True)) / 2


def autograd_steps(p, start, optimiser, steps):
    w = [torch.tensor(x, requires_grad=True) for x in start]
    descent = OPTIMISERS[optimiser](w)
    for _ in range(steps):
        descent.zero_grad()
        torch_objective(p, w).backward()
        descent.step()
        if p.nonnegative:
            w[0].data.clamp_(min=0)
    return [x.detach().numpy() for x in w]


def assert_same(first, second, tolerance=1e-10):
    for x, y in zip(first, second, strict=True):
        np.testing.assert_allclose(x, y, atol=tolerance, rtol=0)


@contextmanager
def interrupted(after):
    """Press Ctrl-C once a job has taken so many stretches of steps, and expect it to stop."""
    countdown, listener = itertools.count(after - 1, -1), _group.Listener

    def pressing(stop, count_steps, report):
        def count(steps):
            if next(countdown) == 0:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                assert stop.wait(30)

        return listener(stop, count, report)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with mock.patch.object(_group, "Listener", pressing), pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGINT, handler)
