"""Runs that advance together on one device, and what is observed of them."""

import numpy as np
import torch

from collapsetheory._core.ranks import rank_of
from collapsetheory._core.replay import replayable
from collapsetheory.measure.geometry import row_alignment
from collapsetheory.solvers.descent import _shortcut
from collapsetheory.solvers.descent._model import Evaluation, Model
from collapsetheory.solvers.descent._optimisers import updater
from collapsetheory.solvers.descent._runs import Runs, Status
from collapsetheory.theory.model import padded

CHECK = 200  # steps between looks at a run
WINDOW = 6  # checks over which the loss must be flat, which span 1,000 steps
_FLAT, _BALANCED, _FAINT = 1e-4, 1e-2, 1e-3


class Batch:
    """Unfinished runs that are at the same step, with the same number of columns."""

    def __init__(self, runs: Runs, members: np.ndarray, device: torch.device) -> None:
        self.runs, self.members, plan = runs, members, runs.plan
        self.step, self.p = int(runs.steps[members[0]]), plan.problems[0]
        self._columns = _layout(runs, members)

        def loaded(first: np.ndarray, *rest: np.ndarray) -> list[torch.Tensor]:
            H = first[members]
            H = H if self._columns is None else _shortcut.merged(self.p, H, self._columns)
            arrays = padded([H, *(x[members] for x in rest)], list(map(_aligned, plan.widths)))
            return [torch.as_tensor(x, device=device) for x in arrays]

        problems = [plan.problems[i] for i in members]
        self.model = model = Model(problems, loaded(*runs.state[0]), self._columns)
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
            now = self.model.evaluate()
            status = self._observe(now)
            collapsing, merging, strays = self._shortcuts(now, status == Status.UNFINISHED)
        self._commit()
        leaving = (status != Status.UNFINISHED) | collapsing | merging
        if leaving.any():
            self.store()
            self.runs.status[self.members] = status
            self.runs.collapsed_at[self.members[collapsing]] = step
            self.runs.strays[self.members[merging]] = strays[merging]
            self.runs.merged_at[self.members[merging]] = step
        return bool(leaving.any())

    def _commit(self) -> None:
        """Keep a consistent state, which an interruption in the middle of a step cannot spoil."""
        self._kept = self.step, [x.clone() for x in self._live]

    def store(self) -> None:
        """Copy the last consistent state into the result."""
        step, vectors = self._kept
        for arrays, flat in zip(self.runs.state, vectors, strict=True):
            H, *rest = (x.numpy() for x in self.model.chain.split(flat.cpu()))
            H = H if self._columns is None else _shortcut.expanded(H, self._columns)
            for target, source in zip(arrays, (H, *rest), strict=True):
                target[self.members] = source[:, : target.shape[1], : target.shape[2]]
        self.runs.steps[self.members] = step

    def _observe(self, now: Evaluation) -> np.ndarray:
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
        balanced = np.ptp(paid, axis=1) <= _BALANCED * paid.mean(1)
        settled = flat & balanced
        diverged = ~(loss < 1e30)
        stops = diverged | (step == plan.steps)
        if plan.tolerance and checking:
            stops |= settled | (flat & zero & (self.p.L > 1))
        status = np.full(len(loss), Status.UNFINISHED, runs.status.dtype)
        if stops.any():
            reasons = [diverged, zero, self._lost(now, balanced), settled]
            status[stops] = np.select(reasons, list(Status)[:4], Status.OUT_OF_STEPS)[stops]
        self._record(now, ~diverged & (stops | (step in runs.history.steps)))
        return status

    def _shortcuts(self, now: Evaluation, going: np.ndarray) -> tuple[np.ndarray, ...]:
        """Which runs have collapsed, which have but for a few samples, and those samples."""
        p, strays, worst = self.p, self.runs.strays[self.members], now.dnc1.max(1)
        ready = going & (self.step % CHECK == 0 and self.runs.plan.shortcut and p.N > p.K)
        collapsing = ready & (worst <= _shortcut.COLLAPSED)
        merging = ready & ~collapsing & (worst < 0.1)
        merging &= self._columns is None and strays.size > 0 and self.step % (5 * CHECK) == 0
        if merging.any():
            features = self.model.chain.parameters[0].cpu().numpy()[merging]
            strays[merging], tight = _shortcut.find_strays(p, features)
            merging[merging.copy()] = tight
        return collapsing, merging, strays

    def _lost(self, now: Evaluation, balanced: np.ndarray) -> np.ndarray:
        """Whether a class has no features left, or the outputs no longer tell all classes apart."""
        features, outputs = (np.nan_to_num(x.cpu().numpy()) for x in now.means[-2:])
        lengths = np.linalg.norm(features, axis=1)
        if self.p.loss == "squared":
            confused = rank_of(np.linalg.svd(outputs.clip(-1e9, 1e9), compute_uv=False)) < self.p.K
        else:
            others = np.where(np.eye(self.p.K, dtype=bool), -np.inf, outputs).max(1)
            margins = np.diagonal(outputs, axis1=1, axis2=2) - others
            confused = margins.min(1) < _FAINT * margins.max(1)
        return (lengths.min(1) < _FAINT * lengths.max(1)) | (balanced & confused)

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


def column_counts(runs: Runs) -> np.ndarray:
    """How many columns of H1 each run needs now."""
    p = runs.plan.problems[0]
    choices = [runs.collapsed_at >= 0, runs.merged_at >= 0]
    return np.select(choices, [p.K, p.K + runs.strays.shape[1]], p.N)


def _aligned(width: int) -> int:
    """A multiple of 8 just above the width, where products are faster. Dead neurons stay dead."""
    wider = -(-width // 8) * 8
    return wider if wider <= 1.1 * width else width


def _layout(runs: Runs, members: np.ndarray) -> np.ndarray | None:
    p, count = runs.plan.problems[0], column_counts(runs)[members[0]]
    if count == p.N:
        return None
    return p.labels[None] if count == p.K else _shortcut.layout(p, runs.strays[members])
