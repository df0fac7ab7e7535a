"""The solutions against which a trained network is held."""

from collections.abc import Callable
from contextlib import suppress

from collapsetheory._core.errors import InputError
from collapsetheory.atlas._best import best_known
from collapsetheory.theory import DUFM, Solution, dnc, optimum, paired, srg

_SOLVERS: dict[str, Callable[[DUFM], Solution]] = {
    "DNC": dnc,
    "SRG": srg,
    "paired": paired,
    "best known": best_known,
    "optimum": optimum,
}


def references(p: DUFM) -> dict[str, Solution]:
    """Return those of "DNC", "SRG", "paired", "best known" and "optimum" that apply to a problem.

    Examples:
        >>> list(references(DUFM(L=3, K=2)))
        ['DNC', 'best known', 'optimum']
    """
    found = {}
    for name, solve in _SOLVERS.items():
        with suppress(InputError):  # each refuses the problems that it does not apply to
            found[name] = solve(p)
    return found
