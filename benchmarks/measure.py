"""The measures beside pytorch-cka, ckatorch and textbook numpy: time, memory and error.

``python benchmarks/measure.py [WORK ...] [--sizes base tall wide]``, after
``pip install pytorch-cka ckatorch``. Every contender gets the same float32 features, computes in
float64 unless its name says otherwise, and runs in a process of its own. Memory is what the call
adds to that process's peak (Linux).
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from _timing import process, report, seconds

from collapsetheory import measure

# samples, width, and layers a side or classes
SIZES = {
    "matrix": {"base": (2000, 256, 20), "tall": (20_000, 256, 20), "wide": (500, 4096, 20)},
    "cka": {"base": (5000, 512, 1), "tall": (50_000, 512, 1), "wide": (500, 8192, 1)},
    "svcca": {"base": (5000, 256, 1), "tall": (50_000, 256, 1), "wide": (500, 4096, 1)},
    "nc1": {"base": (50_000, 512, 100), "tall": (500_000, 512, 100), "wide": (500, 2048, 10)},
}
MOST_GRAM_BYTES = 6 * 2**30
MOST_PAIRS = 9  # a contender that does one pair at a time is timed on these, and scaled up


def data(work, n, d, count):
    """Layers that share 32 factors, or classes about random means."""
    rng = np.random.default_rng(0)

    def normal(*shape):
        return rng.standard_normal(shape, dtype=np.float32)

    if work == "nc1":
        labels, X = rng.permutation(n) % count, normal(n, d)
        X += normal(count, d)[labels]
        return X, labels
    factors, noise = normal(n, 32), normal(n, d)
    layers = [
        np.maximum((factors + normal(n, 32)) @ normal(32, d) + np.roll(noise, i, 0) / 2, -12)
        for i in range(2 * count)
    ]
    return layers[:count], layers[count:]


def centred(X):
    return X - X.mean(axis=0, dtype=float)


def textbook_cka(X, Y):
    X, Y = centred(X), centred(Y)
    if X.shape[1] > len(X):
        K, L = X @ X.T, Y @ Y.T
        return np.vdot(K, L) / (np.linalg.norm(K) * np.linalg.norm(L))
    return np.linalg.norm(X.T @ Y) ** 2 / (np.linalg.norm(X.T @ X) * np.linalg.norm(Y.T @ Y))


def shared_cka(A, B):
    """What a careful user would write: each layer is centred and normalised once."""
    A, B = ([centred(X) for X in side] for side in (A, B))
    if A[0].shape[1] > len(A[0]):
        K, L = (np.array([(X @ X.T).ravel() for X in side]) for side in (A, B))
        return K @ L.T / np.outer(np.linalg.norm(K, axis=1), np.linalg.norm(L, axis=1))
    norms = ([np.linalg.norm(X.T @ X) for X in side] for side in (A, B))
    return [[np.linalg.norm(X.T @ Y) ** 2 for Y in B] for X in A] / np.outer(*norms)


def textbook_svcca(A, B):
    def basis(X):
        U, s, _ = np.linalg.svd(centred(X), full_matrices=False)
        return U[:, : np.searchsorted(np.cumsum(s**2), 0.99 * np.sum(s**2)) + 1]

    return np.linalg.svd(basis(A[0]).T @ basis(B[0]), compute_uv=False).mean()


def textbook_nc1(X, labels):
    K = labels.max() + 1
    means = np.array([X[labels == k].mean(axis=0, dtype=float) for k in range(K)])
    within, between = X - means[labels], centred(means)
    inverse = np.linalg.pinv(between.T @ between / K, rtol=1e-12, hermitian=True)
    return np.vdot(within.T @ within / len(X), inverse) / K


def pairwise(function, A, B):
    side = round(MOST_PAIRS**0.5)
    return [[float(function(X, Y)) for Y in B[:side]] for X in A[:side]]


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


# A contender is built in its own process, and compared with ours for the same estimator.
CKA = {
    "ours": (partial(ours, False), "ours"),
    "numpy": (lambda: partial(pairwise, textbook_cka), "ours"),
    "ckatorch": (ckatorch, "ours"),
    "ours, debiased": (partial(ours, True), "ours, debiased"),
    "pytorch-cka": (partial(pytorch_cka, np.float64), "ours, debiased"),
    "pytorch-cka, float32": (partial(pytorch_cka, np.float32), "ours, debiased"),
}
CONTENDERS = {
    "matrix": CKA | {"numpy, work shared": (lambda: shared_cka, "ours")},
    "cka": CKA,
    "svcca": {
        "ours": (lambda: lambda A, B: measure.svcca(A[0], B[0]), "ours"),
        "numpy": (lambda: textbook_svcca, "ours"),
    },
    "nc1": {
        "ours": (lambda: partial(measure.nc1, pseudo_inverse=True), "ours"),
        "numpy": (lambda: textbook_nc1, "ours"),
    },
}


def megabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def run(work, size, name):
    function, inputs = CONTENDERS[work][name][0](), data(work, *size)
    Path("/proc/self/clear_refs").write_text("5")  # start the peak from here
    before, start = megabytes("VmRSS"), time.perf_counter()
    value = np.atleast_2d(function(*inputs))
    first, memory = time.perf_counter() - start, megabytes("VmHWM") - before
    repeats = min(int(1.5 / first), 9)
    best = min(first, seconds(lambda: function(*inputs), repeats)) if repeats else first
    return value, best * (size[2] ** 2 / value.size if work == "matrix" else 1), memory


def apart(function, *args):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def compare(work, size):
    rows, results = [], {}
    for name, (_, baseline) in CONTENDERS[work].items():
        grams = {"ckatorch": 5, "pytorch-cka": 3 * size[2]}.get(name.split(",")[0], 0)
        if (needed := grams * 8 * size[0] ** 2) > MOST_GRAM_BYTES:
            rows.append([f"{name} (not run: about {needed / 2**30:.0f} GiB in float64)"])
            continue
        value, best, memory = results[name] = apart(run, work, size, name)
        expected = results[baseline][0][: len(value), : len(value)]
        error = np.abs(value / expected - 1).max()
        rows.append([name, best, best / results[baseline][1], round(memory), error])
    print(f"{work}: {size[0]:,} × {size[1]:,}, {size[2]} layers a side or classes")
    report(["", "seconds", "over ours", "MB", "relative difference"], rows)


def save(path, n, d):
    X, labels = data("nc1", n, d, 10)
    if path.suffix == ".npz":
        np.savez(path, X=X, labels=labels)
    else:
        header = ",".join([*(f"f{i}" for i in range(d)), "label"])
        np.savetxt(path, np.column_stack([X, labels]), "%.8g", ",", header=header)


def commands():
    """Whole processes: the import, and both commands on small and large files."""
    rows = [["import", *process(sys.executable, "-c", "import collapsetheory.measure", repeats=3)]]
    with tempfile.TemporaryDirectory() as folder:
        for n, d, suffix in (
            (100, 16, "npz"),
            (50_000, 512, "npz"),
            (100, 16, "csv"),
            (10_000, 512, "csv"),
        ):
            path = Path(folder, f"features.{suffix}")
            apart(save, path, n, d)  # a child's peak memory starts from its parent's
            for command in (["measure", path], ["compare", path, path]):
                timing = process(sys.executable, "-m", "collapsetheory", *command)
                rows.append([f"{command[0]}, {n:,} × {d} .{suffix}", *timing])
    report(["", "seconds", "peak MB"], [[*row[:2], round(row[2])] for row in rows])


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
