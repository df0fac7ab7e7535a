"""A block's classifier under cross-entropy, where it has no formula.

The cost index comes from the max-margin classifier, and a loss from the best one at its decay.

    _program, _dense      margins as a linear function of a classifier, with and without symmetry
    _cut_kneser           the symmetry of SRG with classes deleted
    _max_margin           the quadratic program
    _newton, _at_a_decay  the best classifier at a decay
    _over_decays          rough losses at many decays, and the decay from which it is zero
    _readout              what those give for one block
    _symmetric, _explicit the same for closed forms, and for matrices
    _by_block             which of them a block gets
    _quick_measures       measures of a network with the classifier that it has
    _narrowing            fitting a network into a smaller width
"""

from collapsetheory.theory.classifiers._at_a_decay import least_loss
from collapsetheory.theory.classifiers._by_block import (
    estimated_losses,
    index_readout,
    loss_readout,
    max_margin_classifier,
    threshold,
)
from collapsetheory.theory.classifiers._cut_kneser import cut_kneser_kinds, cut_kneser_orbits
from collapsetheory.theory.classifiers._explicit import Trained
from collapsetheory.theory.classifiers._max_margin import max_margin
from collapsetheory.theory.classifiers._narrowing import narrowed
from collapsetheory.theory.classifiers._over_decays import critical_prices
from collapsetheory.theory.classifiers._program import MatrixProgram
from collapsetheory.theory.classifiers._quick_measures import (
    MEAN_OVER_LEAST_MARGIN,
    guessed_classifier,
    log_margin_index,
    logits_of,
    rescaled_loss,
    usual_mean_margin,
)
from collapsetheory.theory.classifiers._readout import Rows
from collapsetheory.theory.classifiers._symmetric import SimplexReadout, simplex_logit_norm

__all__ = [
    "MEAN_OVER_LEAST_MARGIN",
    "MatrixProgram",
    "Rows",
    "SimplexReadout",
    "Trained",
    "critical_prices",
    "cut_kneser_kinds",
    "cut_kneser_orbits",
    "estimated_losses",
    "guessed_classifier",
    "index_readout",
    "least_loss",
    "log_margin_index",
    "logits_of",
    "loss_readout",
    "max_margin",
    "max_margin_classifier",
    "narrowed",
    "rescaled_loss",
    "simplex_logit_norm",
    "threshold",
    "usual_mean_margin",
]
