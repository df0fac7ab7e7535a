"""The DUFM's objective and gradient for a batch of networks, in every variant."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from collapsetheory.solvers._chain import Chain
from collapsetheory.solvers.descent._shortcut import members
from collapsetheory.theory import DUFM


class Evaluation(NamedTuple):
    """A batch in float64. The first axis of each array is the run."""

    fit: np.ndarray
    penalties: np.ndarray  # one for each array of the weights
    dnc1: np.ndarray  # one for each layer; NaN if only class means are kept
    means: list[Tensor]  # the class means of each layer, then of the outputs


class Model:
    """Networks for problems that differ at most in their decays.

    Args:
        problems: One for each run.
        parameters: ``[H1, W1, ..., WL]``, and a bias as a column, each stacked over the runs.
        columns: The column of H1 that stands for each sample, in one row or one for each run. By
            default each sample has its own.
    """

    def __init__(
        self, problems: Sequence[DUFM], parameters: Sequence[Tensor], columns: np.ndarray | None
    ) -> None:
        self.p = p = problems[0]
        self._merged = columns is not None
        self._relus = [p.activation == "relu"] * (p.L - 1) + [False]
        self.chain = chain = Chain(parameters, self._relus)
        device, dtype = chain.theta.device, chain.theta.dtype
        counts = np.equal.outer(np.arange(p.K), p.labels)[None].astype(float)
        counts = counts if columns is None else counts @ members(p, columns)
        self._counts = torch.tensor(counts, device=device)  # of each class in each column
        self._copies, self._targets = self._counts.sum(1, keepdim=True), self._counts.sign()
        self._decays = self._copies.new_tensor([q.decays for q in problems])
        self._decay = self.per_entry(self._decays)
        self._share = (self._copies / p.N).to(dtype)
        self._offset = -self._targets.to(dtype) * self._share
        self._per_sample = (1 / self._copies.clamp(min=1)).to(dtype)

    def per_entry(self, values: Tensor) -> Tensor:
        """Spread a value for each run and array over the flat vector, or give the one value."""
        values = values.to(self.chain.theta).expand(self._decays.shape)
        if (values == values[0, 0]).all():
            return values[0, 0].clone()
        return self.chain.flatten([column[:, None, None] for column in values.T])

    def differentiate(self) -> None:
        """Fill the chain's gradient. A column gets the gradient of one of its samples."""
        p, chain = self.p, self.chain
        chain.forward()
        outputs = chain.output.add_(chain.parameters[-1]) if p.bias else chain.output
        if p.loss == "cross-entropy":
            outputs = outputs.softmax(1)
        torch.addcmul(self._offset, outputs, self._share, out=chain.delta)
        if p.bias:
            torch.sum(chain.delta, 2, keepdim=True, out=chain.gradients[-1])
        chain.backward()
        if self._merged:
            chain.gradients[0].mul_(self._per_sample)
        chain.gradient.addcmul_(self._decay, chain.theta)

    def project(self) -> None:
        """Restore the problem's constraint after a step."""
        if self.p.nonnegative:
            self.chain.parameters[0].relu_()

    def evaluate(self) -> Evaluation:
        p, copies = self.p, self._copies[:, 0]
        H, *weights = (x.double() for x in self.chain.parameters)
        squares = [(H.square().sum(1) * copies).sum(1), *(W.square().sum((1, 2)) for W in weights)]
        averaging = (self._counts / self._counts.sum(2, keepdim=True)).mT
        means, dnc1 = [], []
        for W, relu in zip(weights, self._relus, strict=False):
            means.append(H @ averaging)
            within = ((H - means[-1] @ self._targets).square().sum(1) * copies).sum(1) / p.N
            dnc1.append(within / means[-1].var(2, correction=0).sum(1))
            H = (W @ H).relu_() if relu else W @ H
        H = H + weights[-1] if p.bias else H
        if p.loss == "squared":
            fits = (H - self._targets).square().sum(1) / 2
        else:
            fits = -(H.log_softmax(1) * self._targets).sum(1)
        arrays = (
            (fits * copies).sum(1) / p.N,
            self._decays * torch.stack(squares, 1) / 2,
            torch.stack(dnc1, 1) * (torch.nan if H.shape[2] == p.K < p.N else 1),
        )
        fit, penalties, ratios = (x.cpu().numpy() for x in arrays)
        return Evaluation(fit, penalties, ratios, [*means, H @ averaging])
