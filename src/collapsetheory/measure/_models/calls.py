"""One call for a torch model and its data. Torch is imported when one of these is called."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from tqdm import tqdm

from collapsetheory._core.errors import InputError, require
from collapsetheory.measure._classes import Classes, FirstPass
from collapsetheory.measure._comparison import Comparison, Method, announced
from collapsetheory.measure._input import Layout, label_vector, layer_name
from collapsetheory.measure._report import Layer, Report
from collapsetheory.measure._results import Collapse, Similarity
from collapsetheory.measure._similarity import matrix_of, side_names
from collapsetheory.theory import DUFM

if TYPE_CHECKING:
    from collapsetheory.measure._models.masks import MaskRule

Names = str | Iterable[str] | None
Masks: TypeAlias = "Mapping[str, MaskRule] | MaskRule"
_WIDEST_SCATTER = 4096


def model_collapse(
    model: Any,
    loader: Iterable[Any],
    layers: Names = None,
    *,
    classifier: str | None = None,
    second_pass: bool = True,
    problem: DUFM | None = None,
    p: float = 1.0,
    tolerance: float = 1e-3,
    spatial: str = "pool",
    channel_axis: int | Mapping[str, int] | None = None,
    masks: Masks = None,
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
    """
    require("torch", "torch")
    from collapsetheory.measure._models.batches import batches_of, class_labels
    from collapsetheory.measure._models.classifier import HeadFinder
    from collapsetheory.measure._models.reader import Reader
    from collapsetheory.measure._models.state import evaluating

    report = Report(Layout(spatial, channel_axis), p, tolerance, problem)
    reader = Reader(model, layers, report.layout, masks)
    heads = HeadFinder(model, classifier)
    if second_pass:
        _check_repeatable(loader, "pass a DataLoader or a list, or second_pass=False")

    sums: dict[str, FirstPass] = {}
    with evaluating(model):
        for batch in batches_of(loader, progress=progress):
            labels = label_vector(class_labels(batch))
            features = reader.read(batch, heads)
            if not sums:
                reader.check_patterns()
            for name, X in features.items():
                if name not in sums:
                    scatter = not second_pass and X.shape[1] <= _WIDEST_SCATTER
                    sums[name] = FirstPass(
                        layer_name(name), reader.precisions[name], scatter=scatter
                    )
                sums[name].add(X, labels)

    found = {name: Layer(Classes(sums[name]), second_pass=second_pass) for name in sums}
    classes = found[reader.names[0]].classes
    head = heads.head(len(classes.labels), classes.rows)
    for name, layer in found.items():
        layer.weight = heads.weight_reading(name, head)
        layer.classifier = heads.classifier_reading(name, head)

    if second_pass:
        with evaluating(model):
            for batch in batches_of(loader, progress=progress):
                labels = label_vector(class_labels(batch))
                features = reader.read(batch, None if head is None else heads)
                predicted = None if head is None else heads.predictions(head)
                for name, X in features.items():
                    found[name].add(X, labels, predicted)
    return report.of(found)


