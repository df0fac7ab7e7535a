"""The optimisers, one to a file. Each takes the same steps as its namesake in `torch.optim`."""

from collapsetheory.solvers.optimisers._adam import Adam
from collapsetheory.solvers.optimisers._gradient_descent import GradientDescent
from collapsetheory.solvers.optimisers._momentum import Momentum
from collapsetheory.solvers.optimisers._nesterov import Nesterov
from collapsetheory.solvers.optimisers._optimiser import Optimiser

# `train` and its command find the optimisers here.
OPTIMISERS: dict[str, type[Optimiser]] = {
    optimiser.name: optimiser for optimiser in (GradientDescent, Momentum, Adam, Nesterov)
}

__all__ = ["OPTIMISERS", "Adam", "GradientDescent", "Momentum", "Nesterov", "Optimiser"]
