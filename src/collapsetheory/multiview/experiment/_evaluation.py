"""Test error on fresh data, a chunk at a time."""

from enum import IntEnum
from typing import Annotated, NamedTuple

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._random import Stream, checked_seed
from collapsetheory.multiview.data._samples import draw_by_key
from collapsetheory.multiview.experiment._margins import Ensembles, FiniteMargins, InfiniteMargins
from collapsetheory.multiview.model._networks import Networks


class SampleKind(IntEnum):
    """The two kinds of test data. The value is part of their key."""

    MULTI_VIEW = 0
    SINGLE_VIEW = 1


class Errors(NamedTuple):
    """Test error rates on single-view and on multi-view data, one for each model or ensemble."""

    single_view: Annotated[FloatArray, "ensemble"]
    multi_view: Annotated[FloatArray, "ensemble"]


def evaluate(
    networks: Networks,
    ensembles: Ensembles | None = None,
    *,
    single_view_tests: int | None = None,
    multi_view_tests: int | None = None,
    seed: int = 0,
) -> Errors:
    """Measure test error on fresh samples, in memory that does not depend on their number.

    A sample is wrong unless its label's logit is above every other.

    Args:
        networks: The models. All see the same samples. The noise drawn for those depends on the
            other models and ensembles, which changes an error only within its sampling error.
        ensembles: Lists of models whose logits are summed. By default each model stands alone.
        single_view_tests: The default is the setting's.
        multi_view_tests: The default is the setting's.
        seed: Of the test data, which are independent of every result of `draw`.

    Examples:
        >>> from collapsetheory.multiview import Setting, draw, initialise
        >>> guessing = initialise(draw(Setting(classes=5, foreign=1, noise_norm=10, neurons=4)))
        >>> evaluate(guessing, multi_view_tests=5000).multi_view.round(1)
        array([0.8])
    """
    if single_view_tests is None:
        single_view_tests = networks.setting.single_view_tests
    if multi_view_tests is None:
        multi_view_tests = networks.setting.multi_view_tests
    single_view_tests = whole("single_view_tests", single_view_tests)
    multi_view_tests = whole("multi_view_tests", multi_view_tests)
    seed = checked_seed(seed)
    tested = _checked_ensembles(ensembles, len(networks))
    return Errors(
        single_view=error_rates(networks, tested, SampleKind.SINGLE_VIEW, single_view_tests, seed),
        multi_view=error_rates(networks, tested, SampleKind.MULTI_VIEW, multi_view_tests, seed),
    )


def _checked_ensembles(ensembles: Ensembles | None, models: int) -> Ensembles:
    if ensembles is None:
        return [[model] for model in range(models)]
    if len(ensembles) == 0 or any(len(members) == 0 for members in ensembles):
        raise InputError("ensembles must list at least one ensemble, each with a model or more")
    return [
        [whole("a member's index", member, 0, models - 1) for member in members]
        for members in ensembles
    ]


def error_rates(
    networks: Networks, ensembles: Ensembles, kind: SampleKind, count: int, seed: int
) -> Annotated[FloatArray, "ensemble"]:
    """Return each ensemble's error on `count` fresh samples of one kind."""
    setting = networks.setting
    margins_on: InfiniteMargins | FiniteMargins
    if setting.dimension is None:
        margins_on = InfiniteMargins(networks, ensembles, seed)
    else:
        margins_on = FiniteMargins(networks, ensembles)
    mistakes: IntArray = np.zeros(len(ensembles), dtype=np.int64)
    for chunk, first in enumerate(range(0, count, margins_on.chunk)):
        size = min(margins_on.chunk, count - first)
        single_view_count = size if kind is SampleKind.SINGLE_VIEW else 0
        samples = draw_by_key(setting, size, single_view_count, (Stream.TEST, seed, kind, chunk))
        is_right = margins_on(samples) > 0
        mistakes += (~is_right).count_nonzero(0).cpu().numpy()
    return mistakes / count
