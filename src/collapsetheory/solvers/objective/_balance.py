"""Descent in the coordinates in which every factor has the same decay.

Scaling one factor up and another down changes no output. So a problem is equivalent to one in
which each class's features and each weight matrix all have the decay λ̄, its `mean_decay`. Gradient
descent on that problem gives the factor of decay λ a rate that is λ̄/λ times the common one. All
factors then settle at the same pace, whatever n and the decays are.

With shortcuts, LayerNorm or hidden biases there is no such equivalent problem, but those rates
still let every factor settle at one pace. `_scales.py` gives them, and what takes the place of λ̄.
"""

from typing import Annotated, Generic

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.solvers.engine import ALL_RUNS, Array, Bundle, Selection
from collapsetheory.solvers.objective._model import Model
from collapsetheory.solvers.objective._networks import LoadedNetworks
from collapsetheory.solvers.objective._scales import ratios_at, scales_of

# The finite difference for a curvature, relative to one factor's norm. Over a much shorter one, the
# jumps of the gradient at kinks would pass for curvature.
_PROBE_LENGTH = 3e-3
_POWER_ITERATIONS = 4
_STABLE_RATE = 0.5  # times the sharpness; Nesterov's method is stable up to 4/3
# The most that the decay may shrink a weight in one step. Chatter across kinks raises the loss by
# about this share of itself.
_LARGEST_SHRINKAGE = 1e-4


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
        """Give each run the ratios of its problem. The weights must be loaded."""
        self._networks: LoadedNetworks[Array] = networks
        scales = [scales_of(p, networks.model.shape.widths) for p in networks.problems]
        self._expected = np.array([each.ratios for each in scales])
        self._ratios = self._expected.copy()
        self.common_decays = np.array([each.common_decay for each in scales])
        self._write_ratios()
        self.adapt(ALL_RUNS)

    def adapt(self, runs: Selection) -> None:
        """Fit the ratios of some runs to their present weights. Only LayerNorm calls for that."""
        model = self._networks.model
        p, first_width = model.shape.p, model.shape.widths[0]
        if p.layer_norm:
            squared_norms = self._networks.squared_norms(model.parameters)
            self._ratios[runs] = ratios_at(p, first_width, self._expected, squared_norms)[runs]
            self._write_ratios()

    def norms(self, bundle: Bundle) -> Annotated[FloatArray, "run"]:
        """Return the length of a bundle like the parameters."""
        squares = self._networks.squared_norms(bundle) / self._ratios
        return np.asarray(np.sqrt(squares.sum(axis=1)))

    def safe_rates(self, decay_factors: FloatArray | float = 1.0) -> Annotated[FloatArray, "run"]:
        """Return the rate that each run's sharpness allows, at these multiples of its decays.

        This takes steps of the program, so set the optimiser's rate and momentum to zero first.
        The parameters are left as they were.
        """
        slowest = _LARGEST_SHRINKAGE / (self.common_decays * decay_factors)
        return np.asarray(np.fmin(_STABLE_RATE / self._sharpness(), slowest))

    def _write_ratios(self) -> None:
        for scale, ratios in zip(self._scales, self._ratios.T, strict=True):
            self._networks.machine.write(scale, ratios)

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
