"""A direct sum of blocks, scaled for one problem."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Digits, Number, balls, to_digits
from collapsetheory.theory.blocks import Block, ClosedForm, Factors, LayerSpectra, unit
from collapsetheory.theory.classifiers import Rows
from collapsetheory.theory.model._arguments import EVEN_VARIANTS
from collapsetheory.theory.model._problem import DUFM
from collapsetheory.theory.model._solution import Solution
from collapsetheory.theory.model._spectrum import Spectrum
from collapsetheory.theory.model._weights import MAX_ENTRIES, Weights
from collapsetheory.theory.reduction import Pairs

if TYPE_CHECKING:
    from mpmath import mpf

    from collapsetheory.theory.formulas import Formulas

_CLEAR_DEFEAT = 1 + 1e-6  # an index this many times another needs no proof that it is not below it
_LEAST_LOG_GAIN = -700  # keeps a layer's singular values above float64's underflow, and counted


class Construction(Solution):
    """Blocks on disjoint classes, at the scales that minimise the problem's loss.

    Attributes:
        blocks: The blocks, in the order of their classes.
        rivals: The blocks of another form of the same construction, which can win at other decays.
            The threshold covers both forms, and so do the formulas of the squared loss.
        has_best_classifier: Whether no other classifier gives these blocks a lower loss. Under
            cross-entropy, a large block without symmetry has one fixed classifier, rescaled.
    """

    def __init__(self, problem: DUFM, blocks: Sequence[Block]) -> None:
        problem.require("a construction", *EVEN_VARIANTS)
        self.problem = problem
        self.blocks = tuple(blocks)
        self.rivals: Sequence[Block] = ()
        self.origin = " + ".join(block.name for block in blocks)
        self._loss = problem.loss_function
        self._cell = problem.cell()

        credited = [block for block in blocks if not block.is_filler] or blocks[:1]
        self.citation = "; ".join(dict.fromkeys(map(self._loss.credit, credited)))

        scaling = self._loss.scaling(self._cell, blocks)
        self.scales = tuple(scaling.scales.tolist())
        self.fit = scaling.fit
        self.penalty = math.fsum(scaling.penalties)
        self.has_best_classifier = scaling.is_best
        self._penalties = scaling.penalties

    @cached_property
    def cost_index(self) -> float:
        return self._loss.cost_index(self.blocks, self.problem.K)

    @cached_property
    def has_least_index(self) -> bool:
        """Whether `cost_index` is that of the best classifier, and not only an upper bound."""
        return all(self._loss.has_least_index(block, self.problem.K) for block in self.blocks)

    @cached_property
    def beats_dnc(self) -> bool:
        """Whether it is proved to beat orthogonal DNC at every decay at which that is not zero.

        DNC is then not optimal in any problem that allows this construction's `width`.
        """
        p = self.problem
        return self._is_below(lambda arithmetic: self._loss.dnc_index(arithmetic, p.L, p.K))

    @cached_property
    def beats_simplex(self) -> bool:
        """Whether it is proved to beat every network with a centred simplex in layers 2 to L.

        That is κ < K - 1, under cross-entropy. It holds at every decay at which such a network is
        below the zero network. Under the squared loss no such test is known, and this is False.
        """
        return self._is_below(lambda numbers: self._loss.simplex_index(numbers, self.problem.K))

    @property
    def max_margin_loss(self) -> float:
        """g(κ λ̄), which bounds `loss` from above. It scales the classifier of `cost_index`."""
        return self._loss_of_index(self.cost_index)

    @cached_property
    def simplex_logit_index(self) -> float:
        """The index in `formulas`, which is infinite if the last class means lack rank K.

        Under cross-entropy its classifier has the logits I - J/K, and it bounds `cost_index` from
        above.
        """
        return float(self._exact_output_index(FLOAT))

    @property
    def simplex_logit_loss(self) -> float:
        """g(κ λ̄) at that index. Under cross-entropy, `formulas` give this bound on `loss`."""
        return self._loss_of_index(self.simplex_logit_index)

    def precise_simplex_logit_loss(self, digits: int = 50) -> "mpf":
        """Return `simplex_logit_loss` as an mpmath number."""
        p = self.problem

        def evaluate(arithmetic: Digits) -> Number:
            if self.simplex_logit_index == math.inf:
                return self._loss.zero_loss(arithmetic, p.K)
            index = self._exact_output_index(arithmetic)
            price = index * p.mean_decay_in(arithmetic)
            return self._loss.scale_fit(p.K).minimise_precisely(arithmetic, p.L, price)

        return to_digits(digits, evaluate)

    @cached_property
    def thresholds(self) -> tuple[float, ...]:
        return tuple(self._loss.thresholds(self._cell, self.blocks).tolist())

    @cached_property
    def threshold(self) -> float:
        if not self.rivals:
            return max(self.thresholds)
        return float(self._loss.thresholds(self._cell, [*self.blocks, *self.rivals]).max())

    @property
    def formulas(self) -> "Formulas":
        from collapsetheory.theory.model._formulas import of_blocks  # loads sympy

        if self._loss.needs_full_rank:
            return of_blocks(self.problem, self.blocks, self.rivals).about(self)
        if self.simplex_logit_index == math.inf:
            raise InputError(
                "under cross-entropy the formulas are those of simplex logits, which need last "
                f"class means of rank K, and {self.origin} has less; use ct.latex(solution)"
            )
        return of_blocks(self.problem, self.blocks, rivals=()).about(self)

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(map(sum, zip(*(block.widths for block in self.blocks), strict=True)))

    @cached_property
    def spectra(self) -> tuple[Spectrum, ...]:
        return self._scaled([[layer.after for layer in own] for own in self._layer_spectra])

    @cached_property
    def preactivation_spectra(self) -> tuple[Spectrum, ...]:
        return self._scaled([[layer.before for layer in own] for own in self._layer_spectra])

    def joined(self) -> Factors:
        """Return block-diagonal M1, W1, ..., W_{L-1} that attain the cost index.

        For that, each factor of a block must have the block's index as its squared norm.
        """
        parts = []
        for block in self.blocks:
            index = float(self._loss.block_index(FLOAT, block, self.problem.K))
            size = math.sqrt(index if index < math.inf else block.K)
            parts.append([factor * size for factor in unit(block.factors())])
        return [_block_diagonal(layer) for layer in zip(*parts, strict=True)]

    def max_margin_weights(self) -> Weights:
        """Return M1, W1, ..., WL, each with the squared norm `cost_index`.

        Under cross-entropy their least margin is 1. Under the squared loss their outputs are I.
        """
        if self.cost_index == math.inf:
            raise InputError(f"{self.origin} does not tell all its classes apart, so it has none")
        parts, K = [], self.problem.K
        for block in self.blocks:
            _check_logits(block)
            index = float(self._loss.block_index(FLOAT, block, K))
            log_gains = (math.log(index) - np.log(block.factor_norms())) / 2
            parts.append(_scaled_block(block, log_gains, self._loss.index_classifier(block, K)))
        return _side_by_side(parts)

    def _is_below(self, rival_index: Callable[[Arithmetic], Number]) -> bool:
        """Whether ball arithmetic proves that the cost index is below another."""
        if not self.cost_index < _CLEAR_DEFEAT * float(rival_index(FLOAT)):
            return False
        K = self.problem.K
        with balls() as arithmetic:
            index = sum(self._loss.block_index(arithmetic, block, K) for block in self.blocks)
            return bool(index < rival_index(arithmetic))

    def _loss_of_index(self, index: float) -> float:
        p = self.problem
        if index == math.inf:
            return float(self._loss.zero_loss(FLOAT, p.K))
        return self._loss.scale_fit(p.K).minimise(p.L, np.array([index * p.mean_decay])).loss.item()

    def _exact_output_index(self, arithmetic: Arithmetic) -> Number:
        K = self.problem.K
        return sum(self._loss.exact_output_index(arithmetic, block, K) for block in self.blocks)

    def _precise_loss(self, digits: Digits) -> Number:
        return self._loss.precise_loss(digits, self.problem.cell(digits), self.blocks)

    def _collapsed_weights(self) -> Weights:
        return _side_by_side([self._block_weights(place) for place in range(len(self.blocks))])

    def _block_weights(self, position: int) -> Weights:
        """M1, W1, ..., W_{L-1} and the classifier's `Rows` of one block, at its scale."""
        block, scale = self.blocks[position], self.scales[position]
        if not scale:
            shapes = zip((*block.widths, block.K + 1), (block.K, *block.widths), strict=True)
            return [np.zeros(shape) for shape in shapes]
        _check_logits(block)
        rows = self._loss.classifier(self._cell, block, scale)
        return _scaled_block(block, self._log_gains(position), rows)

    def _log_gains(self, position: int) -> Annotated[FloatArray, "factor"]:
        """The log of the multiplier of each factor of a block, which makes all pay the same."""
        p = self.problem
        decays = p.collapsed_decays[:-1]
        wanted_norms = 2 * self._penalties[position] / (p.L + 1) / decays
        log_ratios: FloatArray = np.log(wanted_norms) - np.log(self.blocks[position].factor_norms())
        return log_ratios / 2

    @cached_property
    def _layer_spectra(self) -> list[list[LayerSpectra]]:
        """The unscaled spectra of each block's layers. A zero block has none."""
        return [
            block.layer_spectra(self._loss.weakest_read(scale)) if scale else []
            for block, scale in zip(self.blocks, self.scales, strict=True)
        ]

    def _scaled(self, unscaled: Sequence[Sequence[Pairs]]) -> tuple[Spectrum, ...]:
        """Scale the spectra of each block's layers, and gather them layer by layer."""
        layers: list[list[tuple[float, float]]] = [[] for _ in range(self.problem.L)]
        for position in np.flatnonzero(self.scales).tolist():
            log_gains = np.cumsum(self._log_gains(position))
            with np.errstate(over="ignore"):
                gains = np.exp(np.maximum(log_gains, _LEAST_LOG_GAIN))
            for layer, gain, pairs in zip(layers, gains, unscaled[position], strict=True):
                for square, count in pairs:
                    if square:
                        layer.append((gain * math.sqrt(square), float(count)))
        return tuple(map(Spectrum.of, layers))


