"""The measures beside pytorch-cka, ckatorch and textbook numpy: time, memory and error.

``python benchmarks/measure.py [WORK ...] [--sizes base tall wide]``, after
``pip install pytorch-cka ckatorch``. Every contender gets the same float32 features, computes in
float64 unless its name says otherwise, and runs in a process of its own. Memory is what the call
adds to that process's peak (Linux).
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from _timing import in_new_process, megabytes, process, report, restart_peak, seconds

from collapsetheory import measure


class Size(NamedTuple):
    """The input of one piece of work. `count` is the layers on a side, or the classes for NC1."""

    samples: int
    width: int
    count: int


SIZES = {
    "matrix": {
        "base": Size(2000, 256, 20),
        "tall": Size(20_000, 256, 20),
        "wide": Size(500, 4096, 20),
    },
    "cka": {"base": Size(5000, 512, 1), "tall": Size(50_000, 512, 1), "wide": Size(500, 8192, 1)},
    "svcca": {"base": Size(5000, 256, 1), "tall": Size(50_000, 256, 1), "wide": Size(500, 4096, 1)},
    "nc1": {
        "base": Size(50_000, 512, 100),
        "tall": Size(500_000, 512, 100),
        "wide": Size(500, 2048, 10),
    },
}
FILES = [
    (Size(100, 16, 10), "npz"),
    (Size(50_000, 512, 10), "npz"),
    (Size(100, 16, 10), "csv"),
    (Size(10_000, 512, 10), "csv"),
]
MOST_GRAM_BYTES = 6 * 2**30
TIMED_LAYERS = 3  # a contender that does one pair at a time gets so many a side, and is scaled up
FACTORS = 32  # that all layers share
FLOOR = -12  # about 1.5 standard deviations below zero, so that the layers are not linear
REPEAT_SECONDS = 1.5  # a quick call is repeated for about this long
MOST_REPEATS = 9


def classes(size):
    """Samples about random class means, and their labels."""
    rng = np.random.default_rng(0)
    labels = rng.permutation(size.samples) % size.count
    X = rng.standard_normal((size.samples, size.width), dtype=np.float32)
    X += rng.standard_normal((size.count, size.width), dtype=np.float32)[labels]
    return X, labels


def related_layers(size):
    """Two lists of layers that share some factors."""
    normal = partial(np.random.default_rng(0).standard_normal, dtype=np.float32)
    factors = normal((size.samples, FACTORS))
    noise = normal((size.samples, size.width))
    layers = []
    for index in range(2 * size.count):
        signal = (factors + normal(factors.shape)) @ normal((FACTORS, size.width))
        layers.append(np.maximum(signal + np.roll(noise, index, axis=0) / 2, FLOOR))
    return layers[: size.count], layers[size.count :]


def centred(X):
    return X - X.mean(axis=0, dtype=float)


def textbook_cka(X, Y):
    X, Y = centred(X), centred(Y)
    if X.shape[1] > len(X):
        K, L = X @ X.T, Y @ Y.T
        return np.vdot(K, L) / (np.linalg.norm(K) * np.linalg.norm(L))
    return np.linalg.norm(X.T @ Y) ** 2 / (np.linalg.norm(X.T @ X) * np.linalg.norm(Y.T @ Y))


def shared_cka(first, second):
    """What a careful user would write: each layer is centred and normalised once."""
    first = [centred(X) for X in first]
    second = [centred(Y) for Y in second]
    if first[0].shape[1] > len(first[0]):
        K = np.array([(X @ X.T).ravel() for X in first])
        L = np.array([(Y @ Y.T).ravel() for Y in second])
        return K @ L.T / np.outer(np.linalg.norm(K, axis=1), np.linalg.norm(L, axis=1))
    first_norms = [np.linalg.norm(X.T @ X) for X in first]
    second_norms = [np.linalg.norm(Y.T @ Y) for Y in second]
    products = [[np.linalg.norm(X.T @ Y) ** 2 for Y in second] for X in first]
    return products / np.outer(first_norms, second_norms)


def textbook_svcca(A, B):
    def basis(X):
        U, s, _ = np.linalg.svd(centred(X), full_matrices=False)
        return U[:, : np.searchsorted(np.cumsum(s**2), 0.99 * np.sum(s**2)) + 1]

    return np.linalg.svd(basis(A[0]).T @ basis(B[0]), compute_uv=False).mean()


def textbook_nc1(X, labels):
    K = labels.max() + 1
    means = np.array([X[labels == k].mean(axis=0, dtype=float) for k in range(K)])
    within = X - means[labels]
    between = centred(means)
    inverse = np.linalg.pinv(between.T @ between / K, rtol=1e-12, hermitian=True)
    return np.vdot(within.T @ within / len(X), inverse) / K


def pairwise(function, A, B):
    return [[float(function(X, Y)) for Y in B[:TIMED_LAYERS]] for X in A[:TIMED_LAYERS]]


def pytorch_cka(dtype):
    import torch
    from cka import cka_from_features

    def tensors(layers):
        return torch.from_numpy(np.array(layers, dtype=dtype))

    return lambda A, B: cka_from_features(tensors(A), tensors(B)).numpy()


def ckatorch():
    import torch
    from ckatorch import cka_base

    return partial(pairwise, lambda X, Y: cka_base(torch.from_numpy(X), torch.from_numpy(Y)))


def ours(debiased):
    return lambda A, B: measure.similarity(A, B, debiased=debiased).values


class Contender(NamedTuple):
    """One way to do a piece of work.

    Attributes:
        build: Returns the function to time. It runs in the contender's own process.
        baseline: The contender of ours that has the same estimator.
        grams: How many samples × samples matrices it holds, in all and for each layer of a side.
    """

    build: Callable
    baseline: str = "ours"
    grams: tuple[int, int] = (0, 0)

    def gram_bytes(self, size):
        in_all, for_each_layer = self.grams
        return 8 * size.samples**2 * (in_all + for_each_layer * size.count)


CKA = {
    "ours": Contender(partial(ours, debiased=False)),
    "numpy": Contender(lambda: partial(pairwise, textbook_cka)),
    "ckatorch": Contender(ckatorch, grams=(5, 0)),
    "ours, debiased": Contender(partial(ours, debiased=True), "ours, debiased"),
    "pytorch-cka": Contender(partial(pytorch_cka, np.float64), "ours, debiased", (0, 3)),
    "pytorch-cka, float32": Contender(partial(pytorch_cka, np.float32), "ours, debiased", (0, 3)),
}
CONTENDERS = {
    "matrix": CKA | {"numpy, work shared": Contender(lambda: shared_cka)},
    "cka": CKA,
    "svcca": {
        "ours": Contender(lambda: lambda A, B: measure.svcca(A[0], B[0])),
        "numpy": Contender(lambda: textbook_svcca),
    },
    "nc1": {"ours": Contender(lambda: measure.nc1_pinv), "numpy": Contender(lambda: textbook_nc1)},
}


class Outcome(NamedTuple):
    """What a contender returned, and what that cost."""

    value: np.ndarray
    seconds: float
    megabytes: float


def run(work, size, name):
    inputs = classes(size) if work == "nc1" else related_layers(size)
    call = partial(CONTENDERS[work][name].build(), *inputs)
    before = restart_peak()
    start = time.perf_counter()
    value = np.atleast_2d(call())
    best = time.perf_counter() - start
    memory = megabytes("VmHWM") - before
    repeats = min(int(REPEAT_SECONDS / best), MOST_REPEATS)
    if repeats > 0:
        best = min(best, seconds(call, repeats))
    if work == "matrix":
        best *= size.count**2 / value.size
    return Outcome(value, best, memory)


def compare(work, size):
    rows = []
    outcomes = {}
    for name, contender in CONTENDERS[work].items():
        needed = contender.gram_bytes(size)
        if needed > MOST_GRAM_BYTES:
            rows.append([f"{name} (not run: about {needed / 2**30:.0f} GiB in float64)"])
            continue
        outcome = in_new_process(partial(run, work, size, name))
        outcomes[name] = outcome
        baseline = outcomes[contender.baseline]
        timed = len(outcome.value)
        error = np.abs(outcome.value / baseline.value[:timed, :timed] - 1).max()
        ratio = outcome.seconds / baseline.seconds
        rows.append([name, outcome.seconds, ratio, round(outcome.megabytes), error])
    print(f"{work}: {size.samples:,} × {size.width:,}, {size.count} layers a side or classes")
    report(["", "seconds", "over ours", "MB", "relative difference"], rows)


def save(path, size):
    X, labels = classes(size)
    if path.suffix == ".npz":
        np.savez(path, X=X, labels=labels)
    else:
        header = ",".join([*(f"f{column}" for column in range(size.width)), "label"])
        np.savetxt(path, np.column_stack([X, labels]), "%.8g", ",", header=header)


def commands():
    """Whole processes: the import, and both commands on small and large files."""
    timings = {"import": process(sys.executable, "-c", "import collapsetheory.measure", repeats=3)}
    with tempfile.TemporaryDirectory() as folder:
        for size, suffix in FILES:
            path = Path(folder, f"features.{suffix}")
            in_new_process(partial(save, path, size))  # a child's peak starts from its parent's
            for command in (["measure", path], ["compare", path, path]):
                name = f"{command[0]}, {size.samples:,} × {size.width} .{suffix}"
                timings[name] = process(sys.executable, "-m", "collapsetheory", *command)
    rows = [[name, elapsed, round(peak)] for name, (elapsed, peak) in timings.items()]
    report(["", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", help=f"of {', '.join(SIZES)}, commands (default: all)")
    parser.add_argument("--sizes", nargs="+", default=list(SIZES["cka"]), choices=SIZES["cka"])
    args = parser.parse_args()
    for work in args.work or ["commands", *SIZES]:
        if work == "commands":
            commands()
        else:
            for size in args.sizes:
                compare(work, SIZES[work][size])
