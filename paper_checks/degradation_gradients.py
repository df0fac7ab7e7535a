import numpy as np

from paper_checks._check import Outcome, interval
from paper_checks._networks import result, where

SOURCE = "He, Zhang, Ren and Sun (2016), section 4.1"
CLAIM = "Vanishing gradients are not the cause of degradation."
PREDICTION = (
    "In plain-56, before and after training and in every seed, no convolution's gradient norm is "
    "below a tenth of the last convolution's."
)
CAUSE = (
    "It fails only after training. At the start the gradients do not vanish: they explode towards "
    "the input. That inflates the first layers' weights to many times the residual network's, "
    "and under BatchNorm a layer's gradient falls in proportion as its weights grow."
)


def measure():
    curves = result("degradation").curves["plain-56"]
    holds, parts = True, []
    for when, name in (("Before", "first gradients"), ("After", "last gradients")):
        relative = curves[name] / curves[name][:, -1:]
        holds &= bool(relative.min() >= 0.1)
        parts.append(
            f"{when} training, the least ratio is {relative.min():.2f}, and log₁₀ of the first "
            f"layer's is {interval(np.log10(relative[:, 0]), 1)}"
        )
    return Outcome(holds, f"{'. '.join(parts)} ({where('degradation')}).", CAUSE)
