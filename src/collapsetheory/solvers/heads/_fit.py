"""The result of `from_torch`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from tabulate import tabulate

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.solvers.results import Comparison, compare, known_solutions
from collapsetheory.theory import DUFM, dnc


@dataclass(frozen=True, eq=False, repr=False)
class HeadFit:
    """A trained head as a problem and its weights. It prints as a table of its gaps.

    Attributes:
        problem: The problem, whose width is that of the head's widest layer.
        weights: ``[H1, W1, ..., WL]`` and any biases, as float64 copies.
        order: The row of the user's H that each column of H1 holds.
        scale: The head's objective over the problem's. Each decay was divided by it.
        head_objective: The criterion's own value in float64, plus the penalty on the head's
            parameters. It is `scale` times the problem's objective without the penalty on H1.
        conversion_notes: What was chosen or passed over, to state the head.
    """

    problem: DUFM
    weights: list[FloatArray]
    order: Annotated[IntArray, "sample"]
    scale: float
    head_objective: float
    conversion_notes: tuple[str, ...]

    @cached_property
    def comparison(self) -> Comparison:
        """The head against the theory, as `Runs.compare` gives it for a run."""
        return compare(self.problem, self.weights)

    @property
    def gaps(self) -> dict[str, float]:
        """The problem's objective minus each reference. If there is none, `notes` says why."""
        return self.comparison.gaps

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """The `conversion_notes`, and what to know of the references."""
        return (*self.conversion_notes, *self._on_references())

    def __repr__(self) -> str:
        loss, known = self.comparison.loss, self.comparison.references
        of_features = self.problem.feature_decay / 2 * (self.weights[0] ** 2).sum()
        rows = [[name, known[name], gap] for name, gap in self.gaps.items()]
        lines = [
            repr(self.problem),
            f"objective {loss:.6g} = the head's {self.head_objective:.6g} / {self.scale:.6g} + "
            f"{of_features:.6g} for the features",
            tabulate(rows, ["reference", "loss", "gap"], floatfmt=".6g") if rows else "",
            *self.notes,
        ]
        return "\n".join(line for line in lines if line)

    def _on_references(self) -> list[str]:
        p = self.problem
        solutions = known_solutions(p)
        if not solutions:
            try:
                dnc(p)  # it covers the most problems, so its refusal is the reason
            except InputError as refusal:
                return [f"No known solution is a reference: {refusal}."]
        notes = []
        if p.architecture.has_hidden_bias:
            notes.append("The known solutions use no hidden biases, so a head can beat them.")
        if "residual" in p.departures and p.bias and "DNC" in solutions:
            notes.append("With residual blocks, DNC leaves the last bias at zero.")
        narrowest = min(len(matrix) for matrix in self.weights[: p.L])
        wider = [name for name, solution in solutions.items() if solution.width > narrowest]
        if wider:
            notes.append(
                f"The head's narrowest layer has {narrowest} neurons, fewer than the width of "
                f"{', '.join(wider)}. It may be unable to close that gap."
            )
        return notes
