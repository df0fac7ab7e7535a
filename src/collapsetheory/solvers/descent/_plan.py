"""The checked settings of a training job, and each run's starting point."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from collapsetheory._core.checks import choice, number, positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory.solvers.descent._optimisers import STATE_SIZES
from collapsetheory.theory import DUFM, Solution
from collapsetheory.theory.model import padded

MAX_BYTES = 8 * 2**30  # of the weights, optimiser states and histories of all runs
MAX_RUNS, MAX_STEPS = 10**6, 10**9
_RATES = {"gd": 0.5, "momentum": 0.05, "adam": 0.003}
DTYPES = ("float32", "float64")


@dataclass(frozen=True)
class Plan:
    """Everything that decides the result. The first three hold one value for each run."""

    problems: tuple[DUFM, ...]
    seeds: tuple[int, ...]
    rates: tuple[float, ...]
    widths: tuple[int, ...]
    steps: int
    optimiser: str
    dtype: str
    tolerance: float | None
    shortcut: bool
    records: int
    perturbation: float
    start: str  # a digest of the given weights, or ""

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """Of one run's weights, with the bias as a column."""
        p = self.problems[0]
        shapes = list(zip((*self.widths, p.K), (p.N, *self.widths), strict=True))
        return [*shapes, *[(p.K, 1)] * p.bias]

    @property
    def record_steps(self) -> np.ndarray:
        """They are dense early on, where most happens."""
        return np.unique(np.rint(self.steps * np.linspace(0, 1, self.records) ** 2).astype(int))

    def initial(self, run: int, start: Sequence[np.ndarray] | None) -> list[np.ndarray]:
        """A run's starting point. numpy draws it on the host, from the run's seed alone."""
        p, rng = self.problems[run], np.random.default_rng(self.seeds[run])
        weights = [rng.standard_normal(shape) for shape in self.shapes]
        if start is None:
            gain = 2 if p.activation == "relu" else 1
            # H1's columns are short: with long ones, the first steps switch whole classes off.
            variances = [2.7 / self.widths[0], *(gain / w for w in self.widths[:-1])]
            variances += [1 / self.widths[-1], *[0] * p.bias]
            weights = [x * np.sqrt(v) for x, v in zip(weights, variances, strict=True)]
        else:
            weights = [
                given.reshape(x.shape) + self.perturbation * (_rms(given) or 1) * x
                for given, x in zip(start, weights, strict=True)
            ]
        return [np.abs(weights[0]), *weights[1:]] if p.nonnegative else weights

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Plan":
        fields = {k: tuple(v) if isinstance(v, list) else v for k, v in content.items()}
        fields["problems"] = tuple(DUFM(**p) for p in content["problems"])
        return cls(**fields)  # type: ignore[arg-type]


def planned(
    p: DUFM | Sequence[DUFM],
    runs: int | None,
    seed: int | Sequence[int],
    lr: float | Sequence[float] | None,
    width: int | None,
    start: Any,
    *,
    steps: int,
    optimiser: str,
    dtype: str,
    tolerance: float | None,
    shortcut: bool,
    records: int,
    perturbation: float,
) -> tuple[Plan, list[np.ndarray] | None]:
    """Check the arguments of `train`, and return them with the start at its full width."""
    lr = _RATES[choice("optimiser", optimiser, _RATES)] if lr is None else lr
    given: dict[str, Any] = {"p": p, "seed": seed, "lr": lr}
    lists = {
        name: list(x) for name, x in given.items() if np.iterable(x) and not isinstance(x, str)
    }
    count = max(map(len, lists.values()), default=1) if runs is None else runs
    count = whole("runs", count, most=MAX_RUNS)
    for name, values in lists.items():
        if len(values) != count:
            raise InputError(
                f"{name} must list one value for each of {count} runs, got {len(values)}"
            )
    problems = tuple(lists.get("p", [p] * count))
    _check_alike(problems)
    seeds = lists.get("seed") or range(whole("seed", seed, 0), whole("seed", seed, 0) + count)
    widths, weights = _shaped(problems[0], width, start)
    digest = hashlib.sha256(b"".join(x.tobytes() for x in weights)).hexdigest() if weights else ""
    plan = Plan(
        problems,
        tuple(whole("seed", x, 0) for x in seeds),
        tuple(positive("lr", x) for x in lists.get("lr", [lr] * count)),
        widths,
        whole("steps", steps, 0, MAX_STEPS),
        optimiser,
        choice("dtype", str(getattr(dtype, "__name__", dtype)).removeprefix("torch."), DTYPES),
        None if tolerance is None else positive("tolerance", tolerance),
        bool(choice("shortcut", shortcut, (True, False))),
        whole("records", records, 2, 10**6),
        number("perturbation", perturbation, 0),
        digest,
    )
    if plan.perturbation and start is None:
        raise InputError("a perturbation needs a start; give weights or a solution as start=")
    _check_size(plan)
    return plan, weights


def _check_alike(problems: Sequence[Any]) -> None:
    if stray := [q for q in problems if not isinstance(q, DUFM)]:
        raise InputError(f"p must be a DUFM or a list of them, got {type(stray[0]).__name__}")
    kinds = {
        (q.L, q.K, q.n, q.loss, q.activation, q.bias, q.nonnegative, q.width) for q in problems
    }
    if len(kinds) > 1:
        raise InputError(
            "problems in one batch may differ only in their decays; train the others apart"
        )


def _shaped(p: DUFM, width: Any, start: Any) -> tuple[tuple[int, ...], list[np.ndarray] | None]:
    most = p.width or np.inf
    if start is None:
        default = p.width or max(30, 2 * p.K)
        return (whole("width", default if width is None else width, most=most),) * p.L, None
    weights = p.checked(start.weights() if isinstance(start, Solution) else start)
    widths = tuple(len(x) for x in weights[: p.L])
    if width is not None:
        widths = (whole("width", width, max(widths), most),) * p.L
    return widths, padded(weights, widths)


def _check_size(plan: Plan) -> None:
    p, copies = plan.problems[0], 1 + STATE_SIZES[plan.optimiser]
    weights = sum(rows * columns for rows, columns in plan.shapes) * copies
    history = min(plan.records, plan.steps + 1) * p.L * (p.K + 8)
    needed = len(plan.seeds) * (weights * np.dtype(plan.dtype).itemsize + 8 * history)
    needed += 32 * p.N * (p.K + max(plan.widths))  # to evaluate one run
    if needed > MAX_BYTES:
        raise InputError(
            f"these runs would take {needed / 2**30:,.0f} GiB, and the limit is "
            f"{MAX_BYTES // 2**30} GiB; take fewer runs in one call, or a smaller n or width"
        )


def _rms(x: np.ndarray) -> float:
    return float(np.sqrt(np.mean(x**2)))
