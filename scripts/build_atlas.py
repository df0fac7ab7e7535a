"""Improve the atlas, or rebuild it by naming a file that does not exist yet.

Cells are searched in waves, so that each starts from what its neighbours have just found. The
atlas is saved at the end, and after an interruption the same command reuses the finished searches.
"""

import argparse
from pathlib import Path

from collapsetheory import InputError, atlas
from collapsetheory.cli.options import add_device, add_out, add_seed, integers
from collapsetheory.solvers import AtlasFile, search_cell
from collapsetheory.sweep import sweep


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--L", type=integers, default=atlas.DEPTHS, help="such as 3..8")
    parser.add_argument("--K", type=integers, default=atlas.CLASSES, help="such as 4,10..20")
    parser.add_argument("--rounds", type=int, default=10, help="of the search in each cell")
    parser.add_argument("--file", type=Path, help="default: the atlas in the package")
    workers = parser.add_mutually_exclusive_group()
    workers.add_argument("--workers", type=int, help="local processes (default: one a core)")
    workers.add_argument("--scheduler", help="the address of a Dask scheduler")
    add_seed(parser)
    add_device(parser)
    add_out(parser, "atlas-jobs")
    args = parser.parse_args()
    settings = {"seed": args.seed, "rounds": args.rounds, "device": args.device}
    try:
        file = AtlasFile(args.file) if args.file else AtlasFile()
        for wave in range(4):
            cells = [(L, K) for L in args.L for K in args.K if wave == (2 * L + K) % 4]
            jobs = [file.job(L, K) | settings for L, K in cells]
            executor = args.scheduler or args.workers
            found = sweep(search_cell, jobs, args.out, executor=executor, progress=True)
            improved = sum(file.offer(net) for nets in found for net in nets)
            print(f"wave {wave + 1} of 4: {improved} of {len(cells)} cells improved", flush=True)
        file.close()
    except InputError as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
