"""The polish, and the test of whether a run has reached a minimum.

A minimum lies on many ReLU kinks, where no gradient is small, and descent chatters around it at a
height in proportion to its rate. The polish goes on in float64 while that rate falls, so the
chatter dies out inside the same basin. At the last rate the gradients are averaged. That mean is a
convex combination of gradients from a tiny ball, so it is small only at a point that is stationary
in the sense of Goldstein (1977), on kinks or not.

An automatic run keeps its polish. For a run at a fixed rate it is a test, on a copy.
"""

from typing import Annotated, Generic

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory._core.ranks import rank_of
from collapsetheory.solvers.descent import _endings, _free_factors
from collapsetheory.solvers.engine import Array, Backend, Machine
from collapsetheory.solvers.objective import (
    Balance,
    Evaluation,
    LoadedNetworks,
    Model,
    ModelShape,
    evaluate,
)
from collapsetheory.solvers.optimisers import Nesterov
from collapsetheory.solvers.results import Plan, Runs
from collapsetheory.theory import DUFM

# The polish has stages of equal length. The rate falls in the first ones, and then holds.
COOLING_STAGES = 30
AVERAGING_STAGES = 20
STAGES = COOLING_STAGES + AVERAGING_STAGES
_STAGE_STEPS = 100
_STAGE_STEPS_OF_A_TEST = 40
_LARGEST_SHARE_OF_THE_STEPS = 1 / 4
_COOLING = 1e-3  # the last rate, over the first
_MOMENTUM = 0.99
_AVERAGING_TIMES = 8  # memories of the running means in the averaging stages: the rest is forgotten

_STATIONARY = 1e-3  # the mean gradient at a minimum, over the decay's own pull
_STATIONARY_IF_CREEPING = 3e-5  # a bias that grows for ever stays above this for 300,000 steps
_PERFECT = 1e-6  # a fit this close to the least, as a share of the loss's floor, needs no test
_CHATTER = 3e-4  # the share of its loss that the polish may take off a run at a fixed rate
_RETRY = 1.5  # after a failed test, a run's steps grow by this factor before the next


def stage_steps(plan: Plan) -> int:
    """Return the steps in each stage."""
    if not plan.automatic:
        return _STAGE_STEPS_OF_A_TEST
    return max(min(_STAGE_STEPS, int(_LARGEST_SHARE_OF_THE_STEPS * plan.steps / STAGES)), 1)


def step_count(plan: Plan) -> int:
    """Return the steps of a whole polish. They count among those of an automatic run."""
    return STAGES * stage_steps(plan)


def latest_start(plan: Plan) -> int:
    """Return the last step at which an automatic run's polish can begin. It may be negative."""
    return plan.steps - step_count(plan)


