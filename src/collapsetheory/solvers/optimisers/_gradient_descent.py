"""Plain gradient descent."""

from collapsetheory.solvers.optimisers._optimiser import Optimiser


class GradientDescent(Optimiser):
    """θ ← θ − η g.

    With no rate given, `train` steers it automatically. The default rate here is that of the
    low-rank paper's experiments, and of saved jobs of format version 1.
    """

    name = "gd"
    citation = "Cauchy (1847)"
    default_rate = 0.5
    moment_count = 0

    def update(self) -> None:
        program, theta = self.program, self.parameters
        program.combine(theta, program.one, theta, self.minus_rate, self.gradient)
