"""Users' arrays, tensors and labels in; validated matrices out. Samples are rows."""

from collapsetheory._core.arrays import IGNORED_LABEL
from collapsetheory._core.spatial import Spatial
from collapsetheory.measure._input.features import (
    FeatureMatrix,
    LayerFeatures,
    Layers,
    check_size,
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
from collapsetheory.measure._input.positions import (
    Grid,
    LabelMap,
    check_not_one_hot,
    grid_of,
    label_map,
    labelled_positions,
    misfit_error,
    positions_of,
    resized,
)

__all__ = [
    "IGNORED_LABEL",
    "ChannelAxes",
    "FeatureMatrix",
    "Grid",
    "LabelMap",
    "LabelVector",
    "Labels",
    "LayerFeatures",
    "Layers",
    "Layout",
    "Spatial",
    "check_all_used",
    "check_not_one_hot",
    "check_size",
    "classes_of",
    "grid_of",
    "has_class",
    "label_map",
    "label_vector",
    "labelled_positions",
    "layer_name",
    "matrix",
    "misfit_error",
    "module_of",
    "named_layers",
    "pattern_for",
    "positions_of",
    "read_features",
    "resized",
    "same_samples",
]
