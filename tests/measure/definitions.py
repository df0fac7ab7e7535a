"""Each measure straight from its definition, with explicit matrices, and data to try them on."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

seeds = st.integers(0, 2**32 - 1)


def pair(seed=0, n=60, a=5, b=7):
    """Two related layers."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, a)) * rng.uniform(0.3, 3, a)
    return X, np.tanh(X @ rng.normal(size=(a, b))) + rng.normal(size=(n, b)) / 2


def clusters(seed=0, K=4, d=6, sizes=None):
    """Shuffled classes of unequal sizes."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(K), sizes or rng.integers(2, 12, K)))
    return 2 * rng.normal(size=(K, d))[labels] + rng.normal(size=(len(labels), d)), labels


def rotation(seed, d):
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(d, d)))[0]


def centred(X):
    X = np.asarray(X, dtype=float)
    return X - X.mean(axis=0)


def cka(X, Y, debiased=True, kernel="linear", bandwidth=1.0):
    n = len(X)

    def gram(Z):
        Z = centred(Z)
        if kernel == "linear":
            return Z @ Z.T
        squares = pdist(Z, "sqeuclidean")
        return np.exp(-squareform(squares) / (2 * bandwidth**2 * np.median(squares[squares > 0])))

    def centre(K):
        if not debiased:
            return K - K.mean(0) - K.mean(1)[:, None] + K.mean()
        off = 1 - np.eye(n)  # U-centring, of Székely and Rizzo
        rows = (K * off).sum(0)
        return (K - np.add.outer(rows, rows) / (n - 2) + rows.sum() / ((n - 1) * (n - 2))) * off

    K, L = centre(gram(X)), centre(gram(Y))
    return np.sum(K * L) / np.linalg.norm(K) / np.linalg.norm(L)


def basis(X, variance=None):
    U, s, _ = np.linalg.svd(centred(X), full_matrices=False)
    if variance is None:
        return U[:, s > 1e-10 * s[0]]
    return U[:, : np.argmax(np.cumsum(s**2) >= variance * np.sum(s**2)) + 1]


def cca(X, Y):
    return np.linalg.svd(basis(X).T @ basis(Y), compute_uv=False).mean()


def svcca(X, Y):
    return np.linalg.svd(basis(X, 0.99).T @ basis(Y, 0.99), compute_uv=False).mean()


def pwcca(X, Y):
    U, s, _ = np.linalg.svd(basis(X).T @ basis(Y), full_matrices=False)
    weights = np.abs((basis(X) @ U).T @ centred(X)).sum(axis=1)
    return weights @ s / weights.sum()


def means(X, labels):
    return np.array([X[labels == k].mean(axis=0, dtype=float) for k in np.unique(labels)])


def scatters(X, labels):
    M = means(X, labels)
    within = X - M[np.unique(labels, return_inverse=True)[1]]
    return within.T @ within / len(X), centred(M).T @ centred(M) / len(M)


def nc1(X, labels, pseudo_inverse=False):
    within, between = scatters(X, labels)
    if pseudo_inverse:
        return np.trace(within @ np.linalg.pinv(between, rtol=1e-6)) / len(np.unique(labels))
    return np.trace(within) / np.trace(between)


def cdnv(X, labels):
    groups = [X[labels == k] for k in np.unique(labels)]
    return np.mean(
        [
            (a.var(0).sum() + b.var(0).sum()) / (2 * np.sum((a.mean(0) - b.mean(0)) ** 2))
            for a, b in combinations(groups, 2)
        ]
    )


def frame_distance(X, labels):
    s = np.linalg.svd(means(X, labels), compute_uv=False) ** 2
    return np.sqrt(max(2 - 2 * s.sum() / np.linalg.norm(s) / len(np.unique(labels)) ** 0.5, 0))


def etf_distance(X, labels):
    s = np.linalg.svd(centred(means(X, labels)), compute_uv=False) ** 2
    K = len(np.unique(labels))
    return np.sqrt(max(2 - 2 * s.sum() / np.linalg.norm(s) / (K - 1) ** 0.5, 0))


def nearest(X, labels):
    return np.linalg.norm(X[:, None] - means(X, labels), axis=2).argmin(axis=1)
