"""Which classifiers each block is given, by its symmetry and its size."""

from functools import lru_cache

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.theory.arithmetic import FLOAT
from collapsetheory.theory.blocks import Block, Cell, Means, Witness
from collapsetheory.theory.classifiers._explicit import DenseReadout, RayReadout
from collapsetheory.theory.classifiers._over_decays import rough_losses
from collapsetheory.theory.classifiers._readout import Readout, Rows
from collapsetheory.theory.classifiers._symmetric import OrbitReadout, SimplexReadout

# Multiplications in one of Newton's steps. A loss is computed for every solution, and an index only
# when it is read. The first limit is K = 105 at rank K, and K = 290 at rank 10.
_MOST_WORK_FOR_A_LOSS = 2.5e8
_MOST_WORK_FOR_AN_INDEX = 1.1e10  # K = 270 at rank K, and K = 1,000 at rank 10
_PROMISED_GAP = 1e-6  # between a returned classifier's squared norm and the least, relative
_MOST_BUILT_ENTRIES = 10**6  # of a closed form's last class means
_KEPT_BLOCKS, _KEPT_LARGE_BLOCKS = 32, 2  # with what has been computed of them


def loss_readout(block: Block, cell: Cell) -> Readout:
    """Return the classifiers among which a block has its least loss in a problem."""
    options = _readouts(block, cell.K, _MOST_WORK_FOR_A_LOSS)
    if len(options) == 1:
        return options[0]
    in_floats = cell._replace(log_decays=float(cell.log_decays))
    return min(options, key=lambda readout: readout.share(in_floats).loss)


def index_readout(block: Block, K: int) -> Readout:
    """Return the classifiers among which a block has its least cost index, among K classes."""
    options = _readouts(block, K, _MOST_WORK_FOR_AN_INDEX)
    if isinstance(options[0], RayReadout):
        options = (*options, RayReadout(block, K, prefers_given=False))
    return min(options, key=lambda readout: float(readout.index(FLOAT)))


def threshold(block: Block, K: int) -> float:
    """Return the mean decay from which a block is zero, with K classes in all."""
    return max(readout.threshold() for readout in _readouts(block, K, _MOST_WORK_FOR_A_LOSS))


def estimated_losses(block: Block, mean_decays: FloatArray) -> FloatArray:
    """Return a block's loss on its own at many decays, to about 0.02%, for the work of one."""
    prices = mean_decays * np.exp(float(block.log_cost(FLOAT)) / (block.L + 1))
    return rough_losses(DenseReadout(block, block.K).program, block.L, prices)


def max_margin_classifier(means: Means, K: int | None = None) -> Rows:
    """Return the rows W of least norm at which every margin ⟨w_k - w_j, h_k⟩ is at least 1.

    Args:
        means: The last class means h_k, in columns. They need distinct directions, not rank K.
        K: The classes of the whole problem, if these are one block of a direct sum. The result then
            has one more row, which all the other classes share and which counts once for each.

    Raises:
        InputError: If there are no such rows, or their norm cannot be shown least to 6 digits.

    Examples:
        >>> max_margin_classifier(np.eye(2)).round(9)
        array([[ 0.5, -0.5],
               [-0.5,  0.5]])
    """
    block = Witness([np.asarray(means, dtype=float)], "these class means")
    K = block.K if K is None else whole("K", K, block.K)
    readout = DenseReadout(block, K)
    if readout.step_work > _MOST_WORK_FOR_AN_INDEX:
        raise InputError(
            "the least norm is found for at most about 270 classes at full rank, or 1,000 at rank "
            f"10; got {block.K} classes on {len(means)} neurons, so use fewer"
        )
    if not float(readout.index(FLOAT)) < np.inf:
        raise InputError("the class means must be non-zero and have distinct directions")
    if not readout.norm_gap < _PROMISED_GAP:
        raise InputError("the class means are too nearly parallel for the least norm to be found")
    unit = np.abs(block.last_means()).max() / np.abs(block.matrices[0]).max()
    rows: Rows = unit * readout.margin_rows()
    return rows if readout.K > block.K else rows[:-1]


def _readouts(block: Block, K: int, most_work: float) -> tuple[Readout, ...]:
    whole_set = _all_classifiers(block, K)
    if not isinstance(whole_set, DenseReadout) or whole_set.step_work <= most_work:
        return (whole_set,)
    return _few_classifiers(block, K)


@lru_cache(maxsize=_KEPT_BLOCKS)
def _all_classifiers(block: Block, K: int) -> Readout:
    """A closed form that is too large to build, and has no known symmetry, keeps simplex logits."""
    if block.is_filler:
        return SimplexReadout(block, K)
    orbits = block.orbits(FLOAT)
    if orbits is not None:
        return OrbitReadout(block, K, orbits)
    if isinstance(block, Witness) or block.K * block.widths[-1] <= _MOST_BUILT_ENTRIES:
        return DenseReadout(block, K)
    return SimplexReadout(block, K)


@lru_cache(maxsize=_KEPT_LARGE_BLOCKS)
def _few_classifiers(block: Block, K: int) -> tuple[Readout, ...]:
    return RayReadout(block, K, prefers_given=True), SimplexReadout(block, K)
