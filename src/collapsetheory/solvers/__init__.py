"""Gradient descent on the DUFM, and the search for better constructions. These need torch."""

from collapsetheory._core.errors import require

require("torch", "torch")
require("numba", "torch")

from collapsetheory.solvers._local_minimum import LocalTest, local_minimum  # noqa: E402
from collapsetheory.solvers.building import AtlasFile, search_widths, searched_classes  # noqa: E402
from collapsetheory.solvers.descent import train  # noqa: E402
from collapsetheory.solvers.discovery import search, search_cell, search_shelf  # noqa: E402
from collapsetheory.solvers.heads import HeadFit, from_torch  # noqa: E402
from collapsetheory.solvers.results import (  # noqa: E402
    Comparison,
    History,
    Runs,
    RunsSummary,
    Share,
    Status,
    compare,
    gram_matrices,
)

__all__ = [
    "AtlasFile",
    "Comparison",
    "HeadFit",
    "History",
    "LocalTest",
    "Runs",
    "RunsSummary",
    "Share",
    "Status",
    "compare",
    "from_torch",
    "gram_matrices",
    "local_minimum",
    "search",
    "search_cell",
    "search_shelf",
    "search_widths",
    "searched_classes",
    "train",
]
