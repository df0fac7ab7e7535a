"""Hyperspherical uniformity: the logarithmic energy of the class means' directions."""

import math

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    SPHERE_GROUP,
    CollapseMeasure,
)
from collapsetheory.measure._collapse.tiles.pairs import PairTile, PairValues
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def uniformity(
    X: ArrayLike, labels: Labels, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> float:
    """The mean over pairs of classes of −log ‖u_a − u_b‖, where u_c is μ_c − μ at length 1.

    It is the lower, the more evenly the directions are spread. A simplex has the least value,
    −½ log(2K / (K − 1)). It is undefined if two directions coincide or a class has none. Arguments
    are as in `nc1`.

    Examples:
        >>> round(uniformity([-1, 1], [0, 1]), 4)  # −log 2
        -0.6931
    """
    return labelled(X, labels, spatial, channel_axis).value(UNIFORMITY)


def log_inverse_chords(pairs: PairTile) -> PairValues:
    """−log ‖u_a − u_b‖ for each pair."""
    energies: PairValues = np.log(pairs.squared_chords)
    energies *= -0.5
    return energies


UNIFORMITY = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="uniformity",
        label="hyperspherical energy",
        formula="mean over pairs of −log ‖u_a − u_b‖, for u_c = (μ_c − μ)/‖μ_c − μ‖",
        citation="Liu et al. 2023",
        scale=MeasureScale(MeasureKind.DESCRIPTION, -math.log(2)),
        function=uniformity,
        from_pairs=log_inverse_chords,
        of_means=True,
        group=SPHERE_GROUP,
        position=180,
    )
)
