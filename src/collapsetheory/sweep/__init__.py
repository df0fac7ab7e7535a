"""A grid of jobs on any executor. Finished jobs are kept, so a rerun does only what is missing."""

from collapsetheory.sweep._sweep import grid, sweep

__all__ = ["grid", "sweep"]
