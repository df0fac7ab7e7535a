"""Collapse, rank and similarity of features, with samples in rows. Arrays need no torch.

Each measure is one file, which enters it in `COLLAPSE_MEASURES` or `SIMILARITY_MEASURES`. The line
here that imports its function is all that registers it.
"""

from collapsetheory._core.arrays import IGNORED_LABEL
from collapsetheory.measure._collapse.accumulator import CollapseAccumulator
from collapsetheory.measure._collapse.arrays import class_means, collapse
from collapsetheory.measure._collapse.gathering.class_index import LeftOut
from collapsetheory.measure._collapse.known import Closest
from collapsetheory.measure._collapse.means.angle_spread import angle_spread
from collapsetheory.measure._collapse.means.closest import closest_solution
from collapsetheory.measure._collapse.means.condition_number import condition_number
from collapsetheory.measure._collapse.means.effective_rank import effective_rank
from collapsetheory.measure._collapse.means.etf_distance import etf_distance
from collapsetheory.measure._collapse.means.frame_distance import frame_distance
from collapsetheory.measure._collapse.means.norm_spread import norm_spread as norm_spread
from collapsetheory.measure._collapse.means.outside_cosine import outside_cosine
from collapsetheory.measure._collapse.means.rank import rank
from collapsetheory.measure._collapse.means.schatten_norm import schatten_norm
from collapsetheory.measure._collapse.means.uniformity import uniformity
from collapsetheory.measure._collapse.means.uniformity_spread import uniformity_spread
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES, CollapseMeasure
from collapsetheory.measure._collapse.result import Collapse, LayerCollapse
from collapsetheory.measure._collapse.torch_models import model_collapse
from collapsetheory.measure._collapse.variability.cdnv import cdnv
from collapsetheory.measure._collapse.variability.nc1 import nc1
from collapsetheory.measure._collapse.variability.nc1_pinv import nc1_pinv
from collapsetheory.measure._collapse.weights.class_agreement import class_agreement
from collapsetheory.measure._collapse.weights.class_alignment import class_alignment
from collapsetheory.measure._collapse.weights.nc3 import nc3
from collapsetheory.measure._collapse.weights.nc4 import nc4
from collapsetheory.measure._collapse.weights.ncc_accuracy import ncc_accuracy
from collapsetheory.measure._collapse.weights.row_alignment import row_alignment
from collapsetheory.measure._collapse.weights.self_duality import self_duality
from collapsetheory.measure._input import classes_of
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._similarity.arrays import similarity
from collapsetheory.measure._similarity.canonical import Canonical
from collapsetheory.measure._similarity.measures.cca import canonical_correlations, cca
from collapsetheory.measure._similarity.measures.cka import cka
from collapsetheory.measure._similarity.measures.procrustes import procrustes as procrustes
from collapsetheory.measure._similarity.measures.pwcca import pwcca
from collapsetheory.measure._similarity.measures.svcca import svcca
from collapsetheory.measure._similarity.registry import (
    SIMILARITY_MEASURES,
    Option,
    SimilarityMeasure,
)
from collapsetheory.measure._similarity.result import Similarity
from collapsetheory.measure._similarity.torch_models import checkpoint_similarity, model_similarity
from collapsetheory.measure._undefined import UndefinedError, UndefinedWarning

__all__ = [
    "COLLAPSE_MEASURES",
    "IGNORED_LABEL",
    "SIMILARITY_MEASURES",
    "Canonical",
    "Closest",
    "Collapse",
    "CollapseAccumulator",
    "CollapseMeasure",
    "LayerCollapse",
    "LeftOut",
    "MeasureKind",
    "MeasureScale",
    "Option",
    "Similarity",
    "SimilarityMeasure",
    "UndefinedError",
    "UndefinedWarning",
    "angle_spread",
    "canonical_correlations",
    "cca",
    "cdnv",
    "checkpoint_similarity",
    "cka",
    "class_agreement",
    "class_alignment",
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
    "nc1_pinv",
    "nc3",
    "nc4",
    "ncc_accuracy",
    "outside_cosine",
    "procrustes",
    "pwcca",
    "rank",
    "row_alignment",
    "schatten_norm",
    "self_duality",
    "similarity",
    "svcca",
    "uniformity",
    "uniformity_spread",
]

# A measure that is imported above as `name as name` is public without a second line.
__all__ += [
    measure.function.__name__
    for measure in [*COLLAPSE_MEASURES.values(), *SIMILARITY_MEASURES.values()]
    if measure.function.__name__ not in __all__
]
