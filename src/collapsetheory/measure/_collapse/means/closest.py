"""The known solution that a layer resembles most. It fills two columns: a name and a distance."""

import math
from dataclasses import replace

from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.known import Closest, KnownSolutions
from collapsetheory.measure._collapse.layer import MeasuredLayer, Need
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES, CollapseMeasure
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.theory import DUFM


def closest_solution(
    X: ArrayLike,
    labels: Labels,
    problem: DUFM,
    layer: int | None = None,
    *,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> Closest:
    """Which of DNC, SRG and the atlas's best solution of `problem` has the nearest class means.

    Gram matrices of uncentred means are compared, up to scale and a relabelling of the classes.
    The relabelling is searched for, so a distance is an upper bound on the least one.

    Args:
        X: Samples × features.
        labels: As in `nc1`, with ``problem.K`` classes.
        problem: A problem for which `best_known` is defined, with K at most 500 and L × K at
            most 20,000.
        layer: Compare with this layer of the solutions only, from 1 to ``problem.L``.
        spatial: As in `nc1`.
        channel_axis: As in `nc1`.

    Examples:
        >>> import numpy as np
        >>> closest_solution(np.eye(6), range(6), DUFM(L=4, K=6)).name
        'DNC'
    """
    known = KnownSolutions(problem, layer)
    return known.closest(labelled(X, labels, spatial, channel_axis).classes.nonzero_means())


def _name(layer: MeasuredLayer) -> str:
    return f"{layer.closest.name} H{layer.closest.layer}"


def _distance(layer: MeasuredLayer) -> float:
    return layer.closest.distance


CLOSEST = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="closest",
        label="closest known solution",
        formula="the solution and layer of least closest_distance",
        citation="derived here",
        scale=MeasureScale(MeasureKind.DESCRIPTION),
        function=closest_solution,
        from_layer=_name,
        needs=(Need.PROBLEM,),
        of_means=True,
        position=140,
    )
)
CLOSEST_DISTANCE = COLLAPSE_MEASURES.register(
    replace(
        CLOSEST,
        name="closest_distance",
        label="to the closest known solution",
        formula="‖G/‖G‖ − G′/‖G′‖‖ for G = MMᵀ, least over solutions and relabellings",
        scale=MeasureScale(MeasureKind.DISTANCE, 0, math.sqrt(2)),
        from_layer=_distance,
        position=150,
    )
)
