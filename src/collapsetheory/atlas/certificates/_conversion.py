"""From a solution's blocks to integers: exactly where they have small ones, and else rounded."""

import math
from dataclasses import replace
from itertools import groupby

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.atlas.certificates import _format
from collapsetheory.atlas.certificates._blocks import IntegerBlock
from collapsetheory.atlas.certificates._exact_means import SMALL_ENTRY, exact_factors
from collapsetheory.atlas.certificates._recognition import recognised
from collapsetheory.atlas.certificates._subsets import SubsetLayer
from collapsetheory.atlas.certificates._thinning import thinned
from collapsetheory.theory.arithmetic import FLOAT, IntegerMatrix
from collapsetheory.theory.blocks import (
    Block,
    ClosedForm,
    ExactMatrix,
    Witness,
    cheapest,
    preactivations,
    rounded,
    unit,
)
from collapsetheory.theory.families import Subsets
from collapsetheory.theory.model import DUFM, FROM_THE_USER, Construction

_ROUNDING_BITS = 50
_MOST_WRITTEN_SUBSETS = 1000  # a wider layer of subsets is stated, and not written out
_MOST_SMALL_CLASSES = 64  # past this, nobody reads the matrices
_MOST_SHORT_ENTRY = 10**6
_LONGER_ROUNDINGS = 100  # tried between two digits and that
# By what share the index may rise for the sake of small integers.
_SLACK, _SLACK_OF_THE_USERS = 4e-9, 1e-3
_CLEARLY_CHEAPER = 1 - 4e-9  # of a rounding's cost; a longer one that saves less is only a tie


def integer_blocks(solution: Construction) -> list[IntegerBlock]:
    """Return the integer network that certifies a solution.

    Raises:
        InputError: If the solution has no finite cost index, or is too large for a certificate.

    Examples:
        >>> import collapsetheory as ct
        >>> [(block.K, block.copies) for block in integer_blocks(ct.srg(ct.DUFM(L=4, K=12)))]
        [(10, 1), (1, 2)]
    """
    if not isinstance(solution, Construction) or solution.cost_index == math.inf:
        raise InputError(
            "a certificate needs a construction with a finite cost index, such as ct.best_known(p) "
            f"or ct.from_weights(p, w) for equal classes without a bias, got {solution}"
        )
    p = solution.problem
    _format.check_size(p)
    has_classifier = p.loss == "cross-entropy"

    found = []
    for block, repeats in groupby(solution.blocks):
        if block.is_filler:
            one = _one_class(p.L, p.K, has_classifier)
            found.append(replace(one, copies=block.K * len(list(repeats))))
            continue
        slack = _slack(solution, block)
        one = _with_classifier(block, p, slack) if has_classifier else _squared(block, slack)
        found.append(replace(one, copies=len(list(repeats))))
    _format.check_work(found)
    return found


def _slack(solution: Construction, block: Block) -> float:
    """By what factor a block's κ^(L+1) may rise. It stays short of what would cost a verdict."""
    p = solution.problem
    loss = p.loss_function
    rivals = float(loss.dnc_index(FLOAT, p.L, p.K)), float(loss.simplex_index(FLOAT, p.K))
    leads = [rival / solution.cost_index - 1 for rival in rivals if rival > solution.cost_index]
    wanted = _SLACK_OF_THE_USERS if block.citation == FROM_THE_USER else _SLACK
    # The factors and the classifier each take this, so a third of a lead leaves some of it.
    return float((1 + min([wanted, *(lead / 3 for lead in leads)])) ** (p.L + 1))


def _one_class(L: int, K: int, has_classifier: bool) -> IntegerBlock:
    """DNC is a direct sum of these. Its logits are K - 1 for the class, and -1 for the others."""
    classifier = np.array([[K - 1], [-1]]) if has_classifier else None
    return IntegerBlock([np.ones((1, 1), dtype=np.int64)] * L, classifier)


