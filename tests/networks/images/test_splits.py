import pytest
import torch

from collapsetheory._core.errors import InputError
from collapsetheory.networks.images import load_images, prepare


def test_prepare_balances_standardises_and_holds_out(digits):
    train, test = load_images("mnist", digits)
    splits = prepare(train, test, per_class=20, size=4, held_out=0.1)
    assert splits.train.labels.bincount().tolist() == [20] * 10
    assert splits.train.images.shape == (200, 1, 4, 4)
    assert torch.std_mean(splits.train.images) == pytest.approx((1, 0), abs=1e-5)
    assert torch.equal(splits.validation.labels, train.labels[1350:])
    assert len(prepare(train, test, held_out=0.1).train.labels) == 1350
    with pytest.raises(InputError, match="needs 200 images of each class"):
        prepare(train, test, per_class=200)
