"""Gradient descent with Nesterov's momentum."""

from collapsetheory.solvers.engine import Bundle, Program
from collapsetheory.solvers.optimisers._optimiser import Optimiser

_DEFAULT_MOMENTUM = 0.9


class Nesterov(Optimiser):
    """v ← β v − η g, and then θ ← θ + β v − η g.

    Unlike the heavy ball, it damps the sharpest directions strongly even as β nears 1. The velocity
    is a displacement, so a change of rate does not jolt it. It leaves the gradient as it was.

    Attributes:
        momentum: β, a scalar of each run. It is 0.9 unless it is set.
    """

    name = "nesterov"
    citation = "Nesterov (1983)"
    default_rate = 0.05
    moment_count = 1

    def __init__(self, program: Program, parameters: Bundle, gradient: Bundle) -> None:
        super().__init__(program, parameters, gradient)
        self.momentum = program.scalar(_DEFAULT_MOMENTUM)

    def update(self) -> None:
        program, theta, velocity = self.program, self.parameters, self.moments[0].whole
        program.combine(velocity, self.momentum, velocity, self.minus_rate, self.gradient)
        program.combine(theta, program.one, theta, self.momentum, velocity)
        program.combine(theta, program.one, theta, self.minus_rate, self.gradient)
