"""Starts for a descent, in which every block amplifies the same few neurons.

M1 holds a *code*: a non-negative word of length 1 for each class. All blocks are w I on its r
neurons, and the classifier is the centred code. DNC is the case r = K. Cross-entropy needs margins
and no full rank, so it gives up some margin for blocks that cost r w² in place of K w².
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory.blocks import Factors
from collapsetheory.theory.model import DUFM

Code: TypeAlias = Annotated[FloatArray, "neuron", "class"]

_CANDIDATES = 30  # random words for each class, of which those far apart are kept
_SPARSENESS = 3  # the power of uniform numbers in a word; sparse words are farther apart
_GAINS = np.geomspace(1e-2, 30, 60)[:, None]  # the values of w that are tried
_MARGINS = np.geomspace(1, 40, 20)  # of a class's own output over the mean output


class Start(NamedTuple):
    """A network from which a descent begins.

    Attributes:
        matrices: M1, the blocks and the classifier.
        bias: The last layer's, as a column.
        origin: What it is.
    """

    matrices: Factors
    bias: Annotated[FloatArray, "class", "one"]
    origin: str


def amplified_codes(p: DUFM, ranks: Sequence[int]) -> list[Start]:
    """Return a start for each rank, and with a bias one more whose first class is at the origin.

    That class pays nothing for its features, so it should be the largest.
    """
    rng, starts = np.random.default_rng(0), []
    for rank in ranks:
        code = _spread_words(rank, p.K, rng)
        classifier = (code - code.mean(axis=1, keepdims=True)).T
        classifier /= np.linalg.norm(classifier, axis=1, keepdims=True)
        starts.append(_at_best_gain(p, code, classifier, np.zeros((p.K, 1))))
        if p.bias:
            code = np.pad(_spread_words(min(rank, p.K - 1), p.K - 1, rng), ((0, 0), (1, 0)))
            classifier, bias = code.T, -(code.T**2).sum(axis=1, keepdims=True) / 2  # nearest word
            starts.append(
                _at_best_gain(p, code, classifier - classifier.mean(axis=0), bias - bias.mean())
            )
    return starts


def _at_best_gain(p: DUFM, code: Code, classifier: FloatArray, bias: FloatArray) -> Start:
    """Scale the factors, and choose w, for about the least loss."""
    rank, classes = len(code), np.arange(p.K)
    outputs = classifier @ code + bias
    sizes = _MARGINS / (np.trace(outputs) / p.K - outputs.mean())
    fits = [p.loss_function.sample_fits(size * outputs, classes).mean() for size in sizes]

    # M1 and the classifier pay equally for the product of their scales that the blocks leave.
    of_means = p.collapsed_decays[0] * np.vdot(code, code)
    of_classifier = p.weight_decays[-1] * np.vdot(classifier, classifier)
    products = sizes * (1 + _GAINS) ** (1 - p.L)
    of_blocks = rank * sum(p.weight_decays[:-1]) * _GAINS**2 / 2
    of_bias = p.bias_decay * np.vdot(bias, bias) * sizes**2 / 2
    losses = np.sqrt(of_means * of_classifier) * products + of_blocks + of_bias + fits
    row, column = np.unravel_index(losses.argmin(), losses.shape)
    scale = np.sqrt(products[row, column] * np.sqrt(of_classifier / of_means))
    blocks = [_GAINS[row] * np.eye(rank)] * (p.L - 1)
    matrices = [scale * code, *blocks, products[row, column] / scale * classifier]
    return Start(matrices, sizes[column] * bias, f"a code of rank {rank}")


def _spread_words(rank: int, count: int, rng: "np.random.Generator") -> Code:
    """Choose words in turn, each as far as possible from those before it."""
    if rank == count:
        return np.eye(rank)
    words = rng.random((_CANDIDATES * count, rank)) ** _SPARSENESS
    words /= np.linalg.norm(words, axis=1, keepdims=True)
    chosen, closeness = [], words @ words.mean(axis=0)
    for _ in range(count):
        chosen.append(words[closeness.argmin()])
        closeness = np.maximum(closeness, words @ chosen[-1])
    return np.transpose(chosen)
