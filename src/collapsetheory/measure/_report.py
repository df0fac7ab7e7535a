"""Every collapse measure of one layer, from its statistics."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from collapsetheory._core import ranks
from collapsetheory._core.checks import number, positive
from collapsetheory.measure._classes import Classes, SecondPass
from collapsetheory.measure._closest import Known
from collapsetheory.measure._input import Layout, UndefinedError
from collapsetheory.measure._results import Collapse, LayerCollapse
from collapsetheory.theory import DUFM


class Layer:
    """A layer after the first pass over the data, and what is known of the weights that read it."""

    def __init__(self, classes: Classes, *, second_pass: bool = True) -> None:
        self.classes = classes
        self.weight: np.ndarray | None = None
        self.classifier: np.ndarray | None = None  # one row for each class
        self.has_logits = False
        self.second: SecondPass | None = None
        if second_pass:
            with suppress(UndefinedError):  # the measures that need it say so themselves
                self.second = SecondPass(classes)

    def add(self, X: np.ndarray, labels: np.ndarray, logits: np.ndarray | None) -> None:
        """Count a batch of the second pass."""
        self.has_logits = logits is not None
        if self.second is not None:
            self.second.add(X, labels, logits)


class Report:
    """The settings of a table of collapse measures, checked before any work is done."""

    def __init__(self, layout: Layout, p: float, tolerance: float, problem: DUFM | None) -> None:
        self.layout = layout.with_whole_samples()
        self.p, self.tolerance = positive("p", p), number("tolerance", tolerance, 0, 1)
        self.known = None if problem is None else Known(problem)

    def of(self, layers: Mapping[str, Layer]) -> Collapse:
        """Evaluate every measure that applies."""
        measured = {name: self._measured(layer) for name, layer in layers.items()}
        classes = next(iter(layers.values())).classes
        return Collapse(measured, classes.labels, classes.counts, self.p, self.layout.spatial)

    def _measured(self, layer: Layer) -> LayerCollapse:
        c, second, values, undefined = layer.classes, layer.second, {}, {}
        W, classifier = layer.weight, layer.classifier
        kept = max(int(ranks.rank_of(c.spectrum, self.tolerance)), 1) if self.p < 1 else None
        measures: dict[str, Callable[[], Any]] = {
            "nc1": c.nc1,
            "cdnv": c.cdnv,
            "frame_distance": c.frame_distance,
            "etf_distance": c.etf_distance,
            "condition_number": lambda: c.condition_number(self.tolerance),
            "rank": lambda: int(ranks.rank_of(c.spectrum, self.tolerance)),
            "effective_rank": c.effective_rank,
            "schatten_norm": lambda: ranks.schatten_norm_of(
                c.spectrum[:kept], self.p, len(c.spectrum)
            ),
            "nc1_pinv": lambda: c.nc1_pinv(second, self.tolerance),
        }
        if W is not None:
            measures["row_alignment"] = lambda: c.row_alignment(W)
        if classifier is not None:
            measures["nc3"] = lambda: c.nc3(classifier)
        if second is not None:
            values["ncc_accuracy"] = second.correct / second.count
        if layer.has_logits:
            measures["nc4"] = lambda: _nc4(c, second)
        closest: dict[str, Any] = {}
        if (known := self.known) is not None:

            def distance() -> float:
                match = known.closest(c.nonzero())
                closest["closest"] = f"{match.name} H{match.layer}"
                return match.distance

            measures["closest_distance"] = distance
        for name, measure in measures.items():
            try:
                values[name] = measure()
            except UndefinedError as error:
                undefined[name] = str(error)
        every: dict[str, Any] = values | closest
        return LayerCollapse(c.means.shape[1], c.means, c.spectrum, undefined=undefined, **every)


def _nc4(classes: Classes, second: SecondPass | None) -> float | None:
    classes.distinct()
    return None if second is None else second.disagreeing / second.count
