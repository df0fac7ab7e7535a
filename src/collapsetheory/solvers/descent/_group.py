"""Taking one group of runs to their end, on one thread or one GPU."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

import numpy as np

from collapsetheory._core.arrays import IntArray
from collapsetheory.solvers.descent import _polish
from collapsetheory.solvers.descent._automatic import AutomaticBatch
from collapsetheory.solvers.descent._batch import Batch
from collapsetheory.solvers.descent._fixed_rate import FixedRateBatch
from collapsetheory.solvers.engine import Array, Backend
from collapsetheory.solvers.objective import ModelShape, columns
from collapsetheory.solvers.results import Runs, Status

SECONDS_BETWEEN_REPORTS = 30
_SECONDS_WITHOUT_LISTENING = 0.2  # how long a request to stop may go unheard


@dataclass(frozen=True)
class Listener:
    """What a group hears from its job, and what it tells it.

    Attributes:
        stop: Once it is set, the group returns with its runs unfinished.
        count_steps: Is told how many run-steps were just taken.
        report: Is called now and then, when the group's runs are consistent and fit to be saved.
    """

    stop: threading.Event
    count_steps: Callable[[int], None]
    report: Callable[[], None]


class Group(Generic[Array]):
    """Trains all the runs that it is given, in place.

    It works in rounds. The runs train until each has ended or awaits its test. Then those are
    tested together, and the ones that fail train on.
    """

    def __init__(self, runs: Runs, backend: Backend[Array], listener: Listener) -> None:
        self._runs = runs
        self._backend: Backend[Array] = backend
        self._listener = listener
        self._reported = time.monotonic()

    @np.errstate(all="ignore")  # a run may diverge, or vanish
    def finish(self) -> None:
        """Return when every run has ended, or when asked to stop."""
        runs, stop = self._runs, self._listener.stop
        while (runs.status == Status.UNFINISHED).any() and not stop.is_set():
            if len(self._training):
                self._train()
            else:
                self._test()

    @property
    def _training(self) -> IntArray:
        return np.flatnonzero((self._runs.status == Status.UNFINISHED) & ~self._runs.awaits_test)

    def _train(self) -> None:
        """Train on one set of machines, until smaller ones would do."""
        runs = self._runs
        kind = AutomaticBatch if runs.plan.automatic else FixedRateBatch
        batches: list[Batch[Array]] = [
            kind(runs, members, shape, self._backend)
            for members, shape in self._by_size(self._training)
        ]
        for batch in batches:
            if (batch.steps == 0).any():
                batch.look(batch.steps == 0)
        work = sum(len(batch.members) * batch.model.shape.work for batch in batches)
        if self._is_worth_going_on(work):
            self._step_and_look(batches, work)
        for batch in batches:
            batch.store()

    def _step_and_look(self, batches: list[Batch[Array]], work: int) -> None:
        advance = self._backend.stepper([batch.machine for batch in batches])
        longest = max(int(_SECONDS_WITHOUT_LISTENING * self._backend.work_a_second / work), 1)
        columns_in_use = self._columns_in_use()
        while not self._listener.stop.is_set():
            looks = [batch.next_looks() for batch in batches]
            waits = [
                (at - batch.steps)[batch.active] for batch, at in zip(batches, looks, strict=True)
            ]
            steps = int(np.concatenate(waits).min(initial=longest))
            advance(steps)
            training = self._training
            self._runs.steps[training] += steps
            self._listener.count_steps(steps * len(training))

            looked = False
            for batch, at in zip(batches, looks, strict=True):
                due = batch.active & (batch.steps == at)
                if due.any():
                    batch.look(due)
                    looked = True
            if looked and time.monotonic() > self._reported + SECONDS_BETWEEN_REPORTS:
                self._report(batches)
            if self._columns_in_use() < columns_in_use:
                columns_in_use = self._columns_in_use()
                if not self._is_worth_going_on(work):
                    return

    def _test(self) -> None:
        runs = self._runs
        polishes = [
            _polish.Polish(runs, members, shape, self._backend)
            for members, shape in self._by_size(np.flatnonzero(runs.awaits_test))
        ]
        advance = self._backend.stepper([polish.machine for polish in polishes])
        for stage in range(_polish.STAGES):
            if self._listener.stop.is_set():
                return
            for polish in polishes:
                polish.set_stage(stage)
            advance(_polish.stage_steps(runs.plan))
        for polish in polishes:
            polish.conclude()

    def _report(self, batches: list[Batch[Array]]) -> None:
        for batch in batches:
            batch.store()
        self._listener.report()
        self._reported = time.monotonic()

    def _columns_in_use(self) -> int:
        """It falls whenever a run leaves or merges samples."""
        return int(columns.counts(self._runs.columns[self._training]).sum())

    def _is_worth_going_on(self, work: int) -> bool:
        """Whether machines with this much work in a step still suit the runs that are left."""
        needed = sum(len(members) * shape.work for members, shape in self._by_size(self._training))
        return needed > 0 and work < self._backend.rebuild_gain * max(
            needed, self._backend.idle_work
        )

    def _by_size(self, members: IntArray) -> list[tuple[IntArray, ModelShape]]:
        """Divide runs into sets with similar numbers of columns, each with the shape it needs."""
        plan, p = self._runs.plan, self._runs.plan.problems[0]
        counts = columns.counts(self._runs.columns[members])
        sizes = np.floor(np.log(counts / p.K) / np.log(self._backend.widest_mix))
        weighted = plan.shortcut and p.N > p.K
        sets = []
        for size in np.unique(sizes):
            chosen = sizes == size
            shape = ModelShape(p, plan.widths, int(counts[chosen].max()), weighted)
            sets.append((members[chosen], shape))
        return sets
