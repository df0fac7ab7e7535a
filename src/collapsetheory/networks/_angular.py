"""Angular-KD (arXiv 2510.22480): heads that make one teacher look like an ensemble.

The samples may take several axes, as in (B, tokens, d). The losses are computed in at least
float32, also under autocast.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeAlias

import torch
from torch import Tensor, nn
from torch.nn import functional

from collapsetheory._core.checks import number, whole
from collapsetheory._core.devices import full_precision
from collapsetheory._core.errors import InputError
from collapsetheory.networks._batch_norm import batch_norm_of_counted
from collapsetheory.networks._distillation import masked_classes, softened, target_with_imitations
from collapsetheory.networks._labels import (
    Labels,
    LabelTensor,
    Logits,
    Probabilities,
    Scalar,
    as_sample_rows,
    widened,
)

Features: TypeAlias = Annotated[Tensor, "sample", "feature"]
Views: TypeAlias = Annotated[Tensor, "view", "sample", "feature"]
ViewLogits: TypeAlias = Annotated[Tensor, "view", "sample", "class"]
MeanOverSamples: TypeAlias = Callable[[Tensor], Scalar]

LARGEST_MARGIN = 2.0  # the range of a cosine
# The mean cosine between V views falls by at most 2V/(V − 1) ≤ 4 for each unit of cosine with the
# teacher that they give up, so a steeper hinge holds the margin exactly.
_HINGE_SLOPE = 5.0
_SHORTEST_VECTOR = 1e-6  # a shorter one is not scaled to length 1, so its gradient stays finite


class ViewHeads(nn.Module):
    """Light heads that turn a frozen teacher's features into several views.

    A head is dropout, an orthogonally initialised linear layer and BatchNorm, which give the view,
    and a classifier. Features (B, d) give views (V, B, d) and logits (V, B, `classes`).

    Source: Angular-KD, arXiv 2510.22480.

    Args:
        features: d.
        classes: Number of logits.
        dropouts: Each head's probability of dropout. Their number is V.

    Examples:
        >>> [tuple(part.shape) for part in ViewHeads(8, 10)(torch.randn(4, 8))]
        [(5, 4, 8), (5, 4, 10)]
    """

    def __init__(
        self, features: int, classes: int, dropouts: Sequence[float] = (0.15, 0.2, 0.25, 0.3, 0.35)
    ) -> None:
        super().__init__()
        self.features = whole("features", features)
        classes = whole("classes", classes)
        whole("the number of dropouts", len(dropouts), least=2)
        self.views = nn.ModuleList()
        self.classifiers = nn.ModuleList()
        for probability in dropouts:
            self.views.append(_view_layers(self.features, number("dropouts", probability, 0, 1)))
            self.classifiers.append(nn.Linear(self.features, classes))

    def forward(
        self, features: Features, counted: Annotated[Tensor, "sample"] | None = None
    ) -> tuple[Views, ViewLogits]:
        """Return the views and their logits. BatchNorm learns only from `counted` samples."""
        if features.ndim < 2 or features.shape[-1] != self.features:
            raise InputError(f"features must be (B, {self.features}), got {tuple(features.shape)}")
        rows = as_sample_rows(features).to(next(self.parameters()).dtype)
        views = [_view(layers, rows, counted) for layers in self.views]
        logits = [classify(view) for classify, view in zip(self.classifiers, views, strict=True)]
        samples = features.shape[:-1]
        return _stacked(views, samples), _stacked(logits, samples)


def inter_angle_loss(teacher: Features, views: Views, margin: float = 0.2) -> Scalar:
    """Return the mean cosine between views + 5 × the mean of max(0, 1 − γ − cos(view, teacher)).

    It spreads the views apart while it holds them near the teacher: at its minimum every view has
    the cosine 1 − γ with the teacher. The margin γ is fixed, since training could only widen it.

    Args:
        teacher: (B, d).
        views: (V, B, d).
        margin: γ.

    Examples:
        >>> views = torch.tensor([[[4.0, 3.0]], [[4.0, -3.0]]])  # both on the margin
        >>> round(inter_angle_loss(torch.tensor([[1.0, 0.0]]), views).item(), 3)
        0.28
    """
    _check_views(teacher, views)
    margin = number("margin", margin, 0, LARGEST_MARGIN)
    return _inter_angle(widened(teacher), widened(views), margin, torch.mean)


def intra_angle_loss(teacher: Features, views: Views) -> Scalar:
    """Return the mean cosine between the offsets teacher − view, for (B, d) and (V, B, d).

    It places the views evenly around the teacher. Its minimum, −1/(V − 1), is reached when the
    offsets' directions sum to zero.

    Examples:
        >>> intra_angle_loss(torch.ones(1, 2), torch.tensor([[[1.0, 2.0]], [[1.0, 0.0]]])).item()
        -1.0
    """
    _check_views(teacher, views)
    return _mean_cosine(widened(teacher) - widened(views), torch.mean)


def view_loss(
    heads: ViewHeads,
    features: Features,
    logits: Logits,
    labels: LabelTensor,
    *,
    margin: float = 0.2,
    temperature: float = 4.0,
    diversity: float = 1.0,
) -> Scalar:
    """Return the heads' loss: their mean cross-entropy + `diversity` × the angular losses.

    Both angular losses apply to the features and to the softened probabilities. Samples labelled
    −100 are left out, also of BatchNorm's statistics, and if all are, the loss is 0. So is a class
    that the teacher masks, unless the label names it.

    Args:
        heads: What is trained.
        features: The teacher's, (B, d) or (B, tokens, d). They get no gradient.
        logits: The teacher's, (B, K) or (B, tokens, K). They get no gradient.
        labels: Class numbers, (B,) or (B, tokens), or probabilities in the shape of `logits`.
        margin: As in `inter_angle_loss`.
        temperature: Of the probabilities.
        diversity: The weight of the angular losses.

    Examples:
        >>> heads = ViewHeads(3, classes=4).eval()
        >>> for weight in heads.classifiers.parameters():
        ...     _ = nn.init.zeros_(weight)
        >>> batch = torch.ones(2, 3), torch.ones(2, 4), torch.tensor([0, 1])
        >>> round(view_loss(heads, *batch, diversity=0).item(), 4)  # log 4
        1.3863
    """
    margin = number("margin", margin, 0, LARGEST_MARGIN)
    diversity = number("diversity", diversity, 0)
    _check_samples(features, logits)
    checked = Labels.read(labels, logits)
    features = checked.rows(features.detach())
    logits = checked.rows(logits.detach())

    if checked.counted is None:
        views, view_logits = heads(features)
    else:
        views, view_logits = heads(features, checked.counted)
    _check_classes(logits, view_logits)
    ruled_out = masked_classes(logits) & ~checked.possible_classes(logits.shape[-1])
    view_logits = widened(view_logits).masked_fill(ruled_out, -torch.inf)

    def angular(teacher: Tensor, others: Tensor) -> Scalar:
        inter = _inter_angle(teacher, others, margin, checked.mean)
        return inter + _mean_cosine(teacher - others, checked.mean)

    of_features = angular(features, widened(views))
    of_probabilities = angular(softened(logits, temperature), softened(view_logits, temperature))
    return checked.cross_entropy(view_logits) + diversity * (of_features + of_probabilities)


def angular_target(
    heads: ViewHeads, features: Features, logits: Logits, temperature: float = 4.0
) -> Probabilities:
    """Return Angular-KD's target: the `soft_target` of the teacher and its views.

    The heads run in their current mode, so call ``heads.eval()`` first for a target without
    dropout. A class that the teacher masks stays masked.

    Args:
        heads: Trained by `view_loss`.
        features: The teacher's, (B, d) or (B, tokens, d).
        logits: The teacher's, (B, K) or (B, tokens, K). The target has the same shape.
        temperature: As in `soft_target`.

    Examples:
        >>> logits = torch.tensor([[-torch.inf, 2.0]])
        >>> angular_target(ViewHeads(3, classes=2).eval(), torch.ones(1, 3), logits)
        tensor([[0., 1.]])
    """
    _check_samples(features, logits)
    with torch.no_grad(), full_precision:
        _, view_logits = heads(features)
        _check_classes(logits, view_logits)
        return target_with_imitations(logits, view_logits, temperature)


def _view_layers(features: int, dropout: float) -> nn.Sequential:
    linear = nn.Linear(features, features, bias=False)
    nn.init.orthogonal_(linear.weight)
    return nn.Sequential(nn.Dropout(dropout), linear, nn.BatchNorm1d(features))


def _view(layers: nn.Module, rows: Features, counted: Tensor | None) -> Features:
    """Apply what `_view_layers` built."""
    dropout, linear, norm = layers.children()
    if counted is not None and norm.training and isinstance(norm, nn.BatchNorm1d):
        return batch_norm_of_counted(norm, linear(dropout(rows)), counted)
    view: Features = layers(rows)
    return view


def _stacked(of_each_head: list[Tensor], samples: torch.Size) -> Tensor:
    """Join the heads' outputs, and give their rows the axes that the samples came in."""
    stack = torch.stack(of_each_head)
    return stack if len(samples) == 1 else torch.unflatten(stack, 1, samples)


