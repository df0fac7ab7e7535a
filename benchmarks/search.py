"""The search against the atlas and against training: ``python benchmarks/search.py [PART]``."""

import argparse
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
from _timing import report, seconds
from train import FIGURE_2, autograd, starts

import collapsetheory as ct
from collapsetheory import atlas

SEED = 3000
CELLS = list(product(atlas.DEPTHS, atlas.CLASSES))

SAMPLED_CELLS = 10
TINY_DECAY = 1e-9  # so that the least loss is the least cost index, by which the atlas is ranked

# Figure 2's training, which the search is timed against.
TRAINING_RUNS = 10
TRAINING_STEPS = 30_000  # by when a run has settled
TRAINING_WIDTH = 30
TIMED_STEPS = 2000  # all steps cost the same, so the rest is extrapolated

SEARCH_SEEDS = range(SEED, SEED + 5)
ROUNDS_TRIED = (1, 2, 4, 8, 16)
NEAR_SRG = 0.005  # the excess over SRG's loss at which a search has found it


def quality() -> None:
    """The default search, which does not see the atlas, in cells drawn at random."""
    rows = []
    for drawn in np.random.default_rng(SEED).choice(len(CELLS), SAMPLED_CELLS, replace=False):
        L, K = CELLS[drawn]
        wall_start = time.perf_counter()
        cpu_start = time.process_time()
        found = ct.search(ct.DUFM(L, K, weight_decay=TINY_DECAY), SEED)
        wall = time.perf_counter() - wall_start
        cpu = time.process_time() - cpu_start
        excess = found.cost_index / atlas.entry(L, K).cost_index - 1
        rows.append((L, K, f"{excess:+.2%}", wall, cpu))
    report(["L", "K", "cost index over the atlas's", "seconds", "CPU seconds"], rows)


def figure2() -> None:
    """The time to reach SRG's loss unaided, against that of training with an autograd loop."""
    one_run = autograd(FIGURE_2, starts(FIGURE_2, TRAINING_WIDTH, 1), TIMED_STEPS)
    training = seconds(one_run, repeats=2) * TRAINING_RUNS * TRAINING_STEPS / TIMED_STEPS
    rows = []
    for seed in SEARCH_SEEDS:
        start = time.perf_counter()
        excess = search_until_near_srg(seed)
        searching = time.perf_counter() - start
        rows.append((seed, f"{excess:+.3%}", searching, training / searching))
    report(["seed", "loss over SRG's", "seconds", f"{TRAINING_RUNS} autograd runs / ours"], rows)


def search_until_near_srg(seed: int) -> float:
    """Search anew with ever more rounds, and return the last loss's excess over SRG's."""
    target = ct.srg(FIGURE_2).loss
    for rounds in ROUNDS_TRIED:
        excess = ct.search(FIGURE_2, seed, rounds=rounds, families=False).loss / target - 1
        if excess < NEAR_SRG:
            break
    return excess


def verification() -> None:
    """The time to write, and to check, a certificate for every cell of the atlas."""
    with tempfile.TemporaryDirectory() as folder:
        paths = {(L, K): Path(folder, f"L{L}-K{K}.json") for L, K in CELLS}

        def certify_all() -> None:
            for (L, K), path in paths.items():
                ct.certify(atlas.entry(L, K), path)

        def verify_all() -> None:
            for path in paths.values():
                ct.verify(path)

        rows = [
            ("certify", seconds(certify_all, repeats=1)),
            ("verify", seconds(verify_all, repeats=1)),
        ]
    report([f"all {len(CELLS)} cells", "seconds"], rows)


PARTS = {"quality": quality, "figure2": figure2, "verification": verification}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="default: all of them")
    chosen = parser.parse_args().part
    for name, part in PARTS.items():
        if chosen in (None, name):
            part()


if __name__ == "__main__":
    main()
