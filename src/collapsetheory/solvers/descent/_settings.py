"""Checking the arguments of `train`, once, on the way to a `Plan`."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import choice, positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory.solvers.descent._starts import state_count
from collapsetheory.solvers.engine import DType
from collapsetheory.solvers.results import Plan
from collapsetheory.theory import DUFM, Solution
from collapsetheory.theory.model import padded

Value = TypeVar("Value")

MAX_BYTES = 8 * 2**30  # of the weights, optimiser states and histories of all runs
MAX_RUNS = 10**6
MAX_STEPS = 10**9
MAX_RECORDS = 10**6
_LEAST_DEFAULT_WIDTH = 30
_FLOAT64_BYTES = 8
_MEASURES_PER_LAYER = 8  # besides the K singular values: room for all else in one record
_ARRAYS_TO_EVALUATE = 4  # float64 arrays of a layer's size that a look holds at once
_DECAYS = ("weight_decay", "feature_decay", "bias_decay")


def run_count(runs: int | None, **per_run: object) -> int:
    """Return the number of runs: `runs`, or else the length of the arguments that are lists."""
    lengths = {name: len(value) for name, value in per_run.items() if isinstance(value, list)}
    count = max(lengths.values(), default=1) if runs is None else runs
    count = whole("runs", count, most=MAX_RUNS)
    for name, length in lengths.items():
        if length != count:
            raise InputError(f"{name} must list one value for each of {count} runs, got {length}")
    return count


def listed(value: Value | Iterable[Value]) -> Value | list[Value]:
    """Return any collection as a list, and a single value as it is."""
    if isinstance(value, Iterable) and np.iterable(value) and not isinstance(value, str):
        return list(value)
    return value


def checked_problems(p: DUFM | list[DUFM], count: int) -> tuple[DUFM, ...]:
    """Return each run's problem, if they differ in their decays alone."""
    given = p if isinstance(p, list) else [p]
    for problem in given:
        if not isinstance(problem, DUFM):
            raise InputError(f"p must be a DUFM or a list of them, got {type(problem).__name__}")
    shared = [field.name for field in fields(DUFM) if field.name not in _DECAYS]
    kinds = {tuple(getattr(problem, name) for name in shared) for problem in given}
    if len(kinds) > 1:
        raise InputError(
            "problems in one batch may differ only in their decays; train the others apart"
        )
    return tuple(p) if isinstance(p, list) else (p,) * count


def checked_seeds(seed: int | list[int], count: int) -> tuple[int, ...]:
    """Return each run's seed. From a single one, they count up."""
    if isinstance(seed, list):
        return tuple(whole("seed", value, 0) for value in seed)
    first = whole("seed", seed, 0)
    return tuple(range(first, first + count))


def checked_rates(lr: float | list[float], count: int) -> tuple[float, ...]:
    """Return each run's rate."""
    if isinstance(lr, list):
        return tuple(positive("lr", value) for value in lr)
    return (positive("lr", lr),) * count


def checked_dtype(dtype: object) -> DType:
    """Return the name of a type that is given by its name, or as numpy's or torch's."""
    name = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")
    names: tuple[DType, ...] = get_args(DType)
    return choice("dtype", name, names)


def checked_start(
    p: DUFM, width: int | None, start: Solution | Sequence[ArrayLike] | None
) -> tuple[tuple[int, ...], list[FloatArray] | None]:
    """Return the width of each layer, and any given start with dead neurons up to those widths."""
    most = p.width or np.inf
    if start is None:
        default = p.width or max(_LEAST_DEFAULT_WIDTH, 2 * p.K)
        return (whole("width", default if width is None else width, most=most),) * p.L, None
    weights = p.checked(start.weights() if isinstance(start, Solution) else start)
    widths = tuple(len(matrix) for matrix in weights[: p.L])
    if width is None:
        return widths, weights
    width = whole("width", width, max(widths), most)
    if p.layer_norm and width > min(widths):
        raise InputError(
            f"dead neurons would change what LayerNorm computes, so a start of width {min(widths)} "
            f"cannot be widened to {width}; leave width out"
        )
    return (width,) * p.L, padded(weights, (width,) * p.L, p.architecture.biased)


def digest(start: Sequence[FloatArray] | None) -> str:
    """Return a name for a given start, by which a checkpoint knows it; "" for a random one."""
    if start is None:
        return ""
    return hashlib.sha256(b"".join(matrix.tobytes() for matrix in start)).hexdigest()


def check_plan(plan: Plan) -> None:
    """Refuse settings that contradict each other, or that would not fit in memory."""
    if plan.perturbation and not plan.start:
        raise InputError("a perturbation needs a start; give weights or a solution as start=")
    p = plan.problems[0]
    weights = sum(rows * columns for rows, columns in plan.shapes) * state_count(plan)
    history = min(plan.records, plan.steps + 1) * p.L * (p.K + _MEASURES_PER_LAYER)
    each_run = weights * np.dtype(plan.dtype).itemsize + history * _FLOAT64_BYTES
    one_look = _ARRAYS_TO_EVALUATE * _FLOAT64_BYTES * p.N * (p.K + max(plan.widths))
    needed = len(plan.seeds) * each_run + one_look
    if needed > MAX_BYTES:
        raise InputError(
            f"these runs would take {needed / 2**30:,.0f} GiB, and the limit is "
            f"{MAX_BYTES // 2**30} GiB; take fewer runs in one call, or a smaller n or width"
        )
