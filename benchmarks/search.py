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


def quality():
    """The default search, without the atlas, in ten cells drawn at random."""
    rows = []
    for i in np.random.default_rng(SEED).choice(len(CELLS), 10, replace=False):
        wall, cpu = time.perf_counter(), time.process_time()
        found = ct.search(ct.DUFM(*CELLS[i], weight_decay=1e-9), SEED)
        times = time.perf_counter() - wall, time.process_time() - cpu
        gap = found.cost_index / atlas.entry(*CELLS[i]).cost_index - 1
        rows.append((*CELLS[i], f"{gap:+.2%}", *times))
    report(["L", "K", "cost index over the atlas's", "seconds", "CPU seconds"], rows)


def figure2():
    """Rounds are doubled until the loss is within 0.5% of SRG's, and every attempt counts."""
    rows, loop = [], seconds(autograd(FIGURE_2, starts(FIGURE_2, 30, 1), 2000), 2) * 150
    for seed in range(SEED, SEED + 5):
        start = time.perf_counter()
        for rounds in (1, 2, 4, 8, 16):
            gap = (
                ct.search(FIGURE_2, seed, rounds=rounds, families=False).loss
                / ct.srg(FIGURE_2).loss
            )
            if gap < 1.005:
                break
        took = time.perf_counter() - start
        rows.append((seed, f"{gap - 1:+.3%}", took, loop / took))
    report(["seed", "loss over SRG's", "seconds", "10 autograd runs / ours"], rows)


def verification():
    with tempfile.TemporaryDirectory() as folder:
        paths = {cell: Path(folder, f"{cell}.json") for cell in CELLS}
        writing = seconds(lambda: [ct.certify(atlas.entry(*c), paths[c]) for c in CELLS], 1)
        checking = seconds(lambda: [ct.verify(path) for path in paths.values()], 1)
    report([f"all {len(CELLS)} cells", "seconds"], [("certify", writing), ("verify", checking)])


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (quality, figure2, verification)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS)
    chosen = parser.parse_args().part
    for part in [PARTS[chosen]] if chosen else PARTS.values():
        part()
