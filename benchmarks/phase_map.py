"""Start-up and the phase map beside their baselines: ``python benchmarks/phase_map.py``."""

import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
from _timing import process, report, seconds
from scipy.optimize import minimize_scalar

import collapsetheory as ct

SCRIPT = Path(__file__).parent.parent / "scripts" / "phase_map.py"
DEPTHS, CLASSES, DECAY = range(3, 9), range(4, 41), 1e-3


def block_loss(L, K, T, A):
    """One block from its explicit matrices, with a scipy minimisation."""
    s = np.linalg.svd(T, compute_uv=False)
    cost = s.sum() ** 2 * np.sum(s > 1e-9) ** (L - 3) * np.sum((A @ np.linalg.pinv(T)) ** 2)
    squares = np.linalg.svd(np.maximum(A, 0), compute_uv=False) ** 2
    price = K * DECAY ** (L + 1) * cost

    def f(t):
        return np.sum(1 / (1 + np.exp(t) * squares)) / (2 * K) + L / 2 * (price * np.exp(t)) ** (
            1 / L
        )

    return min(minimize_scalar(f, bounds=(0, 20), method="bounded").fun, len(squares) / (2 * K))


def explicit(L, K):
    def dnc(k):
        return block_loss(L, K, np.eye(k), np.eye(k)) if k else 0

    def srg(r, deleted):
        B = np.array([[v in edge for edge in combinations(range(r), 2)] for v in range(r)], float)
        A = 1 - B.T @ B[:, deleted:]
        return block_loss(L, K, B[:, deleted:], A[A.max(1) > 0])

    r = int((1 + np.sqrt(8 * K + 1)) / 2)
    rest = K - r * (r - 1) // 2
    options = [srg(r, 0) + dnc(rest)] if r > 3 else []
    return dnc(K), min(options + ([srg(r + 1, r - rest)] if rest else []))


def explicit_map():
    return np.array([[explicit(L, K) for K in CLASSES] for L in DEPTHS])


def python(code):
    return process(sys.executable, "-c", code, repeats=5)[0]


if __name__ == "__main__":
    phases = ct.phase_map(DEPTHS, CLASSES)
    np.testing.assert_allclose(np.dstack([phases.dnc, phases.srg]), explicit_map(), rtol=1e-9)
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, SCRIPT, "--out", out]
        small = process(*command, "--L", "3..8", "--K", "4..40", repeats=5)
        large = process(*command, "--L", "3..50", "--K", "4..2000")
    pairs = {
        "import and one loss / import numpy, scipy.optimize": (
            python("import collapsetheory as ct; ct.srg(ct.DUFM(4, 10)).loss"),
            python("import numpy, scipy.optimize"),
        ),
        "222 cells / explicit matrices and scipy": (
            seconds(lambda: ct.phase_map(DEPTHS, CLASSES), 20),
            seconds(explicit_map),
        ),
        "the command / import numpy, scipy.optimize, pyplot": (
            small[0],
            python("import numpy, scipy.optimize, matplotlib.pyplot"),
        ),
        "95,856 cells / the command": (large[0], small[0]),
    }
    report(["", "seconds", "baseline", "ratio"], [(k, a, b, a / b) for k, (a, b) in pairs.items()])
    print(f"peak memory: {small[1]:.0f} MB for 222 cells, {large[1]:.0f} MB for 95,856")
