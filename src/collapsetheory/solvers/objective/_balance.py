"""Descent in the coordinates in which every factor has the same decay.

Scaling one factor up and another down changes no output. So a problem is equivalent to one in
which each class's features and each weight matrix all have the decay λ̄, its `mean_decay`. Gradient
descent on that problem gives the factor of decay λ a rate that is λ̄/λ times the common one. All
factors then settle at the same pace, whatever n and the decays are.
"""

from typing import Annotated, Generic

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.solvers.engine import Array, Bundle
from collapsetheory.solvers.objective._model import Model
from collapsetheory.solvers.objective._networks import LoadedNetworks
from collapsetheory.theory import DUFM

# The finite difference for a curvature, relative to one factor's norm. Over a much shorter one, the
# jumps of the gradient at kinks would pass for curvature.
_PROBE_LENGTH = 3e-3
_POWER_ITERATIONS = 4
_STABLE_RATE = 0.5  # times the sharpness; Nesterov's method is stable up to 4/3
# The most that the decay may shrink a weight in one step. Chatter across kinks raises the loss by
# about this share of itself.
_LARGEST_SHRINKAGE = 1e-4


def decay_ratios(p: DUFM) -> Annotated[FloatArray, "parameter"]:
    """Return λ̄/λ for H1, W1, ..., WL. A bias has a curvature near 1 + λ, and gets its inverse."""
    ratios = p.mean_decay / np.array(p.decays[: p.L + 1])
    return np.append(ratios, 1 / (1 + p.bias_decay)) if p.bias else ratios


class Balance(Generic[Array]):
    """Lengths and curvatures in those coordinates.

    Making one writes the instructions that turn the model's gradient into the direction of descent.
    Call `attach` once the program is loaded.
    """

    def __init__(self, model: Model) -> None:
        self._scales = [model.program.scalar() for _ in model.gradient.parts]
        for part, scale in zip(model.gradient.parts, self._scales, strict=True):
            model.program.multiply(part, part, scale)

    def attach(self, networks: LoadedNetworks[Array]) -> None:
        """Give each run the ratios of its problem."""
        self._networks: LoadedNetworks[Array] = networks
        self._ratios = np.array([decay_ratios(p) for p in networks.problems])
        self.mean_decays = np.array([p.mean_decay for p in networks.problems])
        for scale, ratios in zip(self._scales, self._ratios.T, strict=True):
            networks.machine.write(scale, ratios)

    def norms(self, bundle: Bundle) -> Annotated[FloatArray, "run"]:
        """Return the length of a bundle like the parameters."""
        squares = self._networks.squared_norms(bundle) / self._ratios
        return np.asarray(np.sqrt(squares.sum(axis=1)))

    def safe_rates(self, decay_factors: FloatArray | float = 1.0) -> Annotated[FloatArray, "run"]:
        """Return the rate that each run's sharpness allows, at these multiples of its decays.

        This takes steps of the program, so set the optimiser's rate and momentum to zero first.
        The parameters are left as they were.
        """
        slowest = _LARGEST_SHRINKAGE / (self.mean_decays * decay_factors)
        return np.asarray(np.fmin(_STABLE_RATE / self._sharpness(), slowest))

    def _sharpness(self) -> Annotated[FloatArray, "run"]:
        """The largest curvature, by power iteration on differences of gradients; NaN if flat."""
        machine, model = self._networks.machine, self._networks.model
        theta = machine.storage(model.parameters.whole)
        direction = machine.storage(model.gradient.whole)
        centre = machine.narrowed(theta)
        reach = _PROBE_LENGTH * self.norms(model.parameters) / np.sqrt(model.shape.p.L + 1)

        machine.step()
        gradient = machine.narrowed(direction)  # it leans towards the sharp directions already
        for _ in range(_POWER_ITERATIONS):
            stretch = np.nan_to_num(reach / self.norms(model.gradient), posinf=0)
            theta[...] = centre + direction * machine.upload(stretch[:, None])
            machine.step()
            direction -= gradient
        theta[...] = centre
        return np.asarray(self.norms(model.gradient) / reach)
