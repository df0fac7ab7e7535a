"""A user's trained torch head, stated as a problem and its weights.

Start at `_from_torch`. `_replica` copies the head, `_tracing` records what its forward pass calls,
and `_layers` reads layers from that record. `_criterion` converts the loss, `_samples` sorts the
features, and `_balance` picks their decay. `_fit` is the result.
"""

from collapsetheory.solvers.heads._fit import HeadFit
from collapsetheory.solvers.heads._from_torch import from_torch

__all__ = ["HeadFit", "from_torch"]