def model_similarity(
    model: Any,
    other: Any,
    loader: Iterable[Any],
    layers: Names = None,
    other_layers: Names = None,
    *,
    method: str = "cka",
    debiased: bool | None = None,
    kernel: str = "linear",
    bandwidth: float = 1.0,
    variance: float = 0.99,
    spatial: str = "pool",
    channel_axis: int | Mapping[str, int] | None = None,
    masks: Masks = None,
    progress: bool = False,
) -> Similarity:
    """Compare every chosen layer of `model` (rows) with every one of `other` (columns).

    One pass gives the value of all the samples together, whatever the batch size.

    Args:
        model: A ``torch.nn.Module``.
        other: Another model, the same one, or a state dict of `model`.
        loader: Batches of inputs, with or without labels.
        layers: As in `model_collapse`.
        other_layers: The layers of `other`. The default is `layers`.
        method: As in `similarity`.
        debiased: As in `cka`.
        kernel: As in `cka`.
        bandwidth: As in `cka`.
        variance: As in `svcca`.
        spatial: "pool", "flatten", "positions" or "first".
        channel_axis: As in `model_collapse`.
        masks: As in `model_collapse`.
        progress: Show a progress bar.

    Warns:
        UndefinedWarning: Some entries are undefined. The result's `undefined` says why.
    """
    require("torch", "torch")
    from collapsetheory.measure._models.batches import batches_of
    from collapsetheory.measure._models.reader import Reader
    from collapsetheory.measure._models.state import evaluating, with_state

    how, layout = (
        Method(method, kernel, debiased, bandwidth, variance),
        Layout(spatial, channel_axis),
    )
    layers = list(layers) if isinstance(layers, Iterator) else layers
    first = second = Reader(model, layers, layout, masks)
    if other is not model or other_layers is not None:
        other = with_state(model, other, "other")
        second = Reader(other, layers if other_layers is None else other_layers, layout, masks)
    comparison = None
    with evaluating(model, other):
        for batch in batches_of(loader, progress=progress):
            A = list(first.read(batch).values())
            B = A if second is first else list(second.read(batch).values())
            if comparison is None:
                first.check_patterns(second.names)
            names = side_names(first.names, None if second is first else second.names)
            comparison = (comparison or Comparison(how, names)).add(A, B)
    assert comparison is not None
    return announced(matrix_of(comparison, first.names, second.names, layout))


def checkpoint_similarity(
    model: Any,
    checkpoints: Mapping[Any, Any] | Iterable[Any],
    loader: Iterable[Any],
    layers: Names = None,
    *,
    method: str = "cka",
    debiased: bool | None = None,
    kernel: str = "linear",
    bandwidth: float = 1.0,
    variance: float = 0.99,
    spatial: str = "pool",
    channel_axis: int | Mapping[str, int] | None = None,
    masks: Masks = None,
    progress: bool = False,
) -> Similarity:
    """Compare each layer (columns) at each checkpoint (rows) with the same layer of `model`.

    `checkpoints` holds state dicts or models, by name or in order; a generator loads one at a
    time. Each takes one pass over `loader`. The other arguments are those of `model_similarity`.
    """
    require("torch", "torch")
    from collapsetheory.measure._models.batches import batches_of
    from collapsetheory.measure._models.reader import Reader
    from collapsetheory.measure._models.state import evaluating, with_state

    how, layout = (
        Method(method, kernel, debiased, bandwidth, variance),
        Layout(spatial, channel_axis),
    )
    layers = list(layers) if isinstance(layers, Iterator) else layers
    final, results = Reader(model, layers, layout, masks), []
    _check_repeatable(loader, "pass a DataLoader or a list")
    named = checkpoints.items() if isinstance(checkpoints, Mapping) else enumerate(checkpoints)
    for key, state in tqdm(named, disable=not progress, unit="checkpoint"):
        title = f"checkpoint {key!r}"
        early = Reader(with_state(model, state, title), layers, layout, masks)
        pairs: dict[str, Comparison] = {}
        with evaluating(model, early.model):
            for batch in batches_of(loader):
                before, after = early.read(batch), final.read(batch)
                if early.names != final.names:
                    raise InputError(
                        f"{title} must have the layers {final.names}, got {early.names}"
                    )
                if not pairs:
                    final.check_patterns()
                for name in after:
                    if name not in pairs:
                        layer = layer_name(name)
                        pairs[name] = Comparison(how, [[f"{layer} of {title}"], [layer]])
                    pairs[name].add([before[name]], [after[name]])
        results.append([matrix_of(pairs[name], [str(key)], [name], layout) for name in pairs])
    if not results:
        raise InputError("checkpoints must hold at least one state dict or model, got none")
    joined = replace(
        results[0][0],
        values=np.block([[cell.values for cell in row] for row in results]),
        rows=tuple(row[0].rows[0] for row in results),
        columns=tuple(final.names),
        undefined=tuple({why: 0 for row in results for cell in row for why in cell.undefined}),
        axes=("checkpoint", "layer"),
    )
    return announced(joined)


def _check_repeatable(loader: Iterable[Any], advice: str) -> None:
    if isinstance(loader, Iterator):
        raise InputError(f"the loader is read more than once, but got an iterator; {advice}")
