"""Similarity of the layers of torch models. Torch is imported only when these are called."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from tqdm import tqdm

from collapsetheory._core.errors import InputError, require
from collapsetheory.measure._input import ChannelAxes, LayerFeatures, Layout, Spatial, layer_name
from collapsetheory.measure._loaders import (
    BatchChoice,
    LayerChoice,
    MaskChoice,
    ModelFeatures,
    check_repeatable,
    reusable,
)
from collapsetheory.measure._similarity.arrays import sided_name, similarity_of
from collapsetheory.measure._similarity.comparison import LayerComparison
from collapsetheory.measure._similarity.registry import (
    KernelName,
    SimilarityMethod,
    SimilaritySettings,
)
from collapsetheory.measure._similarity.result import Similarity, announced
from collapsetheory.measure._similarity.samples import PairedSamples

if TYPE_CHECKING:
    from torch import nn

    from collapsetheory.measure._models.batches import Batch

ModelOrState: TypeAlias = "nn.Module | Mapping[str, object]"
Checkpoints: TypeAlias = (
    "Mapping[str, ModelOrState] | Mapping[int, ModelOrState] | Iterable[ModelOrState]"
)


def model_similarity(
    model: "nn.Module",
    other: ModelOrState,
    loader: Iterable[object],
    layers: LayerChoice = None,
    other_layers: LayerChoice = None,
    *,
    other_loader: Iterable[object] | None = None,
    batch: BatchChoice = None,
    other_batch: BatchChoice = None,
    method: str = "cka",
    debiased: bool | None = None,
    kernel: KernelName = "linear",
    bandwidth: float = 1.0,
    variance: float = 0.99,
    spatial: Spatial = "pool",
    channel_axis: ChannelAxes = None,
    masks: MaskChoice = None,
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
        other_loader: The batches of `other`, of any size. They must hold the same samples in the
            same order. Their number is checked, and any labels or ids that both loaders give.
        batch: As in `model_collapse`.
        other_batch: The same for `other`. The default is `batch`.
        method: As in `similarity`.
        debiased: As in `similarity`.
        kernel: As in `cka`.
        bandwidth: As in `cka`.
        variance: As in `svcca`.
        spatial: "pool", "flatten", "positions" or "first".
        channel_axis: As in `model_collapse`.
        masks: As in `model_collapse`.
        progress: Show a progress bar.

    Warns:
        UndefinedWarning: Some entries are undefined. The result's `undefined` says why.

    Examples:
        >>> import torch
        >>> model = torch.nn.Sequential(torch.nn.Identity(), torch.nn.ReLU())
        >>> batch = torch.tensor([[-1.0], [-1.0], [0.0], [2.0]])
        >>> round(model_similarity(model, model, [batch], method="cca")["0", "1"] ** 2, 6)  # 8/9
        0.888889
    """
    require("torch", "torch")
    from collapsetheory.measure._models.readers.rows import RowReader
    from collapsetheory.measure._models.state import evaluating, with_state

    settings = SimilaritySettings(debiased, kernel, bandwidth, variance)
    comparison = LayerComparison(SimilarityMethod.named(method, settings))
    layout = Layout(spatial, channel_axis)
    layers = reusable(layers)
    reader = RowReader(model, layers, layout, masks)
    other_model = with_state(model, other, "other")
    has_own_inputs = other_loader is not None or other_batch is not None
    if other_model is model and other_layers is None and not has_own_inputs:
        first = ModelFeatures(reader)
        second = first
    else:
        chosen = layers if other_layers is None else other_layers
        other_reader = RowReader(other_model, chosen, layout, masks)
        first = ModelFeatures(reader, partial(sided_name, side="first"))
        second = ModelFeatures(other_reader, partial(sided_name, side="second"))

    unpack = (batch, batch if other_batch is None else other_batch)
    with evaluating(model, other_model):
        for left, right in _both_sides(first, second, loader, other_loader, unpack, progress):
            if comparison.count == 0:
                reader.check_patterns(second.reader.names)
            comparison.add(PairedSamples(left, right))
    return announced(similarity_of(comparison, reader.names, second.reader.names, spatial))


