"""Gradient descent with heavy-ball momentum."""

from collapsetheory.solvers.optimisers._optimiser import Optimiser

_MOMENTUM = 0.9


class Momentum(Optimiser):
    """v ← g + 0.9 v, and then θ ← θ − η v."""

    name = "momentum"
    citation = "Polyak (1964)"
    default_rate = 0.05
    moment_count = 1

    def update(self) -> None:
        program, theta, velocity = self.program, self.parameters, self.moments[0].whole
        program.combine(velocity, program.one, self.gradient, program.scalar(_MOMENTUM), velocity)
        program.combine(theta, program.one, theta, self.minus_rate, velocity)
