"""Gradient descent on the DUFM, and the search for better constructions. These need torch."""

from collapsetheory._errors import require

require("torch", "torch")

from collapsetheory.solvers._atlas_builder import AtlasFile, search_cell  # noqa: E402
from collapsetheory.solvers._search import search  # noqa: E402

__all__ = ["AtlasFile", "search", "search_cell"]
