"""The DUFM's objective on a device: its gradient as a program, and its value for many runs."""

from collapsetheory.solvers.objective import columns
from collapsetheory.solvers.objective._balance import Balance
from collapsetheory.solvers.objective._evaluation import Evaluation, evaluate
from collapsetheory.solvers.objective._model import Model, ModelShape
from collapsetheory.solvers.objective._networks import LoadedNetworks
from collapsetheory.solvers.objective._scales import scales_of

__all__ = [
    "Balance",
    "Evaluation",
    "LoadedNetworks",
    "Model",
    "ModelShape",
    "columns",
    "evaluate",
    "scales_of",
]
