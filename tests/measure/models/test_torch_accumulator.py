"""The accumulator on tensors: it gives what arrays give, and leaves them on their device."""

import numpy as np
import pytest
import torch
from pytest import approx

from collapsetheory import InputError, measure
from collapsetheory.measure import CollapseAccumulator

from ..definitions import clusters

X, LABELS = map(torch.tensor, clusters(K=70, d=9))
W = torch.tensor(np.random.default_rng(0).normal(size=(72, 9)))


def result_of(pairs, outside, **options):
    accumulator = CollapseAccumulator(ignore=3, **options)
    for pair in pairs:
        accumulator.add(*pair)
    accumulator.add_outside(outside)
    return accumulator.result(min_count=3, weight=W, bias=W[:, 0], second_pass=pairs)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_a_device_gives_what_the_host_does(device, dtype):
    features = (X + 10).to(dtype).masked_fill(LABELS[:, None] == 3, torch.nan)
    expected = result_of([(features, LABELS)], X.to(dtype))
    moved = features.to(device).requires_grad_()
    pairs = list(zip(moved.split(100), LABELS.to(device).split(100), strict=True))
    found = result_of(pairs, X.to(dtype).to(device))
    assert found["features"].values == approx(expected["features"].values, rel=1e-10)
    assert found["features"].left_out == expected["features"].left_out


@pytest.mark.parametrize("spatial", ["pool", "first", "positions"])
def test_sequences_on_a_device(device, spatial):
    tokens = torch.stack([X, X**2, X.sin()], dim=1).float()
    labels = LABELS[:, None].expand(-1, 3) if spatial == "positions" else LABELS
    found, expected = (
        result_of([(each, labels)], each, spatial=spatial) for each in (tokens.to(device), tokens)
    )
    assert found["features"].values == approx(expected["features"].values, rel=1e-10)


def test_one_pass_in_and_out_of_inference_mode(device):
    accumulator = CollapseAccumulator()
    with torch.inference_mode():
        accumulator.add(X.to(device), LABELS)
    accumulator.add(X, LABELS)  # from the host
    assert accumulator.result()["features"].nc1_pinv == approx(measure.nc1_pinv(X, LABELS))


def test_widened_half_precision_is_recognised_on_a_device(device):
    low_rank = (X[:, :3] @ W[:9, :3].T).bfloat16().float().to(device)
    values = measure.collapse(low_rank, LABELS)["features"].singular_values
    assert np.count_nonzero(values) == 3


def test_a_batch_takes_one_transfer_for_all_layers(standin):
    layers = {name: X.to(standin.name) for name in "abc"}
    accumulator = CollapseAccumulator()
    accumulator.add(layers, LABELS % 5)
    standin.sync_sites.clear()
    accumulator.add(layers, LABELS)  # with new classes, for which the sums have to grow
    [(site, count)] = standin.sync_sites.items()
    assert site.endswith("to device") and count == 1

    def transfers(batches):
        standin.sync_sites.clear()
        accumulator.result(second_pass=[(layers, LABELS.roll(i)) for i in range(batches)])
        return standin.sync_sites.copy()

    [(site, count)] = (transfers(5) - transfers(2)).items()
    assert site.endswith("to device") and count == 3


def test_a_device_without_float64_sums_on_the_host(standin):
    standin.has_float64 = False
    found = measure.collapse(X.float().to(standin.name), LABELS)
    assert found.records() == measure.collapse(X.float(), LABELS).records()


@pytest.mark.parametrize(("value", "message"), [(np.nan, "finite"), (1e100, "rescale")])
def test_bad_values_on_a_device_are_found_in_the_sums(device, value, message):
    accumulator = CollapseAccumulator()
    accumulator.add(X.index_fill(0, torch.tensor([40]), value).to(device), LABELS)
    with pytest.raises(InputError, match=f"layer 'features' must be.*{message}"):
        accumulator.result()
