"""Training: splitting the runs into batches, keeping them in step, and checkpoints."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from collapsetheory._core.devices import choose_device
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath, output_folder
from collapsetheory.solvers.descent._batch import CHECK, WINDOW, Batch, column_counts
from collapsetheory.solvers.descent._optimisers import STATE_SIZES
from collapsetheory.solvers.descent._plan import Plan, planned
from collapsetheory.solvers.descent._runs import History, Runs, Status
from collapsetheory.solvers.descent._shortcut import spare_columns
from collapsetheory.theory import DUFM

_SAVE_EVERY = 30  # seconds
_HOST_BYTES = 2**30  # of working memory on a CPU
_CACHE_BYTES = 6 * 2**20  # of one batch, for each CPU thread


def train(
    p: DUFM | Sequence[DUFM],
    width: int | None = None,
    runs: int | None = None,
    steps: int = 100_000,
    lr: float | Sequence[float] | None = None,
    seed: int | Sequence[int] = 0,
    *,
    optimiser: str = "gd",
    dtype: str = "float32",
    start: Any = None,
    perturbation: float = 0.0,
    tolerance: float | None = None,
    shortcut: bool = True,
    records: int = 50,
    device: str | None = None,
    checkpoint: StrPath | None = None,
    progress: bool = False,
) -> Runs:
    """Minimise a problem's objective by full-batch descent, in many runs at once.

    Args:
        p: The problem, or one for each run. They may differ only in their decays.
        width: Neurons in each layer. The default is the start's, the problem's, or max(30, 2K).
        runs: How many. The default is the length of the lists given, or 1.
        steps: The most that a run takes.
        lr: The rate, or one for each run. The default is 0.5, 0.05 with momentum, 0.003 for Adam.
        seed: Run i starts from ``seed + i``. A list gives each run's own.
        optimiser: "gd", "momentum" (0.9) or "adam" (torch's defaults).
        dtype: "float32" or "float64".
        start: Weights or a solution, in place of a random start.
        perturbation: Gaussian noise added to `start`, relative to each array's root mean square.
        tolerance: Stop a run when its loss has moved by less than this share in 1,000 steps.
        shortcut: Go on with class means alone once DNC1 is under 1e-5 in every layer.
        records: Entries of the history.
        device: The default is a GPU if there is one.
        checkpoint: A file that is written every 30 seconds, on interruption and at the end. If it
            exists, training goes on from it.
        progress: Show a progress bar.

    Examples:
        >>> runs = train(DUFM(L=1, K=4, weight_decay=0.05), runs=2, steps=2000)
        >>> runs.losses.round(6), runs.status.tolist()
        (array([0.18, 0.18]), ['converged', 'converged'])
    """
    plan, weights = planned(
        *(p, runs, seed, lr, width, start),
        steps=steps,
        optimiser=optimiser,
        dtype=dtype,
        tolerance=tolerance,
        shortcut=shortcut,
        records=records,
        perturbation=perturbation,
    )
    where = choose_device(device)
    result = _resumed(plan, Path(checkpoint)) if checkpoint else None
    result = result or _unstarted(plan, weights)
    total = len(result) * plan.steps
    bar = tqdm(total=total, initial=_done(result), disable=not progress, unit_scale=True)
    with bar, torch.inference_mode():
        try:
            for wave in _waves(result, where):
                _run_wave(result, wave, where, bar.update, checkpoint)
        finally:
            _save(result, checkpoint)
    return result


def _unstarted(plan: Plan, start: Sequence[np.ndarray] | None) -> Runs:
    p, count, records = plan.problems[0], len(plan.seeds), plan.record_steps
    state = [
        [np.zeros((count, *shape), plan.dtype) for shape in plan.shapes]
        for _ in range(1 + STATE_SIZES[plan.optimiser])
    ]
    for run in range(count):
        for stack, x in zip(state[0], plan.initial(run, start), strict=True):
            stack[run] = x
    shapes = [(), (), (p.L,), (p.L, p.K), (p.L,)]
    return Runs(
        plan,
        losses=np.full(count, np.nan),
        status=np.full(count, Status.UNFINISHED.value, "U16"),
        steps=np.zeros(count, int),
        collapsed_at=np.full(count, -1),
        merged_at=np.full(count, -1),
        strays=np.full((count, spare_columns(p)), -1),
        history=History(records, *(np.full((count, len(records), *s), np.nan) for s in shapes)),
        state=state,
        recent=np.full((count, WINDOW), np.nan),
    )


def _resumed(plan: Plan, path: Path) -> Runs | None:
    output_folder(path.parent)
    if not path.exists():
        return None
    runs = Runs.load(path)
    if changed := [name for name, value in vars(plan).items() if getattr(runs.plan, name) != value]:
        raise InputError(
            f"{path} holds runs with other {', '.join(changed)}. Repeat their settings to resume "
            "them, or choose another checkpoint (on the command line, --out)"
        )
    return runs


def _save(runs: Runs, checkpoint: StrPath | None) -> None:
    for run in np.flatnonzero(np.isnan(runs.losses) & (runs.status != Status.UNFINISHED)).tolist():
        diverged = runs.status[run] == Status.DIVERGED
        runs.losses[run] = np.inf if diverged else runs.problem(run).objective(runs.weights(run))
    if checkpoint:
        runs.save(checkpoint)


def _done(runs: Runs) -> int:
    return int(np.where(runs.status == Status.UNFINISHED, runs.steps, runs.plan.steps).sum())


def _run_bytes(plan: Plan, columns: int) -> int:
    """The memory that one run's steps touch."""
    K, widths = plan.problems[0].K, plan.widths
    weights = sum(rows * inputs for rows, inputs in plan.shapes[1:]) + widths[0] * columns
    layers = (sum(widths[1:]) + K + 2 * max(*widths, K)) * columns
    return (weights * (2 + STATE_SIZES[plan.optimiser]) + layers) * np.dtype(plan.dtype).itemsize


def _split(members: np.ndarray, most: int) -> list[np.ndarray]:
    return np.array_split(members, -(-len(members) // max(most, 1))) if len(members) else []


def _waves(runs: Runs, device: torch.device) -> Iterator[np.ndarray]:
    """Yield sets of unfinished runs that are at one step and fit the device's memory together."""
    room = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else _HOST_BYTES
    # Rates, decays, the kept state and the float64 evaluation come on top of a step's memory.
    most = room // (5 * _run_bytes(runs.plan, runs.plan.problems[0].N))
    unfinished, steps = runs.status == Status.UNFINISHED, runs.steps.copy()
    for step in np.unique(steps[unfinished]):
        yield from _split(np.flatnonzero(unfinished & (steps == step)), most)


def _batches(runs: Runs, wave: np.ndarray, device: torch.device) -> list[Batch]:
    wave, batches = wave[runs.status[wave] == Status.UNFINISHED], []
    counts = column_counts(runs)[wave]
    for columns in np.unique(counts).tolist():
        members = wave[counts == columns]
        most = len(members)
        if device.type == "cpu":
            most = torch.get_num_threads() * max(_CACHE_BYTES // _run_bytes(runs.plan, columns), 1)
        batches += [Batch(runs, part, device) for part in _split(members, most)]
    return batches


def _run_wave(
    runs: Runs,
    wave: np.ndarray,
    device: torch.device,
    tick: Callable[[int], Any],
    checkpoint: StrPath | None,
) -> None:
    step, records = int(runs.steps[wave[0]]), runs.history.steps
    saved, batches = time.monotonic(), _batches(runs, wave, device)
    try:
        while batches:
            changed = [batch.advance(step) for batch in batches]
            due = bool(checkpoint) and time.monotonic() > saved + _SAVE_EVERY
            if due or any(changed):
                for batch in batches:
                    batch.store()
            if due:
                _save(runs, checkpoint)
                saved = time.monotonic()
            if any(changed):
                batches.clear()
                batches += _batches(runs, wave, device)
            upcoming = records[records > step][:1].tolist() or [step]
            following = min((step // CHECK + 1) * CHECK, *upcoming) if batches else runs.plan.steps
            tick((following - step) * len(wave))
            step = following
    finally:
        for batch in batches:
            batch.store()
