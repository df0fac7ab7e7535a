"""Blocks: the geometry of a collapsed network, apart from any loss, decay or scale.

A `ClosedForm` knows its spectra by formula, and a `Witness` by its matrices.
"""

from collapsetheory.theory.blocks._block import Block, Factors, LayerSpectra, Means
from collapsetheory.theory.blocks._closed_form import (
    Arrangement,
    ClosedForm,
    Pattern,
    PatternMatrices,
)
from collapsetheory.theory.blocks._deepened import Deepened
from collapsetheory.theory.blocks._integers import (
    ExactMatrix,
    IntegerNetwork,
    flint_matrix,
    integer_array,
    reduced,
    rounded,
)
from collapsetheory.theory.blocks._noise import (
    SIGNIFICANT,
    counted_values,
    denoised,
    directions,
    singular_values,
)
from collapsetheory.theory.blocks._orbits import (
    MaybeSymmetric,
    Numbers,
    Orbits,
    numbers,
    square_roots,
)
from collapsetheory.theory.blocks._shape import Shape, product_of_powers
from collapsetheory.theory.blocks._surgery import (
    cheapest,
    deepened,
    last_means,
    log_cost_index,
    preactivations,
    traces_of_cuts,
    unit,
    without_classes,
)
from collapsetheory.theory.blocks._table import BlockMeasure, BlockTable, Cell, Grid, PerCell
from collapsetheory.theory.blocks._witness import Witness

__all__ = [
    "SIGNIFICANT",
    "Arrangement",
    "Block",
    "BlockMeasure",
    "BlockTable",
    "Cell",
    "ClosedForm",
    "Deepened",
    "ExactMatrix",
    "Factors",
    "Grid",
    "IntegerNetwork",
    "LayerSpectra",
    "MaybeSymmetric",
    "Means",
    "Numbers",
    "Orbits",
    "Pattern",
    "PatternMatrices",
    "PerCell",
    "Shape",
    "Witness",
    "cheapest",
    "counted_values",
    "deepened",
    "denoised",
    "directions",
    "flint_matrix",
    "integer_array",
    "last_means",
    "log_cost_index",
    "numbers",
    "preactivations",
    "product_of_powers",
    "reduced",
    "rounded",
    "singular_values",
    "square_roots",
    "traces_of_cuts",
    "unit",
    "without_classes",
]
