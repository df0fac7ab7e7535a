"""Problems, closed forms, bounds and proofs. Nothing here needs torch.

Each part imports only those listed before it:

| Part | What it holds |
|---|---|
| `references` | The sources that the project cites |
| `arithmetic` | The kinds of number in which a formula is evaluated |
| `reduction` | Minimising over the one scale that a fixed geometry leaves |
| `blocks` | Geometries: closed forms, and witnesses given by their matrices |
| `classifiers` | A block's best classifier under cross-entropy, which has no formula |
| `formulas` | Turning those into sympy expressions |
| `inequalities` | What no network can go below, for each loss |
| `losses` | One object for each loss |
| `model` | The problem, its solutions, and a user's own matrices as one |
| `residual` | The collapsed solution of the model with shortcuts, and a bound on that model |
| `optima`, `bounds`, `graphs` | Proven optima, bounds on any network, and SRG's graphs |
| `uneven` | Refitting a construction to a bias or to unequal classes, numerically |
| `families` | One class for each family of constructions, DNC and SRG among them |
| `maps`, `symbolic`, `proof` | DNC against SRG: over grids, in symbols, and by proof |
"""

from collapsetheory._core.ranks import schatten_norm
from collapsetheory.theory.bounds import (
    CheckedBounds,
    SchattenBound,
    deep_factorisation,
    index_bound,
    lower_bound,
    schatten_bound,
    verify_bounds,
)
from collapsetheory.theory.families import dnc, srg
from collapsetheory.theory.maps import PhaseMap, dnc_loss, phase_map, srg_loss
from collapsetheory.theory.model import (
    DUFM,
    Construction,
    Solution,
    Spectrum,
    delete_classes,
    direct_sum,
    from_means,
    from_weights,
)
from collapsetheory.theory.optima import MaxMargin, UnknownOptimumError, max_margin, optimum, paired

__all__ = [
    "DUFM",
    "CheckedBounds",
    "Construction",
    "MaxMargin",
    "PhaseMap",
    "SchattenBound",
    "Solution",
    "Spectrum",
    "UnknownOptimumError",
    "deep_factorisation",
    "delete_classes",
    "direct_sum",
    "dnc",
    "dnc_loss",
    "from_means",
    "from_weights",
    "index_bound",
    "lower_bound",
    "max_margin",
    "optimum",
    "paired",
    "phase_map",
    "schatten_bound",
    "schatten_norm",
    "srg",
    "srg_loss",
    "verify_bounds",
]
