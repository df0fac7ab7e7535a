"""The objective and the class means of many networks, computed on their device in float64."""

from dataclasses import dataclass
from typing import Annotated, Generic

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.solvers.engine import ALL_RUNS, Array, Bundle, Machine, Selection, Stack
from collapsetheory.solvers.objective import columns
from collapsetheory.solvers.objective._networks import LoadedNetworks


@dataclass(frozen=True)
class Evaluation(Generic[Array]):
    """A look at every run of a machine.

    Attributes:
        fit: The first term of the objective.
        squared_norms: Of each of H1, W1, ..., WL and any bias.
        penalties: The decay term of each of those.
        dnc1: Of H1 to HL. It is NaN for a run that keeps class means alone.
        means: The class means of H1 to HL and then of the outputs, left on the device.
    """

    fit: Annotated[FloatArray, "run"]
    squared_norms: Annotated[FloatArray, "run", "parameter"]
    penalties: Annotated[FloatArray, "run", "parameter"]
    dnc1: Annotated[FloatArray, "run", "layer"]
    means: list[Annotated[Array, "run", "class", "neuron"]]
    machine: Machine[Array]

    @property
    def penalty(self) -> Annotated[FloatArray, "run"]:
        return np.asarray(self.penalties.sum(axis=1))

    @property
    def loss(self) -> Annotated[FloatArray, "run"]:
        return self.fit + self.penalty

    def class_means(self, layer: int, runs: Selection = ALL_RUNS) -> Stack:
        """Return run × neuron × class on the host, for a layer from 0. The outputs are last."""
        return self.machine.download(self.means[layer][runs]).mT

    def singular_values(
        self, runs: Selection = ALL_RUNS
    ) -> Annotated[FloatArray, "run", "layer", "class"]:
        """Return K singular values of each layer's class means, largest first; 0 if not finite."""
        spectra = []
        for layer in range(len(self.means) - 1):
            means = np.nan_to_num(self.class_means(layer, runs), posinf=0, neginf=0)
            values = np.linalg.svd(means, compute_uv=False)
            spectra.append(np.zeros((len(means), means.shape[2])))
            spectra[-1][:, : values.shape[1]] = values
        return np.stack(spectra, axis=1)


def evaluate(networks: LoadedNetworks[Array], bundle: Bundle) -> Evaluation[Array]:
    """Look at the networks whose weights are in a bundle like the parameters."""
    machine, shape, copies = networks.machine, networks.model.shape, networks.copies
    p = shape.p
    H = machine.widened(machine.view(bundle.parts[0]))
    weights = [machine.widened(machine.view(part)) for part in bundle.parts[1:]]
    targets = machine.widened(machine.view(networks.model.targets))
    members = targets * copies[:, :, None]
    averaging = members.mT / members.sum(1)[:, :, None]

    means, dnc1 = [], []
    for V, relu in zip(weights[: p.L], shape.relus, strict=True):
        M = averaging @ H
        within = (((H - targets @ M) ** 2).sum(2) * copies).sum(1) / p.N
        between = ((M - M.mean(1)[:, None]) ** 2).sum((1, 2)) / p.K
        means.append(M)
        dnc1.append(machine.download(within / between))
        H = (H @ V).clip(min=0) if relu else H @ V
    outputs = H + weights[-1] if p.bias else H
    means.append(averaging @ outputs)

    fits = p.loss_function.fits(outputs, targets, machine.log_sum_exp)
    measured = (columns.counts(networks.layouts) > p.K) | (p.N == p.K)
    squared_norms = networks.squared_norms(bundle)
    return Evaluation(
        fit=machine.download((fits * copies).sum(1) / p.N),
        squared_norms=squared_norms,
        penalties=networks.decays * squared_norms / 2,
        dnc1=np.where(measured[:, None], np.stack(dnc1, axis=1), np.nan),
        means=means,
        machine=machine,
    )
