"""The activations of a batch of networks on explicit patches."""

from typing import Annotated

import torch
from torch import Tensor

from collapsetheory._core.devices import full_precision
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.data._noisy import NoisyPatches
from collapsetheory.multiview.model._activation import smoothed_relu
from collapsetheory.multiview.model._incidence import Incidence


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
