"""Making and saving figures, without pyplot and without changing matplotlib's global state."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from collapsetheory._core.files import StrPath, atomic

# Okabe and Ito's colour-blind-safe palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")


def new_figure(width: float = 7.0, height: float = 3.5) -> Figure:
    """Return an empty figure, its size in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Figure, stem: StrPath) -> list[Path]:
    """Write `stem`.png and `stem`.pdf atomically, the PDF with TrueType fonts."""
    paths = [Path(f"{stem}.{suffix}") for suffix in ("png", "pdf")]
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        for path in paths:
            with atomic(path) as scratch:
                figure.savefig(scratch, dpi=200)
    return paths
