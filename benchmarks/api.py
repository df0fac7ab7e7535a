"""Each function and command of the theory, the atlas and the solvers, on a small and a large input.

``python benchmarks/api.py [functions | commands]``. A function's time is that of a first call, so
no cache helps it.
"""

import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
from _timing import process, report, seconds

import collapsetheory as ct
from collapsetheory import families, graphs
from collapsetheory.theory import proof, symbolic

CE = {"loss": "cross-entropy"}


def functions(folder):
    from collapsetheory.solvers import compare  # torch would count towards the commands' memory

    small, wide, huge = (ct.DUFM(4, K, 1, 1e-9) for K in (12, 990, 10**6))
    sized = {"12 / 10^6 classes": (small, huge), "12 / 990 classes": (small, wide)}
    closed, dense = sized
    weights = {p: ct.srg(p).weights() for p in (small, wide)}
    edges = {r: graphs.incidence(r) for r in (5, 45)}
    matrices = [np.random.default_rng(0).normal(size=(n, n)) for n in (10, 1000)]
    file = Path(folder, "c.json")
    cases = [
        *((f.__name__, closed, f) for f in (ct.dnc, ct.srg, ct.lower_bound, ct.best_known)),
        ("threshold, spectra", closed, lambda p: ((s := ct.srg(p)).threshold, s.spectra)),
        ("precise_loss(100)", closed, lambda p: ct.srg(p).precise_loss(100)),
        ("formulas", closed, lambda p: ct.srg(p).formulas),
        ("direct_sum", closed, lambda p: ct.direct_sum(ct.DUFM(4, 2 * p.K), *[ct.srg(p)] * 2)),
        ("optimum", closed, lambda p: ct.optimum(ct.DUFM(1, p.K, **CE))),
        ("paired", closed, lambda p: ct.paired(ct.DUFM(4, p.K, activation="linear", **CE))),
        ("weights", dense, lambda p: ct.srg(p).weights()),
        ("objective", dense, lambda p: p.objective(weights[p])),
        ("schatten_bound", dense, lambda p: ct.schatten_bound(p, weights[p])),
        ("from_weights", dense, lambda p: ct.from_weights(p, weights[p])),
        ("delete_classes", dense, lambda p: ct.delete_classes(ct.DUFM(4, p.K - 1), ct.srg(p), [0])),
        ("max_margin", dense, lambda p: ct.max_margin(ct.DUFM(1, p.K, range(1, p.K + 1), **CE))),
        ("compare", dense, lambda p: compare(p, weights[p])),
    ]
    cases = [(name, size, f, sized[size]) for name, size, f in cases] + [
        (
            "dnc_loss",
            "10 / 10^6 problems",
            lambda n: ct.dnc_loss(4, range(4, n), 1, 1e-9),
            (14, 10**6),
        ),
        (
            "srg_loss",
            "10 / 10^6 problems",
            lambda n: ct.srg_loss(4, range(4, n), 1, 1e-9),
            (14, 10**6),
        ),
        (
            "phase_map, best_map",
            "K to 12 / 10,000",
            lambda K: ct.best_map(ct.phase_map(range(3, 9), range(4, K))),
            (13, 10_001),
        ),
        (
            "johnson",
            "35 / 161,700 classes",
            lambda x: families.johnson(ct.DUFM(4, x[0]), x[1], 3),
            ((35, 7), (161_700, 100)),
        ),
        (
            "hamming",
            "8 / 2^21 classes",
            lambda d: families.hamming(ct.DUFM(4, 2**d), d, 2),
            (3, 21),
        ),
        (
            "subsets",
            "15 / 4,950 classes",
            lambda r: families.subsets(ct.DUFM(4, r * (r - 1) // 2), r),
            (6, 100),
        ),
        ("polygon", "15 / 5,000 classes", lambda K: families.polygon(ct.DUFM(8, K)), (15, 5000)),
        (
            "strongly_regular",
            "10 / 990 vertices",
            lambda G: families.strongly_regular(ct.DUFM(4, len(G)), G),
            (nx.petersen_graph(), graphs.triangular_graph(45)),
        ),
        ("kneser_graph", "10 / 990 vertices", graphs.kneser_graph, (5, 45)),
        (
            "from_means",
            "10 / 990 classes",
            lambda B: ct.from_means(ct.DUFM(3, B.shape[1]), [B, 1 - B.T @ B]),
            edges.values(),
        ),
        ("schatten_norm", "10 / 1,000 rows", lambda X: ct.schatten_norm(X, 0.5), matrices),
        ("deep_factorisation", "10 / 1,000 rows", lambda X: ct.deep_factorisation(X, 4), matrices),
        (
            "certify, verify",
            "10 / 210 classes",
            lambda K: (ct.certify(ct.srg(ct.DUFM(4, K)), file), ct.verify(file)),
            (10, 210),
        ),
        (
            "prove_region",
            "(3, 10) / (1000, 5)",
            lambda cell: proof.prove_region(*cell),
            ((3, 10), (1000, 5)),
        ),
        ("symbolic", "dnc / srg", lambda f: f(), (symbolic.dnc, symbolic.srg)),
        ("families.rate", "k = 2 / 5", lambda k: families.rate("johnson", k), (2, 5)),
        (
            "local_minimum",
            "6 / 36 classes",
            lambda K: ct.local_minimum(p := ct.DUFM(4, K), ct.srg(p)),
            (6, 36),
        ),
    ]
    ct.train(small, steps=1)
    rows = [
        (name, size, *(1e3 * seconds(lambda x=x, f=f: f(x), 1) for x in xs))
        for name, size, f, xs in cases
    ]
    report(["function", "inputs", "small, ms", "large, ms"], rows)


def commands(folder):
    cases = [
        ("solve --L 4 --K 10", "solve --L 200 --K 1000000"),
        ("certify --L 3 --K 7 --out {}", "certify --L 8 --K 40 --out {}"),
        ("verify {}/L3-K7.json", "verify {}/L8-K40.json"),
        (
            "train --L 2 --K 3 --steps 100 --out {}/a",
            "train --L 4 --K 10 --n 50 --steps 10000 --out {}/b",
        ),
    ]
    lines = [line for pair in cases for line in pair]
    timed = [
        process(sys.executable, "-m", "collapsetheory", *x.format(folder).split()) for x in lines
    ]
    rows = [
        (line.split(" --out")[0].replace("{}/", ""), *x)
        for line, x in zip(lines, timed, strict=True)
    ]
    report(["command", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (commands, functions):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(scratch)