def _both_sides(
    first: ModelFeatures,
    second: ModelFeatures,
    loader: Iterable[object],
    other_loader: Iterable[object] | None,
    unpack: tuple[BatchChoice, BatchChoice],
    progress: bool,
) -> Iterator[tuple[list[LayerFeatures], list[LayerFeatures]]]:
    """Yield the layers of two models on the same samples. `unpack` has each one's `batch`."""
    from collapsetheory.measure._models.batches import Batch, batches_of
    from collapsetheory.measure._models.readers.pairing import Side, paired

    batches = batches_of(loader, unpack[0], progress=progress)
    if other_loader is not None and other_loader is not loader:
        other_side = Side(batches_of(other_loader, unpack[1]), second.read)
        yield from paired(Side(batches, first.read), other_side, [loader, other_loader])
        return
    for batch in batches:
        left, _ = first.read(batch)
        other_batch = batch if unpack[1] is unpack[0] else Batch.of(batch.original, unpack[1])
        yield left, left if second is first else second.read(other_batch)[0]


def checkpoint_similarity(
    model: "nn.Module",
    checkpoints: Checkpoints,
    loader: Iterable[object],
    layers: LayerChoice = None,
    *,
    batch: BatchChoice = None,
    method: str = "cka",
    debiased: bool | None = None,
    kernel: KernelName = "linear",
    bandwidth: float = 1.0,
    variance: float = 0.99,
    spatial: Spatial = "pool",
    channel_axis: ChannelAxes = None,
    masks: MaskChoice = None,
    progress: bool = False,
) -> Similarity:
    """Compare each layer (columns) at each checkpoint (rows) with the same layer of `model`.

    `checkpoints` holds state dicts or models, by name or in order; a generator loads one at a
    time. Each takes one pass over `loader`. The other arguments are those of `model_similarity`.

    Examples:
        >>> import torch
        >>> model = torch.nn.Sequential(torch.nn.Linear(3, 2))
        >>> history = checkpoint_similarity(model, {"last": model.state_dict()}, [torch.eye(5, 3)])
        >>> round(history["last", "0"], 6)
        1.0
    """
    require("torch", "torch")
    from collapsetheory.measure._models.batches import batches_of
    from collapsetheory.measure._models.readers.rows import RowReader
    from collapsetheory.measure._models.state import evaluating, with_state

    how = SimilarityMethod.named(method, SimilaritySettings(debiased, kernel, bandwidth, variance))
    layout = Layout(spatial, channel_axis)
    layers = reusable(layers)
    final = ModelFeatures(RowReader(model, layers, layout, masks))
    check_repeatable(loader, "pass a DataLoader or a list")

    names = []
    values = []
    reasons: list[str] = []
    samples = 0
    states = checkpoints.items() if isinstance(checkpoints, Mapping) else enumerate(checkpoints)
    for key, state in tqdm(states, disable=not progress, unit="checkpoint"):
        title = f"checkpoint {key!r}"
        reader = RowReader(with_state(model, state, title), layers, layout, masks)
        early = ModelFeatures(reader, partial(_layer_of, title))
        with evaluating(model, reader.model):
            comparisons = _layer_by_layer(how, early, final, batches_of(loader, batch), title)
        scores = [comparison.finish() for comparison in comparisons]
        names.append(str(key))
        values.append([score.values.item() for score in scores])
        reasons += [reason for score in scores for reason in score.undefined]
        samples = samples or comparisons[0].count
    if not names:
        raise InputError("checkpoints must hold at least one state dict or model, got none")
    history = Similarity(
        values=np.array(values),
        rows=tuple(names),
        columns=tuple(final.reader.names),
        method=str(how),
        samples=samples,
        spatial=spatial,
        undefined=tuple(dict.fromkeys(reasons)),
        axes=("checkpoint", "layer"),
        scale=how.measure.scale,
    )
    return announced(history)


def _layer_of(checkpoint: str, layer: str) -> str:
    return f"{layer_name(layer)} of {checkpoint}"


def _layer_by_layer(
    method: SimilarityMethod,
    early: ModelFeatures,
    final: ModelFeatures,
    batches: "Iterable[Batch]",
    title: str,
) -> list[LayerComparison]:
    """Compare each layer of a checkpoint with its namesake only, in one pass over the loader."""
    comparisons: dict[int, LayerComparison] = defaultdict(partial(LayerComparison, method))
    for batch in batches:
        before, _ = early.read(batch)
        after, _ = final.read(batch)
        if early.reader.names != final.reader.names:
            raise InputError(
                f"{title} must have the layers {final.reader.names}, got {early.reader.names}"
            )
        if not comparisons:
            final.reader.check_patterns()
        for index, (earlier, layer) in enumerate(zip(before, after, strict=True)):
            comparisons[index].add(PairedSamples([earlier], [layer]))
    return list(comparisons.values())
