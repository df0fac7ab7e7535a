"""Cross-entropy."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory import classifiers
from collapsetheory.theory._citations import derived_from
from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Digits, Number, floats
from collapsetheory.theory.blocks import Block, BlockTable, Cell, Grid, PerCell
from collapsetheory.theory.classifiers import (
    MatrixProgram,
    Rows,
    SimplexReadout,
    index_readout,
    loss_readout,
    simplex_logit_norm,
)
from collapsetheory.theory.inequalities import CrossEntropyBound
from collapsetheory.theory.losses._loss import Instructions, Loss, Scaling, Scores, Slot
from collapsetheory.theory.reduction import Form, ScaleFit, SoftmaxFit, Term, inverse_trace

if TYPE_CHECKING:
    from sympy import Expr

    from collapsetheory.theory.formulas import Formulas, Summand


class CrossEntropyLoss(Loss):
    """log Σ_k exp(f_k - f_y), for outputs f and the class y.

    A block's cost index is κ = (C ‖W‖²)^(1/(L+1)), where W is the classifier of least norm whose
    margins are all at least 1. Its loss is that of the best classifier at the problem's decay. Both
    add over the blocks, and `theory.classifiers` computes them.

    The formulas are those of the classifier whose logits are a simplex, z (I - J/K). That is the
    best one for DNC. For other blocks they are upper bounds.
    """

    name = "cross-entropy"
    least_classes = 2
    ignores_common_shift = True
    needs_full_rank = False
    needs_mass = True
    cells_at_once = 2**8
    bound = CrossEntropyBound()

    def fits(
        self, outputs: Scores, targets: Scores, log_sum_exp: Callable[[Scores], Scores]
    ) -> Scores:
        own = (outputs * targets).sum(-1)
        return log_sum_exp(outputs - own[..., None])

    def write_gradient(self, program: Instructions[Slot], outputs: Slot, targets: Slot) -> None:
        """softmax(f) − y."""
        program.softmax(outputs, outputs)
        program.combine(outputs, program.one, outputs, program.scalar(-1), targets)

    def least_fit(self, K: int, smoothing: float) -> float:
        """The entropy of the targets."""
        other = smoothing / K
        own = 1 - (K - 1) * other
        return -own * math.log(own) - (K - 1) * other * math.log(other) if other else 0.0

    def attains_least_fit(self, smoothing: float) -> bool:
        return smoothing > 0

    def scale_fit(self, K: Number) -> ScaleFit:
        return SoftmaxFit(near=K - 1)

    def credit(self, block: Block) -> str:
        """The blocks' sources treat the squared loss. This classifier is the package's own."""
        return derived_from(block.citation)

    def block_index(self, arithmetic: Arithmetic, block: Block, K: int) -> Number:
        return index_readout(block, K).index(arithmetic)

    def exact_output_index(self, arithmetic: Arithmetic, block: Block, K: int) -> Number:
        return SimplexReadout(block, K).index(arithmetic)

    def has_least_index(self, block: Block, K: int) -> bool:
        return index_readout(block, K).has_least_index

    def index_classifier(self, block: Block, K: int) -> Rows:
        return index_readout(block, K).margin_rows()

    def dnc_index(self, arithmetic: Arithmetic, L: Number, K: Number) -> Number:
        return _index(arithmetic, L, L * arithmetic.log(K), K - 1)

    def simplex_index(self, arithmetic: Arithmetic, K: Number) -> Number:
        return arithmetic.number(K - 1)

    def scaling(self, cell: Cell, blocks: Sequence[Block]) -> Scaling:
        shares = [loss_readout(block, cell).share(cell) for block in blocks]
        scales = np.array([share.scale for share in shares])
        return Scaling(
            scales=scales,
            penalties=np.array([share.penalty for share in shares]),
            fit=(
                math.fsum(share.fit for share in shares)
                if scales.any()
                else float(self.zero_loss(FLOAT, cell.K))
            ),
            is_best=all(share.is_best for share in shares),
        )

    def precise_loss(self, digits: Digits, cell: Cell, blocks: Sequence[Block]) -> Number:
        return sum(loss_readout(block, cell).precise_share(digits, cell) for block in blocks)

    def thresholds(self, cell: Cell, blocks: Sequence[Block]) -> FloatArray:
        return np.array([classifiers.threshold(block, cell.K) for block in blocks])

    def classifier(self, cell: Cell, block: Block, scale: float) -> Rows:
        return loss_readout(block, cell).rows(cell)

    def weakest_read(self, scale: float) -> float:
        """The classifier can read every direction."""
        return 0.0

    def formulas(self, depth: "Expr", classes: "Expr", blocks: Sequence["Summand"]) -> "Formulas":
        from collapsetheory.theory.formulas import of_separable, tidy_power  # loads sympy

        index: Number = 0
        for block in blocks:
            norm = simplex_logit_norm(block.inverse_trace, block.mass, classes)
            index += tidy_power(block.cost * norm, 1 / (depth + 1))
        return of_separable(depth, Form(self.scale_fit(classes), [Term(rank=index, weight=1)]))

    # A table without orbits is given simplex logits.

    def block_indices(self, grid: Grid, blocks: BlockTable) -> PerCell:
        if blocks.orbits is None:
            norm = simplex_logit_norm(inverse_trace(blocks.spectra.pairs), blocks.mass, grid.K)
        else:
            norm = classifiers.max_margin(_program(grid, blocks)).norms
        return floats(_index(FLOAT, grid.L, blocks.log_cost, norm))

    def shares(self, grid: Grid, blocks: BlockTable) -> PerCell:
        mean_decays = np.exp(grid.log_decays / (grid.L + 1))
        if blocks.orbits is None:
            parts = _parts(grid, blocks)
            price = self.block_indices(grid, blocks) * mean_decays / parts
            return parts * self.scale_fit(grid.K).minimise(grid.L, price).loss
        price = mean_decays * np.exp(blocks.log_cost / (grid.L + 1))
        return classifiers.least_loss(_program(grid, blocks), grid.L, price)

    def block_thresholds(self, grid: Grid, blocks: BlockTable) -> PerCell:
        if blocks.orbits is None:
            critical = floats(self.scale_fit(grid.K).critical_price(grid.L))
            return critical * _parts(grid, blocks) / self.block_indices(grid, blocks)
        critical = classifiers.critical_prices(_program(grid, blocks), grid.L)
        return critical * np.exp(-blocks.log_cost / (grid.L + 1))


def _program(grid: Grid, blocks: BlockTable) -> MatrixProgram:
    assert blocks.orbits is not None
    return MatrixProgram.of(FLOAT, blocks.orbits(), grid.K)


def _parts(grid: Grid, blocks: BlockTable) -> PerCell:
    """Each block's share of its problem's classes."""
    return floats(blocks.spectra.counts.sum(axis=0) / grid.K)


def _index(arithmetic: Arithmetic, L: Number, log_cost: Number, classifier_norm: Number) -> Number:
    return arithmetic.exp((log_cost + arithmetic.log(classifier_norm)) / (L + 1))
