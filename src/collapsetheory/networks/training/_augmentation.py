"""Random shifts and mirror images, for a whole batch at once and on its device."""

from typing import Annotated

import torch
from torch import Tensor
from torch.nn import functional

_MIRRORED_SHARE = 0.5


def augmented(
    images: Annotated[Tensor, "sample", "channel", "row", "column"], shift: int
) -> Annotated[Tensor, "sample", "channel", "row", "column"]:
    """Move each image by up to `shift` pixels, filling with zeros, and mirror half of them.

    A `shift` of 0 turns both off.

    Examples:
        >>> augmented(torch.ones(8, 3, 5, 5), shift=2)[:, :, 2, 2].all().item()  # always covered
        True
    """
    if shift == 0:
        return images
    count, _, height, width = images.shape
    device = images.device
    padded = functional.pad(images, (shift, shift, shift, shift))

    top, left = torch.randint(2 * shift + 1, (2, count, 1), device=device)
    rows = top + torch.arange(height, device=device)
    columns = left + torch.arange(width, device=device)
    is_mirrored = torch.rand(count, 1, device=device) >= 1 - _MIRRORED_SHARE
    columns = torch.where(is_mirrored, columns.flip(1), columns)

    samples = torch.arange(count, device=device)
    # Indexing puts the three indexed axes first, and the channels last.
    crops = padded[samples[:, None, None], :, rows[:, :, None], columns[:, None, :]]
    return crops.permute(0, 3, 1, 2)
