"""The two results: collapse by layer, and a matrix of similarities."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from collapsetheory._core.checks import choice
from collapsetheory._core.tables import render_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNDEFINED = "undefined"
_OF_MEANS = (
    "rank",
    "effective_rank",
    "condition_number",
    "schatten_norm",
    "frame_distance",
    "etf_distance",
    "closest",
    "closest_distance",
)
MEASURES = (
    "width",
    "nc1",
    "nc1_pinv",
    "cdnv",
    "row_alignment",
    "nc3",
    "nc4",
    "ncc_accuracy",
    *_OF_MEANS,
)


@dataclass(frozen=True, eq=False)
class LayerCollapse:
    """The measures of one layer. One that does not apply, or is undefined, is None.

    Most are described by the function of the same name.

    Attributes:
        width: The number of features.
        means: The class means, classes × features.
        singular_values: The K singular values of the uncentred means, zeros included.
        rank: How many of them are above the tolerance times the largest.
        effective_rank: The exponential of their entropy.
        schatten_norm: Their p-norm.
        nc1_pinv: `nc1` with ``pseudo_inverse=True``.
        row_alignment: The mean cosine from a row of the weight matrix that reads this layer to
            its closest class mean, weighted by the row's squared norm (DNC3).
        ncc_accuracy: The share of samples whose nearest class mean is their own.
        closest: The name and layer of `closest_solution`, if a problem was given.
        closest_distance: The distance to it.
        undefined: For each undefined measure, the reason.
    """

    width: int
    means: np.ndarray = field(repr=False)
    singular_values: np.ndarray = field(repr=False)
    nc1: float | None = None
    nc1_pinv: float | None = None
    cdnv: float | None = None
    frame_distance: float | None = None
    etf_distance: float | None = None
    condition_number: float | None = None
    rank: int | None = None
    effective_rank: float | None = None
    schatten_norm: float | None = None
    row_alignment: float | None = None
    nc3: float | None = None
    nc4: float | None = None
    ncc_accuracy: float | None = None
    closest: str | None = None
    closest_distance: float | None = None
    undefined: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Collapse:
    """Collapse by layer: ``result["fc1"].nc1``. Iterating gives the layers' names.

    Attributes:
        layers: The measures of each layer.
        classes: The labels present, sorted. This is the order of the class means.
        counts: The number of samples in each class.
        p: The exponent of the Schatten norm.
        spatial: How features with more than two axes were reduced.
    """

    layers: Mapping[str, LayerCollapse]
    classes: np.ndarray
    counts: np.ndarray
    p: float
    spatial: str | None

    def __getitem__(self, layer: str) -> LayerCollapse:
        return self.layers[choice("the layer", layer, self.layers)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.layers)

    @property
    def undefined(self) -> tuple[str, ...]:
        """Why any measure is undefined."""
        reasons = (reason for layer in self.layers.values() for reason in layer.undefined.values())
        return tuple(dict.fromkeys(reasons))

    def records(self, measures: Sequence[str] | None = None) -> list[dict[str, Any]]:
        """One dictionary for each layer, as ``pandas.DataFrame`` and ``json`` take them."""
        if measures is None:
            measures = [m for m in MEASURES if any(self._cell(name, m) != "" for name in self)]
        names = [measures] if isinstance(measures, str) else measures
        names = [choice("a measure", measure, MEASURES) for measure in names]
        return [{"layer": name} | {m: getattr(self[name], m) for m in names} for name in self]

    def cells(self, measures: Sequence[str] | None = None) -> list[list[Any]]:
        """A header, then a row for each layer. A measure that does not apply is left blank."""
        header = list(self.records(measures)[0])
        return [header, *([name, *(self._cell(name, m) for m in header[1:])] for name in self)]

    def table(self, measures: Sequence[str] | None = None, *, style: str = "simple") -> str:
        """The measures as text, in a style of tabulate's such as "github" or "latex_booktabs"."""
        return _table(self.cells(measures), ".4g", style)

    def plot(self) -> "Figure":
        """Draw within-class variability, the geometry of the means and their spectra."""
        from collapsetheory.measure._drawing import draw_collapse

        return draw_collapse(self)

    def __repr__(self) -> str:
        title = (
            f"{self.counts.sum():,} samples in {len(self.classes):,} classes, Schatten p={self.p:g}"
        )
        present = self.cells()[0][1:]
        halves = [[m for m in present if (m in _OF_MEANS) == half] for half in (False, True)]
        return _summary(title, self.spatial, "\n\n".join(map(self.table, halves)), self.undefined)

    def _cell(self, name: str, measure: str) -> Any:
        value = getattr(self[name], measure)
        return UNDEFINED if measure in self[name].undefined else "" if value is None else value


@dataclass(frozen=True, eq=False, repr=False)
class Similarity:
    """A matrix of similarities: ``result["layer1", "layer2"]``.

    Attributes:
        values: Rows × columns. An undefined entry is NaN.
        rows: The names of the first side's layers, or of the checkpoints.
        columns: The names of the second side's layers.
        method: The measure and its settings.
        samples: The number of samples.
        spatial: How features with more than two axes were reduced.
        undefined: Why any entry is NaN.
        axes: What the rows and the columns are.
    """

    values: np.ndarray
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    method: str
    samples: int
    spatial: str | None
    undefined: tuple[str, ...]
    axes: tuple[str, str] = ("first", "second")

    def __getitem__(self, names: tuple[str, str]) -> float:
        row = self.rows.index(choice("the row", names[0], self.rows))
        column = self.columns.index(choice("the column", names[1], self.columns))
        return float(self.values[row, column])

    def records(self) -> list[dict[str, Any]]:
        """One dictionary for each entry, as ``pandas.DataFrame`` and ``json`` take them."""
        return [
            {
                self.axes[0]: row,
                self.axes[1]: column,
                "value": None if value == UNDEFINED else value,
            }
            for row, *values in self.cells()[1:]
            for column, value in zip(self.columns, values, strict=True)
        ]

    def cells(self) -> list[list[Any]]:
        """A header, then each row after its name."""
        body = [[UNDEFINED if np.isnan(x) else x for x in row] for row in self.values.tolist()]
        named = ([name, *row] for name, row in zip(self.rows, body, strict=True))
        return [["", *self.columns], *named]

    def table(self, *, style: str = "simple") -> str:
        """The matrix as text, in a style of tabulate's such as "github" or "latex_booktabs"."""
        return _table(self.cells(), ".4f", style)

    def plot(self) -> "Figure":
        """Draw the matrix as a heat map."""
        from collapsetheory.measure._drawing import draw_similarity

        return draw_similarity(self)

    def __repr__(self) -> str:
        title = f"{self.method} on {self.samples:,} samples"
        return _summary(title, self.spatial, self.table(), self.undefined)


def _table(cells: list[list[Any]], digits: str, style: str) -> str:
    header, *rows = cells
    return render_table(header, rows, style=style, float_format=digits)


def _summary(title: str, spatial: str | None, table: str, undefined: Sequence[str]) -> str:
    return "\n".join([title + (f", spatial={spatial!r}" if spatial else ""), table, *undefined])
