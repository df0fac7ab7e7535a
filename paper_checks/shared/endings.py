"""Where a thousand runs of the default training end."""

import numpy as np

import collapsetheory as ct
from collapsetheory.diagnostics import versions
from paper_checks.check import Outcome
from paper_checks.shared.dufm_runs import SEED, seeds
from paper_checks.shared.kept_runs import checkpoint

RUNS = 1000
CLAIM = "Descent from a random start mostly ends at a minimum that is below DNC."
PREDICTION = (
    f"Of {RUNS:,} runs at the automatic rate, more than half converge to a loss over 0.1% below "
    "DNC's, by the lower end of a 95% interval. None ends more than 0.1% below the best known."
)

_MARGIN = 1e-3
_COMMON_RANKS = 3


def thousand_runs(p: ct.DUFM) -> "ct.Runs":
    """Train with every default."""
    return ct.train(p, runs=RUNS, lr=None, seed=SEED, checkpoint=checkpoint(f"endings-{p.L}-{p.K}"))


def where_runs_end(p: ct.DUFM) -> Outcome:
    """Give the shares by status, geometry and ranks, and the gaps."""
    runs = thousand_runs(p)
    summary = runs.summary()
    below = (runs.status == "converged") & (runs.losses < (1 - _MARGIN) * ct.dnc(p).loss)
    share = ct.solvers.Share(np.count_nonzero(below), RUNS)
    gaps = summary.gaps["best known"]
    quartiles = ", ".join(f"{gap:.1%}" for gap in np.quantile(gaps, [0.25, 0.5, 0.75]))
    ranks = dict(list(summary.ranks.items())[:_COMMON_RANKS])
    return Outcome(
        share.interval[0] > 0.5 and gaps.min() > -_MARGIN,
        f"L = {p.L}, K = {p.K}, n = {p.n}, decay {p.weight_decay}, {seeds(runs)}, trained on "
        f"{versions()['device']}, with exact 95% intervals. "
        f"{_listed({'Below DNC': share})}. Status: {_listed(summary.status)}. Gram "
        f"matrices: {_listed(summary.geometries)}. Commonest ranks: {_listed(ranks)}. The loss is "
        f"{gaps.min():.3%} to {gaps.max():.1%} above the best known, with quartiles {quartiles}.",
    )


def _listed(shares: dict) -> str:
    return "; ".join(
        f"{name} {share.value:.1%} ({share.interval[0]:.1%} to {share.interval[1]:.1%})"
        for name, share in shares.items()
    )
