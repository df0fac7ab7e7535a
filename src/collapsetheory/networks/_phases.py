"""The four phases of a linear model with a noise node."""

import math
import warnings
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory._core.checks import number, shown, whole
from collapsetheory._core.errors import InputError
from collapsetheory.networks._settings import CheckedSettings, Positive

ByRun: TypeAlias = Annotated[FloatArray, "...", "run"]  # the first axes are those of the σs

_LARGEST_WEIGHT = 1e6
_LARGEST_BATCH = 2**16
_BLOWN_UP = 1e12  # weights of this length have diverged
_MAJORITY = 0.5
# Beyond either of these, a simulated boundary can lie over 10% from its formula.
_LEAST_BATCH = 16
_LEAST_GAP = 5
# Each round of the search cuts a range of σ into equal parts on a logarithmic scale, and keeps one.
# That leaves a factor of (10¹⁸)^(1/32³) = 1.0013.
_SMALLEST_SIGMA = 1e-9
_LARGEST_OVER_SMALLEST_SIGMA = 1e18
_SEARCH_ROUNDS = 3
_PARTS_IN_A_ROUND = 32

_Weight: TypeAlias = Annotated[float, partial(number, least=-_LARGEST_WEIGHT, most=_LARGEST_WEIGHT)]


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
class LinearNoiseModel(CheckedSettings):
    """The prediction a(ux + vε) of the target Mx, trained by SGD on half the squared error.

    It is the smallest model with a noise node, and shows how large σ may be.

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

    a: _Weight = 1.0
    u: _Weight = 0.3
    v: _Weight = 0.3
    M: _Weight = 1.0
    input_std: Positive = 1.0
    lr: Positive = 0.01
    batch: Annotated[int, partial(whole, most=_LARGEST_BATCH)] = 128

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.a * self.v == 0:
            raise InputError(f"a and v must not be 0, got a={self.a} and v={self.v}")

    def boundaries(self) -> Boundaries:
        """Return σ_x|r/(av)|/√B with r = au − M, √(2/(η max(a², v²))) and √(4/(η(a² + v²))).

        They assume a large batch, and that the first lies far below the others; otherwise a
        RuntimeWarning says so. They describe the first steps. Fitting the target can later grow
        the weights, and bring a catapult or divergence at a smaller σ, which `simulate` shows.
        """
        a = abs(self.a)
        v = abs(self.v)
        residual = abs(self.a * self.u - self.M)
        found = Boundaries(
            decay=self.input_std * residual / (a * v * math.sqrt(self.batch)),
            catapult=math.sqrt(2 / self.lr) / max(a, v),
            divergent=math.sqrt(4 / self.lr) / math.hypot(a, v),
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
    ) -> IntArray:
        """Return the `Phase` at each σ, as whole numbers, from `runs` runs of minibatch SGD.

        The phase is the first of these that applies. Divergent: most runs blow up. Decoupled: the
        first step of v has a mean over the runs that is smaller than its standard deviation.
        Catapult: in most runs a or v overshoots zero, to beyond its first size. Otherwise, decay.

        Examples:
            >>> LinearNoiseModel().simulate([0.05, 3, 16, 25], runs=100).tolist()
            [0, 1, 2, 3]
        """
        strengths = np.asarray(sigmas, dtype=float)
        if not (np.isfinite(strengths) & (strengths > 0)).all():
            raise InputError(f"sigmas must be finite and above 0, got {shown(sigmas)}")
        steps = whole("steps", steps)
        random = np.random.default_rng(whole("seed", seed, least=0))
        simulation = _Simulation(self, strengths, whole("runs", runs, least=2), random)
        with np.errstate(over="ignore", invalid="ignore"):  # divergent runs overflow
            first_step_of_v = simulation.step()
            for _ in range(steps - 1):
                simulation.step()
            is_decoupled = np.abs(first_step_of_v.mean(-1)) < first_step_of_v.std(-1)
            diverges = _in_most_runs(simulation.has_blown_up())
        catapults = _in_most_runs(simulation.has_overshot)
        return np.select(
            [diverges, is_decoupled, catapults],
            [Phase.DIVERGENT, Phase.DECOUPLED, Phase.CATAPULT],
            default=Phase.DECAY,
        )

    def simulated_boundaries(
        self, *, steps: int = 60, runs: int = 2000, seed: int = 0
    ) -> Boundaries:
        """Return the least σ at which `simulate` reaches each phase or a later one, to 0.2%.

        The search covers 10⁻⁹ to 10⁹ without using the formulas.
        """
        phases = np.array([Phase.DECAY, Phase.CATAPULT, Phase.DIVERGENT])
        lower_ends = np.full(len(phases), _SMALLEST_SIGMA)
        upper_over_lower = _LARGEST_OVER_SMALLEST_SIGMA
        parts = np.arange(_PARTS_IN_A_ROUND)
        for _ in range(_SEARCH_ROUNDS):
            upper_over_lower **= 1 / _PARTS_IN_A_ROUND
            upper_ends = lower_ends[:, None] * upper_over_lower ** (parts + 1)
            found = self.simulate(upper_ends, steps=steps, runs=runs, seed=seed)
            is_reached = found >= phases[:, None]
            first_part = np.where(is_reached.any(1), is_reached.argmax(1), parts[-1])
            lower_ends = lower_ends * upper_over_lower**first_part
        middles = lower_ends * math.sqrt(upper_over_lower)
        return Boundaries._make(middles.tolist())


class _Simulation:
    """Runs of SGD on a `LinearNoiseModel`, for many σ at once. Every σ sees the same batches."""

    def __init__(
        self, model: LinearNoiseModel, sigmas: FloatArray, runs: int, random: np.random.Generator
    ) -> None:
        self._model = model
        self._sigma = sigmas[..., None]
        self._runs = runs
        self._random = random
        shape = (*sigmas.shape, runs)
        self._a: ByRun = np.full(shape, model.a)
        self._u: ByRun = np.full(shape, model.u)
        self._v: ByRun = np.full(shape, model.v)
        self.has_overshot = np.zeros(shape, dtype=bool)

    def step(self) -> ByRun:
        """Take one step, and return that of v, up to the factor −a."""
        model = self._model
        x, unit_noise = self._random.standard_normal((2, self._runs, model.batch))
        x *= model.input_std
        mean_x_x = (x * x).mean(1)
        mean_x_noise = self._sigma * (x * unit_noise).mean(1)
        mean_noise_noise = self._sigma**2 * (unit_noise * unit_noise).mean(1)

        # A sample's error is residual · x + leak · ε. Each gradient is a sum of multiples of the
        # batch's means of error · x and error · ε.
        residual = self._a * self._u - model.M
        leak = self._a * self._v
        along_x = model.lr * (residual * mean_x_x + leak * mean_x_noise)
        along_noise: ByRun = model.lr * (residual * mean_x_noise + leak * mean_noise_noise)
        next_a = self._a - self._u * along_x - self._v * along_noise
        self._u = self._u - self._a * along_x
        self._v = self._v - self._a * along_noise
        self._a = next_a

        self.has_overshot |= (self._a / model.a < -1) | (self._v / model.v < -1)
        return along_noise

    def has_blown_up(self) -> BoolArray:
        """Whether each run's weights are huge, or no longer numbers."""
        length = np.hypot(self._a, self._v)
        blown_up: BoolArray = np.isnan(length) | (length >= _BLOWN_UP)
        return blown_up


def _in_most_runs(happens: Annotated[BoolArray, "...", "run"]) -> BoolArray:
    in_most: BoolArray = happens.mean(-1) > _MAJORITY
    return in_most
