"""The best known solutions of the residual model.

_network    what its numerical solutions share
_cores      the plain networks that they are built on
_amplified  a core, with blocks of low rank that amplify its thin layer
_descent    a short descent from those
_codes      starts of low rank, for cross-entropy
_variants   a search on all the weights, for that loss, a last bias or unequal classes
_best       the choice among them and the collapsed solution
_map        the best known losses over depths and classes, with shortcuts and without
"""

from collapsetheory.atlas.residual._best import residual_best
from collapsetheory.atlas.residual._map import ResidualMap, residual_map

__all__ = ["ResidualMap", "residual_best", "residual_map"]
