"""Training with no rate given: gradient descent with momentum, which steers itself.

Each run descends in the coordinates of `Balance`, at the rate that its own sharpness allows, and
with a momentum that rises towards 1. A heavy decay is turned on gradually. A stretch of steps that
blows up is taken back. When a run has all but stopped moving, it leaves for `_polish.py`.

Nothing here knows any solution.
"""

from typing import Annotated

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory.solvers.descent import _endings, _free_factors, _polish, _schedule
from collapsetheory.solvers.descent._batch import Batch
from collapsetheory.solvers.descent._schedule import Steps
from collapsetheory.solvers.engine import Array, Backend, Bundle
from collapsetheory.solvers.objective import (
    Balance,
    Evaluation,
    Model,
    ModelShape,
    columns,
    evaluate,
)
from collapsetheory.solvers.optimisers import Nesterov
from collapsetheory.solvers.results import Runs

# At step t, the friction 1 − β is _FRICTION / (t + _FRICTION_DELAY). A direction that has stopped
# drifting then dies out as t^-10, and ever flatter valleys are crossed as time goes on.
_FRICTION = 20
_FRICTION_DELAY = 200

# Networks vanish from a mean decay of about 1 / (L K). A random start is far costlier than a
# trained network, and vanishes sooner. So it begins at this share of that decay, which then doubles
# every so many steps until it is the problem's.
_FIRST_DECAY = 0.02
_DOUBLING_STEPS = 500
_LEAST_DOUBLINGS = 20  # that a short job has room for

_BLOW_UP = 1.2  # a stretch that multiplies the loss by more is taken back
_CAUTION_AFTER_BLOW_UP = 0.5
_RECOVERY = 1.05  # of the rate after that, with each good stretch

# A run is polished once a window's mean gradient, over the decay's own pull, is below this times
# its steps and K. So a small problem gets time to settle fully, but a large one that creeps along a
# flat valley is not kept for ever.
_STILL = 1e-10
_WORTH_MERGING = 0.7  # the share of its columns that a run must come down to


