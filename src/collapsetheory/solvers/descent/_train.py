"""`train`: from a user's arguments to finished runs."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from numpy.typing import ArrayLike

from collapsetheory._core.checks import choice, flag, number, positive, whole
from collapsetheory._core.devices import DeviceChoice, choose_device
from collapsetheory._core.files import StrPath, reserved
from collapsetheory.solvers.descent import _settings
from collapsetheory.solvers.descent._job import (
    AUTOMATIC_STEPS,
    FIXED_RATE_STEPS,
    TrainingJob,
    resumed,
)
from collapsetheory.solvers.descent._starts import unstarted
from collapsetheory.solvers.engine import DType
from collapsetheory.solvers.optimisers import OPTIMISERS, GradientDescent, Nesterov
from collapsetheory.solvers.results import Plan, Runs
from collapsetheory.theory import DUFM, Solution


def train(
    p: DUFM | Sequence[DUFM],
    width: int | None = None,
    runs: int | None = None,
    steps: int | None = None,
    lr: float | Sequence[float] | None = None,
    seed: int | Sequence[int] = 0,
    *,
    optimiser: str = "gd",
    dtype: DType = "float32",
    start: Solution | Sequence[ArrayLike] | None = None,
    perturbation: float = 0.0,
    tolerance: float | None = None,
    shortcut: bool = True,
    records: int = 50,
    device: DeviceChoice = None,
    checkpoint: StrPath | None = None,
    progress: bool = False,
) -> Runs:
    """Minimise a problem's objective by full-batch descent, in many runs at once.

    By default each run chooses its own rate and momentum, and stops at a minimum. With `lr`, or
    with another optimiser, it takes plain steps, such as θ ← θ − lr ∇F.

    Args:
        p: The problem, or one for each run. They may differ only in their decays.
        width: Neurons in each layer. The default is the start's, the problem's, or max(30, 2K).
        runs: How many. The default is the length of the lists given, or 1.
        steps: The most that a run takes. The default is 300,000, or 100,000 at a fixed rate.
        lr: A fixed rate, or one for each run.
        seed: Run i starts from ``seed + i``. A list gives each run's own.
        optimiser: "gd", "momentum", "nesterov" or "adam". Without `lr`, the last three have the
            rates 0.05, 0.05 and 0.003.
        dtype: "float32" or "float64".
        start: Weights ``[H1, W1, ..., WL]`` or a solution, in place of a random start.
        perturbation: Gaussian noise added to `start`, relative to each array's root mean square.
        tolerance: Once a run's loss is flat to this share, test it, and stop it if it converged.
        shortcut: Let one column of H1 stand for samples that have come to coincide.
        records: The most entries of the history.
        device: The default is a GPU if there is one.
        checkpoint: A file that is written every 30 seconds, on interruption and at the end. If it
            exists, training goes on from it.
        progress: Show a progress bar.

    Examples:
        >>> runs = train(DUFM(L=1, K=4, weight_decay=0.05), runs=2)
        >>> runs.losses.round(6), runs.status.tolist()
        (array([0.18, 0.18]), ['converged', 'converged'])
    """
    rule = OPTIMISERS[choice("optimiser", optimiser, OPTIMISERS)]
    automatic = lr is None and rule is GradientDescent
    problems = _settings.listed(p)
    seeds = _settings.listed(seed)
    rates = _settings.listed(rule.default_rate if lr is None else lr)
    count = _settings.run_count(runs, p=problems, seed=seeds, lr=rates)
    each_problem = _settings.checked_problems(problems, count)
    widths, weights = _settings.checked_start(each_problem[0], width, start)
    if steps is None:
        steps = AUTOMATIC_STEPS if automatic else FIXED_RATE_STEPS

    plan = Plan(
        problems=each_problem,
        seeds=_settings.checked_seeds(seeds, count),
        rates=() if automatic else _settings.checked_rates(rates, count),
        widths=widths,
        steps=whole("steps", steps, 0, _settings.MAX_STEPS),
        optimiser=Nesterov.name if automatic else rule.name,
        dtype=_settings.checked_dtype(dtype),
        tolerance=None if tolerance is None else positive("tolerance", tolerance),
        shortcut=flag("shortcut", shortcut),
        records=whole("records", records, 2, _settings.MAX_RECORDS),
        perturbation=number("perturbation", perturbation, 0),
        start=_settings.digest(weights),
    )
    _settings.check_plan(plan)
    where = choose_device(device)

    path = Path(checkpoint) if checkpoint else None
    with reserved(path) if path else nullcontext():
        result = resumed(plan, path) if path and path.exists() else unstarted(plan, weights)
        TrainingJob(result, path, progress).finish(where)
    return result
