"""Features to save, and what the commands must print for them, from the definitions alone."""

from pathlib import Path

import numpy as np
from pytest import approx

COUNT = 36
LABELS = np.random.default_rng(0).permutation(np.repeat(np.arange(3), [9, 12, 15]))
NAMES = np.array(["café", "big dog", "cat"])[LABELS]
SHUFFLE = np.random.default_rng(1).permutation(COUNT)
HEADER = ["a", "b", "c", "d"]


def noise(seed, width=4):
    return np.random.default_rng(seed).normal(size=(COUNT, width)).round(5)


X = (noise(2) + 2 * noise(3)[LABELS]).round(5)
OTHER = noise(4)


def rows_of(*blocks):
    """Put matrices and vectors side by side, each keeping its type."""
    columns = [column for block in blocks for column in np.reshape(block, (len(block), -1)).T]
    return [list(row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def text(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def save(name, header, *blocks):
    rows = rows_of(*blocks)
    Path(name).write_text(text([header, *rows] if header else rows), "utf-8")


def cka(first, second, debiased=True):
    """Linear CKA from Gram matrices, with the unbiased HSIC of Song et al. (2012)."""
    n = len(first)

    def hsic(A, B):
        if not debiased:
            centring = np.eye(n) - 1 / n
            return np.trace(A @ centring @ B @ centring)
        A, B = A - np.diag(np.diag(A)), B - np.diag(np.diag(B))
        return (A * B).sum() + A.sum() * B.sum() / (n - 1) / (n - 2) - 2 * (A @ B).sum() / (n - 2)

    A, B = (np.asarray(side, float) @ np.asarray(side, float).T for side in (first, second))
    return hsic(A, B) / np.sqrt(hsic(A, A) * hsic(B, B))


def nc1(features, labels):
    """The trace of the within-class covariance over that of the class means."""
    classes, index = np.unique(labels, return_inverse=True)
    means = np.array([features[labels == label].mean(0) for label in classes])
    return ((features - means[index]) ** 2).sum(1).mean() / means.var(0).sum()


def shows_cka(printed, first, second):
    """Whether `compare` printed the CKA of these two as its last entry."""
    return float(printed.out.split()[-1]) == approx(cka(first, second), abs=6e-5)


def shows_nc1(printed, features=X, labels=LABELS):
    """Whether `measure` printed the width and NC1 of these features in its first row."""
    header, _, first = (line.split() for line in printed.out.splitlines()[1:4])
    row = dict(zip(header, first, strict=True))
    right_width = int(row["width"]) == features.shape[1]
    return right_width and float(row["nc1"]) == approx(nc1(features, labels), rel=6e-4)
