"""What a loss must say for constructions, maps and the atlas to work under it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Digits, Number, floats
from collapsetheory.theory.blocks import Block, BlockTable, Cell, Grid, PerCell
from collapsetheory.theory.classifiers import Rows
from collapsetheory.theory.inequalities import Bound
from collapsetheory.theory.reduction import ScaleFit

if TYPE_CHECKING:
    from sympy import Expr
    from torch import Tensor

    from collapsetheory.theory.formulas import Formulas, Summand

LossName: TypeAlias = Literal["squared", "cross-entropy"]
Outputs: TypeAlias = Annotated[FloatArray, "class", "sample"]
# A measure of each block of each form of a construction, with NaN where there is no such block.
PerFormAndBlock: TypeAlias = Annotated[FloatArray, "form", "block", "cell"]
Scores = TypeVar("Scores", FloatArray, "Tensor")
Slot = TypeVar("Slot")  # a matrix of a training program

_LAST_BITS = 1e-15  # relative; by this the shares of several zero blocks can miss the zero loss


class Instructions(Protocol[Slot]):
    """What a loss needs of the solvers' `Program`, which documents these and has more."""

    one: Slot

    def scalar(self, value: float) -> Slot: ...
    def combine(self, out: Slot, a: Slot, x: Slot, b: Slot, y: Slot) -> None: ...
    def softmax(self, out: Slot, x: Slot) -> None: ...


class Scaling(NamedTuple):
    """A direct sum at its best scales.

    Attributes:
        scales: That of each block. At 0 the block is zero.
        penalties: Each block's share of the decay terms.
        fit: The first term of the objective.
        is_best: Whether each block has the best of all classifiers.
    """

    scales: Annotated[FloatArray, "block"]
    penalties: Annotated[FloatArray, "block"]
    fit: float
    is_best: bool = True


