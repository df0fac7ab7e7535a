"""What deep classifiers converge to: closed forms, proofs, and training to check them.

Formulas load at once. The names that need torch or sympy load when they are first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from collapsetheory._core.errors import DeviceError, InputError
from collapsetheory.atlas import best_known, best_map, bracket, certify, residual_map, verify
from collapsetheory.theory import (
    DUFM,
    Construction,
    Solution,
    UnknownOptimumError,
    deep_factorisation,
    delete_classes,
    direct_sum,
    dnc,
    dnc_loss,
    families,
    from_means,
    from_weights,
    graphs,
    index_bound,
    lower_bound,
    max_margin,
    optimum,
    paired,
    phase_map,
    schatten_bound,
    schatten_norm,
    srg,
    srg_loss,
    verify_bounds,
)

if TYPE_CHECKING:
    from collapsetheory import measure as measure
    from collapsetheory import multiview as multiview
    from collapsetheory import networks as networks
    from collapsetheory import solvers as solvers
    from collapsetheory.solvers import Runs as Runs
    from collapsetheory.solvers import from_torch as from_torch
    from collapsetheory.solvers import local_minimum as local_minimum
    from collapsetheory.solvers import search as search
    from collapsetheory.solvers import train as train
    from collapsetheory.theory import proof as proof
    from collapsetheory.theory import symbolic as symbolic
    from collapsetheory.writing.appendix import appendix as appendix
    from collapsetheory.writing.bibliography import bibtex as bibtex
    from collapsetheory.writing.displays import display as display
    from collapsetheory.writing.displays import large_K as large_K
    from collapsetheory.writing.displays import latex as latex
    from collapsetheory.writing.displays import small_decay as small_decay
    from collapsetheory.writing.tables import table as table

__all__ = [
    "DUFM",
    "Construction",
    "DeviceError",
    "InputError",
    "Solution",
    "UnknownOptimumError",
    "best_known",
    "best_map",
    "bracket",
    "certify",
    "deep_factorisation",
    "delete_classes",
    "direct_sum",
    "dnc",
    "dnc_loss",
    "families",
    "from_means",
    "from_weights",
    "graphs",
    "index_bound",
    "lower_bound",
    "max_margin",
    "optimum",
    "paired",
    "phase_map",
    "residual_map",
    "schatten_bound",
    "schatten_norm",
    "srg",
    "srg_loss",
    "verify",
    "verify_bounds",
]

__version__ = "0.4.0"

# The names that load on first use. They are not in __all__, so that `import *` needs no torch.
_LAZY_MODULES = {
    "measure": "measure",
    "multiview": "multiview",
    "networks": "networks",
    "proof": "theory.proof",
    "solvers": "solvers",
    "symbolic": "theory.symbolic",
}
_LAZY_FUNCTIONS = {  # and classes, each with its module
    "Runs": "solvers",
    "appendix": "writing.appendix",
    "bibtex": "writing.bibliography",
    "display": "writing.displays",
    "from_torch": "solvers",
    "large_K": "writing.displays",
    "latex": "writing.displays",
    "local_minimum": "solvers",
    "search": "solvers",
    "small_decay": "writing.displays",
    "table": "writing.tables",
    "train": "solvers",
}


def __getattr__(name: str) -> object:
    if name in _LAZY_MODULES:
        return import_module(f"{__name__}.{_LAZY_MODULES[name]}")
    if name in _LAZY_FUNCTIONS:
        return getattr(import_module(f"{__name__}.{_LAZY_FUNCTIONS[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_LAZY_MODULES, *_LAZY_FUNCTIONS, "__version__"})
