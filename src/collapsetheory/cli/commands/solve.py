"""``collapsetheory solve``: the known solutions of one problem, as numbers and as formulas."""

import argparse
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby

from collapsetheory._core.errors import InputError
from collapsetheory._core.tables import render_table
from collapsetheory.atlas import bracket_among, references
from collapsetheory.cli._problem import add_problem, problem
from collapsetheory.theory import Solution, optimum

_HEADER = ("", "loss", "cost index", "threshold", "ranks", "width", "construction")
_LONGEST_RUN_WRITTEN_OUT = 3
_NONE = "n/a"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add_problem(parser)
    parser.add_argument("--digits", type=int, help="print the losses to this many digits")


def run(args: argparse.Namespace) -> None:
    """Print a table of the known solutions, the bracket, and each solution's formulas."""
    p = problem(args)
    # Where nothing is known, `optimum` raises the error that says what to try instead.
    solutions = references(p) or {"optimum": optimum(p)}
    rows = [_row(name, solution, args.digits) for name, solution in solutions.items()]
    print(render_table(_HEADER, rows, align=["left" for _ in _HEADER]), end="\n\n")
    with suppress(InputError):  # some variants have no bound
        print(bracket_among(p, solutions))
    exact = {name: solution for name, solution in solutions.items() if solution.has_formulas}
    if len(exact) < len(solutions):
        print(f"A row with {_NONE} is numerical: it has no formula, and its loss is a float64.")
    if exact:
        decay = f"{p.mean_decay:.10g}"
        print(f"A solution is zero once the mean decay, here {decay}, reaches its threshold.")
        _print_formulas(exact)


def _row(name: str, solution: Solution, digits: int | None) -> list[str]:
    is_exact = solution.has_formulas
    loss = solution.loss if digits is None or not is_exact else solution.precise_loss(digits)
    return [
        name,
        str(loss),
        f"{solution.cost_index:.10g}" if is_exact else _NONE,
        f"{solution.threshold:.10g}" if is_exact else _NONE,
        _ranks(solution.ranks),
        str(solution.width),
        f"{solution.origin} (zero at these decays)" if solution.is_zero else solution.origin,
    ]


def _ranks(ranks: Iterable[int]) -> str:
    """Return the rank of each layer, with a long run of equal ranks shortened.

    Examples:
        >>> _ranks([5, 5, 5, 5, 6, 6, 10])
        '5x4 6 6 10'
    """
    words = []
    for rank, group in groupby(ranks):
        run = [str(rank) for _ in group]
        words += [f"{rank}x{len(run)}"] if len(run) > _LONGEST_RUN_WRITTEN_OUT else run
    return " ".join(words)


def _print_formulas(solutions: dict[str, Solution]) -> None:
    """Print a paragraph of LaTeX for each solution, unless it has come under another name."""
    from collapsetheory.writing.displays import latex  # loads sympy, so the table is printed first

    printed = set()
    for name, solution in solutions.items():
        if solution.origin not in printed:
            print(f"\n{name}, in LaTeX ({solution.citation}):\n{latex(solution)}")
            printed.add(solution.origin)
