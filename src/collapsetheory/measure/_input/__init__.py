"""Users' arrays, tensors and labels in; validated matrices out. Samples are rows."""

from collapsetheory._core.arrays import IGNORED_LABEL
from collapsetheory._core.spatial import Spatial
from collapsetheory.measure._input.features import (
    FeatureMatrix,
    LayerFeatures,
    Layers,
    layer_name,
    matrix,
    named_layers,
    read_features,
    same_samples,
)
from collapsetheory.measure._input.labels import (
    Labels,
    LabelVector,
    classes_of,
    has_class,
    label_vector,
)
from collapsetheory.measure._input.layout import ChannelAxes, Layout
from collapsetheory.measure._input.patterns import check_all_used, module_of, pattern_for

__all__ = [
    "IGNORED_LABEL",
    "ChannelAxes",
    "FeatureMatrix",
    "LabelVector",
    "Labels",
    "LayerFeatures",
    "Layers",
    "Layout",
    "Spatial",
    "check_all_used",
    "classes_of",
    "has_class",
    "label_vector",
    "layer_name",
    "matrix",
    "module_of",
    "named_layers",
    "pattern_for",
    "read_features",
    "same_samples",
]
