"""The best known solutions with a last bias or with unequal classes.

_best    the choice among the results
_starts  the plain problem's best known solutions, placed on the classes in several ways
_polish  a short descent on all their weights
"""

from collapsetheory.atlas.uneven._best import uneven_best

__all__ = ["uneven_best"]
