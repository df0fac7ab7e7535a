"""``collapsetheory solve``."""

import argparse
from contextlib import suppress
from itertools import groupby

from tabulate import tabulate

from collapsetheory._core.errors import InputError
from collapsetheory.atlas import references
from collapsetheory.cli._problem import add_problem, problem
from collapsetheory.theory import Solution, lower_bound, optimum

_LONGEST_FORMULA = 1500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem(parser)
    parser.add_argument("--digits", type=int, help="print the losses to this many digits")


def run(args: argparse.Namespace) -> None:
    p = problem(args)
    solutions = references(p) or {"optimum": optimum(p)}  # whose error says what to try instead
    rows = [
        (
            name,
            repr(s.loss) if args.digits is None else s.precise_loss(args.digits),
            f"{s.cost_index:.10g}",
            f"{s.threshold:.10g}",
            _ranks(s),
            s.width,
            s.origin + " (zero at these decays)" * s.is_zero,
        )
        for name, s in solutions.items()
    ]
    headers = ("", "loss", "cost index", "threshold", "ranks", "width", "construction")
    print(tabulate(rows, headers, disable_numparse=True), end="\n\n")
    with suppress(InputError):
        print(f"No network has a loss below {lower_bound(p)!r}.")
    print(
        f"A solution is zero once the mean decay, here {p.mean_decay:.10g}, reaches its threshold."
    )
    for name, s in solutions.items():
        if name != "best known":
            _print_formulas(name, s)


def _ranks(s: Solution) -> str:
    runs = [(rank, len(list(group))) for rank, group in groupby(s.ranks)]
    return " ".join(
        f"{rank}x{count}" if count > 3 else " ".join([str(rank)] * count) for rank, count in runs
    )


def _print_formulas(name: str, s: Solution) -> None:
    import sympy

    f = s.formulas
    print(f"\n{name}, in LaTeX ({s.citation}):")
    variables = ", ".join(map(sympy.latex, f.variables))
    lines = {
        "loss": rf"\min_{{{variables} \ge 0}} {sympy.latex(f.objective)}",
        "closed form": f.loss is not None and sympy.latex(f.loss),
        "cost index": sympy.latex(f.cost_index),
        "threshold": sympy.latex(f.threshold),
    }
    for label, text in lines.items():
        if text:
            shown = text if len(text) < _LONGEST_FORMULA else "too long to print; see .formulas"
            print(f"  {label:<12}{shown}")
