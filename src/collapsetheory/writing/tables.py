"""Tables of losses and cost indices, for a paper."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from itertools import groupby
from typing import Literal, TypeAlias

from collapsetheory._core.checks import choice, shown, whole
from collapsetheory._core.errors import InputError
from collapsetheory.atlas import VANISHING_DECAY, best_known
from collapsetheory.theory import DUFM, Solution, dnc, index_bound, lower_bound, srg
from collapsetheory.theory.model import EVEN_VARIANTS
from collapsetheory.writing._decimals import geometric_mean, rounded, written

__all__ = ["COLUMNS", "MOST_ROWS", "QUANTITIES", "table"]

Quantity: TypeAlias = Literal["loss", "index"]

_SOLVERS: dict[str, Callable[[DUFM], Solution]] = {"DNC": dnc, "SRG": srg, "best known": best_known}
_BOUND = "lower bound"
COLUMNS = (*_SOLVERS, _BOUND)
_TITLES: dict[Quantity, str] = {"loss": "Loss $F$", "index": r"Cost index $\kappa$"}
QUANTITIES = tuple(_TITLES)

MOST_ROWS = 500  # ten pages
_MOST_DIGITS = 8  # to which a classifier that has no closed form is found
_FLOAT_DIGITS = 13  # later ones are rounding error, which must not push an exact 6 up to 6.001
_LEAST_UNSCALED = 0.1  # if every entry is below this, the title takes a power of ten
_MOST_LEADING_ZEROS = 3
_ABSENT = "--"
_LEAST_DECAY_DIGITS = 4  # so that 0.015 stays itself beside entries of one digit
_MOST_COLUMNS_WELL_APART = 6  # more have narrower gaps
_LOSS_HEADINGS = {"squared": "Squared loss", "cross-entropy": "Cross-entropy"}

# What can tell two rows apart, by its title. L and K always have a column.
_SETTINGS: dict[str, Callable[[DUFM], object]] = {
    "$L$": lambda p: p.L,
    "$K$": lambda p: p.K,
    "$n$": lambda p: p.n,
    r"$\lambda_W$": lambda p: geometric_mean(p.weight_decays),
    r"$\lambda_H$": lambda p: p.feature_decay,
    "Width": lambda p: p.width or "any",
    "Layers": lambda p: p.activation,
    r"$H_1 \ge 0$": lambda p: "yes" if p.nonnegative else "no",
}
_ALWAYS_SHOWN = ("$L$", "$K$")


def table(
    problems: Iterable[DUFM],
    columns: Sequence[str] = COLUMNS,
    quantity: Quantity = "loss",
    digits: int = 4,
) -> str:
    r"""Return a `tabular` with a row for each problem. It needs booktabs.

    A solution's value is an upper bound on the optimum's, so it is rounded up, and the lower bound
    is rounded down. A dash marks what does not apply to a problem. Any setting in which the
    problems differ gets a column, and different losses get headings. Unequal decays of the layers
    show as their geometric mean.

    Args:
        problems: The rows. Each has one class size, and no bias.
        columns: Some of "DNC", "SRG", "best known" and "lower bound", in their order.
        quantity: "loss" at the problem's own decays, or the cost "index" as the decays vanish.
        digits: The significant digits of each entry.

    Examples:
        >>> print(table([DUFM(4, 10), DUFM(4, 3)], ["DNC", "SRG"], "index"))
        % Solutions are rounded up, and lower bounds down. --: does not apply.
        {\setlength{\tabcolsep}{4pt}%
        \begin{tabular}{@{}rrrr@{}}
        \toprule
         & & \multicolumn{2}{c}{Cost index $\kappa$} \\
        \cmidrule(l){3-4}
        $L$ & $K$ & DNC & SRG \\
        \midrule
        4 & 10 & $10.00$ & $8.169$ \\
        4 & 3 & $3.000$ & -- \\
        \bottomrule
        \end{tabular}}
    """
    rows = _checked_problems(problems)
    columns = _checked_columns(columns)
    quantity = choice("quantity", quantity, QUANTITIES)
    digits = whole("digits", digits, most=_MOST_DIGITS)
    if quantity == "index":
        rows = [
            replace(p, n=1, weight_decay=VANISHING_DECAY, feature_decay=VANISHING_DECAY)
            for p in rows
        ]

    values = [[_entry(p, column, quantity, digits) for column in columns] for p in rows]
    shift = _common_shift([value for row in values for value in row])
    title = _TITLES[quantity] + (rf" $\times\, 10^{{{shift}}}$" if shift else "")
    settings = _settings(rows, digits)
    body = [
        [*own, *(_written(value, shift, digits) for value in entries)]
        for own, entries in zip(zip(*settings.values(), strict=True), values, strict=True)
    ]
    headings = [*settings, *map(_heading, columns)]
    return _tabular(title, len(settings), headings, _by_loss(rows, body))


def _checked_problems(problems: Iterable[DUFM]) -> list[DUFM]:
    rows = []
    for p in problems if isinstance(problems, Iterable) else [problems]:
        if not isinstance(p, DUFM):
            raise InputError(f"each row must be a problem, such as ct.DUFM(4, 10), got {shown(p)}")
        p.require("a table", *EVEN_VARIANTS)
        rows.append(p)
        if len(rows) > MOST_ROWS:
            raise InputError(f"a table takes at most {MOST_ROWS} problems; make several")
    whole("the number of problems", len(rows))
    return rows


def _checked_columns(columns: Sequence[str]) -> list[str]:
    listed = (
        columns if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    )
    names = [choice("a column", column, COLUMNS) for column in listed]
    whole("the number of columns", len(names))
    return names


def _entry(p: DUFM, column: str, quantity: Quantity, digits: int) -> Decimal | None:
    """Return one value, rounded to its safe side, or None where it does not apply."""
    try:
        if column == _BOUND:
            bound = lower_bound(p) if quantity == "loss" else index_bound(p)
            return rounded(bound, digits, ROUND_FLOOR)
        solution = _SOLVERS[column](p)
    except InputError:
        return None
    value = solution.loss if quantity == "loss" else solution.cost_index
    if math.isinf(value):
        return Decimal(value)
    return rounded(rounded(value, _FLOAT_DIGITS), digits, ROUND_CEILING)


def _common_shift(values: Sequence[Decimal | None]) -> int:
    """Return the power of ten that brings a table of small entries up to 1 or more."""
    largest = max(filter(None, values), default=Decimal(1))
    return -largest.adjusted() if largest < _LEAST_UNSCALED else 0


def _written(value: Decimal | None, shift: int, digits: int) -> str:
    if value is None:
        return _ABSENT
    if value.is_infinite():
        return r"$\infty$"
    return f"${written(value.scaleb(shift, Context(digits)), digits + _MOST_LEADING_ZEROS)}$"


def _settings(problems: Sequence[DUFM], digits: int) -> dict[str, list[str]]:
    """Return the columns that tell the rows apart."""
    found = {title: [read(p) for p in problems] for title, read in _SETTINGS.items()}
    if found[r"$\lambda_H$"] == found[r"$\lambda_W$"]:
        del found[r"$\lambda_H$"]
        found = {title.replace("_W", ""): values for title, values in found.items()}
    return {
        title: [_setting(value, max(digits, _LEAST_DECAY_DIGITS)) for value in values]
        for title, values in found.items()
        if title in _ALWAYS_SHOWN or len(set(values)) > 1
    }


def _setting(value: object, digits: int) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"${written(rounded(value, digits).normalize(Context(digits)), digits)}$"


def _heading(column: str) -> str:
    """Two words stand one above the other, which leaves the entries room in a narrow column."""
    first, *others = (column[0].upper() + column[1:]).split()
    return rf"\shortstack[r]{{{first}\\{others[0]}}}" if others else first


def _by_loss(problems: Sequence[DUFM], body: list[list[str]]) -> list[list[str]]:
    """If the losses differ, put a heading over each run of rows. A column would be too wide."""
    if len({p.loss for p in problems}) == 1:
        return body
    headed = []
    for loss, run in groupby(zip(problems, body, strict=True), key=lambda row: row[0].loss):
        name = _LOSS_HEADINGS.get(loss, loss)
        headed.append([rf"\multicolumn{{{len(body[0])}}}{{@{{}}l}}{{\emph{{{name}}}}}"])
        headed += [cells for _, cells in run]
    return headed


def _tabular(title: str, first: int, headings: list[str], body: list[list[str]]) -> str:
    """Lay out the cells, with a title over the columns from `first` on."""
    count = len(headings)
    half_gap = 4 if count <= _MOST_COLUMNS_WELL_APART else 3
    heading, *rows = (" & ".join(cells) + r" \\" for cells in [headings, *body])
    lines = [
        f"% Solutions are rounded up, and lower bounds down. {_ABSENT}: does not apply.",
        rf"{{\setlength{{\tabcolsep}}{{{half_gap}pt}}%",
        rf"\begin{{tabular}}{{@{{}}{'r' * count}@{{}}}}",
        r"\toprule",
        rf"{' &' * first} \multicolumn{{{count - first}}}{{c}}{{{title}}} \\",
        rf"\cmidrule(l){{{first + 1}-{count}}}",
        heading,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    return "\n".join(lines) + "\n"
