"""The four phases of a linear model with a noise node."""

import math
import warnings
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.checks import number, positive, whole
from collapsetheory._core.errors import InputError

_BLOWN_UP = 1e12
# Beyond either of these, a simulated boundary can lie over 10% from its formula.
_LEAST_BATCH = 16
_LEAST_GAP = 5


class Phase(IntEnum):
    """What the noise does to training, from the smallest σ to the largest."""

    DECOUPLED = 0
    DECAY = 1
    CATAPULT = 2
    DIVERGENT = 3


class Boundaries(NamedTuple):
    """The σ at which each phase begins."""

    decay: float
    catapult: float
    divergent: float


@dataclass(frozen=True, kw_only=True)
class LinearNoiseModel:
    """The prediction a(ux + vε) of the target Mx, trained by SGD on half the squared error.

    Source of the phases: Levi et al., arXiv 2210.15764. The formulas are derived in the manual.

    Attributes:
        a: First value of the output weight.
        u: First value of the input weight.
        v: First value of the noise weight.
        M: Slope of the target.
        input_std: σ_x; x is Gaussian.
        lr: The learning rate η.
        batch: The batch size B.

    Examples:
        >>> [round(sigma, 3) for sigma in LinearNoiseModel().boundaries()]
        [0.206, 14.142, 19.157]
    """

    a: float = 1.0
    u: float = 0.3
    v: float = 0.3
    M: float = 1.0
    input_std: float = 1.0
    lr: float = 0.01
    batch: int = 128

    def __post_init__(self) -> None:
        for name in ("a", "u", "v", "M"):
            number(name, getattr(self, name), -1e6, 1e6)
        if not self.a * self.v:
            raise InputError(f"a and v must not be 0, got a={self.a} and v={self.v}")
        positive("input_std", self.input_std)
        positive("lr", self.lr)
        vars(self)["batch"] = whole("batch", self.batch, 1, 2**16)

    def boundaries(self) -> Boundaries:
        """Return σ_x|r/(av)|/√B with r = au − M, √(2/(η max(a², v²))) and √(4/(η(a² + v²))).

        They assume a large batch, and that the first lies far below the others; otherwise a
        RuntimeWarning says so. They describe the first steps. Fitting the target can later grow
        the weights, and bring a catapult or divergence at a smaller σ, which `simulate` shows.
        """
        a, v = abs(self.a), abs(self.v)
        found = Boundaries(
            self.input_std * abs(self.a * self.u - self.M) / (a * v * math.sqrt(self.batch)),
            math.sqrt(2 / self.lr) / max(a, v),
            math.sqrt(4 / self.lr) / math.hypot(a, v),
        )
        if self.batch < _LEAST_BATCH or _LEAST_GAP * found.decay > found.catapult:
            warnings.warn(
                f"the formulas need a batch of at least {_LEAST_BATCH}, and a catapult boundary at "
                f"least {_LEAST_GAP} times the decay boundary; use simulated_boundaries()",
                RuntimeWarning,
                stacklevel=2,
            )
        return found

    def simulate(
        self, sigmas: ArrayLike, *, steps: int = 60, runs: int = 400, seed: int = 0
    ) -> np.ndarray:
        """Return the `Phase` at each σ, as whole numbers, from `runs` runs of minibatch SGD.

        The phase is the first of these that applies. Divergent: most runs blow up. Decoupled: the
        first step of v has a mean over the runs that is smaller than its standard deviation.
        Catapult: in most runs a or v overshoots zero, to beyond its first size. Otherwise, decay.
        """
        sigma = np.asarray(sigmas, dtype=float)[..., None]
        if not (np.isfinite(sigma).all() and (sigma > 0).all()):
            raise InputError(f"sigmas must be finite and above 0, got {sigmas!r}")
        runs, random = whole("runs", runs, 2), np.random.default_rng(whole("seed", seed, 0))
        a, u, v = (np.full((*sigma.shape[:-1], runs), float(w)) for w in (self.a, self.u, self.v))
        overshot = np.zeros(a.shape, dtype=bool)
        with np.errstate(over="ignore", invalid="ignore"):
            for step in range(whole("steps", steps)):
                x, unit = random.standard_normal((2, runs, self.batch))
                x *= self.input_std
                xx, xe, ee = (x * x).mean(1), sigma * (x * unit).mean(1), (unit * unit).mean(1)
                signal, leak = a * u - self.M, a * v  # the error is signal·x + leak·ε
                along_x = self.lr * (signal * xx + leak * xe)
                along_noise = self.lr * (signal * xe + leak * sigma**2 * ee)
                if step == 0:
                    drifts = np.abs(along_noise.mean(-1)) >= along_noise.std(-1)
                a, u, v = a - u * along_x - v * along_noise, u - a * along_x, v - a * along_noise
                overshot |= (a / self.a < -1) | (v / self.v < -1)
        blown_up = ~(np.hypot(a, v) < _BLOWN_UP)
        return np.select(
            [blown_up.mean(-1) > 0.5, ~drifts, overshot.mean(-1) > 0.5],
            [Phase.DIVERGENT, Phase.DECOUPLED, Phase.CATAPULT],
            Phase.DECAY,
        )

    def simulated_boundaries(
        self, *, steps: int = 60, runs: int = 2000, seed: int = 0
    ) -> Boundaries:
        """Return the least σ at which `simulate` reaches each phase or a later one, to 0.2%.

        The search covers 10⁻⁹ to 10⁹ without using the formulas.
        """
        targets = np.arange(1, 4)[:, None]
        low, ratio = np.full(3, 1e-9), 1e18
        for _ in range(3):
            ratio **= 1 / 32
            grid = low[:, None] * ratio ** np.arange(1, 33)
            reached = self.simulate(grid, steps=steps, runs=runs, seed=seed) >= targets
            low = low * ratio ** np.where(reached.any(1), reached.argmax(1), 31)
        return Boundaries(*(low * math.sqrt(ratio)).tolist())
