"""Training speed beside a plain autograd loop and JAX: ``python benchmarks/train.py [PART]``.

It uses a GPU if there is one. JAX is needed here only: ``pip install jax``, or ``"jax[cuda12]"``.
The peers' steps cost the same throughout, so they are timed on fewer and extrapolated.
"""

import argparse
import os
import subprocess
import sys
from dataclasses import replace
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
SECONDS_A_TIMING = 0.3  # of ours; the steps are chosen to fill it
SIZES = [  # problem, width, numbers of runs
    (ct.DUFM(2, 3, 2, 0.004), 8, (1, 10, 300)),
    (ct.DUFM(4, 10, 1, 0.004), 30, (1, 10, 300)),
    (ct.DUFM(8, 17, 1, 0.0004), 34, (1, 10, 300)),
    (ct.DUFM(4, 10, 5, 0.004), 48, (1, 10, 300)),
    (FIGURE_2, 30, (1, 10, 1000)),
    (ct.DUFM(6, 40, 10, 0.0004), 80, (1, 6)),
    (ct.DUFM(4, 100, 1, 0.0004), 200, (1, 4)),
    (LARGE, 256, (1, 4)),
    (ct.DUFM(4, 10, 1, 0.004), 512, (1, 4)),
    (LARGE, 512, (1, 4)),
]
GPU_SIZES = [
    (ct.DUFM(4, 10, 1, 0.004), 30, (10, 1000)),
    (FIGURE_2, 30, (10, 1000)),
    (LARGE, 256, (4, 100)),
]
LEAST_TIME_OVER_SETUP = 8  # so that the starts and the two records are a small part of it
SMALL_RATE = 0.02  # at which no run of any size diverges, and so stops early


def starts(p, width, runs):
    initial = ct.train(p, width, runs, steps=0, lr=LR, seed=SEED, device="cpu")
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


def jax_scan(p, stacks, steps, lr=LR):
    """Return a compiled function that trains all runs, and gives the first one's weights."""
    import jax

    targets = jax.numpy.eye(p.K)[:, p.labels]
    gradient = jax.grad(lambda w: objective(p, w, targets, jax.nn.relu))

    def step(w, _):
        return [x - lr * g for x, g in zip(w, gradient(w), strict=True)], None

    scan = jax.jit(jax.vmap(lambda w: jax.lax.scan(step, w, length=steps)[0]))
    with jax.default_matmul_precision("highest"):  # true float32, as torch's default is
        compiled = scan.lower(stacks).compile()
    stacks = jax.device_put(stacks)
    return lambda: [np.asarray(x[0]) for x in jax.block_until_ready(compiled(stacks))]


def ours(p, width, runs, steps, lr=LR, **options):
    return lambda: ct.train(p, width, runs, steps, lr, SEED, **options)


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
    """Figure 2's whole job: 10 runs, or 1,000 on a GPU, with the shortcut."""
    runs = 1000 if DEVICE == "cuda" else 10
    p, stacks = FIGURE_2, starts(FIGURE_2, 30, runs)
    total = seconds(ours(p, 30, runs, 100_000), 1)
    loop = seconds(autograd(p, stacks, 2000), 2) * 50 * runs
    scan = seconds(jax_scan(p, stacks, 1000), 2) * 100
    automatic = seconds(ours(p, 30, runs, None, lr=None), 1)
    rows = [("this package", total), ("autograd loop", loop), ("JAX", scan)]
    rows.append(("this package, with no rate given", automatic))
    report(
        [f"{runs} runs of 100,000 steps", "seconds", "ratio"], [(*x, x[1] / total) for x in rows]
    )


def plain_steps(p, width, runs, count):
    return ours(p, width, runs, count, SMALL_RATE, shortcut=False, records=2)


def steps():
    """Step for step, without the shortcut. Our time is that of the whole call."""
    rows = []
    for p, width, counts in GPU_SIZES if DEVICE == "cuda" else SIZES:
        for runs in counts:
            count = 20
            while (trial := seconds(plain_steps(p, width, runs, count), 1)) < SECONDS_A_TIMING:
                count *= 2
            setup = seconds(plain_steps(p, width, runs, 0), 1)
            while trial < LEAST_TIME_OVER_SETUP * setup:
                count *= 2
                trial = seconds(plain_steps(p, width, runs, count), 1)
            mine = seconds(plain_steps(p, width, runs, count), 2)
            stacks = starts(p, width, runs)
            scan = seconds(jax_scan(p, stacks, count // 4, SMALL_RATE), 2) * 4
            loop = seconds(autograd(p, stacks, 20), 2) / 20 * count * runs
            size = f"L={p.L} K={p.K} n={p.n} width {width}"
            rows.append((size, runs, count, 1e6 * mine / count / runs, loop / mine, scan / mine))
    report(["", "runs", "steps", "µs a run-step", "autograd / ours", "JAX / ours"], rows)


def variants():
    """What each kind of layer adds to a step, at Figure 2's size."""
    kinds = {
        "plain": {},
        "residual": {"residual": True},
        "LayerNorm": {"layer_norm": True},
        "hidden biases": {"hidden_bias": True},
        "leaky ReLU": {"activation": "leaky-relu"},
    }
    kinds["all four"] = {name: value for kind in kinds.values() for name, value in kind.items()}
    runs, count, rows = 2, 2000, []
    for name, fields in kinds.items():
        taken = seconds(plain_steps(replace(FIGURE_2, **fields), 30, runs, count), 2)
        rows.append((name, 1e6 * taken / runs / count))
    report(["", "µs a run-step", "over plain"], [(*row, row[1] / rows[0][1]) for row in rows])


def busy():
    """Beside a process that keeps one core busy."""
    jobs = {
        "Figure 2's size, 10 runs": plain_steps(FIGURE_2, 30, 10, 4000),
        "K = 100 at width 256, 1 run": plain_steps(LARGE, 256, 1, 200),
    }
    alone = {name: seconds(job, 2) for name, job in jobs.items()}
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
        try:
            rows = [
                (name, alone[name], seconds(job, 2) / alone[name]) for name, job in jobs.items()
            ]
        finally:
            neighbour.kill()
    report(["", "seconds alone", "slower beside a busy process"], rows)


def memory():
    rows = []
    for p, width, runs in [(FIGURE_2, 30, 1), (FIGURE_2, 30, 1000), (LARGE, 256, 4)]:
        job = f"import collapsetheory as ct; ct.train(ct.{p!r}, {width}, {runs}, 10, {LR})"
        rows.append((f"K={p.K} width {width}", runs, round(process(sys.executable, "-c", job)[1])))
    report(["whole process", "runs", "peak MB on the host"], rows)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (memory, agreement, figure2, steps, variants, busy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS)
    chosen = parser.parse_args().part
    print(f"device: {DEVICE}, {torch.get_num_threads()} threads\n")
    for part in [PARTS[chosen]] if chosen else PARTS.values():
        if part is not memory:  # which comes first, while this process is smaller than its children
            ours(FIGURE_2, 30, 1, 300, lr=None)()  # compiles, or loads the cache
        part()
