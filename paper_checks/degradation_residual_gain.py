from paper_checks._check import Outcome
from paper_checks._networks import gains, where

SOURCE = "He, Zhang, Ren and Sun (2016), Table 6"
CLAIM = "A deeper residual network has a lower test error."
PREDICTION = "ResNet-20's test error less ResNet-56's has a 95% interval above 0."
CAUSE = (
    "After 800 steps on small images the deeper residual network is slightly behind, in training "
    "error too. The paper trains for 64,000 steps; whether that reverses the sign here is "
    "untested."
)


def measure():
    pairs = [("residual-20", "residual-56")]
    holds, text = gains("degradation", "test error %", pairs)
    return Outcome(holds, f"{text} ({where('degradation')}).", CAUSE)
