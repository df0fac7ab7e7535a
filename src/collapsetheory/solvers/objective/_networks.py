"""A model's networks on a machine, and the way between them and the user's weights."""

from collections.abc import Sequence
from typing import Annotated, Generic

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory.solvers.engine import (
    ALL_RUNS,
    Array,
    Backend,
    Bundle,
    Machine,
    Selection,
    Stack,
)
from collapsetheory.solvers.objective import columns
from collapsetheory.solvers.objective._model import Model
from collapsetheory.solvers.objective.columns import Layouts
from collapsetheory.theory import DUFM
from collapsetheory.theory.losses import smoothed


class LoadedNetworks(Generic[Array]):
    """One network for each of several problems, on a device.

    Args:
        model: Its program has to be complete.
        backend: The device.
        problems: One for each run.
        layouts: The column that stands for each sample.

    Attributes:
        decays: Run × parameter.
    """

    def __init__(
        self, model: Model, backend: Backend[Array], problems: Sequence[DUFM], layouts: Layouts
    ) -> None:
        self.model = model
        self.problems = problems
        self.machine: Machine[Array] = backend.load(model.program, len(problems))
        self.decays = np.array([p.decays for p in problems])
        self.layouts = layouts.copy()
        self.set_layouts(layouts)
        self.scale_decays(1.0)
        if model.shape.p.architecture.biased:
            self.machine.write(model.ones, 1.0)

    @property
    def copies(self) -> Annotated[Array, "run", "column"]:
        """How many samples each column stands for."""
        return self.machine.widened(self.machine.view(self.model.copies)[:, 0])

    def set_layouts(self, layouts: Layouts, runs: Selection = ALL_RUNS) -> None:
        """Change what the columns of some runs stand for. Their weights must be written anew."""
        model, p = self.model, self.model.shape.p
        copies: FloatArray = columns.copies(layouts, model.shape.columns)
        classes = np.zeros((*copies.shape, p.K), dtype=np.float32)
        classes[np.arange(len(layouts))[:, None], layouts, p.labels] = 1
        self.layouts[runs] = layouts
        self.machine.write(model.copies, copies[:, None], runs)
        self.machine.write(model.classes, classes, runs)
        if p.label_smoothing:
            targets = smoothed(classes.astype(float), p.label_smoothing)
            self.machine.write(model.targets, targets, runs)
        if model.shape.weighted:
            self.machine.write(model.shares, copies[:, :, None] / p.N, runs)
            self.machine.write(model.per_sample, 1 / np.maximum(copies, 1)[:, :, None], runs)

    def scale_decays(self, factors: Annotated[ArrayLike, "run"]) -> None:
        """Let the steps use the problems' decays times these factors."""
        for scalar, decays in zip(self.model.decays, self.decays.T, strict=True):
            self.machine.write(scalar, np.multiply(decays, factors))

    def write(self, bundle: Bundle, weights: Sequence[Stack], runs: Selection = ALL_RUNS) -> None:
        """Fill a bundle like the parameters from ``[H1, W1, ..., WL]``, with biases as columns."""
        features = columns.merged(weights[0], self.layouts[runs], self.model.shape.columns)
        for matrix, values in zip(bundle.parts, [features, *weights[1:]], strict=True):
            self.machine.write(matrix, values.mT, runs)

    def read(self, bundle: Bundle, runs: Selection = ALL_RUNS) -> list[Stack]:
        """Return a bundle as `write` takes it."""
        return [
            self.features(bundle, runs),
            *(self.machine.read(matrix, runs).mT for matrix in bundle.parts[1:]),
        ]

    def features(self, bundle: Bundle, runs: Selection) -> columns.Features:
        """Return the H1 of a bundle, with a column for each sample."""
        return columns.expanded(self.machine.read(bundle.parts[0], runs).mT, self.layouts[runs])

    def squared_norms(self, bundle: Bundle) -> Annotated[FloatArray, "run", "parameter"]:
        """Return the squared norm of each matrix of a bundle. A column counts once a sample."""
        machine = self.machine
        by_row = [(machine.widened(machine.view(part)) ** 2).sum(2) for part in bundle.parts]
        by_row[0] *= self.copies
        return np.stack([machine.download(squares.sum(1)) for squares in by_row], axis=1)
