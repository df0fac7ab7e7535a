"""The objective and the class means of many networks, computed on their device in float64."""

from dataclasses import dataclass
from typing import Annotated, Generic

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.solvers.engine import ALL_RUNS, Array, Bundle, Machine, Selection, Stack
from collapsetheory.solvers.objective import columns
from collapsetheory.solvers.objective._networks import LoadedNetworks
from collapsetheory.theory.losses import smoothed


@dataclass(frozen=True)
class Evaluation(Generic[Array]):
    """A look at every run of a machine.

    Attributes:
        fit: The first term of the objective.
        squared_norms: Of each of H1, W1, ..., WL and any biases.
        decays: The problem's own, of each of those.
        dnc1: Of H1 to HL. It is NaN for a run that keeps class means alone.
        means: The class means of H1 to HL and then of the outputs, left on the device.
    """

    fit: Annotated[FloatArray, "run"]
    squared_norms: Annotated[FloatArray, "run", "parameter"]
    decays: Annotated[FloatArray, "run", "parameter"]
    dnc1: Annotated[FloatArray, "run", "layer"]
    means: list[Annotated[Array, "run", "class", "neuron"]]
    machine: Machine[Array]

    @property
    def penalties(self) -> Annotated[FloatArray, "run", "parameter"]:
        return self.decays * self.squared_norms / 2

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
    p, network = shape.p, shape.p.architecture
    H = machine.widened(machine.view(bundle.parts[0]))
    weights = [machine.widened(machine.view(part)) for part in bundle.parts[1:]]
    biases = dict(zip(network.biased, weights[p.L :], strict=True))
    classes = machine.widened(machine.view(networks.model.classes))
    members = classes * copies[:, :, None]
    averaging = members.mT / members.sum(1)[:, :, None]

    means, dnc1 = [], []
    H = network.normalised(H)
    for l, V in enumerate(weights[: p.L], start=1):
        M = averaging @ H
        within = (((H - classes @ M) ** 2).sum(2) * copies).sum(1) / p.N
        between = ((M - M.mean(1)[:, None]) ** 2).sum((1, 2)) / p.K
        means.append(M)
        dnc1.append(machine.download(within / between))
        product: Array = H @ V + biases[l] if l in biases else H @ V
        H = network.layer_output(H, product) if l < p.L else product
    means.append(averaging @ H)

    fits = p.loss_function.fits(H, smoothed(classes, p.label_smoothing), machine.log_sum_exp)
    measured = (columns.counts(networks.layouts) > p.K) | (p.N == p.K)
    return Evaluation(
        fit=machine.download((fits * copies).sum(1) / p.N),
        squared_norms=networks.squared_norms(bundle),
        decays=networks.decays,
        dnc1=np.where(measured[:, None], np.stack(dnc1, axis=1), np.nan),
        means=means,
        machine=machine,
    )
