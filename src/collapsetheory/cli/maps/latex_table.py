"""A phase map as LaTeX tables that need no package and fit an article's page."""

import math

from collapsetheory.cli.maps.marks import row_titles
from collapsetheory.theory import PhaseMap

# A table has the map on its side: K runs down the page, and L or the decay across it.
_TABLE_ROWS = 40
_TABLE_COLUMNS = 7
_MOST_TABLES = 9

_DECIMALS = 4
_SMALL_RATIO = 0.01  # below this, further decimals keep as many significant digits


def latex_tables(phases: PhaseMap) -> str | None:
    """Return tables of SRG's loss over DNC's, or None if they would fill many pages."""
    across = _stretches(phases.L.shape[0], _TABLE_COLUMNS)
    down = _stretches(phases.L.shape[1], _TABLE_ROWS)
    if len(across) * len(down) > _MOST_TABLES:
        return None
    comment = (
        f"% SRG's loss over DNC's: {phases.setting}.\n"
        "% Bold: SRG wins. =: an exact tie. --: both are the zero solution.\n"
    )
    tables = [_table(phases, map_rows, map_columns) for map_rows in across for map_columns in down]
    return comment + "\n\n".join(tables) + "\n"


def _stretches(count: int, most: int) -> list[range]:
    """Cut range(count) into pieces of `most`, and a last one that may be shorter."""
    return [range(start, min(start + most, count)) for start in range(0, count, most)]


def _table(phases: PhaseMap, map_rows: range, map_columns: range) -> str:
    if phases.over_decays:
        titles = [_scientific(decay) for decay in phases.weight_decay[:, 0]]
    else:
        titles = row_titles(phases)
    ratio = phases.ratio
    lines = [
        rf"\begin{{tabular}}{{r|{'c' * len(map_rows)}}}",
        " & ".join(["$K$", *(f"${titles[row]}$" for row in map_rows)]) + r" \\ \hline",
    ]
    for column in map_columns:
        entries = [_entry(ratio[row, column], phases.winner[row, column]) for row in map_rows]
        lines.append(" & ".join([str(phases.K[0, column]), *entries]) + r" \\")
    return "\n".join([*lines, r"\end{tabular}"])


def _entry(ratio: float, winner: str) -> str:
    decimals = _DECIMALS
    if ratio < _SMALL_RATIO:
        leading_zeros = -math.floor(math.log10(ratio)) - 1
        decimals += leading_zeros
    number = f"{ratio:.{decimals}f}"
    return {"srg": rf"\textbf{{{number}}}", "dnc": number, "tie": "$=$", "zero": "--"}[winner]


def _scientific(value: float) -> str:
    mantissa, exponent = f"{value:.2e}".split("e")
    return rf"{float(mantissa):g}\cdot10^{{{int(exponent)}}}"
