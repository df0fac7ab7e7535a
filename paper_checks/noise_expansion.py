import numpy as np
import torch
from torch import nn

from collapsetheory.networks import attach_noise, loss_expansion
from paper_checks._check import Outcome, interval

SOURCE = "Levi et al., arXiv 2210.15764"
CLAIM = "The loss with a noise node is L₀ + R₁ + R₂, up to terms of third order in the noise."
PREDICTION = (
    "On a tanh network, from σ = 0.03 to σ = 0.003 the remainder falls as σ to the power 3 ± 0.1, "
    "in each of five seeds."
)


def measure():
    powers = []
    for seed in range(5):
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            model = nn.Sequential(nn.Linear(8, 16), nn.Tanh(), nn.Linear(16, 4)).double()
            inputs, labels, noise = torch.randn(32, 8), torch.arange(32) % 4, torch.randn(32)
            inputs, noise = inputs.double(), noise.double()
            node = attach_noise(model, "0", 1.0, inputs)
        remainders = []
        for sigma in (0.03, 0.003):
            with node.held(sigma * noise):
                true = nn.functional.cross_entropy(model(inputs), labels).item()
            remainders.append(
                abs(true - loss_expansion(model, inputs, labels, sigma * noise).sum())
            )
        powers.append(np.log10(remainders[0] / remainders[1]))
    worst = np.abs(np.subtract(powers, 3)).max()
    return Outcome(
        bool(worst < 0.1), f"The power is {interval(powers)}, and at worst {worst:.3f} from 3."
    )
