"""The activations of a batch of networks on explicit patches."""

from typing import Annotated

import torch
from torch import Tensor

from collapsetheory._core.devices import full_precision
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.data._noisy import NoisyPatches
from collapsetheory.multiview.model._activation import smoothed_relu
from collapsetheory.multiview.model._incidence import Incidence

_ACTIVATIONS_AT_ONCE = 2**22  # patches × classes × neurons


def hidden_on(
    patches: NoisyPatches,
    vectors: Annotated[Tensor, "model", "dimension", "class", "neuron"],
    setting: Setting,
) -> Annotated[Tensor, "model", "sample", "class", "neuron"]:
    """Return each neuron's activation, summed over each sample's patches."""
    rows = patches.rows.to(vectors)
    of_samples = Incidence.of_owners(patches.owners.to(vectors.device), patches.sample_count)
    with full_precision:
        by_model = [of_samples @ smoothed_relu(rows @ own.flatten(1), setting) for own in vectors]
    return torch.unflatten(torch.stack(by_model), -1, vectors.shape[2:])


def logits_on(
    patches: NoisyPatches,
    vectors: Annotated[Tensor, "model", "dimension", "class", "neuron"],
    setting: Setting,
) -> Annotated[Tensor, "model", "sample", "class"]:
    """Return the sum of `hidden_on` over the neurons, without the memory for its terms."""
    patches_at_once = max(_ACTIVATIONS_AT_ONCE // (setting.classes * setting.neurons), 1)
    parts = torch.split(patches.rows.to(vectors), patches_at_once)
    of_samples = Incidence.of_owners(patches.owners.to(vectors.device), patches.sample_count)
    by_model = []
    with full_precision:
        for own in vectors:
            by_patch = [
                smoothed_relu(torch.tensordot(rows, own, 1), setting).sum(-1) for rows in parts
            ]
            by_model.append(of_samples @ torch.cat(by_patch))
    return torch.stack(by_model)
