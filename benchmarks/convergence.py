"""How often, and how soon, ``ct.train`` converges by default: ``python benchmarks/convergence.py``.

The problems are drawn at random: L from 1 to 12, K from 2 to 40, n from 1 to 50, either loss, and a
mean decay from 1e-3 to 0.5 of DNC's threshold, uniform in its logarithm. The method's constants
were tuned on seed 1.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace

import numpy as np

import collapsetheory as ct

RUNS = 6
SHARES_OF_THE_THRESHOLD = (1e-3, 0.5)


def random_problem(rng):
    """Return a problem, and its mean decay as a share of DNC's threshold."""
    L, K, n = rng.integers(1, 13), rng.integers(2, 41), rng.integers(1, 51)
    p = ct.DUFM(L, K, n, loss=str(rng.choice(["squared", "cross-entropy"])))
    share = np.exp(rng.uniform(*np.log(SHARES_OF_THE_THRESHOLD)))
    decay = share * ct.dnc(p).threshold * p.weight_decay / p.mean_decay
    return replace(p, weight_decay=decay, feature_decay=decay), share


def against_the_optimum(p, runs):
    """Return the best run's relative gap, and whether it has the ranks; None without a proof."""
    try:
        optimum = ct.optimum(p)
    except ct.UnknownOptimumError:
        return None
    layers = slice(0 if p.L == 1 else 1, None)
    same_ranks = tuple(runs.ranks[runs.best][layers]) == optimum.ranks[layers]
    return runs.losses.min() / optimum.loss - 1, same_ranks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=60)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--device")
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    ct.train(ct.DUFM(1, 2), device=args.device)  # compiles, or loads the cache

    endings, seconds, proved = Counter(), [], []
    for _ in range(args.problems):
        p, share = random_problem(rng)
        began = time.perf_counter()
        runs = ct.train(p, runs=RUNS, device=args.device)
        seconds.append(time.perf_counter() - began)
        own = Counter(runs.status.tolist())
        endings += own
        if (found := against_the_optimum(p, runs)) is not None:
            proved.append(found)
        print(
            f"L={p.L} K={p.K} n={p.n} {p.loss}, {share:.3f} of the threshold: {seconds[-1]:.1f} s, "
            f"{runs.steps.mean():,.0f} steps, {dict(own)}",
            flush=True,
        )

    print(f"\n{dict(endings)}: {endings['converged'] / endings.total():.1%} converged")
    print(
        f"A call takes {np.median(seconds):.1f} s in the median, and {max(seconds):.0f} s at most"
    )
    if proved:
        gaps, same_ranks = zip(*proved, strict=True)
        print(
            f"In {len(proved)} problems with a proved optimum, the best run is at most "
            f"{max(gaps):.1e} above it, and has its ranks in {sum(same_ranks)}"
        )


if __name__ == "__main__":
    main()
