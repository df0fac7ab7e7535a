"""A phase map as text, as CSV and as LaTeX."""

import csv
from itertools import groupby
from pathlib import Path

import numpy as np

from collapsetheory._core.files import atomic
from collapsetheory.atlas import BestMap
from collapsetheory.theory import PhaseMap

_MARKS = {
    "S": "SRG wins at every decay (proved)",
    "s": "SRG wins at this decay",
    "b": "SRG does not win, but the best known solution does",
    "D": "DNC wins",
    "=": "exact tie",
    "0": "both are zero",
}
_MOST_ROWS, _MOST_COLUMNS = 64, 90
_TABLE_ROWS, _TABLE_COLUMNS, _MOST_TABLES = 40, 7, 9


def text_map(phases: PhaseMap, best: BestMap) -> str:
    """One mark a cell, or the runs of equal marks if the map is too wide."""
    winner, K = phases.winner, phases.K[0].tolist()
    srg = winner == "srg"
    cases = [srg & phases.proved, srg, best.ratio < 1, winner == "dnc", winner == "tie"]
    marks = np.select(cases, list(_MARKS)[:5], "0")
    labels = _row_labels(phases)
    pad, wide = max(map(len, labels)), len(K) > _MOST_COLUMNS
    digits = [] if wide else zip(*(str(k).rjust(len(str(K[-1]))) for k in K), strict=True)
    lines = [f"{'K' if not i else '':>{pad}}  {''.join(row)}" for i, row in enumerate(digits)]
    stride = -(-len(labels) // _MOST_ROWS)
    for label, row in zip(labels[::stride], marks[::stride].tolist(), strict=True):
        lines.append(f"{label:>{pad}}  {_runs(row, K) if wide else ''.join(row)}")
    lines += [f"(one row in {stride} is shown)"] * (stride > 1)
    return "\n".join([*lines, "", *(f"{m}  {text}" for m, text in _MARKS.items() if m in marks)])


def _runs(row: list[str], K: list[int]) -> str:
    groups = [
        (m, [k for _, k in run]) for m, run in groupby(zip(row, K, strict=True), lambda x: x[0])
    ]
    runs = [f"{m}: K={ks[0]}" + f"..{ks[-1]}" * (len(ks) > 1) for m, ks in groups]
    return "   ".join(runs if len(runs) < 7 else [*runs[:4], "...", runs[-1]])


def _row_labels(phases: PhaseMap) -> list[str]:
    if phases.over_decays:
        return [f"{decay:.6g}" for decay in phases.weight_decay[:, 0]]
    return [f"L={L}" for L in phases.L[:, 0]]


def verdict(phases: PhaseMap) -> tuple[str, bool]:
    """One line on Theorem 5, and whether the map agrees with it."""
    if phases.loss != "squared":
        wins = (phases.winner == "srg").sum()
        count = f"{wins:,} of {phases.L.size:,}"
        return f"Theorem 5 is about the squared loss. Here SRG wins {count} cells.", True
    inside = phases.winner[phases.in_theorem]
    wins, zeros = (inside == "srg").sum(), (inside == "zero").sum()
    if failures := inside.size - wins - zeros:
        return f"Theorem 5 FAILS in {failures:,} of the {inside.size:,} cells of its region.", False
    if not wins:
        return (
            "Theorem 5 is not tested: its region has no cell here with a non-zero solution.",
            True,
        )
    rest = f"; in the other {zeros:,} both are zero" if zeros else ""
    share = f"{wins:,} of the" if zeros else "all"
    return f"Theorem 5 holds: SRG < DNC in {share} {inside.size:,} cells of its region{rest}.", True


def write_csv(path: Path, phases: PhaseMap, best: BestMap) -> None:
    """Every float is written with the digits that give it back exactly."""
    covered = ~np.isnan(best.loss)
    columns = {
        "L": phases.L,
        "K": phases.K,
        "dnc": phases.dnc,
        "srg": phases.srg,
        "ratio": phases.ratio,
        "winner": phases.winner,
        "proved": phases.proved,
        "in_theorem": phases.in_theorem,
        "cost_ratio": phases.cost_ratio,
        "best": np.where(covered, best.loss.astype(object), ""),
        "best_ratio": np.where(covered, best.ratio.astype(object), ""),
        "best_rank": np.where(covered, best.rank.astype(object), ""),
        "best_family": best.origin,
        "dnc_not_optimal": best.dnc_beaten,
        "n": np.full(covered.shape, phases.n),
        "weight_decay": phases.weight_decay,
        "feature_decay": phases.feature_decay,
        "loss": np.full(covered.shape, phases.loss),
    }
    with atomic(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for row in range(len(covered)):
            writer.writerows(zip(*(x[row].tolist() for x in columns.values()), strict=True))


def latex(phases: PhaseMap) -> str | None:
    """Tables of the ratio that need no package, or None if they would fill many pages."""
    columns, rows = phases.L.shape
    pages = [
        (slice(i, i + _TABLE_ROWS), slice(j, j + _TABLE_COLUMNS))
        for j in range(0, columns, _TABLE_COLUMNS)
        for i in range(0, rows, _TABLE_ROWS)
    ]
    if len(pages) > _MOST_TABLES:
        return None
    heads = [f"${label}$" for label in _row_labels(phases)]
    if phases.over_decays:
        heads = [f"${_scientific(decay)}$" for decay in phases.weight_decay[:, 0]]
    ratios, tables = phases.ratio.T, []
    for down, across in pages:
        lines = [" & ".join(["$K$", *heads[across]]) + r" \\ \hline"]
        cells = zip(
            phases.K[0, down], ratios[down, across], phases.winner.T[down, across], strict=True
        )
        lines += [" & ".join([str(K), *map(_entry, *row)]) + r" \\" for K, *row in cells]
        opening = rf"\begin{{tabular}}{{r|{'c' * len(heads[across])}}}"
        tables.append("\n".join([opening, *lines, r"\end{tabular}"]))
    note = (
        f"% SRG's loss over DNC's: {phases.setting}.\n"
        "% Bold: SRG wins. =: an exact tie. --: both are the zero solution.\n"
    )
    return note + "\n\n".join(tables) + "\n"


def _entry(ratio: float, winner: str) -> str:
    text = f"{ratio:.4f}" if ratio >= 0.01 else f"{ratio:.{3 - int(np.log10(ratio) // 1)}f}"
    return {"srg": rf"\textbf{{{text}}}", "dnc": text, "tie": "$=$", "zero": "--"}[winner]


def _scientific(value: float) -> str:
    mantissa, exponent = f"{value:.2e}".split("e")
    return rf"{float(mantissa):g}\cdot10^{{{int(exponent)}}}"
