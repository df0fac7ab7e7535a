"""Making and saving figures, without pyplot and without changing matplotlib's global state."""

import io
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from collapsetheory._core.files import StrPath, atomic

# Okabe and Ito's colour-blind-safe palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")

_DOTS_AN_INCH = 200
_TRUETYPE = 42  # PostScript's number for it; journals refuse matplotlib's default, Type 3


def new_figure(width: float = 7.0, height: float = 3.5) -> Figure:
    """Return an empty figure, its size in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Figure, stem: StrPath) -> list[Path]:
    """Write `stem`.png and `stem`.pdf, each atomically, and return their paths."""
    paths = []
    for file_format in ("png", "pdf"):
        # Drawn in memory, so that a full disk fails one plain write and not a writer halfway.
        content = io.BytesIO()
        with matplotlib.rc_context({"pdf.fonttype": _TRUETYPE}):
            figure.savefig(content, format=file_format, dpi=_DOTS_AN_INCH)
        path = Path(f"{stem}.{file_format}")
        with atomic(path) as scratch:
            scratch.write_bytes(content.getvalue())
        paths.append(path)
    return paths
