"""Figures of a multi-view experiment, and of several that differ in one parameter."""

from collapsetheory.plots.multiview._experiment import (
    approach_to_limit,
    approach_to_limit_panel,
    ensemble_size,
    ensemble_size_panel,
    learned_views,
    learned_views_panel,
)
from collapsetheory.plots.multiview._law import law, law_panel, rates_panel

__all__ = [
    "approach_to_limit",
    "approach_to_limit_panel",
    "ensemble_size",
    "ensemble_size_panel",
    "law",
    "law_panel",
    "learned_views",
    "learned_views_panel",
    "rates_panel",
]