def _inter_angle(teacher: Features, views: Views, margin: float, mean: MeanOverSamples) -> Scalar:
    closeness = functional.cosine_similarity(views, teacher, dim=-1)
    outside_the_margin = (1 - margin - closeness).relu()
    return _mean_cosine(views, mean) + _HINGE_SLOPE * mean(outside_the_margin)


def _mean_cosine(vectors: Views, mean: MeanOverSamples) -> Scalar:
    """The mean over the samples and over pairs i ≠ j, from |Σuᵢ|² = Σ|uᵢ|² + Σuᵢ·uⱼ."""
    units = functional.normalize(vectors, dim=-1, eps=_SHORTEST_VECTOR)
    sum_over_pairs = units.sum(0).square().sum(-1) - units.square().sum((0, -1))
    pairs = len(vectors) * (len(vectors) - 1)
    return mean(sum_over_pairs) / pairs


def _check_views(teacher: Features, views: Views) -> None:
    if teacher.ndim < 2 or views.shape[1:] != teacher.shape or len(views) < 2:
        raise InputError(
            "teacher must be (B, d) and views (V, B, d) with V ≥ 2, "
            f"got {tuple(teacher.shape)} and {tuple(views.shape)}"
        )


def _check_samples(features: Features, logits: Logits) -> None:
    if features.ndim < 2 or features.shape[:-1] != logits.shape[:-1]:
        raise InputError(
            "features and logits must be (B, d) and (B, K), for the same samples, "
            f"got {tuple(features.shape)} and {tuple(logits.shape)}"
        )


def _check_classes(logits: Logits, view_logits: ViewLogits) -> None:
    if logits.shape[-1] != view_logits.shape[-1]:
        raise InputError(
            f"the heads must have the teacher's {logits.shape[-1]} classes, "
            f"got {view_logits.shape[-1]}"
        )
