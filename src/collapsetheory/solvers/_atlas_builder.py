"""The job that a sweep runs to improve one cell of the atlas.

A sweep finds its finished jobs by their function's module and name. Users have swept `search_cell`,
so moving or renaming it, or this file, would lose their results. The work is done in `discovery`.
"""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from collapsetheory._core.devices import DeviceChoice
from collapsetheory.solvers.discovery import search_from_networks
from collapsetheory.theory.model import Factors


def search_cell(
    L: int,
    K: int,
    starts: Sequence[Sequence[ArrayLike]],
    seed: int,
    rounds: int,
    device: DeviceChoice = None,
) -> list[Factors]:
    """Search for a network of low cost index with L layers and K classes, as a job of a sweep.

    It is `search` with arguments that JSON can hold and a result that a sweep can save.
    `AtlasFile.job` gives its first three arguments, and `AtlasFile.offer` takes its result.

    Args:
        L: Layers, at least 2.
        K: Classes.
        starts: Networks ``[M1, W1, ..., W_{L-1}]`` to start from, beside the closed-form families.
            They may have other L and K.
        seed: It fixes the result on one device.
        rounds: Rounds of changed copies, after the descents from the starts.
        device: The default is a GPU if there is one. It must have float64.

    Returns:
        A list with the best network found. It is empty if every network lost a class.

    Examples:
        >>> (network,) = search_cell(L=3, K=2, starts=[], seed=0, rounds=0, device="cpu")
        >>> len(network), network[0].shape[1]
        (3, 2)
    """
    return search_from_networks(L, K, starts, seed, rounds, device)
