"""The result of training, and its file."""

from dataclasses import asdict, dataclass, fields
from enum import StrEnum

import numpy as np

from collapsetheory._core import ranks
from collapsetheory._core.archive import FileFormat
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath
from collapsetheory.solvers.descent._comparison import Comparison, compare
from collapsetheory.solvers.descent._plan import Plan
from collapsetheory.theory import DUFM

_FORMAT = FileFormat("training runs", 1)


class Status(StrEnum):
    """How a run ended. The first that applies is given."""

    DIVERGED = "diverged"
    ZERO = "zero solution"
    LOST_CLASSES = "lost classes"
    CONVERGED = "converged"
    OUT_OF_STEPS = "out of steps"
    UNFINISHED = "unfinished"  # only in the checkpoint of an interrupted job


@dataclass(frozen=True, eq=False)
class History:
    """Measurements along the way. Axes are run, record, layer; NaN means not measured.

    A run that stopped early has its final state in its last record, at the next of `steps`.

    Attributes:
        steps: The step of each record.
        fit: The first term of the objective.
        penalty: The decay terms.
        dnc1: tr Σ_W / tr Σ_B of H1 to HL. It is NaN once a run goes on with class means alone.
        singular_values: Of each layer's class means, K of them, largest first.
        dnc3: The mean cosine from the rows of W_l to the closest class mean of H_l.
    """

    steps: np.ndarray
    fit: np.ndarray
    penalty: np.ndarray
    dnc1: np.ndarray
    singular_values: np.ndarray
    dnc3: np.ndarray

    @property
    def loss(self) -> np.ndarray:
        """The objective."""
        return self.fit + self.penalty

    @property
    def dnc2(self) -> np.ndarray:
        """The condition number of each layer's class means."""
        return ranks.condition_number_of(self.singular_values)

    @property
    def rank(self) -> np.ndarray:
        """The number of singular values above 1e-3 of the largest."""
        counts = ranks.rank_of(self.singular_values)
        return np.where(np.isnan(self.singular_values[..., 0]), np.nan, counts)

    @property
    def effective_rank(self) -> np.ndarray:
        """The exponential of the singular values' entropy."""
        return ranks.effective_rank_of(self.singular_values)


@dataclass(frozen=True, eq=False, repr=False)
class Runs:
    """A batch of training runs. Each array has one entry for each run.

    Attributes:
        plan: The settings, with each run's problem, seed and rate.
        losses: The final objective, evaluated in float64. It is infinite after divergence.
        status: How each run ended, as the values of `Status`.
        steps: The steps that each took.
        collapsed_at: The step from which it went on with class means alone, or -1.
        merged_at: The step from which it went on with class means and a few stray samples, or -1.
        strays: Those samples.
        history: Measurements along the way.
    """

    plan: Plan
    losses: np.ndarray
    status: np.ndarray
    steps: np.ndarray
    collapsed_at: np.ndarray
    merged_at: np.ndarray
    strays: np.ndarray
    history: History
    state: list[list[np.ndarray]]  # the weights, then the optimiser's moments, stacked over runs
    recent: np.ndarray  # the losses at the last few checks

    def __len__(self) -> int:
        return len(self.losses)

    def __repr__(self) -> str:
        return f"<{len(self)} runs, lowest loss {np.fmin.reduce(self.losses)}>"

    @property
    def best(self) -> int:
        """The run with the lowest loss."""
        return int(np.nan_to_num(self.losses, nan=np.inf).argmin())

    @property
    def ranks(self) -> np.ndarray:
        """The final rank of each layer's class means, as in `History.rank`; -1 if diverged."""
        last = np.searchsorted(self.history.steps, self.steps)
        found = ranks.rank_of(self.history.singular_values[np.arange(len(self)), last])
        return np.where((self.status == Status.DIVERGED)[:, None], -1, found)

    def problem(self, run: int) -> DUFM:
        """Return a run's problem."""
        return self.plan.problems[whole("run", run, -len(self), len(self) - 1)]

    def weights(self, run: int) -> list[np.ndarray]:
        """Return a run's final ``[H1, W1, ..., WL]`` in float64, then its bias if it has one."""
        p = self.problem(run)
        if self.status[run] == Status.DIVERGED:
            raise InputError(f"run {run} diverged, so it has no weights; lower its lr")
        weights = [x[run].astype(float) for x in self.state[0]]
        return [*weights[:-1], weights[-1][:, 0]] if p.bias else weights

    def compare(self, run: int) -> Comparison:
        """Hold a run against the theory."""
        return compare(self.problem(run), self.weights(run))

    def save(self, path: StrPath) -> None:
        """Write a versioned, pickle-free .npz file, atomically."""
        content = {field.name: getattr(self, field.name) for field in fields(self)}
        content |= {"plan": asdict(self.plan), "history": vars(self.history)}
        _FORMAT.save(path, content)

    @classmethod
    def load(cls, path: StrPath) -> "Runs":
        """Read what `save` or a checkpoint wrote."""
        content = _FORMAT.load(path)
        try:
            content |= {
                "plan": Plan.from_json(content["plan"]),
                "history": History(**content["history"]),
            }
            return cls(**content)
        except (KeyError, TypeError):
            raise InputError(f"{path} lacks parts that a file of training runs must have") from None
