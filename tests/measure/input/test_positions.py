"""Arrays with a label for each position give what their rows give."""

import numpy as np
import pytest
from pytest import approx

from collapsetheory import InputError, measure

from .. import definitions

RANDOM = np.random.default_rng(0)
MAPS, MASKS = RANDOM.normal(size=(5, 3, 4, 6)), RANDOM.integers(3, size=(5, 4, 6))
LAST = np.moveaxis(MAPS, 1, -1)
FINER = np.pad(MASKS[:, :, None, :, None], [(0, 0), (0, 0), (0, 1), (0, 0), (0, 1)]).reshape(
    5, 8, 12
)


@pytest.mark.parametrize(
    ("X", "labels", "axis"),
    [
        (MAPS, MASKS, None),
        (LAST, MASKS[:, None], None),
        (MAPS, FINER, 1),
        (LAST.reshape(5, 24, 3), FINER, None),
        (LAST.reshape(5, 24, 3), MASKS.reshape(5, 24).astype(str), None),
        (MAPS.reshape(5, 3, 24), MASKS.reshape(5, 24), 1),
        (LAST.reshape(-1, 3), MASKS, None),
    ],
)
def test_every_layout(X, labels, axis):
    expected = definitions.nc1(LAST.reshape(-1, 3), MASKS.ravel())
    assert measure.nc1(X, labels, spatial="positions", channel_axis=axis) == approx(expected)


@pytest.mark.parametrize(
    ("X", "labels", "message"),
    [
        (MAPS.reshape(5, 12, 6), MASKS[:, 0], "channel_axis=1"),
        (np.ones((5, 25, 3)), MASKS, "class token"),
        (MAPS[:, :, 0, 0], MASKS, "without positions"),
        (LAST[:, :, 0], np.eye(4)[MASKS[:, :, 0]], "one-hot"),
    ],
)
def test_positions_that_do_not_fit(X, labels, message):
    with pytest.raises(InputError, match=message):
        measure.nc1(X, labels, spatial="positions")
