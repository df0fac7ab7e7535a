"""A whole call of `train`: its groups of runs, its progress bar and its checkpoint."""

import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from collapsetheory._core.arrays import IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.solvers.descent import _group
from collapsetheory.solvers.engine import Array, Backend, RunSize, in_groups
from collapsetheory.solvers.objective import ModelShape
from collapsetheory.solvers.optimisers import GradientDescent
from collapsetheory.solvers.results import Plan, Runs, Status, copy_back, copy_of

FIXED_RATE_STEPS = 100_000
AUTOMATIC_STEPS = 300_000

# At its peak a run holds about this many float64 arrays like its weights, and like its layers.
_COPIES_OF_THE_WEIGHTS = 8
_COPIES_OF_THE_LAYERS = 2
_LAYERS_IN_A_LOOK = 8


def resumed(plan: Plan, path: Path) -> Runs:
    """Return the runs in a checkpoint, if they were started with the same settings."""
    runs = Runs.load(path)
    if plan.automatic and runs.first_version == 1 and runs.plan in _at_the_default_rate(plan):
        return runs
    changed = [name for name, value in vars(plan).items() if getattr(runs.plan, name) != value]
    if changed:
        raise InputError(
            f"{path} holds runs with other {', '.join(changed)}. Repeat their settings to resume "
            "them, or choose another checkpoint (on the command line, --out or --overwrite)"
        )
    return runs


def _at_the_default_rate(plan: Plan) -> list[Plan]:
    """The plans that a call with no rate stands for in a file of format version 1."""
    rates = (GradientDescent.default_rate,) * len(plan.seeds)
    fixed = replace(plan, rates=rates, optimiser=GradientDescent.name)
    if plan.steps == AUTOMATIC_STEPS:
        return [fixed, replace(fixed, steps=FIXED_RATE_STEPS)]
    return [fixed]


class TrainingJob:
    """Finishes a batch of runs in place.

    Each group trains a copy of its runs and copies it back now and then, so whatever the other
    groups are doing, the batch is always fit to be saved.
    """

    def __init__(self, runs: Runs, checkpoint: Path | None, progress: bool) -> None:
        self._runs = runs
        self._checkpoint = checkpoint
        self._lock = threading.Lock()
        self._saved = time.monotonic()
        total = len(runs) * runs.plan.steps
        self._bar = tqdm(total=total, initial=_done(runs), disable=not progress, unit_scale=True)

    def finish(self, device: torch.device) -> None:
        """Train every unfinished run. The checkpoint is written however this ends."""
        unfinished = np.flatnonzero(self._runs.status == Status.UNFINISHED)
        with self._bar:
            try:
                in_groups(self._finish_group, unfinished, _size_of_a_run(self._runs.plan), device)
            finally:
                self._save()

    def _finish_group(
        self, group: IntArray, backend: Backend[Array], stop: threading.Event
    ) -> None:
        copy = copy_of(self._runs, group)
        counted = _done(copy)

        def count_steps(steps: int) -> None:
            nonlocal counted
            counted += steps
            self._bar.update(steps)

        def report() -> None:
            _fill_in_losses(copy)
            with self._lock:
                copy_back(self._runs, group, copy)
                if time.monotonic() > self._saved + _group.SECONDS_BETWEEN_REPORTS:
                    self._save()

        _group.Group(copy, backend, _group.Listener(stop, count_steps, report)).finish()
        count_steps(_done(copy) - counted)
        report()

    def _save(self) -> None:
        if self._checkpoint is not None:
            self._runs.save(self._checkpoint)
            self._saved = time.monotonic()


def _fill_in_losses(runs: Runs) -> None:
    """Give each run that has ended the objective of the very weights that the user will get."""
    for run in np.flatnonzero(np.isnan(runs.losses) & (runs.status != Status.UNFINISHED)).tolist():
        if runs.status[run] == Status.DIVERGED:
            runs.losses[run] = np.inf
        else:
            runs.losses[run] = runs.problem(run).objective(runs.weights(run))


def _done(runs: Runs) -> int:
    """The run-steps that need no more work. A run that stopped early counts in full."""
    return int(np.where(runs.status == Status.UNFINISHED, runs.steps, runs.plan.steps).sum())


def _size_of_a_run(plan: Plan) -> RunSize:
    p = plan.problems[0]
    weights = sum(rows * columns for rows, columns in plan.shapes)
    layers = p.N * (sum(plan.widths) + p.K)
    look = _LAYERS_IN_A_LOOK * p.N * max(*plan.widths, p.K)
    entries = _COPIES_OF_THE_WEIGHTS * weights + _COPIES_OF_THE_LAYERS * layers + look
    work = ModelShape(p, plan.widths, p.N, weighted=False).work
    return RunSize(work, np.float64().itemsize * entries)
