"""Where each run starts. numpy draws it on the host, from the run's seed alone."""

from collections.abc import Sequence

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.solvers.descent import _schedule
from collapsetheory.solvers.objective import columns, scales_of
from collapsetheory.solvers.optimisers import OPTIMISERS
from collapsetheory.solvers.results import History, Plan, Runs, Status
from collapsetheory.theory import DUFM

# The squared length of a sample's features at a fixed rate. From longer ones, the first steps of
# the paper's rate switch whole classes off.
_FEATURE_SQUARED_LENGTH = 2.7
_STATUS_DTYPE = "U16"


def state_count(plan: Plan) -> int:
    """Return how many lists of arrays like the weights a run carries, the weights included."""
    count = 1 + OPTIMISERS[plan.optimiser].moment_count
    return count + 1 if plan.automatic else count  # which adds where the present window began


def unstarted(plan: Plan, start: Sequence[FloatArray] | None) -> Runs:
    """Return the runs of a plan at step 0. `start` is the user's weights, or None."""
    p, count = plan.problems[0], len(plan.seeds)
    state = [
        [np.zeros((count, *shape), plan.dtype) for shape in plan.shapes]
        for _ in range(state_count(plan))
    ]
    for run in range(count):
        for stack, matrix in zip(state[0], _initial_weights(plan, run, start), strict=True):
            stack[run] = matrix
    return Runs(
        plan,
        losses=np.full(count, np.nan),
        status=np.full(count, Status.UNFINISHED.value, _STATUS_DTYPE),
        steps=np.zeros(count, int),
        history=History.unmeasured(_schedule.record_steps(plan), count, p.L, p.K),
        residuals=np.full(count, np.nan),
        rates=np.zeros(count) if plan.automatic else np.array(plan.rates),
        taken_back=np.zeros(count, int),
        polished_at=np.full(count, -1),
        collapsed_at=np.full(count, -1),
        merged_at=np.full(count, -1),
        columns=np.tile(np.arange(p.N), (count, 1)),
        strays=np.full((count, columns.spare_columns(p)), -1),
        state=state,
        recent=np.full((count, _schedule.CHECKS_IN_A_WINDOW), np.nan),
        caution=np.ones(count),
        clock=np.zeros(count),
        next_test=np.zeros(count, int),
        awaits_test=np.zeros(count, bool),
    )


def _initial_weights(plan: Plan, run: int, start: Sequence[FloatArray] | None) -> list[FloatArray]:
    p, rng = plan.problems[run], np.random.default_rng(plan.seeds[run])
    noise = [rng.standard_normal(shape) for shape in plan.shapes]
    if start is not None:
        weights = _perturbed(start, noise, plan.perturbation)
    elif plan.automatic:
        weights = _gaussian(p, noise, p.K / p.N, scales_of(p, plan.widths).start_sizes)
    else:
        sizes = np.ones(p.L + 1)
        if p.architecture.residual:  # all blocks together then add about the features' own length
            sizes[1:-1] = 1 / p.L**2
        if p.layer_norm:  # which gives the last features the squared length of their width
            sizes[-1] = 1 / plan.widths[-1]
        weights = _gaussian(p, noise, _FEATURE_SQUARED_LENGTH, sizes)
    if p.nonnegative:
        weights[0] = np.abs(weights[0])
    return weights


def _perturbed(
    start: Sequence[FloatArray], noise: Sequence[FloatArray], perturbation: float
) -> list[FloatArray]:
    """The user's weights, plus noise relative to each array's root mean square."""
    weights = []
    for given, entries in zip(start, noise, strict=True):
        size = float(np.sqrt(np.mean(given**2))) or 1.0
        weights.append(given.reshape(entries.shape) + perturbation * size * entries)
    return weights


def _gaussian(
    p: DUFM, noise: Sequence[FloatArray], squared_length: float, sizes: FloatArray
) -> list[FloatArray]:
    """Independent entries, and biases of zero.

    On average a sample has `squared_length` times its size, and each layer multiplies that by its
    own size.
    """
    features, *hidden, classifier = noise[: p.L + 1]
    gain = 2 / (1 + p.architecture.slope**2)  # the activation shrinks half of the entries
    factors = [
        features * np.sqrt(squared_length / len(features)),
        *(W * np.sqrt(gain / W.shape[1]) for W in hidden),
        classifier * np.sqrt(1 / classifier.shape[1]),
    ]
    weights = [matrix * np.sqrt(size) for matrix, size in zip(factors, sizes, strict=True)]
    return weights + [np.zeros_like(bias) for bias in noise[p.L + 1 :]]
