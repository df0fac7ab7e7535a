"""Collapse by token beside a plain streaming torch loop: time, memory and agreement.

``python benchmarks/streaming.py [CASE ...] [--passes 2 1] [--alone] [--cpu-time]``. Both get the
same batches of one layer, and give the same measures. Each runs in a process of its own. Memory is
what the call adds to that process's peak (Linux). No model runs, so all the time is the measures'.
"""

import argparse
import time
from functools import partial
from typing import NamedTuple

import torch
from _timing import in_new_process, megabytes, report, restart_peak

from collapsetheory import measure

WIDTH = 768
VOCABULARY = 50_257
BATCH = 1024
TILE = 1024  # rows of a classes × classes matrix that the plain loop holds at a time
TOLERANCE = 1e-3  # of singular values, as in `collapse`
REPEAT_SECONDS = 6  # a quick call is repeated for about this long, and its best time counts
MOST_RUNS = 3
RANK_SHIFT = 5  # in the Zipf-Mandelbrot law of the classes' frequencies
# The means' spread in units of the noise. The nearest mean is then mostly wrong in the larger
# classes, as in a language model, or always right.
OVERLAPPING, SEPARATED = 0.05, 1.0


class Case(NamedTuple):
    """One layer's data. `classes` counts those that are too rare as well."""

    samples: int
    classes: int
    min_count: int = 1
    spread: float = OVERLAPPING
    dtype: torch.dtype = torch.float32


CASES = {
    "frequent": Case(50_000, 5000, min_count=10),
    "all": Case(50_000, 5000),
    "separated": Case(50_000, 5000, min_count=10, spread=SEPARATED),
    "many": Case(50_000, 20_000),
    "vocabulary": Case(100_000, 50_000),
    "vocabulary-bfloat16": Case(100_000, 50_000, dtype=torch.bfloat16),
}
QUICK_CASES = ["frequent", "all", "separated", "many"]


def batches_of(case):
    """Every class occurs, and their frequencies fall off as those of tokens do."""
    generator = torch.Generator().manual_seed(0)
    normal = partial(torch.randn, generator=generator)
    frequencies = 1 / (RANK_SHIFT + torch.arange(1.0, case.classes + 1))
    drawn = frequencies.multinomial(case.samples - case.classes, True, generator=generator)
    labels = torch.cat([torch.arange(case.classes), drawn])
    labels = labels[torch.randperm(case.samples, generator=generator)]
    means = case.spread * normal(case.classes, WIDTH) + normal(WIDTH) / 10
    return [((means[y] + normal(len(y), WIDTH)).to(case.dtype), y) for y in labels.split(BATCH)]


def ours(batches, min_count, passes):
    accumulator = measure.CollapseAccumulator(scatter=passes == 1 and min_count == 1)
    for x, y in batches:
        accumulator.add(x, y)
    result = accumulator.result(min_count=min_count, second_pass=batches if passes == 2 else None)
    return {"classes": len(result.classes), **result["features"].values}