def _check_logits(block: Block) -> None:
    """A closed form's classifier is built from its K x K logits, however narrow the block is."""
    if isinstance(block, ClosedForm) and block.K**2 > MAX_ENTRIES:
        raise InputError(
            f"the classifier of {block.name} is built from {block.K**2:,} logits, and the limit is "
            f"{MAX_ENTRIES:,}. The loss, ranks and spectra need no matrices; for weights, use "
            "fewer classes"
        )


def _scaled_block(block: Block, log_gains: FloatArray, rows: Rows) -> Weights:
    """Scale a block's factors. Its classifier is for unscaled class means, and undoes the gains."""
    gains = np.exp([*log_gains, -math.fsum(log_gains)])
    return [gain * matrix for gain, matrix in zip(gains, [*block.factors(), rows], strict=True)]


def _side_by_side(parts: Sequence[Weights]) -> Weights:
    """Join the weights of blocks. On each block's neurons, all other classes get its shared row."""
    *factors, classifiers = zip(*parts, strict=True)
    K = sum(len(rows) - 1 for rows in classifiers)
    columns, first = [], 0
    for rows in classifiers:
        own = np.tile(rows[-1], (K, 1))
        own[first : first + len(rows) - 1] = rows[:-1]
        columns.append(own)
        first += len(rows) - 1
    return [*map(_block_diagonal, factors), np.hstack(columns)]


def _block_diagonal(matrices: Sequence[FloatArray]) -> FloatArray:
    """Place matrices corner to corner. scipy has this too, but takes longer to load than to run."""
    if len(matrices) == 1:
        return matrices[0]
    joined = np.zeros(np.sum([matrix.shape for matrix in matrices], axis=0))
    top = left = 0
    for matrix in matrices:
        rows, columns = matrix.shape
        joined[top : top + rows, left : left + columns] = matrix
        top += rows
        left += columns
    return joined
