"""Runs that share a machine."""

from abc import ABC, abstractmethod
from typing import Annotated, Generic

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory.solvers.descent import _endings
from collapsetheory.solvers.descent._schedule import Steps
from collapsetheory.solvers.engine import ALL_RUNS, Array, Backend, Bundle, Machine, Selection
from collapsetheory.solvers.objective import Evaluation, LoadedNetworks, Model, columns
from collapsetheory.solvers.results import Runs

# Dead neurons decay into subnormal numbers, on which processors are slow. A weight is set to zero
# below this power of the least normal number, so that a product of three stays normal.
_NEGLIGIBLE_WEIGHT = 1 / 3
_NEGLIGIBLE_MOMENT = 2 / 3  # which may be a squared gradient


class Batch(ABC, Generic[Array]):
    """Some unfinished runs on one machine, each at a step of its own.

    A run that leaves is copied to the host, and its row of the machine is ignored from then on. A
    run whose samples merge keeps its row, with fewer columns in use. So the machine, and a GPU's
    graph of it, outlive both. A subclass writes the program, and decides what a look does.

    Args:
        runs: The host's copy, which this keeps up to date in all but the weights: see `store`.
        members: The run in each row of the machine.
        model: With its program complete.
        state: The bundles that hold ``runs.state``, in its order.
        backend: The device.

    Attributes:
        active: Which rows are still training.
    """

    def __init__(
        self,
        runs: Runs,
        members: IntArray,
        model: Model,
        state: list[Bundle],
        backend: Backend[Array],
    ) -> None:
        self.runs = runs
        self.members = members
        self.model = model
        self.p = model.shape.p
        self.active: Annotated[BoolArray, "row"] = np.ones(len(members), bool)
        problems = [runs.plan.problems[run] for run in members.tolist()]
        self.networks: LoadedNetworks[Array] = LoadedNetworks(
            model, backend, problems, runs.columns[members]
        )
        self.machine: Machine[Array] = self.networks.machine
        self._state = state
        self._load(ALL_RUNS)

    @property
    def steps(self) -> Steps:
        """The steps that the run in each row has taken."""
        return self.runs.steps[self.members]

    @abstractmethod
    def next_looks(self) -> Steps:
        """Return the next step at which each row needs a look."""

    @abstractmethod
    def look(self, due: Annotated[BoolArray, "row"]) -> None:
        """Measure the rows that are due, and act on what is found."""

    def store(self) -> None:
        """Copy the weights of the active rows to the host."""
        self._store(np.flatnonzero(self.active))

    def _load(self, rows: Selection) -> None:
        for bundle, stacks in zip(self._state, self.runs.state, strict=True):
            self.networks.write(bundle, [stack[self.members[rows]] for stack in stacks], rows)

    def _store(self, rows: IntArray) -> None:
        if len(rows) == 0:
            return
        for bundle, stacks in zip(self._state, self.runs.state, strict=True):
            for stack, values in zip(stacks, self.networks.read(bundle, rows), strict=True):
                stack[self.members[rows]] = values

    def _record(self, now: Evaluation[Array], chosen: Annotated[BoolArray, "row"]) -> None:
        rows = np.flatnonzero(chosen & ~_endings.has_diverged(now))
        _endings.record(self.runs, self.members[rows], self.networks, now, rows)

    def _end(self, now: Evaluation[Array], chosen: Annotated[BoolArray, "row"]) -> None:
        """Let runs end here, with no test of stationarity."""
        rows = np.flatnonzero(chosen)
        if len(rows):
            self.runs.status[self.members[rows]] = _endings.ending(self.p, now, rows)
            self._store(rows)
            self.active[rows] = False

    def _send_to_test(self, chosen: Annotated[BoolArray, "row"]) -> None:
        """Let runs leave, to be tested for stationarity together with others."""
        rows = np.flatnonzero(chosen)
        self.runs.awaits_test[self.members[rows]] = True
        self._store(rows)
        self.active[rows] = False

    def _merge(self, rows: IntArray, layouts: columns.Layouts) -> None:
        """Go on with fewer columns in some rows, each the mean of its samples."""
        if len(rows) == 0:
            return
        runs, members = self.runs, self.members[rows]
        collapsed = columns.counts(layouts) == self.p.K
        newly_merged = ~collapsed & (runs.merged_at[members] < 0)
        runs.collapsed_at[members[collapsed]] = runs.steps[members[collapsed]]
        runs.merged_at[members[newly_merged]] = runs.steps[members[newly_merged]]
        runs.columns[members] = layouts
        self._store(rows)
        self.networks.set_layouts(layouts, rows)
        self._load(rows)

    def _flush(self, chosen: Annotated[BoolArray, "row"]) -> None:
        """Set negligible entries to zero."""
        tiny = float(np.finfo(self.model.program.dtype).tiny)
        for bundle in self._state:
            power = _NEGLIGIBLE_WEIGHT if bundle is self.model.parameters else _NEGLIGIBLE_MOMENT
            limits: Annotated[FloatArray, "row"] = np.where(chosen, tiny**power, 0)
            entries = self.machine.storage(bundle.whole)
            is_kept = abs(entries) >= self.machine.narrowed(self.machine.upload(limits[:, None]))
            entries *= is_kept  # a masked assignment would make a GPU wait
