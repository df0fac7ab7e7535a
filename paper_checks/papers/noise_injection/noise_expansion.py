"""The loss's expansion in the noise, against the loss itself."""

import numpy as np
import torch
from torch import nn

from collapsetheory.networks import attach_noise, loss_expansion
from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.wording import interval

SOURCE = sources.NOISE_INJECTION
CLAIM = "The loss with a noise node is L₀ + R₁ + R₂, up to terms of third order in the noise."
PREDICTION = (
    "On a tanh network, from σ = 0.03 to σ = 0.003 the remainder falls as σ to the power 3 ± 0.1, "
    "in each of five seeds."
)

SEEDS = range(5)
LARGE_SIGMA = 0.03
SMALL_SIGMA = 0.003
ORDER = 3
TOLERANCE = 0.1

SAMPLES = 32
FEATURES = 8
NEURONS = 16
CLASSES = 4


def order_of_remainder(seed: int) -> float:
    """Return the power of σ with which the expansion's error falls, on one random network."""
    labels = torch.arange(SAMPLES) % CLASSES
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = nn.Sequential(nn.Linear(FEATURES, NEURONS), nn.Tanh(), nn.Linear(NEURONS, CLASSES))
        model.double()
        inputs = torch.randn(SAMPLES, FEATURES).double()
        noise = torch.randn(SAMPLES).double()
        node = attach_noise(model, "0", 1.0, inputs)

    def remainder(sigma: float) -> float:
        with node.held(sigma * noise):
            loss = nn.functional.cross_entropy(model(inputs), labels).item()
        return float(abs(loss - loss_expansion(model, inputs, labels, sigma * noise).sum()))

    fall = remainder(LARGE_SIGMA) / remainder(SMALL_SIGMA)
    return float(np.log(fall) / np.log(LARGE_SIGMA / SMALL_SIGMA))


def measure() -> Outcome:
    orders = np.array([order_of_remainder(seed) for seed in SEEDS])
    worst = np.abs(orders - ORDER).max()
    return Outcome(
        worst < TOLERANCE,
        f"The power is {interval(orders)}, and at worst {worst:.3f} from {ORDER}.",
    )