def plain(batches, min_count, passes):
    """What a careful user would write: `index_add_`, matrix products, and pairs in tiles."""
    zeros = partial(torch.zeros, dtype=torch.float64)
    counts, totals, squares = zeros(VOCABULARY), zeros(VOCABULARY, WIDTH), zeros(VOCABULARY)
    outer = zeros(WIDTH, WIDTH)
    scatters_at_once = passes == 1 and min_count == 1
    for x, y in batches:
        x = x.double()
        counts += torch.bincount(y, minlength=VOCABULARY)
        totals.index_add_(0, y, x)
        squares.index_add_(0, y, x.square().sum(1))
        if scatters_at_once:
            outer.addmm_(x.T, x)
    kept = counts >= min_count
    counts, totals, squares = counts[kept], totals[kept], squares[kept]
    K, N = len(counts), counts.sum()
    M = totals / counts[:, None]
    variances = squares / counts - M.square().sum(1)
    centred = M - M.mean(0)
    between = centred.T @ centred / K
    spectrum = torch.linalg.svdvals(M)
    norms = centred.norm(dim=1)
    values = {
        "classes": K,
        "nc1": variances @ counts / N / between.trace(),
        "rank": (spectrum > TOLERANCE * spectrum[0]).sum(),
        "effective_rank": torch.special.entr(spectrum / spectrum.sum()).sum().exp(),
        "schatten_norm": spectrum.sum(),
        "frame_distance": distance_to_projection(spectrum.square().sum(), spectrum**2, K),
        "etf_distance": distance_to_projection(between.trace(), between, K - 1),
        "norm_spread": norms.std(correction=0) / norms.mean(),
    } | plain_pairs(centred, variances)

    if passes == 2:
        class_of_token, hits = kept.cumsum(0) - 1, 0
        for x, y in batches:
            x, y = x[kept[y]].double(), class_of_token[y[kept[y]]]
            residuals = x - M[y]
            outer.addmm_(residuals.T, residuals)
            hits += (torch.cdist(x, M).argmin(1) == y).sum()
        values["ncc_accuracy"] = hits / N
    elif scatters_at_once:
        outer -= totals.T @ M
    if outer.any():
        inverse = torch.linalg.pinv(between, rtol=TOLERANCE**2, hermitian=True)
        values["nc1_pinv"] = (outer * inverse).sum() / (N * K)
    return {name: float(value) for name, value in values.items()}


def distance_to_projection(trace, gram, rank):
    return (2 - 2 * trace / (gram.norm() * rank**0.5)).sqrt()


def plain_pairs(centred, variances):
    K = len(centred)
    units = centred / centred.norm(dim=1, keepdim=True)
    sums = torch.zeros(5, dtype=torch.float64)
    for rows in torch.arange(K).split(TILE):
        diagonal = torch.arange(len(rows)), rows
        ratios = (variances[rows, None] + variances) / (
            2 * torch.cdist(centred[rows], centred) ** 2
        )
        cosines = units[rows] @ units.T
        energies = -torch.log(2 - 2 * cosines) / 2
        ratios[diagonal] = cosines[diagonal] = energies[diagonal] = 0
        terms = ratios, cosines, cosines.square(), energies, energies.square()
        sums += torch.stack([term.sum() for term in terms])
    cdnv, cosine, cosine_square, energy, energy_square = sums / (K * (K - 1))
    return {
        "cdnv": cdnv,
        "angle_spread": (cosine_square - cosine**2).sqrt(),
        "uniformity": energy,
        "uniformity_spread": (energy_square - energy**2).sqrt(),
    }


class Outcome(NamedTuple):
    """What a contender returned, and what that cost."""

    values: dict[str, float]
    seconds: float
    megabytes: int


def run(contender, case, passes, clock):
    batches = batches_of(case)
    before = restart_peak()
    start = clock()
    values = contender(batches, case.min_count, passes)
    times = [clock() - start]
    memory = round(megabytes("VmHWM") - before)
    while sum(times) < REPEAT_SECONDS and len(times) < MOST_RUNS:
        start = clock()
        contender(batches, case.min_count, passes)
        times.append(clock() - start)
    return Outcome(values, min(times), memory)


def compare(name, passes, clock, alone):
    found = in_new_process(partial(run, ours, CASES[name], passes, clock))
    row = [name, found.values["classes"], passes, found.seconds, found.megabytes]
    if alone:
        return row
    other = in_new_process(partial(run, plain, CASES[name], passes, clock))
    error = max(abs(found.values[key] / value - 1) for key, value in other.values.items())
    return [*row, other.seconds, other.megabytes, found.seconds / other.seconds, error]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)} (default: the first four)")
    parser.add_argument("--passes", nargs="+", type=int, default=[2, 1], choices=[1, 2])
    parser.add_argument("--alone", action="store_true", help="leave out the plain loop")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not idle")
    args = parser.parse_args()
    clock = time.process_time if args.cpu_time else time.perf_counter
    rows = [
        compare(name, passes, clock, args.alone)
        for passes in args.passes
        for name in args.cases or QUICK_CASES
    ]
    headers = ["case", "classes", "passes", "s", "MB"]
    headers += ["plain s", "plain MB", "ours / plain", "relative difference"]
    report(headers[: len(rows[0])], rows)
