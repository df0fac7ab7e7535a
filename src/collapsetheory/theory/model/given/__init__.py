"""A user's own matrices, as a solution like any other."""

from collapsetheory.theory.model.given._from_means import from_means
from collapsetheory.theory.model.given._from_weights import from_weights

__all__ = ["from_means", "from_weights"]
