"""Knowledge distillation: the targets that teachers give, and a student's loss.

The classes are the last axis, and the samples may take several axes, as in (B, tokens, K).
Everything is computed in at least float32, also under autocast.
"""

from typing import Annotated

import torch
from torch import Tensor
from torch.nn import functional

from collapsetheory._core.checks import number, positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory.networks._labels import (
    SUM_TOLERANCE,
    Labels,
    LabelTensor,
    Logits,
    Probabilities,
    Scalar,
    refused_if,
    widened,
)

# A logit this far below its row's largest is a mask: −inf, or −10⁴ or −10⁹ in its place.
_MASK_GAP = 1000.0
_FLOAT32_SUM_ROUNDING = 1e-6  # how far from 1 float32 leaves a sum of probabilities


def soft_target(
    logits: Annotated[Tensor, "teacher", "sample", "class"], temperature: float = 4.0
) -> Probabilities:
    """Return the teachers' mean of softmax(logits / T): what a student of them should predict.

    Args:
        logits: (teachers, B, K), or (teachers, B, tokens, K).
        temperature: T. A higher one shows more of how the teachers rank the unlikely classes.

    Returns:
        Probabilities, (B, K) or (B, tokens, K).

    Examples:
        >>> soft_target(torch.tensor([[[0.0, 0.0]], [[400.0, 0.0]]]))
        tensor([[0.7500, 0.2500]])
    """
    if not isinstance(logits, Tensor):
        raise InputError(
            f"logits must be one tensor (teachers, B, K), got {type(logits).__name__}; "
            "for a list of teachers' logits, pass torch.stack(logits)"
        )
    if logits.ndim < 3:
        raise InputError(
            f"logits must be (teachers, B, K), got {tuple(logits.shape)}; "
            "for one teacher, pass logits[None]"
        )
    return softened(logits, temperature).mean(0)


def tekap_target(
    logits: Logits, temperature: float = 4.0, *, copies: int = 3, noise: float = 0.1
) -> Probabilities:
    """Return TeKAP's target: the `soft_target` of logits z and of noisy copies 0.9z + 0.1ξ.

    It imitates an ensemble at no cost. ξ is standard Gaussian, and drawn afresh at each call.
    A class that the teacher masks stays masked.

    Args:
        logits: z, (B, K) or (B, tokens, K). The target has the same shape.
        temperature: As in `soft_target`.
        copies: Number of noisy copies.
        noise: The share of ξ in a copy.

    Examples:
        >>> tekap_target(torch.tensor([[2.0, -torch.inf]]))
        tensor([[1., 0.]])
    """
    logits = widened(logits)
    draws = logits.new_empty(whole("copies", copies), *logits.shape).normal_()
    noisy = logits.lerp(draws, number("noise", noise, 0, 1))
    return target_with_imitations(logits, noisy, temperature)


def distillation_loss(
    logits: Logits,
    labels: LabelTensor,
    target: Probabilities,
    temperature: float = 4.0,
    weight: float = 0.9,
) -> Scalar:
    """Return (1 − `weight`) × cross-entropy + `weight` × T² KL(target ‖ softmax(logits / T)).

    The factor T² keeps the size of the second term's gradient as T grows. Both terms are means
    over the samples that are not labelled −100, and 0 if there are none. A class of probability 0
    adds nothing, even if the student masks it with −inf. If only the student masks a class, the
    divergence is infinite, and its gradient finite.

    Args:
        logits: The student's, (B, K) or (B, tokens, K).
        labels: Class numbers, (B,) or (B, tokens), or probabilities in the shape of `logits`.
        target: Probabilities in the shape of `logits`, made at the same T. It gets no gradient.
        temperature: T.
        weight: The share of the target.

    Raises:
        InputError: `target` does not hold probabilities. On a GPU the loss is NaN instead, since
            the check would make every step wait.

    Examples:
        >>> z = torch.zeros(1, 2)
        >>> distillation_loss(z, torch.tensor([0]), soft_target(z[None]), weight=1.0).item()
        0.0
    """
    if target.shape != logits.shape:
        raise InputError(f"target must be {tuple(logits.shape)}, got {tuple(target.shape)}")
    weight = number("weight", weight, 0, 1)
    temperature = positive("temperature", temperature)
    checked = Labels.read(labels, logits)
    logits = checked.rows(logits)
    target = checked.rows(target.detach(), filler=1 / target.shape[-1])
    sums = _checked_sums(target)

    # A term of weight 0 is left out, since it may be infinite.
    if weight == 0:
        return checked.cross_entropy(logits)
    divergence = checked.mean(_divergences(target, sums, logits / temperature))
    rounding_below_zero = divergence.detach().clamp(max=0)
    soft_term = weight * temperature**2 * (divergence - rounding_below_zero)
    if weight == 1:
        return soft_term
    return (1 - weight) * checked.cross_entropy(logits) + soft_term


def softened(logits: Tensor, temperature: float) -> Tensor:
    """Return softmax(logits / T) over the last axis."""
    return (widened(logits) / positive("temperature", temperature)).softmax(-1)


def masked_classes(logits: Logits) -> Annotated[Tensor, "sample", "class"]:
    """Return whether a model rules out each class."""
    return logits < logits.amax(-1, keepdim=True) - _MASK_GAP


def target_with_imitations(
    logits: Logits, imitations: Annotated[Tensor, "copy", "sample", "class"], temperature: float
) -> Probabilities:
    """Return the `soft_target` of a teacher and of imitations, which take over its mask."""
    logits = widened(logits)
    imitations = widened(imitations).masked_fill(masked_classes(logits), -torch.inf)
    return soft_target(torch.cat([logits[None], imitations]), temperature)


def _checked_sums(target: Probabilities) -> Annotated[Tensor, "row"]:
    """Refuse what is no target. Return each row's sum, or exactly 1 if only float32 rounded it."""
    sums = target.sum(-1)
    drift = (sums - 1).abs()
    return refused_if(
        ((target.amin(-1) < 0) | (drift > SUM_TOLERANCE)).any(),
        sums.where(drift > _FLOAT32_SUM_ROUNDING, 1),
        "target must hold probabilities, with rows that sum to 1; "
        "for a teacher's logits, pass soft_target(logits[None], temperature)",
    )


def _divergences(
    target: Probabilities, sums: Annotated[Tensor, "row"], logits: Logits
) -> Annotated[Tensor, "row"]:
    """Each row's KL(target / sums ‖ softmax(logits)), with 0 log 0 = 0.

    A target that has been through a 16-bit type sums to 1 + δ, which would add δ to the result.
    """
    log_probabilities = logits.log_softmax(-1).where(target.bool(), 0)
    terms = functional.kl_div(log_probabilities, target, reduction="none")
    return terms.sum(-1) / sums - sums.log()
