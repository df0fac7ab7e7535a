"""Training speed beside a plain autograd loop and JAX: ``python benchmarks/train.py [PART]``.

It uses a GPU if there is one. JAX is needed here only: ``pip install jax``, or ``"jax[cuda12]"``.
The peers' steps cost the same throughout, so they are timed on fewer and extrapolated.
"""

import argparse
import os
import sys
from itertools import pairwise

import numpy as np
import torch
from _timing import process, report, seconds

import collapsetheory as ct

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
FIGURE_2 = ct.DUFM(L=4, K=10, n=50, weight_decay=0.004)
LARGE = ct.DUFM(L=4, K=100, n=10, weight_decay=0.0004)
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SEED, LR = 0, 0.5  # one of these ten runs never collapses
SIZES = {  # problem, width, runs, steps
    "1 run": (FIGURE_2, 30, 1, 4000),
    "10 runs": (FIGURE_2, 30, 10, 2000),
    "1,000 runs": (FIGURE_2, 30, 1000, 2000 if DEVICE == "cuda" else 60),
    "K = 100, width 256, 4 runs": (LARGE, 256, 4, 100),
}


def starts(p, width, runs):
    initial = ct.train(p, width, runs, steps=0, seed=SEED, device="cpu")
    return [np.array(x, np.float32) for x in zip(*map(initial.weights, range(runs)), strict=True)]


def objective(p, weights, targets, relu):
    outputs = weights[1] @ weights[0]
    for W in weights[2:]:
        outputs = W @ relu(outputs)
    decay = sum((x**2).sum() for x in weights) * p.weight_decay / 2
    return ((outputs - targets) ** 2).sum() / (2 * p.N) + decay


def autograd(p, stacks, steps):
    """Return a function that trains the first run, and gives its weights."""
    targets = torch.eye(p.K, device=DEVICE)[:, p.labels]

    def run():
        weights = [torch.tensor(x[0], device=DEVICE, requires_grad=True) for x in stacks]
        optimiser = torch.optim.SGD(weights, lr=LR)
        for _ in range(steps):
            optimiser.zero_grad()
            objective(p, weights, targets, torch.relu).backward()
            optimiser.step()
        return [x.detach().cpu().numpy() for x in weights]

    return run


def jax_scan(p, stacks, steps):
    """Return a compiled function that trains all runs, and gives the first one's weights."""
    import jax

    targets = jax.numpy.eye(p.K)[:, p.labels]
    gradient = jax.grad(lambda w: objective(p, w, targets, jax.nn.relu))

    def step(w, _):
        return [x - LR * g for x, g in zip(w, gradient(w), strict=True)], None

    scan = jax.jit(jax.vmap(lambda w: jax.lax.scan(step, w, length=steps)[0]))
    with jax.default_matmul_precision("highest"):  # true float32, as torch's default is
        compiled = scan.lower(stacks).compile()
    return lambda: [np.asarray(x[0]) for x in jax.block_until_ready(compiled(stacks))]


def ours(p, width, runs, steps, **options):
    return lambda: ct.train(p, width, runs, steps, LR, SEED, **options)


def agreement():
    p, stacks = FIGURE_2, starts(FIGURE_2, 30, 2)
    losses = {
        "this package, CPU": ours(p, 30, 2, 100, device="cpu")().losses[0],
        f"this package, {DEVICE}": ours(p, 30, 2, 100)().losses[0],
        "autograd": p.objective(autograd(p, stacks, 100)()),
        "JAX": p.objective(jax_scan(p, stacks, 100)()),
    }
    report(["after 100 steps", "loss"], [(name, f"{x:.7f}…") for name, x in losses.items()])
    if any(abs(a / b - 1) > 1e-4 for a, b in pairwise(losses.values())):
        sys.exit("the implementations disagree")


def figure2():
    p, stacks = FIGURE_2, starts(FIGURE_2, 30, 10)
    total = seconds(ours(p, 30, 10, 100_000), 1)
    loop = seconds(autograd(p, stacks, 2000), 2) * 500
    scan = seconds(jax_scan(p, stacks, 1000), 2) * 100
    rows = [("this package", total), ("autograd loop", loop), ("JAX", scan)]
    report(["10 runs of 100,000 steps", "seconds", "ratio"], [(*x, x[1] / total) for x in rows])


def steps():
    rows = []
    for name, (p, width, runs, count) in SIZES.items():
        stacks = starts(p, width, runs)
        mine = seconds(ours(p, width, runs, count, shortcut=False, records=2), 2) / runs
        loop = seconds(autograd(p, stacks, count), 2 if count < 1000 else 1)
        scan = seconds(jax_scan(p, stacks, count), 2) / runs
        rows.append((name, 1e6 * mine / count, loop / mine, scan / mine))
    report(["without the shortcut", "µs a run-step", "autograd / ours", "JAX / ours"], rows)


def memory():
    rows = []
    for name, (p, width, runs, count) in SIZES.items():
        job = f"import collapsetheory as ct; ct.train(ct.{p!r}, {width}, {runs}, {count // 10})"
        rows.append((name, round(process(sys.executable, "-c", job)[1])))
    report(["whole process", "peak MB on the host"], rows)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (agreement, figure2, steps, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS)
    chosen = parser.parse_args().part
    print(f"device: {DEVICE}, {torch.get_num_threads()} threads\n")
    ours(FIGURE_2, 30, 1, 10)()
    for part in [PARTS[chosen]] if chosen else PARTS.values():
        part()
