"""Second derivations, which share no code with the package."""

from itertools import combinations

import mpmath
import numpy as np
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

import collapsetheory as ct


def close(value, rel=1e-10):
    """pytest.approx without its absolute tolerance, which would pass any two tiny losses."""
    import pytest

    return pytest.approx(value, rel=rel, abs=0)


def decays(low=-8, high=-1):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


@st.composite
def problems(draw, L=(2, 7), K=(4, 30), low=-8, high=-1, **variant):
    depth = draw(st.integers(*L))
    each = draw(st.lists(decays(low, high), min_size=depth + 1, max_size=depth + 1))
    classes, n = draw(st.integers(*K)), draw(st.integers(1, 4))
    return ct.DUFM(depth, classes, n, each[1:], each[0], **variant)


def incidence(r):
    return np.array([[v in edge for edge in combinations(range(r), 2)] for v in range(r)], float)


def srg_means(L, r, deleted=0):
    """Layers 2 to L before their ReLUs."""
    B = incidence(r)
    A = (1 - B.T @ B)[:, deleted:]
    return [B[:, deleted:]] * (L - 2) + [A[A.max(1) > 0]]


def cost_and_spectrum(means):
    cost = np.linalg.svd(means[0], compute_uv=False).sum() ** 2
    for l in range(1, len(means)):
        cost *= np.sum((means[l] @ np.linalg.pinv(np.maximum(means[l - 1], 0), 1e-10)) ** 2)
    return cost, np.linalg.svd(np.maximum(means[-1], 0), compute_uv=False)


def scanned_minimum(f, lo, hi):
    """The least of a function of log u, by a fine grid and Brent's method."""
    t = np.linspace(lo, hi, 8001)
    i = np.clip(np.argmin(f(t)), 1, len(t) - 2)
    bounds = t[i - 1], t[i + 1]
    return minimize_scalar(f, bounds=bounds, method="bounded", options={"xatol": 1e-10}).fun


def block_loss(p, means):
    cost, s = cost_and_spectrum(means)
    price = p.K * p.n * np.prod(p.decays) * cost

    def f(t):
        fit = (1 / (1 + np.multiply.outer(np.exp(t), s**2))).sum(-1) / (2 * p.K)
        return fit + p.L / 2 * (price * np.exp(t)) ** (1 / p.L)

    return min(len(s) / (2 * p.K), scanned_minimum(f, -20, 45))


def precise_block_loss(L, K, decay, cost, spectrum):
    """Golden-section search from every dip of a grid, at 40 digits."""
    with mpmath.workdps(40):
        price = K * mpmath.mpf(repr(decay)) ** (L + 1) * cost

        def f(t):
            u = mpmath.exp(t)
            fit = sum(count / (1 + u * s * s) for s, count in spectrum) / (2 * K)
            return fit + L * mpmath.root(price * u, L) / 2

        grid = [mpmath.mpf(t) / 2 for t in range(-80, 170)]
        values = [f(t) for t in grid]
        best = mpmath.mpf(sum(count for _, count in spectrum)) / (2 * K)
        for i in range(1, len(grid) - 1):
            if values[i - 1] > values[i] <= values[i + 1]:
                a, b = grid[i - 1], grid[i + 1]
                for _ in range(45):
                    c, d = b - (b - a) / mpmath.phi, a + (b - a) / mpmath.phi
                    a, b = (a, d) if f(c) < f(d) else (c, b)
                best = min(best, f(a))
        return float(best)


def precise_dnc(L, K, decay):
    return precise_block_loss(L, K, decay, mpmath.mpf(K) ** L, [(1, K)])


def precise_srg(L, r, decay):
    K = r * (r - 1) // 2
    with mpmath.workdps(40):
        root = mpmath.sqrt(2) + mpmath.sqrt((r - 1) * (r - 2))
        cost = root**2 * mpmath.mpf(r) ** (L - 3) * K**2 / 2
    spectrum = [((r - 2) * (r - 3) // 2, 1), (r - 3, r - 1), (1, r * (r - 3) // 2)]
    return precise_block_loss(L, K, decay, cost, spectrum)


def cost_index(p, weights):
    """From a collapsed network's own matrices. For a direct sum it is right as decays vanish."""
    M = p.class_means(p.features(weights)[-1])
    norms = [np.sum(p.class_means(weights[0]) ** 2), *(np.sum(W**2) for W in weights[1:-1])]
    trace = np.sum(np.linalg.svd(M, compute_uv=False) ** -2.0)
    return np.exp((np.log(norms).sum() + np.log(trace)) / (p.L + 1))


def preactivation_means(solution):
    """M1, and the class means of layers 2 to L before their ReLUs, from a solution's weights."""
    p, weights = solution.problem, solution.weights()
    before = [W @ H for W, H in zip(weights[1:-1], p.features(weights), strict=False)]
    return [p.class_means(layer) for layer in (weights[0], *before)]
