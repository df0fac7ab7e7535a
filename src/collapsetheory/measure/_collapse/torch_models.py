"""Collapse in the layers of a torch model. Torch is imported only when this is called."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError, require
from collapsetheory._core.ranks import RANK_TOLERANCE
from collapsetheory.measure._collapse.accumulator import CollapseAccumulator
from collapsetheory.measure._collapse.classes import ClassStatistics
from collapsetheory.measure._collapse.classifier import outputs_of
from collapsetheory.measure._collapse.gathering.class_index import Ignore, IgnoredLabels
from collapsetheory.measure._collapse.layer import CollapseSettings, LayerReaders, MeasuredLayer
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES
from collapsetheory.measure._collapse.result import Collapse
from collapsetheory.measure._collapse.survey import LayerSurvey, collapse_of
from collapsetheory.measure._input import ChannelAxes, Layout, Spatial
from collapsetheory.measure._loaders import BatchChoice, LayerChoice, MaskChoice, check_repeatable
from collapsetheory.theory import DUFM

if TYPE_CHECKING:
    from torch import nn

    from collapsetheory.measure._models.heads.finder import Head, HeadFinder

# Labels by position are taken for some of a head's outputs if they reach this share of them. The
# tags of a few word classes are not tokens of a vocabulary, though they are among its numbers.
_LEAST_SHARE_OF_OUTPUTS = 0.5
_LARGE_VOCABULARY = 10_000  # any text in so many tokens has some that come just twice
_VOID_LABELS = (-1, 255)  # what segmentation data sets give to pixels without a class
_MOST_CLASSES_WITH_VOID = 254  # among more, 255 is likely to be one of them
_LOG = logging.getLogger("collapsetheory.measure")


def model_collapse(
    model: "nn.Module",
    loader: Iterable[object],
    layers: LayerChoice = None,
    *,
    batch: BatchChoice = None,
    classifier: str | None = None,
    second_pass: bool = True,
    ignore: Ignore = None,
    min_count: int = 1,
    outside: Iterable[object] | None = None,
    problem: DUFM | None = None,
    p: float = 1.0,
    tolerance: float = RANK_TOLERANCE,
    spatial: Spatial = "pool",
    shift: int = 0,
    channel_axis: ChannelAxes = None,
    masks: MaskChoice = None,
    progress: bool = False,
) -> Collapse:
    """Every collapse measure of a model's layers, in memory that does not grow with the data.

    The model runs where it is, in evaluation mode, and is left as it was. NC3 and NC4 need a
    classifier, and labels that are the numbers of its outputs; `row_alignment` needs one linear map
    that reads the layer.

    Args:
        model: A ``torch.nn.Module``.
        loader: Batches of (inputs, labels), or dictionaries with the key "labels" or "label".
        layers: Names from ``model.named_modules()``. "blocks.*" matches one level, and
            "fc:input" is a module's input. The default is the model's children. The first tensor
            of a tuple or dictionary is taken, and a second call of "relu" is the layer "relu#2".
        batch: A function that turns the loader's batches into those, as ``lambda b: (b.x, b.y)``.
        classifier: The name of the `Linear`, 1 × 1 convolution or tied embedding that classifies.
            Without it, NC3 and NC4 are given only if the model's output leaves no doubt.
            If it has a single output, that is the logit of class 1 against class 0.
        second_pass: Read the data again, for the measures that need the final means, such as `nc4`.
            Without it, `nc1_pinv` needs a width × width matrix, and is left out above 4,096.
            So it is for the next tokens of a large vocabulary, with `min_count` above 2.
        ignore: As in `collapse`.
        min_count: As in `collapse`.
        outside: A loader of data from outside the classes. It adds `outside_cosine`.
        problem: As in `collapse`.
        p: As in `collapse`.
        tolerance: As in `collapse`.
        spatial: "pool" (the mean over positions or unmasked tokens), "flatten", "first", or
            "positions": each token or pixel is a sample, and has its own label.
        shift: With "positions", token t has the label at t + shift, so 1 is the next token. The
            labels are then the input ids, unless the batch has others.
        channel_axis: Where a layer has its features: 1, -1, or one of those for each name or
            pattern of layers. By default it is traced through the model's operations.
        masks: The positions that are not padding, where the batch and the model do not show them:
            a key of the batch, or a function from the batch to samples × positions. A dictionary
            gives one for each name or pattern of layers, or None where every position counts.
        progress: Show a progress bar.

    Examples:
        >>> import torch
        >>> batch = torch.tensor([[-3.0], [-1.0], [1.0], [3.0]]), torch.tensor([0, 0, 1, 1])
        >>> result = model_collapse(torch.nn.Sequential(torch.nn.ReLU()), [batch])
        >>> result["0"].nc1  # of 0, 0 against 1, 3
        0.5
        >>> tokens = torch.tensor([[0, 7, 1, 7, 2, 8, 3, 8]])
        >>> values = torch.nn.Embedding.from_pretrained(torch.arange(9.0)[:, None])
        >>> result = model_collapse(values, [tokens], spatial="positions", shift=1, min_count=2)
        >>> result.classes.tolist(), result[""].means.tolist()  # 0 and 1 come before a 7
        ([7, 8], [[0.5], [2.5]])
    """
    require("torch", "torch")
    from collapsetheory.measure._models.batches import batches_of
    from collapsetheory.measure._models.readers.labelled import LabelledModel
    from collapsetheory.measure._models.state import evaluating

    layout = Layout(spatial, channel_axis)
    settings = CollapseSettings.checked(p, tolerance, problem)
    min_count, shift = whole("min_count", min_count), whole("shift", shift, 0)
    if shift and spatial != "positions":
        raise InputError(f"a shift needs spatial='positions', got spatial={spatial!r}")
    ignore = list(ignore) if isinstance(ignore, Iterator) else ignore
    ignored = IgnoredLabels(ignore)
    source = LabelledModel(model, layers, layout, masks, classifier, shift, ignored.kept)
    if second_pass:
        check_repeatable(loader, "pass a DataLoader or a list, or second_pass=False")

    scatter = not second_pass and not _will_drop_tokens(model, shift, min_count)
    accumulator = CollapseAccumulator(ignore=ignore, scatter=scatter)
    with evaluating(model):
        for each in batches_of(loader, batch, progress=progress):
            accumulator.add(*source.read(each))
        if outside is not None:
            for features in source.unlabelled(batches_of(outside, batch, progress=progress)):
                accumulator.add_outside(features)
    statistics = accumulator.statistics(min_count)
    del accumulator  # frees its sums on the device

    if spatial == "positions" and not shift:
        _warn_of_void_labels(statistics.values())
    head = _head_of(source.heads, statistics, ignored, spatial, shift)
    surveys = {}
    for name, classes in statistics.items():
        layer = MeasuredLayer(classes, settings, _readers_of(name, classes, source.heads, head))
        surveys[name] = LayerSurvey(layer, COLLAPSE_MEASURES.values())
    if second_pass:
        with evaluating(model):
            for each in batches_of(loader, batch, progress=progress):
                features, labels, predictions = source.read_with_predictions(each, head)
                for name, survey in surveys.items():
                    survey.add(features[name].rows, labels[name], predictions.get(name))
    return collapse_of(surveys, spatial)


def _warn_of_void_labels(statistics: Iterable[ClassStatistics]) -> None:
    """Say so if a usual mark for "no class" counts as one. Masks of 0 and 255 are binary."""
    labels = {label for classes in statistics for label in classes.labels.tolist()}
    for void in _VOID_LABELS:
        others = labels - {void}
        if void in labels and len(others) > 1 and others <= set(range(_MOST_CLASSES_WITH_VOID)):
            _LOG.warning(
                "The label %d counts as a class. If it marks positions without one, "
                "pass ignore=%d.",
                void,
                void,
            )


def _will_drop_tokens(model: "nn.Module", shift: int, min_count: int) -> bool:
    """Whether `min_count` is all but sure to leave out a class of several samples.

    The scatter would then be summed in vain, and that takes most of the time of one pass.
    """
    from torch.nn import Embedding

    sizes = [module.num_embeddings for module in model.modules() if isinstance(module, Embedding)]
    return shift > 0 and min_count > 2 and max(sizes, default=0) >= _LARGE_VOCABULARY


def _head_of(
    heads: "HeadFinder",
    statistics: Mapping[str, ClassStatistics],
    ignored: IgnoredLabels,
    spatial: Spatial,
    shift: int,
) -> "Head | None":
    """The classifier whose outputs the labels are numbers of, if that is beyond doubt."""
    fullest = max(statistics.values(), key=lambda classes: classes.K + classes.left_out.classes)

    def outputs(width: int) -> list[int]:
        """Those of the classes, or none if some layer has a class without one."""
        by_layer = [outputs_of(classes.labels, width) for classes in statistics.values()]
        return [] if None in by_layer else [output for each in by_layer for output in each or ()]

    def is_complete(width: int) -> bool:
        expected = np.count_nonzero(ignored.kept(np.arange(width)))
        return bool(outputs(width)) and fullest.K + fullest.left_out.classes == expected

    def may_be(width: int) -> bool:
        if spatial != "positions" or not outputs(width):
            return False
        return shift > 0 or max(outputs(width)) + 1 >= _LEAST_SHARE_OF_OUTPUTS * width

    head = heads.head(is_complete, may_be)
    if head is not None and not outputs(head.width):
        raise InputError(
            f"labels must be numbers of the outputs of classifier {head.call!r}, from 0 to "
            f"{head.width - 1}, got others; renumber them, or leave some out with ignore="
        )
    return head


def _readers_of(
    layer: str, classes: ClassStatistics, heads: "HeadFinder", head: "Head | None"
) -> LayerReaders:
    weight = heads.only_weight_reading(layer)
    if head is None:
        return LayerReaders(weight)
    outputs = outputs_of(classes.labels, head.width)
    return LayerReaders(weight, heads.classifier_reading(layer, head), outputs)
