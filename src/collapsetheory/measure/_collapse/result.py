"""The result of `collapse` and `model_collapse`: measures by layer, as tables and plots."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.checks import choice
from collapsetheory._core.errors import InputError
from collapsetheory._core.tables import render_table
from collapsetheory.measure._collapse.classes import ClassValues, Means
from collapsetheory.measure._collapse.gathering.class_index import LeftOut
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES, CollapsePanel, Value
from collapsetheory.measure._input import LabelVector, Spatial
from collapsetheory.measure._summary import summary
from collapsetheory.measure._undefined import UNDEFINED

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDTH = "width"
# Like the width, these columns are not measures. They say what each layer's measures were taken on.
_COUNTS: dict[str, Callable[["LayerCollapse"], int]] = {
    "samples": lambda layer: int(layer.counts.sum()),
    "classes": lambda layer: len(layer.classes),
    "rare_samples": lambda layer: layer.left_out.samples,
    "rare_classes": lambda layer: layer.left_out.classes,
    "ignored": lambda layer: layer.left_out.ignored,
}


@dataclass(frozen=True, eq=False)
class LayerCollapse:
    """The measures of one layer.

    Each of `COLLAPSE_MEASURES` is an attribute, as in ``layer.nc1``, and is described by the
    function of its name. One that does not apply, or is undefined, is None.

    Attributes:
        width: The number of features.
        means: The class means, classes × features.
        singular_values: The K singular values of the uncentred means, zeros included.
        values: The measures that have a value, by name.
        undefined: For each undefined measure, the reason.
        by_class: For each measure that has them, the values of the classes in their order.
        classes: The labels that count in this layer, sorted. This is the order of the means.
        counts: The number of samples in each of those.
        left_out: How many classes and samples do not count.
    """

    width: int
    means: Means = field(repr=False)
    singular_values: Annotated[FloatArray, "class"] = field(repr=False)
    values: Mapping[str, Value] = field(default_factory=dict)
    undefined: Mapping[str, str] = field(default_factory=dict)
    by_class: Mapping[str, ClassValues] = field(default_factory=dict, repr=False)
    classes: LabelVector = field(default_factory=lambda: np.zeros(0, int), repr=False)
    counts: Annotated[IntArray, "class"] = field(
        default_factory=lambda: np.zeros(0, int), repr=False
    )
    left_out: LeftOut = field(default_factory=LeftOut)

    def __getattr__(self, name: str) -> Any:  # each measure has a type of its own
        if name not in COLLAPSE_MEASURES:
            raise AttributeError(
                f"a layer has no attribute or measure {name!r}", name=name, obj=self
            )
        return self.values.get(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *COLLAPSE_MEASURES]


@dataclass(frozen=True, eq=False, repr=False)
class Collapse:
    """Collapse by layer: ``result["fc1"].nc1``. Iterating gives the layers' names.

    Attributes:
        layers: The measures of each layer.
        classes: The labels that count, sorted. This is the order of the class means. Where layers
            differ, each has its own, and these are of the first layer with the most samples.
        counts: The number of samples in each class.
        p: The exponent of the Schatten norm.
        spatial: How features with more than two axes were reduced.
        min_count: Classes with fewer samples were left out.
    """

    layers: Mapping[str, LayerCollapse]
    classes: LabelVector
    counts: Annotated[IntArray, "class"]
    p: float
    spatial: Spatial | None
    min_count: int = 1

    def __getitem__(self, layer: str) -> LayerCollapse:
        return self.layers[choice("the layer", layer, self.layers)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.layers)

    @property
    def undefined(self) -> tuple[str, ...]:
        """Why any measure is undefined."""
        reasons = (reason for layer in self.layers.values() for reason in layer.undefined.values())
        return tuple(dict.fromkeys(reasons))

    def records(self, measures: Sequence[str] | None = None) -> list[dict[str, Value | None]]:
        """One dictionary for each layer, as ``pandas.DataFrame`` and ``json`` take them."""
        columns = self._columns(measures)
        return [
            {"layer": name} | {column: _entry(layer, column) for column in columns}
            for name, layer in self.layers.items()
        ]

    def cells(self, measures: Sequence[str] | None = None) -> list[list[Value]]:
        """A header, then a row for each layer. A measure that does not apply is left blank."""
        columns = self._columns(measures)
        cells: list[list[Value]] = [["layer", *columns]]
        for name, layer in self.layers.items():
            cells.append([name, *(_cell(layer, column) for column in columns)])
        return cells

    def table(self, measures: Sequence[str] | None = None, *, style: str = "simple") -> str:
        """The measures as text, in a style of tabulate's such as "github" or "latex_booktabs".

        By default it has every measure and, if any sample was left out, the counts "samples",
        "classes", "rare_samples", "rare_classes" and "ignored". Those are columns like any other.
        """
        if measures is None and any(any(layer.left_out) for layer in self.layers.values()):
            measures = [*_COUNTS, *self._columns(None)]
        header, *rows = self.cells(measures)
        return render_table(header, rows, style=style, float_format=".4g")

    def plot(self, *, width: float = 7.0) -> "Figure":
        """Draw within-class variability, the geometry of the means and their spectra.

        The figure is `width` inches wide. Its panels are `measures_panel` and `spectra_panel`.
        """
        from collapsetheory.measure._collapse.drawing import draw_collapse  # loads matplotlib

        names: dict[CollapsePanel, list[str]] = {}
        for name, measure in COLLAPSE_MEASURES.items():
            if measure.panel is not None and self._applies(name):
                names.setdefault(measure.panel, []).append(name)
        panels = {panel: self._lines(measures) for panel, measures in names.items()}
        return draw_collapse(list(self.layers), panels, self._spectra(), width)

    def measures_panel(self, axes: "Axes", measures: Sequence[str], *, legend: bool = True) -> None:
        """Draw some measures by layer, such as ``["nc1", "cdnv"]``."""
        from collapsetheory.measure._collapse.drawing import draw_lines

        drawable = [name for name in COLLAPSE_MEASURES if self._is_numeric(name)]
        names = [measures] if isinstance(measures, str) else measures
        if not names:
            raise InputError(f"measures must hold one or more of {', '.join(drawable)}, got none")
        names = [choice("a measure", name, drawable) for name in names]
        first, *others = {COLLAPSE_MEASURES[name].panel for name in names}
        panel = CollapsePanel(title="") if first is None or others else first
        draw_lines(axes, list(self.layers), panel, self._lines(names), legend)

    def spectra_panel(self, axes: "Axes") -> None:
        """Draw the singular values of each layer's class means, over the largest."""
        from collapsetheory.measure._collapse.drawing import draw_spectra

        draw_spectra(axes, list(self.layers), self._spectra())

    def __repr__(self) -> str:
        title = f"{self.counts.sum():,} samples in {len(self.classes):,} classes"
        title += f", Schatten p={self.p:g}"
        if self.min_count > 1:
            title += f", min_count={self.min_count:,}"
        tables = [self.table(columns) for columns in self._printed_columns()]
        notes = list(self.undefined)

        layers = list(self.layers.values())
        counts = {tuple(count(layer) for count in _COUNTS.values()) for layer in layers}
        if len(counts) > 1:
            title = f"Up to {title}"
            tables.insert(0, self.table(list(_COUNTS)))
        else:
            notes = _left_out_notes(layers[0].left_out) + notes
        return summary(title, self.spatial, "\n\n".join(tables), notes)

    def _printed_columns(self) -> list[list[str]]:
        """The columns of each printed table. Measures share one if `of_means` and `group` agree."""
        tables: dict[tuple[bool, str], list[str]] = {(False, ""): [_WIDTH]}
        for name in filter(self._applies, COLLAPSE_MEASURES):
            measure = COLLAPSE_MEASURES[name]
            tables.setdefault((measure.of_means, measure.group), []).append(name)
        return list(tables.values())

    def _applies(self, measure: str) -> bool:
        layers = self.layers.values()
        return any(measure in layer.values or measure in layer.undefined for layer in layers)

    def _is_numeric(self, measure: str) -> bool:
        values = (layer.values.get(measure) for layer in self.layers.values())
        return self._applies(measure) and not any(isinstance(value, str) for value in values)

    def _lines(self, measures: Sequence[str]) -> dict[str, Annotated[FloatArray, "layer"]]:
        """The values of some measures, by their labels."""
        return {
            COLLAPSE_MEASURES[name].label: np.array(
                [layer.values.get(name, np.nan) for layer in self.layers.values()], dtype=float
            )
            for name in measures
        }

    def _spectra(self) -> Annotated[FloatArray, "layer", "class"]:
        """No further than a layer can have nonzero values. Layers with fewer classes end in NaN."""
        layers = self.layers.values()
        spectra = np.full((len(layers), max(min(x.means.shape) for x in layers)), np.nan)
        for row, layer in zip(spectra, layers, strict=True):
            values = layer.singular_values[: len(row)]
            row[: len(values)] = values
        return spectra

    def _columns(self, measures: Sequence[str] | None) -> list[str]:
        """The columns that were asked for, or else all that some layer has."""
        if measures is None:
            return [_WIDTH, *filter(self._applies, COLLAPSE_MEASURES)]
        names = [measures] if isinstance(measures, str) else measures
        chosen = [
            choice("a measure", name, [_WIDTH, *COLLAPSE_MEASURES, *_COUNTS]) for name in names
        ]
        return list(dict.fromkeys(chosen))


def _entry(layer: LayerCollapse, column: str) -> Value | None:
    if column in _COUNTS:
        return _COUNTS[column](layer)
    return layer.width if column == _WIDTH else layer.values.get(column)


def _cell(layer: LayerCollapse, column: str) -> Value:
    entry = UNDEFINED if column in layer.undefined else _entry(layer, column)
    return "" if entry is None else entry


def _left_out_notes(left_out: LeftOut) -> list[str]:
    notes = []
    if left_out.classes:
        notes.append(
            f"left out by min_count: {left_out.classes:,} of the classes, "
            f"with {left_out.samples:,} of the samples"
        )
    if left_out.ignored:
        notes.append(f"left out for an ignored label: {left_out.ignored:,} of the samples")
    return notes
