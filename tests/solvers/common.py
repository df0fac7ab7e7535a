"""Problems and oracles for the tests of training."""

import itertools
import signal
import threading
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest
import torch

import collapsetheory as ct
from collapsetheory.solvers.descent import _group

CE = {"loss": "cross-entropy"}
DOUBLE = {"dtype": "float64"}
SMALL = ct.DUFM(3, 3, 4, 0.01)
VARIANTS = [
    ct.DUFM(3, 4, 3, [0.01, 0.002, 0.02], 0.005),
    ct.DUFM(1, 3, [4, 1, 2], 0.01, nonnegative=True, **CE),
    ct.DUFM(2, 3, [1, 5, 2], 0.01, activation="linear", bias=True, bias_decay=0.1),
    ct.DUFM(3, 3, 2, 0.01, bias=True, **CE),
]
OPTIMISERS = {
    "gd": lambda w: torch.optim.SGD(w, 0.02),
    "momentum": lambda w: torch.optim.SGD(w, 0.02, momentum=0.9),
    "nesterov": lambda w: torch.optim.SGD(w, 0.02, momentum=0.9, nesterov=True),
    "adam": lambda w: torch.optim.Adam(w, 0.02),
}


def autograd_steps(p, start, optimiser, steps):
    w = [torch.tensor(x, requires_grad=True) for x in start]
    descent, labels = OPTIMISERS[optimiser](w), torch.tensor(p.labels)
    for _ in range(steps):
        out = w[1] @ w[0]
        for W in w[2 : p.L + 1]:
            out = W @ (out.relu() if p.activation == "relu" else out)
        out = out.T + w[-1] if p.bias else out.T
        if p.loss == "squared":
            fit = (out - torch.eye(p.K)[labels]).square().sum() / (2 * p.N)
        else:
            fit = torch.nn.functional.cross_entropy(out, labels)
        descent.zero_grad()
        (fit + sum(d * x.square().sum() for d, x in zip(p.decays, w, strict=True)) / 2).backward()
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
