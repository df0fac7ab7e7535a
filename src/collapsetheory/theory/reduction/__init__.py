"""Minimising over the one scale that is left once a network's geometry is fixed.

`ridge` does so for a construction whose classifier is a ridge regression. A `ScaleFit` does so for
outputs of a fixed direction, and a `Form` adds several of those up. `Shortcuts` does so for
residual blocks.
"""

from collapsetheory.theory.reduction import _ridge as ridge
from collapsetheory.theory.reduction._fit import Minimum, ScaleFit, decay_term
from collapsetheory.theory.reduction._form import Form, Term
from collapsetheory.theory.reduction._shortcuts import Shortcuts, decay_ratios, gain_at
from collapsetheory.theory.reduction._softmax_fit import SoftmaxFit
from collapsetheory.theory.reduction._spectra import Pairs, SpectrumTable, inverse_trace
from collapsetheory.theory.reduction._squared_fit import SquaredFit

__all__ = [
    "Form",
    "Minimum",
    "Pairs",
    "ScaleFit",
    "Shortcuts",
    "SoftmaxFit",
    "SpectrumTable",
    "SquaredFit",
    "Term",
    "decay_ratios",
    "decay_term",
    "gain_at",
    "inverse_trace",
    "ridge",
]
