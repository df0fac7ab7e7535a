"""Angular-KD's view heads and losses, and the targets and loss of distillation."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from collapsetheory._core.checks import number, positive, whole
from collapsetheory._core.errors import InputError

# The mean cosine between V views falls by at most 2V/(V − 1) ≤ 4 for each unit of cosine with the
# teacher that they give up, so a steeper hinge holds the margin exactly.
_HINGE_SLOPE = 5.0
_SUM_TOLERANCE = 0.02  # bfloat16 rounds a sum of probabilities by up to about 0.01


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
        self.features, classes = whole("features", features), whole("classes", classes)
        whole("the number of dropouts", len(dropouts), 2)
        self.views, self.classifiers = nn.ModuleList(), nn.ModuleList()
        for probability in dropouts:
            dropout = nn.Dropout(number("dropouts", probability, 0, 1))
            linear = nn.Linear(self.features, self.features, bias=False)
            nn.init.orthogonal_(linear.weight)
            self.views.append(nn.Sequential(dropout, linear, nn.BatchNorm1d(self.features)))
            self.classifiers.append(nn.Linear(self.features, classes))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        if features.shape[1:] != (self.features,):
            raise InputError(f"features must be (B, {self.features}), got {tuple(features.shape)}")
        views = [view(features) for view in self.views]
        logits = [classify(view) for classify, view in zip(self.classifiers, views, strict=True)]
        return torch.stack(views), torch.stack(logits)


def inter_angle_loss(teacher: Tensor, views: Tensor, margin: float = 0.2) -> Tensor:
    """Return the mean cosine between views + 5 × the mean of max(0, 1 − γ − cos(view, teacher)).

    At its minimum every view has the cosine 1 − γ with the teacher. The margin γ is fixed: trained
    on this loss, it could only grow.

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
    closeness = functional.cosine_similarity(views, teacher, dim=-1)
    outside = (1 - number("margin", margin, 0, 2) - closeness).relu()
    return _mean_cosine(views) + _HINGE_SLOPE * outside.mean()


def intra_angle_loss(teacher: Tensor, views: Tensor) -> Tensor:
    """Return the mean cosine between the offsets teacher − view, for (B, d) and (V, B, d).

    Its minimum, −1/(V − 1), is reached when the offsets' directions sum to zero.

    Examples:
        >>> intra_angle_loss(torch.ones(1, 2), torch.tensor([[[1.0, 2.0]], [[1.0, 0.0]]])).item()
        -1.0
    """
    _check_views(teacher, views)
    return _mean_cosine(teacher - views)


def view_loss(
    heads: ViewHeads,
    features: Tensor,
    logits: Tensor,
    labels: Tensor,
    *,
    margin: float = 0.2,
    temperature: float = 4.0,
    diversity: float = 1.0,
) -> Tensor:
    """Return the heads' loss: their mean cross-entropy + `diversity` × the angular losses.

    Both angular losses apply to the features and to the probabilities at `temperature`. The
    teacher's `features`, (B, d), and `logits`, (B, K), get no gradient.
    """
    features, logits = features.detach(), logits.detach()
    views, view_logits = heads(features)
    softened = (soft_target(logits[None], temperature), (view_logits / temperature).softmax(-1))
    angular = sum(
        inter_angle_loss(teacher, others, margin) + intra_angle_loss(teacher, others)
        for teacher, others in ((features, views), softened)
    )
    labelled = functional.cross_entropy(view_logits.flatten(0, 1), labels.repeat(len(views)))
    return labelled + number("diversity", diversity, 0) * angular


def soft_target(logits: Tensor, temperature: float = 4.0) -> Tensor:
    """Return the mean of several teachers' softened probabilities: (teachers, B, K) gives (B, K).

    Examples:
        >>> soft_target(torch.tensor([[[0.0, 0.0]], [[400.0, 0.0]]]))
        tensor([[0.7500, 0.2500]])
    """
    if logits.ndim != 3:
        raise InputError(
            f"logits must be (teachers, B, K), got {tuple(logits.shape)}; "
            "for one teacher, pass logits[None]"
        )
    return (logits / positive("temperature", temperature)).softmax(-1).mean(0)


def angular_target(
    heads: ViewHeads, features: Tensor, logits: Tensor, temperature: float = 4.0
) -> Tensor:
    """Return Angular-KD's target, (B, K): the `soft_target` of the teacher and its views.

    The heads run in their current mode. Call ``heads.eval()`` first for a target without dropout.
    """
    with torch.no_grad():
        return soft_target(torch.cat([logits[None], heads(features)[1]]), temperature)


def tekap_target(
    logits: Tensor, temperature: float = 4.0, *, copies: int = 3, noise: float = 0.1
) -> Tensor:
    """Return TeKAP's target, (B, K): the `soft_target` of z and of noisy copies 0.9z + 0.1ξ.

    ξ is standard Gaussian, and drawn afresh at each call. `noise` is the 0.1.
    """
    draws = logits.new_empty(whole("copies", copies), *logits.shape).normal_()
    noisy = logits.lerp(draws, number("noise", noise, 0, 1))
    return soft_target(torch.cat([logits[None], noisy]), temperature)


def distillation_loss(
    logits: Tensor, labels: Tensor, target: Tensor, temperature: float = 4.0, weight: float = 0.9
) -> Tensor:
    """Return (1 − `weight`) × cross-entropy + `weight` × T² KL(target ‖ softmax(logits / T)).

    The student's `logits` and the `target` probabilities are (B, K). The target gets no gradient.

    Examples:
        >>> z = torch.zeros(1, 2)
        >>> distillation_loss(z, torch.tensor([0]), soft_target(z[None]), weight=1.0).item()
        0.0
    """
    if target.shape != logits.shape:
        raise InputError(f"target must be {tuple(logits.shape)}, got {tuple(target.shape)}")
    if ((target < 0) | ((target.sum(-1, keepdim=True) - 1).abs() > _SUM_TOLERANCE)).any():
        raise InputError(
            "target must hold probabilities, with rows that sum to 1; "
            "for a teacher's logits, pass soft_target(logits[None], temperature)"
        )
    weight, temperature = number("weight", weight, 0, 1), positive("temperature", temperature)
    softened = (logits / temperature).log_softmax(1)
    divergence = functional.kl_div(softened, target.detach(), reduction="batchmean")
    labelled = functional.cross_entropy(logits, labels)
    return (1 - weight) * labelled + weight * temperature**2 * divergence


def _check_views(teacher: Tensor, views: Tensor) -> None:
    if teacher.ndim != 2 or views.shape[1:] != teacher.shape or len(views) < 2:
        raise InputError(
            "teacher must be (B, d) and views (V, B, d) with V ≥ 2, "
            f"got {tuple(teacher.shape)} and {tuple(views.shape)}"
        )


def _mean_cosine(vectors: Tensor) -> Tensor:
    """The mean over the batch and over pairs i ≠ j, from |Σuᵢ|² = Σ|uᵢ|² + Σuᵢ·uⱼ."""
    count, units = len(vectors), functional.normalize(vectors, dim=-1, eps=1e-6)
    pairs = units.sum(0).square().sum(-1) - units.square().sum((0, -1))
    return pairs.mean() / (count * (count - 1))