class AutomaticBatch(Batch[Array]):
    """Runs that choose their own rates."""

    def __init__(
        self, runs: Runs, members: IntArray, shape: ModelShape, backend: Backend[Array]
    ) -> None:
        model = Model(backend.new_program(runs.plan.dtype), shape)
        self._optimiser = Nesterov(model.program, model.parameters, model.gradient)
        model.differentiate()
        self._balance: Balance[Array] = Balance(model)
        self._optimiser.update()
        model.project()
        self._velocity = self._optimiser.moments[0]
        self._window_start = model.program.like(model.parameters)
        self._last_good = model.program.like(model.parameters)
        self._last_good_velocity = model.program.like(model.parameters)
        state = [model.parameters, self._velocity, self._window_start]
        Batch.__init__(self, runs, members, model, state, backend)
        self._balance.attach(self.networks)

        self._last_steps = self.steps
        self._last_losses = np.zeros(len(members))
        self._remember(evaluate(self.networks, model.parameters), self.active)
        self._apply_settings()

    def next_looks(self) -> Steps:
        steps, plan = self.steps, self.runs.plan
        latest = _polish.latest_start(plan)
        deadlines = np.where(steps < latest, latest, plan.steps)
        return np.minimum(
            _schedule.next_multiple(steps, _schedule.automatic_gaps(steps)), deadlines
        )

    def store(self) -> None:
        """Store the last look's state, as the steps since then may yet be taken back."""
        self._go_back(self.active)
        self.runs.steps[self.members[self.active]] = self._last_steps[self.active]
        super().store()

    def look(self, due: Annotated[BoolArray, "row"]) -> None:
        self._flush(due)
        now = self._take_back_blow_ups(due)
        self._record(now, due & np.isin(self.steps, self.runs.history.steps))
        self._judge_windows(now, due & _schedule.ends_a_window(self.steps))
        last_chance = (self.steps == _polish.latest_start(self.runs.plan)) & (self.steps > 0)
        self._send_to_test(due & self.active & last_chance)
        self._end(now, due & self.active & (self.steps == self.runs.plan.steps))
        going_on = due & self.active
        if going_on.any():
            self._merge_coinciding_samples(now, going_on)
            self._remember(now, going_on)
            self._choose_rates(going_on)

    def _take_back_blow_ups(self, due: Annotated[BoolArray, "row"]) -> Evaluation[Array]:
        """Undo the stretches that blew up, and return a look at the networks after that."""
        runs, members = self.runs, self.members
        now = evaluate(self.networks, self.model.parameters)
        factors = self._decay_factors(self._last_steps)
        allowed = _BLOW_UP * (self._last_losses + _free_factors.loss_floors(self.p, now))
        blew_up = due & ~(now.fit + factors * now.penalty <= allowed)
        good = due & ~blew_up

        # Momentum multiplies the rate by 1 / friction, and the decay sets the unit of time.
        decays = self._balance.common_decays
        pace = runs.rates[members] * factors * decays / _friction(self._last_steps)
        runs.clock[members[good]] += (pace * (self.steps - self._last_steps))[good]
        runs.caution[members[good]] = np.minimum(_RECOVERY * runs.caution[members[good]], 1)
        if not blew_up.any():
            return now
        runs.caution[members[blew_up]] *= _CAUTION_AFTER_BLOW_UP
        runs.taken_back[members[blew_up]] += 1
        self._go_back(blew_up)
        self.machine.storage(self._velocity.whole)[np.flatnonzero(blew_up)] = 0
        return evaluate(self.networks, self.model.parameters)

    def _judge_windows(self, now: Evaluation[Array], chosen: Annotated[BoolArray, "row"]) -> None:
        """Let the runs leave that have vanished or stopped moving, and begin the next window."""
        if not chosen.any():
            return
        runs, steps = self.runs, self.steps
        window = _schedule.window_lengths(steps)
        at_full_decay = chosen & (self._decay_factors(np.maximum(steps - window, 0)) == 1)
        vanished = at_full_decay & (steps > 0) & _endings.stays_zero(self.p, now)
        self._record(now, vanished)
        self._end(now, vanished)

        in_time = (steps > runs.next_test[self.members]) & (steps < _polish.latest_start(runs.plan))
        leaving = self._have_stopped(now, at_full_decay & self.active & in_time)

        self._copy(self._window_start, self.model.parameters, chosen)
        runs.clock[self.members[chosen]] = 0
        self._send_to_test(leaving)

    def _have_stopped(self, now: Evaluation[Array], chosen: BoolArray) -> BoolArray:
        """Whether a run hardly moved in its window, and its ranks held.

        The way that it went, over the clock, is the mean of its gradients. Their jumps across kinks
        cancel in that mean, so it vanishes at a minimum although no single gradient does.
        """
        if not chosen.any():
            return chosen
        machine, model = self.machine, self.model
        travel = model.gradient  # which the next step overwrites anyway
        start, end = (machine.storage(x.whole) for x in (self._window_start, model.parameters))
        machine.storage(travel.whole)[...] = end - start
        speeds = self._balance.norms(travel) / self.runs.clock[self.members]
        still = _STILL * self.p.K * self.steps * self._balance.norms(model.parameters)
        stopped = chosen & (speeds <= still)
        tolerance = self.runs.plan.tolerance
        if not (stopped.any() or tolerance):
            return stopped
        before = evaluate(self.networks, self._window_start)
        if tolerance:
            stopped |= chosen & (np.abs(before.loss - now.loss) <= tolerance * now.loss)
        rows = np.flatnonzero(stopped)
        stopped[rows] = _endings.ranks_are_steady(
            before.singular_values(rows), now.singular_values(rows)
        )
        return stopped

    def _merge_coinciding_samples(self, now: Evaluation[Array], chosen: BoolArray) -> None:
        counts = columns.counts(self.networks.layouts)
        may_merge = chosen & (counts > self.p.K) & (now.dnc1[:, 0] < columns.NEARLY_COLLAPSED)
        rows = np.flatnonzero(may_merge)
        if len(rows) == 0 or not self.runs.plan.shortcut:
            return
        features = self.networks.features(self.model.parameters, rows)
        layouts = columns.find_clusters(self.p, self.p.architecture.normalised(features.mT).mT)
        found = columns.counts(layouts)
        worthwhile = (found <= _WORTH_MERGING * counts[rows]) | (found == self.p.K)
        self._merge(rows[worthwhile], layouts[worthwhile])

    def _choose_rates(self, chosen: Annotated[BoolArray, "row"]) -> None:
        machine, members = self.machine, self.members[chosen]
        factors = self._decay_factors(self.steps)
        velocity = machine.storage(self._velocity.whole)
        kept = machine.narrowed(velocity)
        self.networks.scale_decays(factors)
        self._optimiser.set_rates(machine, 0.0)
        machine.write(self._optimiser.momentum, 0.0)
        self._balance.adapt(np.flatnonzero(chosen))
        safe = self._balance.safe_rates(factors)
        velocity[...] = kept
        self.runs.rates[members] = self.runs.caution[members] * safe[chosen]
        self._apply_settings()

    def _apply_settings(self) -> None:
        """Give the machine the rate, momentum and decay that each run got at its last look."""
        self._optimiser.set_rates(self.machine, self.runs.rates[self.members])
        self.machine.write(self._optimiser.momentum, 1 - _friction(self._last_steps))
        self.networks.scale_decays(self._decay_factors(self._last_steps))

    def _decay_factors(self, steps: Steps) -> Annotated[FloatArray, "row"]:
        """The share of its decays that each run uses. A start that the user gave uses all."""
        plan = self.runs.plan
        if plan.start:
            return np.ones(len(steps))
        first = _FIRST_DECAY / (self.p.L * self.p.K * self._balance.common_decays)
        doubling_steps = min(_DOUBLING_STEPS, max(plan.steps, 1) / _LEAST_DOUBLINGS)
        return np.asarray(np.exp2(np.minimum(np.log2(first) + steps / doubling_steps, 0)))

    def _remember(self, now: Evaluation[Array], chosen: Annotated[BoolArray, "row"]) -> None:
        """Make the present state the one to go back to."""
        self._copy(self._last_good, self.model.parameters, chosen)
        self._copy(self._last_good_velocity, self._velocity, chosen)
        losses = now.fit + self._decay_factors(self.steps) * now.penalty
        self._last_losses[chosen] = losses[chosen]
        self._last_steps[chosen] = self.steps[chosen]

    def _go_back(self, chosen: Annotated[BoolArray, "row"]) -> None:
        self._copy(self.model.parameters, self._last_good, chosen)
        self._copy(self._velocity, self._last_good_velocity, chosen)

    def _copy(self, target: Bundle, source: Bundle, chosen: Annotated[BoolArray, "row"]) -> None:
        rows = np.flatnonzero(chosen)
        self.machine.storage(target.whole)[rows] = self.machine.storage(source.whole)[rows]


def _friction(steps: Steps) -> Annotated[FloatArray, "run"]:
    return _FRICTION / (steps + _FRICTION_DELAY)
