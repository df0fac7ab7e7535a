"""Training at the user's rate: the optimiser's plain steps, which looks only observe."""

from typing import Annotated

import numpy as np

from collapsetheory._core.arrays import BoolArray, IntArray
from collapsetheory.solvers.descent import _endings, _free_factors
from collapsetheory.solvers.descent._batch import Batch
from collapsetheory.solvers.descent._schedule import CHECK, CHECKS_IN_A_WINDOW, Steps, next_multiple
from collapsetheory.solvers.engine import Array, Backend
from collapsetheory.solvers.objective import Evaluation, Model, ModelShape, columns, evaluate
from collapsetheory.solvers.optimisers import OPTIMISERS, Optimiser
from collapsetheory.solvers.results import Runs

_FLAT = 1e-4  # without a tolerance: the share of itself by which the loss may move in a window
_SUSPICIOUS_NORM = 1e6  # a run with a larger squared norm is probably diverging
_STRAY_SEARCH = 5 * CHECK  # the steps between searches for stray samples, which are costly


class FixedRateBatch(Batch[Array]):
    """Runs of any optimiser, each at one rate throughout."""

    def __init__(
        self, runs: Runs, members: IntArray, shape: ModelShape, backend: Backend[Array]
    ) -> None:
        model = Model(backend.new_program(runs.plan.dtype), shape)
        rule = OPTIMISERS[runs.plan.optimiser]
        optimiser: Optimiser = rule(model.program, model.parameters, model.gradient)
        model.differentiate()
        optimiser.update()
        model.project()
        state = [model.parameters, *optimiser.moments]
        Batch.__init__(self, runs, members, model, state, backend)
        optimiser.set_rates(self.machine, runs.rates[members])
        optimiser.resume(self.machine, self.steps)

    def next_looks(self) -> Steps:
        steps, records = self.steps, self.runs.history.steps
        next_records = records.take(np.searchsorted(records, steps, side="right"), mode="clip")
        return np.minimum(next_multiple(steps, CHECK), next_records)

    def look(self, due: Annotated[BoolArray, "row"]) -> None:
        steps, records = self.steps, self.runs.history.steps
        checked = due & (steps % CHECK == 0)
        recorded = due & (records.take(np.searchsorted(records, steps), mode="clip") == steps)
        if checked.any():
            self._flush(checked)
        if not (recorded.any() or self._could_act(checked)):
            return
        now = evaluate(self.networks, self.model.parameters)
        ends, tested = self._leaving(now, due, checked)
        self._record(now, recorded | ends)
        self._end(now, ends)
        self._send_to_test(tested)
        self._take_shortcuts(now, checked & self._may_collapse())

    def _could_act(self, checked: Annotated[BoolArray, "row"]) -> bool:
        """Whether a check can lead to anything. Small runs would spend most of their time in it."""
        plan = self.runs.plan
        in_last_window = self.steps > plan.steps - CHECK * CHECKS_IN_A_WINDOW
        if plan.tolerance or (checked & (in_last_window | self._may_collapse())).any():
            return True
        weights = self.machine.storage(self.model.parameters.whole)
        norms = self.machine.download((weights * weights).sum(1))
        return bool((checked & ~(norms < _SUSPICIOUS_NORM)).any())

    def _leaving(
        self,
        now: Evaluation[Array],
        due: Annotated[BoolArray, "row"],
        checked: Annotated[BoolArray, "row"],
    ) -> tuple[BoolArray, BoolArray]:
        """Return which rows end here, and which have settled and are to be tested."""
        runs, plan, steps = self.runs, self.runs.plan, self.steps
        slots = steps // CHECK % CHECKS_IN_A_WINDOW
        runs.recent[self.members[checked], slots[checked]] = now.loss[checked]
        spread = np.ptp(np.column_stack([runs.recent[self.members], now.loss]), axis=1)
        floors = _free_factors.loss_floors(self.p, now)
        flat = spread <= (plan.tolerance or _FLAT) * (now.loss + floors)
        zero = _endings.is_zero(self.p, now)
        settled = flat & _endings.is_balanced(self.p, now) & ~zero

        last = due & (steps == plan.steps)
        may_stop = checked & (plan.tolerance is not None)
        diverged = due & _endings.has_diverged(now)
        tested = settled & ~diverged & (last | (may_stop & (steps >= runs.next_test[self.members])))
        vanished = may_stop & flat & _endings.stays_zero(self.p, now)
        return (diverged | last | vanished) & ~tested, tested

    def _may_collapse(self) -> Annotated[BoolArray, "row"]:
        has_shortcut = self.runs.plan.shortcut and self.p.N > self.p.K
        return self.active & (self.runs.collapsed_at[self.members] < 0) & has_shortcut

    def _take_shortcuts(self, now: Evaluation[Array], chosen: Annotated[BoolArray, "row"]) -> None:
        """Merge the samples of rows that have collapsed, or have but for a few samples."""
        worst = now.dnc1.max(axis=1)
        collapsed = chosen & (worst <= columns.COLLAPSED)
        if self.p.layer_norm and collapsed.any():  # samples of other lengths take other steps
            rows = np.flatnonzero(collapsed)
            features = self.networks.features(self.model.parameters, rows)
            layouts = np.tile(self.p.labels, (len(rows), 1))
            collapsed[rows] = columns.coincide(self.p, features, layouts)
        rows = np.flatnonzero(collapsed)
        self._merge(rows, np.tile(self.p.labels, (len(rows), 1)))

        unmerged = self.runs.merged_at[self.members] < 0
        searched = chosen & ~collapsed & unmerged & (self.steps % _STRAY_SEARCH == 0)
        rows = np.flatnonzero(searched & (worst < columns.NEARLY_COLLAPSED))
        if len(rows) and columns.spare_columns(self.p):
            features = self.networks.features(self.model.parameters, rows)
            strays, others_collapsed = columns.find_strays(self.p, features)
            rows, strays = rows[others_collapsed], strays[others_collapsed]
            self.runs.strays[self.members[rows]] = strays
            self._merge(rows, columns.with_strays(self.p, strays))
