"""Runs that advance together on one device, and what is observed of them."""

import numpy as np
import torch

from collapsetheory._torch import replayable
from collapsetheory.measure._spectral import row_alignment
from collapsetheory.solvers._model import Evaluation, Model
from collapsetheory.solvers._optimisers import updater
from collapsetheory.solvers._runs import Runs, Status

CHECK = 200  # steps between looks at a run
WINDOW = 6  # checks over which the loss must be flat, which span 1,000 steps
COLLAPSED = 1e-5  # DNC1 in every layer, below which class means stand for the samples
_FLAT, _BALANCED, _FAINT = 1e-4, 1e-2, 1e-3


class Batch:
    """Unfinished runs that are at the same step, and all collapsed or all not."""

    def __init__(self, runs: Runs, members: np.ndarray, device: torch.device) -> None:
        self.runs, self.members, plan = runs, members, runs.plan
        self.step, self.p = int(runs.steps[members[0]]), plan.problems[0]
        collapsed = runs.collapsed_at[members[0]] >= 0

        def loaded(first: np.ndarray, *rest: np.ndarray) -> list[torch.Tensor]:
            H = first[members]
            H = self.p.class_means(H.astype(float)).astype(H.dtype) if collapsed else H
            return [torch.as_tensor(x, device=device) for x in (H, *(x[members] for x in rest))]

        problems = [plan.problems[i] for i in members]
        self.model = model = Model(problems, loaded(*runs.state[0]), collapsed)
        chain = model.chain
        moments = [chain.flatten(loaded(*arrays)) for arrays in runs.state[1:]]
        rates = torch.tensor([[plan.rates[i]] for i in members], dtype=torch.float64)
        count = chain.theta.new_tensor(self.step, dtype=torch.float64)
        rate = model.per_entry(rates)
        update = updater(plan.optimiser, chain.theta, chain.gradient, rate, moments, count)

        def one_step() -> None:
            model.differentiate()
            update()
            model.project()

        self._live = [chain.theta, *moments]
        self._one_step = replayable(one_step, [*self._live, count])
        self._commit()

    def advance(self, step: int) -> bool:
        """Go on to a step and look at the runs. Return whether any has to leave the batch."""
        for _ in range(step - self.step):
            self._one_step()
        if step % CHECK == 0:
            # Dead neurons decay into subnormal numbers, on which processors are slow.
            theta = self._live[0]
            theta.masked_fill_(theta.abs() < torch.finfo(theta.dtype).tiny ** (1 / 3), 0)
        self.step = step
        with np.errstate(all="ignore"):
            status, collapsing = self._observe(self.model.evaluate())
        self._commit()
        leaving = (status != Status.UNFINISHED) | collapsing
        if leaving.any():
            self.store()
            self.runs.status[self.members] = status
            self.runs.collapsed_at[self.members[collapsing]] = step
        return bool(leaving.any())

    def _commit(self) -> None:
        """Keep a consistent state, which an interruption in the middle of a step cannot spoil."""
        self._kept = self.step, [x.clone() for x in self._live]

    def store(self) -> None:
        """Copy the last consistent state into the result."""
        step, vectors = self._kept
        for arrays, flat in zip(self.runs.state, vectors, strict=True):
            H, *rest = (x.numpy() for x in self.model.chain.split(flat.cpu()))
            H = np.repeat(H, self.p.class_sizes, axis=2) if self.model.collapsed else H
            for target, source in zip(arrays, (H, *rest), strict=True):
                target[self.members] = source
        self.runs.steps[self.members] = step

    def _observe(self, now: Evaluation) -> tuple[np.ndarray, np.ndarray]:
        runs, plan, step = self.runs, self.runs.plan, self.step
        loss, checking = now.fit + now.penalties.sum(1), step % CHECK == 0
        if checking:
            runs.recent[self.members, step // CHECK % WINDOW] = loss
        spread = np.ptp(np.c_[runs.recent[self.members], loss], axis=1) / loss
        # Scaling one factor up and another down changes no output, so at any stationary point,
        # on a kink or not, all factors pay the same penalty.
        paid = now.penalties[:, : self.p.L + 1]
        zero = paid.sum(1) < 1e-9 * loss
        flat = spread <= (plan.tolerance or _FLAT)
        settled = flat & (np.ptp(paid, axis=1) <= _BALANCED * paid.mean(1))
        diverged = ~(loss < 1e30)
        stops = diverged | (step == plan.steps)
        if plan.tolerance and checking:
            stops |= settled | (flat & zero & (self.p.L > 1))
        status = np.full(len(loss), Status.UNFINISHED, runs.status.dtype)
        if stops.any():
            reasons = [diverged, zero, self._lost(now, settled), settled]
            status[stops] = np.select(reasons, list(Status)[:4], Status.OUT_OF_STEPS)[stops]
        self._record(now, ~diverged & (stops | (step in runs.history.steps)))
        ready = checking and plan.shortcut and self.p.N > self.p.K
        return status, ready & ~stops & (now.dnc1 <= COLLAPSED).all(1)

    def _lost(self, now: Evaluation, settled: np.ndarray) -> np.ndarray:
        """Whether a class has no features left, or has settled without an output of its own."""
        features, outputs = (x.cpu().numpy() for x in now.means[-2:])
        lengths = np.linalg.norm(features, axis=1)
        others = np.where(np.eye(self.p.K, dtype=bool), -np.inf, outputs).max(1)
        margins = np.diagonal(outputs, axis1=1, axis2=2) - others
        dead = lengths.min(1) < _FAINT * lengths.max(1)
        return dead | (settled & (margins.min(1) < _FAINT * margins.max(1)))

    def _record(self, now: Evaluation, chosen: np.ndarray) -> None:
        if not chosen.any():
            return
        history = self.runs.history
        at = self.members[chosen], np.searchsorted(history.steps, self.step)
        history.fit[at], history.penalty[at] = now.fit[chosen], now.penalties[chosen].sum(1)
        history.dnc1[at] = now.dnc1[chosen]
        history.singular_values[at] = 0
        for l, W in enumerate(self.model.chain.parameters[1 : self.p.L + 1]):
            means = now.means[l].cpu().numpy()[chosen]
            values = np.linalg.svd(means, compute_uv=False)
            history.singular_values[(*at, l, slice(values.shape[1]))] = values
            history.dnc3[(*at, l)] = row_alignment(W.cpu().numpy()[chosen], means)