class Polish(Generic[Array]):
    """The polish of some runs on one machine. Call `set_stage` before each stage's steps."""

    def __init__(
        self, runs: Runs, members: IntArray, shape: ModelShape, backend: Backend[Array]
    ) -> None:
        self._runs = runs
        self._members = members
        self._model = model = Model(backend.new_program("float64"), shape)
        self._optimiser = Nesterov(model.program, model.parameters, model.gradient)
        model.differentiate()
        self._balance: Balance[Array] = Balance(model)
        self._write_running_means()
        self._optimiser.update()
        model.project()

        problems = [runs.plan.problems[run] for run in members.tolist()]
        self._networks: LoadedNetworks[Array] = LoadedNetworks(
            model, backend, problems, runs.columns[members]
        )
        self.machine: Machine[Array] = self._networks.machine
        self._load_weights()
        self._balance.attach(self._networks)
        self.machine.write(self._optimiser.momentum, 0.0)
        self._first_rates = self._balance.safe_rates() * runs.caution[members]
        self.machine.write(self._optimiser.momentum, _MOMENTUM)

    def set_stage(self, stage: int) -> None:
        """Set the rate of a stage, counted from 0."""
        cooled = _COOLING ** min(stage / COOLING_STAGES, 1)
        self._optimiser.set_rates(self.machine, self._first_rates * cooled)

    def conclude(self) -> None:
        """End the runs that passed or have no steps left, and send the others back to training."""
        runs, members, plan = self._runs, self._members, self._runs.plan
        polished = evaluate(self._networks, self._model.parameters)
        passed = self._is_stationary(polished)
        steps = runs.steps[members]
        if plan.automatic:
            final = polished
            is_last = steps == latest_start(plan)
        else:
            self._load_weights()
            final = evaluate(self._networks, self._model.parameters)
            passed &= _agrees(self._model.shape.p, final, polished)
            is_last = steps == plan.steps

        runs.awaits_test[members] = False
        runs.next_test[members] = np.ceil(_RETRY * steps)
        ends = passed | is_last
        if plan.automatic:
            ends &= ~_endings.has_diverged(polished)
        self._end(final, np.flatnonzero(ends), passed)

    def _write_running_means(self) -> None:
        """Average the gradients twice over, so that the weights rise and fall smoothly."""
        program, gradient = self._model.program, self._model.gradient
        share = min(_AVERAGING_TIMES / (AVERAGING_STAGES * stage_steps(self._runs.plan)), 1)
        old, new = program.scalar(1 - share), program.scalar(share)
        rough = program.like(gradient)
        self._mean_gradient = program.like(gradient)
        program.combine(rough.whole, old, rough.whole, new, gradient.whole)
        program.combine(self._mean_gradient.whole, old, self._mean_gradient.whole, new, rough.whole)

    def _load_weights(self) -> None:
        weights = [stack[self._members] for stack in self._runs.state[0]]
        self._networks.write(self._model.parameters, weights)

    def _is_stationary(self, polished: Evaluation[Array]) -> Annotated[BoolArray, "row"]:
        """Follow the mean gradient for one unit of the decay's time, and see what it changes."""
        machine, model = self.machine, self._model
        theta = machine.storage(model.parameters.whole)
        flow = machine.storage(self._mean_gradient.whole)
        flow /= machine.upload(self._paces(polished)[:, None])
        ahead = model.gradient  # which no step needs any more
        machine.storage(ahead.whole)[...] = theta - flow
        if model.shape.p.nonnegative:  # a gradient that the constraint blocks does not count
            features = machine.view(ahead.parts[0])
            features[...] = features.clip(min=0)
        flow[...] = theta - machine.storage(ahead.whole)

        norms = self._balance.norms
        residuals: FloatArray = norms(self._mean_gradient) / norms(model.parameters)
        self._runs.residuals[self._members] = residuals
        later = evaluate(self._networks, ahead)
        steady = _endings.ranks_are_steady(polished.singular_values(), later.singular_values())
        p = model.shape.p
        may_creep = _free_factors.may_creep(p, polished)
        limits = np.where(may_creep, _STATIONARY_IF_CREEPING, _STATIONARY)
        is_stationary = steady & (residuals <= limits)
        floors = _free_factors.loss_floors(p, polished)
        is_perfect = _free_factors.avoidable_losses(p, polished) < _PERFECT * floors
        return (is_stationary | is_perfect) & ~_free_factors.has_no_minimum(p, polished)

    def _paces(self, polished: Evaluation[Array]) -> Annotated[FloatArray, "row"]:
        """The decay against whose pull a gradient is measured.

        A free factor feels none, and makes any gradient look small by growing. Such a run gets the
        decay at which its squared length would cost all the loss that it could still lose.
        """
        p = self._model.shape.p
        floors = _free_factors.loss_floors(p, polished)
        at_stake = _free_factors.avoidable_losses(p, polished) + floors
        of_free_runs = at_stake / self._balance.norms(self._model.parameters) ** 2
        is_free = _free_factors.has_free_factor(p, polished)
        return np.where(is_free, of_free_runs, self._balance.common_decays)

    def _end(self, final: Evaluation[Array], rows: IntArray, passed: BoolArray) -> None:
        if len(rows) == 0:
            return
        runs, members = self._runs, self._members[rows]
        if runs.plan.automatic:
            runs.polished_at[members] = runs.steps[members]
            runs.steps[members] += step_count(runs.plan)
            weights = self._networks.read(self._model.parameters, rows)
            for stack, values in zip(runs.state[0], weights, strict=True):
                stack[members] = values
        runs.status[members] = _endings.ending(self._model.shape.p, final, rows, passed)
        _endings.record(runs, members, self._networks, final, rows)


def _agrees(
    p: DUFM, run: Evaluation[Array], polished: Evaluation[Array]
) -> Annotated[BoolArray, "row"]:
    """Whether a run has the loss and the ranks of the point that the polish took it to."""
    same_ranks = rank_of(run.singular_values()) == rank_of(polished.singular_values())
    chatter = _CHATTER * (polished.loss + _free_factors.loss_floors(p, polished))
    return np.asarray(same_ranks.all(axis=1) & (run.loss <= polished.loss + chatter))
