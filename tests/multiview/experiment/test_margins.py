"""The bound by which a finite network is found right without drawing its noise."""

from dataclasses import replace
from unittest.mock import patch

import pytest
import torch

from collapsetheory import multiview as mv
from collapsetheory.multiview.experiment._margins import FiniteMargins
from tests.multiview.settings import NOISY

QUIET = replace(NOISY, noise_norm=0, patch_noise_norm=0)
ENSEMBLES = [[0], [0, 1]]


@pytest.mark.parametrize(
    "noise", [{"noise_norm": 0.05}, {"patch_noise_norm": 0.02}, {"feature_noise": 0.004}], ids=str
)
def test_no_noise_takes_a_settled_margin_below_its_bound(noise):
    setting = replace(QUIET, **noise)
    networks = mv.descend_on(mv.initialise(mv.draw(setting), 2, device="cpu"), steps=60)
    samples = mv.draw(setting, 1000, seed=1)
    with patch.object(mv.Samples, "chosen", autospec=True, side_effect=mv.Samples.chosen) as chosen:
        bounds = FiniteMargins(networks, ENSEMBLES)(samples)
    _, unsettled = chosen.call_args.args
    is_settled = ~torch.isin(torch.arange(len(samples)), unsettled)
    assert is_settled.sum() > 100

    by_model = networks.logits(samples)
    is_label = torch.nn.functional.one_hot(samples.labels).bool()
    for place, members in enumerate(ENSEMBLES):
        logits = by_model[members].sum(0)
        margins = logits[is_label] - logits.masked_fill(is_label, -torch.inf).amax(1)
        assert (margins - bounds[:, place])[is_settled].min() > -1e-5