class Loss(ABC):
    """A way to score a network's outputs, and all that follows from it for a direct sum of blocks.

    Attributes:
        name: What `DUFM(loss=...)` calls it.
        least_classes: The fewest classes for which it makes sense.
        ignores_common_shift: Whether adding one number to all of a sample's outputs changes
            nothing. The best outputs are then centred, and without ReLUs DNC is a simplex.
        needs_full_rank: Whether last class means of a rank below K lose a class.
        needs_mass: Whether its formulas read `Block.mass`.
        cells_at_once: How many problems of a grid fit the processor's cache.
        bound: What no network goes below.
    """

    name: LossName
    least_classes: int
    ignores_common_shift: bool
    needs_full_rank: bool
    needs_mass: bool
    cells_at_once: int
    bound: Bound

    # Every network

    @abstractmethod
    def fits(
        self, outputs: Scores, targets: Scores, log_sum_exp: Callable[[Scores], Scores]
    ) -> Scores:
        """Return the loss of each sample, for classes on the last axis and targets that sum to 1.

        The arrays are numpy's or torch's, so use what both have. `log_sum_exp` is over that axis.
        """

    @abstractmethod
    def write_gradient(self, program: Instructions[Slot], outputs: Slot, targets: Slot) -> None:
        """Write the steps of training that replace each sample's outputs by the fit's gradient."""

    def sample_fits(
        self, outputs: Outputs, labels: Annotated[IntArray, "sample"], smoothing: float = 0.0
    ) -> Annotated[FloatArray, "sample"]:
        """Return `fits` for samples in columns, as the papers have them."""
        one_hot = np.zeros_like(outputs)
        one_hot[labels, np.arange(len(labels))] = 1
        targets = smoothed(one_hot.T, smoothing)
        return self.fits(outputs.T, targets, lambda scores: np.logaddexp.reduce(scores, axis=-1))

    def least_fit(self, K: int, smoothing: float) -> float:
        """Return the infimum of a sample's loss over all outputs."""
        return 0.0

    def attains_least_fit(self, smoothing: float) -> bool:
        """Return whether finite outputs have that loss."""
        return True

    @abstractmethod
    def scale_fit(self, K: Number) -> ScaleFit:
        """Return the fit of outputs that point along the targets, as a function of their size."""

    def zero_loss(self, arithmetic: Arithmetic, K: Number) -> Number:
        """Return the objective of the zero network."""
        return self.scale_fit(K).value(arithmetic, arithmetic.number(0))

    # One direct sum, in one problem

    @abstractmethod
    def credit(self, block: Block) -> str:
        """Return who derived this block's solution under this loss."""

    @abstractmethod
    def block_index(self, arithmetic: Arithmetic, block: Block, K: int) -> Number:
        """Return a block's cost index in a problem of K classes. It is infinite if one is lost."""

    @abstractmethod
    def index_classifier(self, block: Block, K: int) -> Rows:
        """Return the last layer that attains that index, for the block's unscaled class means."""

    def has_least_index(self, block: Block, K: int) -> bool:
        """Return whether that is the best one, as it is wherever it has a formula."""
        return True

    def exact_output_index(self, arithmetic: Arithmetic, block: Block, K: int) -> Number:
        """Return the index of the last layer whose outputs are the targets, as in `formulas`."""
        return self.block_index(arithmetic, block, K)

    @abstractmethod
    def dnc_index(self, arithmetic: Arithmetic, L: Number, K: Number) -> Number:
        """Return DNC's cost index. A direct sum below it beats DNC wherever DNC is not zero."""

    def simplex_index(self, arithmetic: Arithmetic, K: Number) -> Number:
        """Return what no network undercuts whose centred class means are a simplex in each layer.

        It is 0 where no such bound is proved.
        """
        return arithmetic.number(0)

    def cost_index(self, blocks: Sequence[Block], K: int) -> float:
        """Return the sum of the blocks' indices, which is infinite if a class is lost."""
        return math.fsum(self.block_index(FLOAT, block, K) for block in blocks)

    @abstractmethod
    def scaling(self, cell: Cell, blocks: Sequence[Block]) -> Scaling:
        """Return the scales of least loss."""

    @abstractmethod
    def precise_loss(self, digits: Digits, cell: Cell, blocks: Sequence[Block]) -> Number:
        """Return that least loss to many digits. `cell` must hold as many."""

    @abstractmethod
    def thresholds(self, cell: Cell, blocks: Sequence[Block]) -> Annotated[FloatArray, "block"]:
        """Return the mean decay from which each block is zero."""

    @abstractmethod
    def classifier(self, cell: Cell, block: Block, scale: float) -> Rows:
        """Return the last layer for a block's unscaled class means, at the scale of `scaling`."""

    @abstractmethod
    def weakest_read(self, scale: float) -> float:
        """Return the least singular value of the class means that the classifier makes use of."""

    @abstractmethod
    def formulas(self, depth: "Expr", classes: "Expr", blocks: Sequence["Summand"]) -> "Formulas":
        """Return the direct sum's formulas in sympy."""

    # Many blocks, each in a problem of its own

    @abstractmethod
    def block_indices(self, grid: Grid, blocks: BlockTable) -> PerCell:
        """Return `block_index` for each cell."""

    @abstractmethod
    def shares(self, grid: Grid, blocks: BlockTable) -> PerCell:
        """Return each block's part of the loss of a direct sum."""

    def from_shares(self, grid: Grid, totals: PerCell) -> PerCell:
        """Return the loss of direct sums whose shares add up to `totals`."""
        at_zero = floats(self.zero_loss(FLOAT, grid.K))
        return np.where(totals > at_zero * (1 - _LAST_BITS), at_zero, totals)

    @abstractmethod
    def block_thresholds(self, grid: Grid, blocks: BlockTable) -> PerCell:
        """Return the mean decay from which each block is zero."""


def smoothed(one_hot: Scores, smoothing: float) -> Scores:
    """Return the targets (1 − ε) Y + ε / K, for classes on the last axis.

    Examples:
        >>> smoothed(np.array([1.0, 0.0]), 0.5)
        array([0.75, 0.25])
    """
    return (1 - smoothing) * one_hot + smoothing / one_hot.shape[-1] if smoothing else one_hot


def least_total(measures: PerFormAndBlock) -> PerCell:
    """Add a measure over each form's blocks, and take the least form.

    A form exists where its first block does.

    Examples:
        >>> two_blocks, one_block = [[1.0], [2.0]], [[4.0], [np.nan]]
        >>> least_total(np.array([two_blocks, one_block]))
        array([3.])
    """
    totals = measures[:, 0] + np.nansum(measures[:, 1:], axis=1)
    least: PerCell = np.fmin.reduce(totals, axis=0)
    return least
