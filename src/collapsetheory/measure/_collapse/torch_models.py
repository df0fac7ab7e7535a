"""Collapse in the layers of a torch model. Torch is imported only when this is called."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from collapsetheory._core.arrays import IGNORED_LABEL, BoolArray
from collapsetheory._core.errors import InputError, require
from collapsetheory._core.ranks import RANK_TOLERANCE
from collapsetheory.measure._collapse.accumulator import CollapseAccumulator
from collapsetheory.measure._collapse.classes import ClassStatistics
from collapsetheory.measure._collapse.classifier import outputs_of
from collapsetheory.measure._collapse.layer import CollapseSettings, LayerReaders, MeasuredLayer
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES
from collapsetheory.measure._collapse.result import Collapse
from collapsetheory.measure._collapse.survey import LayerSurvey, collapse_of
from collapsetheory.measure._input import (
    ChannelAxes,
    LabelVector,
    LayerFeatures,
    Layout,
    Spatial,
    has_class,
    label_vector,
    same_samples,
)
from collapsetheory.measure._loaders import LayerChoice, MaskChoice, ModelFeatures, check_repeatable
from collapsetheory.theory import DUFM

if TYPE_CHECKING:
    from torch import nn

    from collapsetheory.measure._models.classifier import Head, HeadFinder


def model_collapse(
    model: "nn.Module",
    loader: Iterable[object],
    layers: LayerChoice = None,
    *,
    classifier: str | None = None,
    second_pass: bool = True,
    problem: DUFM | None = None,
    p: float = 1.0,
    tolerance: float = RANK_TOLERANCE,
    spatial: Spatial = "pool",
    channel_axis: ChannelAxes = None,
    masks: MaskChoice = None,
    progress: bool = False,
) -> Collapse:
    """Every collapse measure of a model's layers, in memory that does not grow with the data.

    The model runs where it is, in evaluation mode, and is left as it was. NC3 and NC4 need a
    classifier, and labels that are the numbers of its outputs; `row_alignment` needs one `Linear`
    that reads the layer.

    Args:
        model: A ``torch.nn.Module``.
        loader: Batches of (inputs, labels), or dictionaries with the key "labels" or "label".
        layers: Names from ``model.named_modules()``. "blocks.*" matches one level, and
            "fc:input" is a module's input. The default is the model's children. The first tensor
            of a tuple or dictionary is taken, and a second call of "relu" is the layer "relu#2".
        classifier: The name of the `Linear` that classifies. Without it, NC3 and NC4 are given
            only if the model returns one set of scores, for just the classes present.
        second_pass: Read the data again for `nc4` and `ncc_accuracy`. Without it, `nc1_pinv`
            needs a width × width matrix, and is left out for layers wider than 4,096.
        problem: As in `collapse`.
        p: As in `collapse`.
        tolerance: As in `collapse`.
        spatial: "pool" (the mean over positions or unmasked tokens), "flatten" or "first".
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
    """
    require("torch", "torch")
    from collapsetheory.measure._models.classifier import HeadFinder
    from collapsetheory.measure._models.reader import Reader
    from collapsetheory.measure._models.state import evaluating

    layout = Layout(spatial, channel_axis).with_whole_samples()
    settings = CollapseSettings.checked(p, tolerance, problem)
    source = ModelFeatures(Reader(model, layers, layout, masks))
    heads = HeadFinder(model, classifier)
    if second_pass:
        check_repeatable(loader, "pass a DataLoader or a list, or second_pass=False")

    with evaluating(model):
        batches = _labelled_batches(source, loader, heads, progress)
        classes = _first_pass(batches, keep_scatter=not second_pass)
    labels = next(iter(classes.values())).labels
    head = heads.head(len(labels), partial(outputs_of, labels))
    surveys = {}
    for name, statistics in classes.items():
        readers = _readers_of(name, heads, head)
        surveys[name] = LayerSurvey(
            MeasuredLayer(statistics, settings, readers), COLLAPSE_MEASURES.values()
        )

    if second_pass:
        watcher = None if head is None else heads
        with evaluating(model):
            for batch in _labelled_batches(source, loader, watcher, progress):
                predictions = None if head is None else heads.predictions(head)[batch.kept]
                for name, layer in batch.layers.items():
                    surveys[name].add(layer.rows, batch.labels, predictions)
    return collapse_of(surveys, spatial)


class _LabelledBatch(NamedTuple):
    """The samples of a batch that have a class, and which of the batch's samples those are."""

    layers: dict[str, LayerFeatures]
    labels: LabelVector
    kept: BoolArray


def _labelled_batches(
    source: ModelFeatures, loader: Iterable[object], heads: "HeadFinder | None", progress: bool
) -> Iterator[_LabelledBatch]:
    """Run the model on each batch in which some sample has a class."""
    from collapsetheory.measure._models.batches import batches_of, class_labels

    is_first = True
    for batch in batches_of(loader, progress=progress):
        labels = label_vector(class_labels(batch))
        kept = has_class(labels)
        if not kept.any():
            continue
        layers = source.read(batch, heads)
        if is_first:
            source.reader.check_patterns()
            is_first = False
        for name, layer in layers.items():
            same_samples({layer.name: (len(layer.rows),), "labels": labels.shape})
            if not kept.all():
                layers[name] = layer._replace(rows=layer.rows[kept])
        yield _LabelledBatch(layers, labels[kept], kept)
    if is_first:
        raise InputError(f"labels must have at least two classes, got none but {IGNORED_LABEL}")


def _first_pass(
    batches: Iterable[_LabelledBatch], keep_scatter: bool
) -> dict[str, ClassStatistics]:
    accumulator = CollapseAccumulator(scatter=keep_scatter)
    for batch in batches:
        accumulator.add(batch.layers, batch.labels)
    return accumulator.statistics()


def _readers_of(layer: str, heads: "HeadFinder", head: "Head | None") -> LayerReaders:
    """The head gives rows and predictions by class, so each class is its own output."""
    outputs = None if head is None else list(range(len(head.rows)))
    class_rows = heads.classifier_reading(layer, head)
    return LayerReaders(heads.weight_reading(layer, head), class_rows, outputs)
