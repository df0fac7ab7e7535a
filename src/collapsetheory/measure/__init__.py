"""Collapse, rank and similarity of features, with samples in rows. Arrays need no torch."""

from collapsetheory._core.ranks import schatten_norm
from collapsetheory.measure._cca import Canonical
from collapsetheory.measure._closest import Closest
from collapsetheory.measure._collapse import (
    cdnv,
    class_means,
    closest_solution,
    collapse,
    condition_number,
    effective_rank,
    etf_distance,
    frame_distance,
    nc1,
    nc3,
    nc4,
)
from collapsetheory.measure._input import (
    IGNORED_LABEL,
    UndefinedError,
    UndefinedWarning,
    classes_of,
)
from collapsetheory.measure._models.calls import (
    checkpoint_similarity,
    model_collapse,
    model_similarity,
)
from collapsetheory.measure._results import Collapse, LayerCollapse, Similarity
from collapsetheory.measure._similarity import (
    SIMILARITY_MEASURES,
    Option,
    canonical_correlations,
    cca,
    cka,
    pwcca,
    similarity,
    svcca,
)

__all__ = [
    "IGNORED_LABEL",
    "SIMILARITY_MEASURES",
    "Canonical",
    "Closest",
    "Collapse",
    "LayerCollapse",
    "Option",
    "Similarity",
    "UndefinedError",
    "UndefinedWarning",
    "canonical_correlations",
    "cca",
    "cdnv",
    "checkpoint_similarity",
    "cka",
    "class_means",
    "classes_of",
    "closest_solution",
    "collapse",
    "condition_number",
    "effective_rank",
    "etf_distance",
    "frame_distance",
    "model_collapse",
    "model_similarity",
    "nc1",
    "nc3",
    "nc4",
    "pwcca",
    "schatten_norm",
    "similarity",
    "svcca",
]
