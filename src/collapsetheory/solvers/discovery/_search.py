"""An evolutionary search for collapsed networks of low cost index."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tqdm import tqdm

from collapsetheory._core.checks import whole
from collapsetheory._core.devices import choose_device
from collapsetheory._core.errors import InputError
from collapsetheory.atlas import closed_forms
from collapsetheory.solvers.discovery import _moves
from collapsetheory.solvers.discovery._relax import relax
from collapsetheory.theory import DUFM, Construction
from collapsetheory.theory.model import Block, Factors, Witness, construct, log_cost_index

MAX_L, MAX_K = 32, 500
_POOL = 8
ROUND_STEPS = 800
POLISH_STEPS = 3000


def search(
    p: DUFM,
    seed: int = 0,
    *,
    rounds: int = 30,
    batch: int = 24,
    starts: Sequence[Construction] = (),
    families: bool = True,
    device: str | None = None,
    progress: bool = False,
) -> Construction:
    """Search for a solution of low cost index, without looking at the atlas.

    Each round descends from a batch of networks: fresh ones of low rank, and changed copies of the
    best so far. The best are then pruned and polished, and the result is whichever of those, the
    starts and DNC has the lowest loss in `p`. It is an upper bound on the optimum.

    Args:
        p: The problem, with L >= 2. Its width, if it has one, bounds every layer.
        seed: It fixes the result on one device.
        rounds: The time grows in proportion.
        batch: Networks in each round. A GPU takes hundreds.
        starts: Solutions to start from. They may have other L and K.
        families: Start from the closed-form families too.
        device: The default is a GPU if there is one.
        progress: Show a progress bar.

    Examples:
        >>> search(DUFM(L=4, K=6), rounds=1).cost_index < 6
        True
    """
    p.require("the search", "width")
    whole("L", p.L, 2, MAX_L), whole("K", p.K, 2, MAX_K)
    p.require_width("the search", p.K)
    if not all(isinstance(s, Construction) and s.problem.L > 1 for s in starts):
        raise InputError(f"starts must be constructions with L >= 2, got {starts}")
    rounds = whole("rounds", rounds)
    found = Evolution(
        p, whole("seed", seed, 0), whole("batch", batch, 4, 4096), choose_device(device)
    )
    known = [*starts, *(closed_forms(p) if families else [])]
    found.begin([s.joined() for s in known])
    for _ in tqdm(range(rounds - 1), disable=not progress, unit="round"):
        found.breed()
    candidates: list[list[Block]] = [list(closed_forms(p)[0].blocks)]
    candidates += [list(s.blocks) for s in known if (s.problem.L, s.problem.K) == (p.L, p.K)]
    name = f"search with seed {seed}"
    return construct(p, "the search", *candidates, *([Witness(x, name)] for x in found.finish()))


@dataclass
class _Member:
    score: float  # log κ
    net: Factors


class Evolution:
    """The pool of the best distinct networks so far."""

    def __init__(self, p: DUFM, seed: int, batch: int, device: torch.device) -> None:
        self.p, self.batch, self.device = p, batch, device
        self.rng = np.random.default_rng([seed, p.L, p.K])
        self.pool: list[_Member] = []
        highest = min(p.K, round(3 + 6 * np.log(p.K) / max(p.L - 1, 1.6) ** 1.2))
        self._ranks = np.linspace(max(2, highest // 3), highest, batch).round().astype(int)

    def begin(self, starts: Sequence[Factors]) -> None:
        """Descend from fresh networks of every plausible rank, and from the starts."""
        L, K = self.p.L, self.p.K
        self._admit([_moves.fresh(self.rng, L, K, rank) for rank in self._ranks], lr=0.03)
        if starts:
            nets = [starts[i % len(starts)] for i in range(max(self.batch, len(starts)))]
            self._admit([_moves.carried(self.rng, net, L, K) for net in nets], lr=0.01)

    def breed(self) -> None:
        """Descend from changed copies of the pool, and from fresh networks of similar rank."""
        rng, children = self.rng, []
        if not self.pool:
            return self.begin([])
        for _ in range(self.batch):
            parent = self.pool[int(len(self.pool) * rng.random() ** 2)].net
            if self.p.L == 2 and rng.random() < 0.6:  # its best minima are few and far apart
                children.append(_moves.fresh(rng, 2, self.p.K, rng.choice(self._ranks)))
            elif rng.random() < 0.2:
                rank = int(np.clip(len(parent[0]) + rng.integers(-1, 2), 2, self.p.K))
                children.append(_moves.fresh(rng, self.p.L, self.p.K, rank))
            else:
                children.append(_moves.MOVES[rng.integers(len(_moves.MOVES))](rng, parent))
        self._admit(children, lr=float(rng.choice([0.015, 0.03, 0.06])))

    def finish(self, keep: int = 3) -> list[Factors]:
        """Return the best few, polished in float64."""
        nets = [member.net for member in self.pool[:keep]]
        for lr, spare in ((1e-2, 2), (1e-3, 0)) if nets else ():
            after = self._relaxed(nets, steps=POLISH_STEPS, lr=lr, spare=spare, dtype=torch.float64)
            nets = [min(pair, key=log_cost_index) for pair in zip(nets, after, strict=True)]
            nets = [_moves.pruned(net, slack=1e-3 if spare else 1e-7) for net in nets]
        return nets

    def _relaxed(
        self, nets: Sequence[Factors], steps: int, lr: float, spare: int, dtype: torch.dtype
    ) -> list[Factors]:
        most = self.p.width or max(16, 3 * self.p.K)
        return relax(
            self.rng,
            nets,
            steps=steps,
            lr=lr,
            device=self.device,
            spare=spare,
            most=most,
            dtype=dtype,
        )

    def _admit(self, nets: Sequence[Factors], lr: float) -> None:
        after = self._relaxed(nets, steps=ROUND_STEPS, lr=lr, spare=2, dtype=torch.float32)
        arrivals = [_Member(log_cost_index(net), net) for net in after]
        pool: list[_Member] = []
        for member in sorted([*self.pool, *arrivals], key=lambda member: member.score):
            distinct = not pool or member.score > pool[-1].score + 5e-4
            if distinct and len(pool) < _POOL and member.score < np.inf:
                if any(member is arrival for arrival in arrivals):
                    member.net = _moves.pruned(member.net, slack=3e-3)
                pool.append(member)
        self.pool = pool