def _squared(block: Block, slack: float) -> IntegerBlock:
    pattern = block.pattern if isinstance(block, ClosedForm) else None
    if isinstance(pattern, Subsets) and block.widths[-1] > _MOST_WRITTEN_SUBSETS:
        return _of_subsets(block.L, pattern)
    return IntegerBlock(_factors(block, slack))


def _with_classifier(block: Block, p: DUFM, slack: float) -> IntegerBlock:
    factors = _factors(block, slack)
    rows = p.loss_function.index_classifier(block, p.K)[: p.K]  # no shared row if it is alone
    is_small = block.K <= _MOST_SMALL_CLASSES and _largest(factors) <= _MOST_SHORT_ENTRY
    small = _small_classifier(rows, block.last_means(), p.K, slack) if is_small else None
    return IntegerBlock(factors, _integers(rows) if small is None else small)


def _factors(block: Block, slack: float) -> list[IntegerMatrix]:
    """A block's own integers, or those of its class means, or else its rounded factors."""
    whole("the width of a certificate's block", max(block.widths), most=_format.MAX_ROWS)
    if isinstance(block, Witness):
        own = [recognised(matrix) for matrix in block.matrices]
        exact = [matrix for matrix in own if matrix is not None]
        if len(exact) == block.L and _largest(exact) < 2**_format.MAX_ENTRY_BITS:
            return exact
    factors = block.factors()
    if block.L > 1 and (block.K <= _MOST_SMALL_CLASSES or block.citation == FROM_THE_USER):
        layers = [recognised(means) for means in unit(preactivations(unit(factors)))]
        means = [layer for layer in layers if layer is not None]
        found = exact_factors(means, slack) if len(means) == len(layers) else None
        if found is not None and _largest(found) < 2**_ROUNDING_BITS:
            return found
    return [_integers(factor) for factor in thinned(factors)]


def _of_subsets(L: int, pattern: Subsets) -> IntegerBlock:
    """With Z² = OᵀO, the layer O N costs what the small matrix Z N does."""
    r, layer = pattern.r, SubsetLayer(pattern.r, pattern.size)
    one, two = layer.holding(1), layer.holding(2)
    stretch = math.sqrt((one + (r - 1) * two) / (one - two))  # of the constants, by Z
    root = np.eye(r) + (stretch - 1) / r
    B = pattern.incidence()
    *earlier, last = cheapest([*[B] * (L - 2), root @ (pattern.size * B - 1)])
    factors = [*earlier, np.linalg.solve(root, last)]
    return IntegerBlock([_integers(factor) for factor in factors], subset_size=pattern.size)


def _small_classifier(
    rows: FloatArray, means: FloatArray, K: int, slack: float
) -> IntegerMatrix | None:
    """The best rounding to two digits, or else the shortest, if it costs under `slack` more."""
    copies = np.ones(len(rows))
    copies[means.shape[1] :] = K - means.shape[1]
    is_rival = ~np.eye(len(rows), means.shape[1], dtype=bool)

    def cost(classifier: FloatArray) -> float:
        logits = classifier @ means
        margin = (logits.diagonal() - logits)[is_rival].min()
        return float(copies @ (classifier**2).sum(axis=1) / margin**2) if margin > 0 else math.inf

    shares, best, record = rows / np.abs(rows).max(), None, slack * cost(rows)
    longer = np.geomspace(SMALL_ENTRY + 1, _MOST_SHORT_ENTRY, _LONGER_ROUNDINGS)
    for scale in (*range(1, SMALL_ENTRY + 1), *longer):
        if scale > SMALL_ENTRY and best is not None:
            break
        candidate = np.rint(scale * shares)
        if (price := cost(candidate)) < record:
            best, record = candidate.astype(np.int64), price * _CLEARLY_CHEAPER
    return best


def _integers(matrix: ExactMatrix) -> IntegerMatrix:
    small = recognised(matrix)
    return rounded([matrix.astype(float)], _ROUNDING_BITS)[0] if small is None else small


def _largest(matrices: list[IntegerMatrix]) -> int:
    return max(int(np.abs(matrix).max()) for matrix in matrices)
