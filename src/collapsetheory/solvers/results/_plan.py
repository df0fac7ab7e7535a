"""The checked settings of a training job."""

from dataclasses import dataclass

from collapsetheory.solvers.engine import DType
from collapsetheory.theory import DUFM


@dataclass(frozen=True)
class Plan:
    """Everything that decides the result of `train`. Most fields are its arguments.

    Attributes:
        problems: One for each run.
        seeds: One for each run.
        rates: One for each run, or none if the runs choose their own.
        widths: The neurons in each of the layers 1 to L.
        start: A digest of the given weights, or "" for a random start.
    """

    problems: tuple[DUFM, ...]
    seeds: tuple[int, ...]
    rates: tuple[float, ...]
    widths: tuple[int, ...]
    steps: int
    optimiser: str
    dtype: DType
    tolerance: float | None
    shortcut: bool
    records: int
    perturbation: float
    start: str

    @property
    def automatic(self) -> bool:
        """Whether each run chooses its own rate, and stops when it has converged."""
        return not self.rates

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """Of one run's H1, W1, ..., WL, and of any biases as columns."""
        p = self.problems[0]
        shapes = list(zip((*self.widths, p.K), (p.N, *self.widths), strict=True))
        return shapes + [(shapes[l][0], 1) for l in p.architecture.biased]
