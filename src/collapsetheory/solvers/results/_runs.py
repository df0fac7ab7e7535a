"""The result of training."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from collapsetheory._core import ranks
from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray, TextArray
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath
from collapsetheory.solvers.engine import Stack
from collapsetheory.solvers.results._comparison import Comparison, compare, compare_geometries
from collapsetheory.solvers.results._format import RUNS_FORMAT
from collapsetheory.solvers.results._history import History
from collapsetheory.solvers.results._plan import Plan
from collapsetheory.solvers.results._status import Status
from collapsetheory.solvers.results._summary import RunsSummary, summarise
from collapsetheory.theory import DUFM


@dataclass(frozen=True, eq=False, repr=False)
class Runs:
    """A batch of training runs. Each array has the runs on its first axis.

    Attributes:
        plan: The settings, with each run's problem and seed.
        losses: The final objective, evaluated in float64. It is infinite after divergence.
        status: How each run ended, as the values of `Status`.
        steps: The steps that each took.
        history: Measurements along the way.
        residuals: The mean gradient around the end point, over the decay's own pull. It is NaN for
            a run that was not tested for stationarity.
        rates: The latest learning rate, before any polish.
        taken_back: How many stretches of steps blew up, and were taken back.
        polished_at: The step at which the polish began, or -1.
        collapsed_at: The step from which it went on with class means alone, or -1.
        merged_at: The step from which some samples shared columns and others did not, or -1.
        columns: The column of H1 that stood for each sample in the end.
        strays: At a fixed rate, the samples that kept their own columns from `merged_at` on.
    """

    plan: Plan
    losses: Annotated[FloatArray, "run"]
    status: Annotated[TextArray, "run"]
    steps: Annotated[IntArray, "run"]
    history: History
    residuals: Annotated[FloatArray, "run"]
    rates: Annotated[FloatArray, "run"]
    taken_back: Annotated[IntArray, "run"]
    polished_at: Annotated[IntArray, "run"]
    collapsed_at: Annotated[IntArray, "run"]
    merged_at: Annotated[IntArray, "run"]
    columns: Annotated[IntArray, "run", "sample"]
    strays: Annotated[IntArray, "run", "stray"]

    # The rest is what an unfinished run needs to go on.
    state: list[list[Stack]]  # the weights, then whatever else has their shapes, such as moments
    recent: Annotated[FloatArray, "run", "check"]  # the losses at the last few checks
    caution: Annotated[FloatArray, "run"]  # the share of the safe rate in use, after a blow-up
    clock: Annotated[FloatArray, "run"]  # how far the flow has come in the present window
    next_test: Annotated[IntArray, "run"]  # until this step it is not tested again
    awaits_test: Annotated[BoolArray, "run"]
    first_version: int = RUNS_FORMAT.version  # of the format, when the job began

    def __len__(self) -> int:
        return len(self.losses)

    def __repr__(self) -> str:
        return f"<{len(self)} runs, lowest loss {np.fmin.reduce(self.losses)}>"

    @property
    def best(self) -> int:
        """The run with the lowest loss."""
        return int(np.nan_to_num(self.losses, nan=np.inf).argmin())

    @property
    def ranks(self) -> Annotated[IntArray, "run", "layer"]:
        """The final rank of each layer's class means, as in `History.rank`.

        They are 0 for the zero solution, and -1 after divergence.
        """
        last = np.searchsorted(self.history.steps, self.steps)
        counts = ranks.rank_of(self.history.singular_values[np.arange(len(self)), last])
        counts[self.status == Status.ZERO] = 0
        counts[self.status == Status.DIVERGED] = -1
        return counts

    def problem(self, run: int) -> DUFM:
        """Return a run's problem."""
        return self.plan.problems[whole("run", run, -len(self), len(self) - 1)]

    def weights(self, run: int) -> list[FloatArray]:
        """Return a run's final ``[H1, W1, ..., WL]`` in float64, then any biases."""
        p = self.problem(run)
        if self.status[run] == Status.DIVERGED:
            raise InputError(f"run {run} diverged, so it has no weights; lower its lr")
        weights = [stack[run].astype(float) for stack in self.state[0]]
        return weights[: p.L + 1] + [bias[:, 0] for bias in weights[p.L + 1 :]]

    def compare(self, run: int) -> Comparison:
        """Hold a run against the theory."""
        return compare(self.problem(run), self.weights(run))

    def summary(self) -> RunsSummary:
        """Return where the runs ended: shares with intervals, ranks and gaps. It prints as text."""
        ended = ~np.isin(self.status, (Status.DIVERGED, Status.UNFINISHED))
        comparisons, matches = [], []
        for run in np.flatnonzero(ended).tolist():
            found, geometries = compare_geometries(self.problem(run), self.weights(run))
            comparisons.append(found)
            matches.append(geometries)
        return summarise(self.status, self.ranks[ended], comparisons, matches)

    def save(self, path: StrPath) -> None:
        """Write a versioned, pickle-free .npz file, atomically."""
        content = {field.name: getattr(self, field.name) for field in fields(self)}
        RUNS_FORMAT.save(path, content | {"plan": asdict(self.plan), "history": vars(self.history)})

    @classmethod
    def load(cls, path: StrPath) -> "Runs":
        """Read what `save` or a checkpoint wrote, in this or any earlier release."""
        try:
            content = RUNS_FORMAT.load(path)
            settings = content["plan"]
            settings["problems"] = [DUFM(**problem) for problem in settings["problems"]]
            for name in ("problems", "seeds", "rates", "widths"):
                settings[name] = tuple(settings[name])
            content["plan"] = Plan(**settings)
            content["history"] = History(**content["history"])
            return cls(**content)
        except (KeyError, TypeError, IndexError):
            raise InputError(f"{path} lacks parts that a file of training runs must have") from None


def copy_of(runs: Runs, chosen: IntArray) -> Runs:
    """Return some of the runs, as a batch that shares no memory with the others."""
    plan, positions = runs.plan, chosen.tolist()
    narrowed_plan = replace(
        plan,
        problems=tuple(plan.problems[run] for run in positions),
        seeds=tuple(plan.seeds[run] for run in positions),
        rates=() if plan.automatic else tuple(plan.rates[run] for run in positions),
    )
    measured = {name: array[chosen] for name, array in _by_run(runs.history).items()}
    return replace(
        runs,
        plan=narrowed_plan,
        history=replace(runs.history, **measured),  # type: ignore[arg-type]
        state=[[stack[chosen] for stack in stacks] for stacks in runs.state],
        **{name: array[chosen] for name, array in _by_run(runs).items()},  # type: ignore[arg-type]
    )


def copy_back(runs: Runs, chosen: IntArray, copy: Runs) -> None:
    """Undo `copy_of`, with whatever has changed in the copy since."""

    def arrays(batch: Runs) -> list[NDArray[np.generic]]:
        stacks = [stack for stacks in batch.state for stack in stacks]
        return [*_by_run(batch).values(), *_by_run(batch.history).values(), *stacks]

    for target, source in zip(arrays(runs), arrays(copy), strict=True):
        target[chosen] = source


def _by_run(holder: Runs | History) -> dict[str, NDArray[np.generic]]:
    """The fields that are arrays with the runs on their first axis."""
    arrays = {name: value for name, value in vars(holder).items() if isinstance(value, np.ndarray)}
    if isinstance(holder, History):
        del arrays["steps"]
    return arrays
