"""Start-up and the phase map beside their baselines: ``python benchmarks/phase_map.py``.

The baseline of the map is what one would write without the package: each solution's matrices
written out, and its scale found by scipy. The two are checked to agree before they are timed.
"""

import math
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
from _timing import process, report, seconds
from scipy.optimize import minimize_scalar

import collapsetheory as ct

SCRIPT = Path(__file__).parent.parent / "scripts" / "phase_map.py"
DEPTHS = range(3, 9)
CLASSES = range(4, 41)
DECAY = 1e-3

RANK_TOLERANCE = 1e-9
LOG_SCALES = (0, 20)  # at this decay, the best scale of every block lies in between
FEWEST_VERTICES = 4  # a triangular block of fewer is no SRG solution


def block_loss(L, K, inner, last):
    """The loss of one block, from its class means in the inner layers and before the last ReLU."""
    spectrum = np.linalg.svd(inner, compute_uv=False)
    rank = np.count_nonzero(spectrum > RANK_TOLERANCE)
    cost = spectrum.sum() ** 2 * rank ** (L - 3) * np.sum((last @ np.linalg.pinv(inner)) ** 2)
    price = K * DECAY ** (L + 1) * cost
    squares = np.linalg.svd(np.maximum(last, 0), compute_uv=False) ** 2

    def loss(log_scale):
        scale = np.exp(log_scale)
        fit = np.sum(1 / (1 + scale * squares)) / (2 * K)
        return fit + L / 2 * (price * scale) ** (1 / L)

    loss_at_zero = len(squares) / (2 * K)
    return min(minimize_scalar(loss, bounds=LOG_SCALES, method="bounded").fun, loss_at_zero)


def dnc_block_loss(L, K, classes):
    """The loss of DNC on some of the K classes."""
    return block_loss(L, K, np.eye(classes), np.eye(classes)) if classes else 0


def triangular_block_loss(L, K, vertices, deleted):
    """The loss of SRG on the edges of a complete graph, less the first `deleted` of them."""
    edges = list(combinations(range(vertices), 2))
    incidence = np.array([[vertex in edge for edge in edges] for vertex in range(vertices)], float)
    kept = incidence[:, deleted:]
    last = 1 - incidence.T @ kept
    return block_loss(L, K, kept, last[last.max(axis=1) > 0])


def srg_loss(L, K):
    """The better of the next smaller triangular block beside DNC, and the next larger one cut."""
    vertices = (1 + math.isqrt(8 * K + 1)) // 2
    rest = K - math.comb(vertices, 2)
    losses = []
    if vertices >= FEWEST_VERTICES:
        losses.append(triangular_block_loss(L, K, vertices, 0) + dnc_block_loss(L, K, rest))
    if rest:
        losses.append(triangular_block_loss(L, K, vertices + 1, deleted=vertices - rest))
    return min(losses)


def explicit_map():
    """DNC's and SRG's loss in each cell, as depths × classes × 2."""
    return np.array([[(dnc_block_loss(L, K, K), srg_loss(L, K)) for K in CLASSES] for L in DEPTHS])


def python_seconds(code):
    """The time of a new Python process that runs `code`."""
    time, _ = process(sys.executable, "-c", code, repeats=5)
    return time


def main():
    phases = ct.phase_map(DEPTHS, CLASSES)
    np.testing.assert_allclose(np.dstack([phases.dnc, phases.srg]), explicit_map(), rtol=1e-9)
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, SCRIPT, "--out", out]
        small_time, small_memory = process(*command, "--L", "3..8", "--K", "4..40", repeats=5)
        large_time, large_memory = process(*command, "--L", "3..50", "--K", "4..2000")
    timings = {
        "import and one loss / import numpy, scipy.optimize": (
            python_seconds("import collapsetheory as ct; ct.srg(ct.DUFM(4, 10)).loss"),
            python_seconds("import numpy, scipy.optimize"),
        ),
        "222 cells / explicit matrices and scipy": (
            seconds(lambda: ct.phase_map(DEPTHS, CLASSES), 20),
            seconds(explicit_map),
        ),
        "the command / import numpy, scipy.optimize, pyplot": (
            small_time,
            python_seconds("import numpy, scipy.optimize, matplotlib.pyplot"),
        ),
        "95,856 cells / the command": (large_time, small_time),
    }
    rows = [(work, ours, baseline, ours / baseline) for work, (ours, baseline) in timings.items()]
    report(["", "seconds", "baseline", "ratio"], rows)
    print(f"peak memory: {small_memory:.0f} MB for 222 cells, {large_memory:.0f} MB for 95,856")


if __name__ == "__main__":
    main()
