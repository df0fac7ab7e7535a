"""What every optimiser offers."""

from abc import ABC, abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import IntArray
from collapsetheory.solvers.engine import Array, Bundle, Machine, Program


class Optimiser(ABC):
    """A rule that turns gradients into steps. It writes its instructions into a program.

    Attributes:
        name: What users pass as `optimiser`.
        citation: Where the rule comes from.
        default_rate: The rate when the user gives none.
        moment_count: How many arrays like the parameters it carries from step to step.
        moments: Those arrays. They start at zero, and are saved with the runs.
        minus_rate: A scalar of each run, which `set_rates` fills.
    """

    name: ClassVar[str]
    citation: ClassVar[str]
    default_rate: ClassVar[float]
    moment_count: ClassVar[int]

    def __init__(self, program: Program, parameters: Bundle, gradient: Bundle) -> None:
        self.program = program
        self.parameters = parameters.whole
        self.gradient = gradient.whole
        self.moments = [program.like(parameters) for _ in range(self.moment_count)]
        self.minus_rate = program.scalar()

    @abstractmethod
    def update(self) -> None:
        """Write the instructions of one step. They may overwrite the gradient."""

    def set_rates(self, machine: Machine[Array], rates: ArrayLike) -> None:
        """Set the learning rate: one value, or one for each run."""
        machine.write(self.minus_rate, np.negative(rates))

    def resume(self, machine: Machine[Array], steps: Annotated[IntArray, "run"]) -> None:  # noqa: B027
        """Set whatever depends on the steps that each run has taken. Most rules have nothing."""
