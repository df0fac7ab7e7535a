"""The signs by which a run's ending is told, and writing a look into the history."""

from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray, TextArray
from collapsetheory._core.ranks import rank_of
from collapsetheory.measure.geometry import row_alignment
from collapsetheory.solvers.descent._free_factors import Verdicts, has_no_minimum, has_zero_decay
from collapsetheory.solvers.engine import Array
from collapsetheory.solvers.objective import Evaluation, LoadedNetworks
from collapsetheory.solvers.results import Runs, Status
from collapsetheory.theory import DUFM

Spectra: TypeAlias = Annotated[FloatArray, "run", "layer", "class"]

_OVERFLOW = 1e30
_VANISHED = 1e-9  # the share of the loss that the weights of the zero solution pay
_BALANCED = 1e-2  # how far the factors' penalties may differ, as a share of their mean
_FAINT = 1e-3  # a class's features or margin, as a share of the strongest class's
_LARGEST_OUTPUT = 1e9  # larger ones are cut, so that their singular values stay finite
_STEADY = 0.95  # a singular value that keeps less of itself than this is still falling


def has_diverged(now: Evaluation[Array]) -> Verdicts:
    """Whether the loss is huge or NaN."""
    return ~(now.loss < _OVERFLOW)


def is_zero(p: DUFM, now: Evaluation[Array]) -> Verdicts:
    """Whether H1 and the weight matrices have vanished.

    What LayerNorm feeds on fades only slowly, but it is sure to once the classifier has gone.
    """
    first = p.L if p.layer_norm else 0
    pays_nothing = now.penalties[:, first : p.L + 1].sum(axis=1) < _VANISHED * now.loss
    # Under a tiny decay any network pays nothing. The product of the norms bounds the outputs.
    if p.architecture.is_rescalable:
        reach = now.squared_norms[:, : p.L + 1].prod(axis=1)
    else:
        last_means = now.machine.download((now.means[p.L - 1] ** 2).sum((1, 2)))
        reach = now.squared_norms[:, p.L] * last_means
    return np.asarray(pays_nothing & (reach < _FAINT**2))


def stays_zero(p: DUFM, now: Evaluation[Array]) -> Verdicts:
    """Whether a run has vanished for good.

    Zero attracts what is near if the outputs are a product of three or more factors that all have
    a decay. Otherwise it can be a saddle on a run's way, and only zero itself counts.
    """
    is_exact = ~now.penalties[:, : p.L + 1].any(axis=1) & (now.squared_norms[:, p.L] == 0)
    if p.L > 1 and p.architecture.is_rescalable:
        return np.where(has_zero_decay(p, now), is_exact, is_zero(p, now))
    return np.asarray(is_exact)


def is_balanced(p: DUFM, now: Evaluation[Array]) -> Verdicts:
    """Whether all factors that can trade their scales pay the same penalty.

    Scaling one up and another down changes no output, so they do at any stationary point, on a
    kink or not. The hidden biases between the two have to grow with the lower one, so they count
    towards it.
    """
    factors = p.architecture.trading_factors
    if not factors:
        return np.ones(len(now.fit), bool)
    penalties = now.penalties
    paid = penalties[:, : p.L + 1]
    if p.architecture.has_hidden_bias:
        of_biases = penalties[:, p.architecture.hidden_biases]
        from_each_layer_on = of_biases[:, ::-1].cumsum(axis=1)[:, ::-1]
        paid[:, 1 : p.L] += from_each_layer_on
        paid[:, 0] += from_each_layer_on[:, 0]
    paid = paid[:, factors]
    return np.asarray(np.ptp(paid, axis=1) <= _BALANCED * paid.mean(axis=1))


def ranks_are_steady(before: Spectra, after: Spectra) -> Verdicts:
    """Whether no singular value that counts towards a rank has fallen noticeably."""
    counted = np.arange(before.shape[2]) < rank_of(before)[:, :, None]
    return np.asarray(np.all(~counted | (after >= _STEADY * before), axis=(1, 2)))


def ending(
    p: DUFM, now: Evaluation[Array], rows: IntArray, passed: Verdicts | None = None
) -> Annotated[TextArray, "run"]:
    """Return how some runs end if they stop here.

    Args:
        p: Any of the machine's problems.
        now: A look at all its rows.
        rows: Those that stop.
        passed: Which of all rows passed the test of stationarity, if they took it.
    """
    if passed is None:
        passed = np.zeros(len(now.fit), bool)
    # Without LayerNorm, and with every decay, equal penalties show that a run is past its start.
    balance_tells = ~has_zero_decay(p, now) & (not p.layer_norm)
    settled = passed | (balance_tells & is_balanced(p, now))
    endings = {
        Status.DIVERGED: has_diverged(now)[rows],
        Status.ZERO: is_zero(p, now)[rows],
        Status.LOST_CLASSES: _has_lost_classes(p, now, rows, settled[rows]),
        Status.NO_MINIMUM: has_no_minimum(p, now)[rows],
        Status.CONVERGED: passed[rows],
    }
    return np.select(list(endings.values()), list(endings), Status.OUT_OF_STEPS)


def record(
    runs: Runs,
    members: IntArray,
    networks: LoadedNetworks[Array],
    now: Evaluation[Array],
    rows: IntArray,
) -> None:
    """Write a look into the history of the runs `members`, which are in these rows of a machine."""
    if len(rows) == 0:
        return
    history = runs.history
    records: IntArray = np.searchsorted(history.steps, runs.steps[members])
    at: tuple[IntArray, IntArray] = (members, records)
    history.fit[at] = now.fit[rows]
    history.penalty[at] = now.penalty[rows]
    history.rate[at] = runs.rates[members]
    history.dnc1[at] = now.dnc1[rows]
    history.singular_values[at] = now.singular_values(rows)
    for l in range(history.dnc3.shape[2]):
        W = networks.machine.read(networks.model.parameters.parts[l + 1], rows).mT
        history.dnc3[members, records, l] = row_alignment(W, now.class_means(l, rows))


def _has_lost_classes(
    p: DUFM, now: Evaluation[Array], rows: IntArray, settled: Verdicts
) -> Verdicts:
    """Whether a class has no features left, or a settled network confuses some classes."""
    features = np.nan_to_num(now.class_means(p.L - 1, rows))
    outputs = np.nan_to_num(now.class_means(p.L, rows)).clip(-_LARGEST_OUTPUT, _LARGEST_OUTPUT)
    rivals = np.where(np.eye(p.K, dtype=bool), -np.inf, outputs).max(axis=1)
    margins = np.diagonal(outputs, axis1=1, axis2=2) - rivals
    has_no_margin = margins < _FAINT * margins.max(axis=1, keepdims=True)

    lengths = np.linalg.norm(features, axis=1)
    is_gone = lengths < _FAINT * lengths.max(axis=1, keepdims=True)
    if p.bias:  # which can predict one class that sits at the origin
        is_gone &= has_no_margin

    if p.loss_function.ignores_common_shift:  # such a loss needs no full rank, only margins
        confused = has_no_margin.any(axis=1)
    else:
        confused = rank_of(np.linalg.svd(outputs, compute_uv=False)) < p.K
    return np.asarray(is_gone.any(axis=1) | (settled & confused))
