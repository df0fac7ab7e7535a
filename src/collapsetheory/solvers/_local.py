"""A test of whether a network is a local minimum.

A Hessian cannot decide this. Closed forms sit on many ReLU kinks, where the objective has a
different quadratic piece on each side, and trying every piece is exponential. So the objective
itself, with its true ReLUs, is minimised over small balls from many random starts.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from collapsetheory._core.checks import number, whole
from collapsetheory._core.devices import choose_device
from collapsetheory.solvers.descent._model import Model
from collapsetheory.solvers.descent._optimisers import updater
from collapsetheory.theory import DUFM, Solution
from collapsetheory.theory.model import check_size

_ROUNDING = 1e-13  # the least relative decrease that counts


@dataclass(frozen=True)
class LocalTest:
    """The lowest points found in three balls around a network.

    Attributes:
        radii: Of the balls, falling, relative to the weights' norm.
        decreases: How far the objective falls in each, relative to its value. 0 means not at all.
        direction: Arrays that lower the objective when added to the weights, from the smallest ball
            that has any; or None. The decrease was confirmed by `DUFM.objective`.
    """

    radii: tuple[float, ...]
    decreases: tuple[float, ...]
    direction: list[np.ndarray] | None

    @property
    def is_minimum(self) -> bool:
        """Whether the two smaller balls hold no lower point. This is evidence, and not a proof."""
        return not any(self.decreases[1:])

    @property
    def near_minimum(self) -> bool:
        """Whether the largest ball gains under twice what the next does, as after training."""
        return self.is_minimum or self.decreases[0] < 2 * self.decreases[1]


@torch.inference_mode()
def local_minimum(
    p: DUFM,
    weights: Any,
    *,
    radius: float = 1e-2,
    starts: int = 8,
    steps: int = 2000,
    seed: int = 0,
    device: str | None = None,
) -> LocalTest:
    """Look for a lower point near a network, in float64.

    Args:
        p: The problem.
        weights: A list of weights or a solution. Pad them to let new neurons grow.
        radius: Of the largest ball, relative to the weights' norm. The others are a tenth and a
            hundredth of it.
        starts: Random starts in each ball.
        steps: Of projected Adam from each start.
        seed: Of the starts.
        device: The default is a GPU if there is one.

    Examples:
        >>> import collapsetheory as ct
        >>> p = ct.DUFM(L=1, K=3, weight_decay=0.01)
        >>> local_minimum(p, [np.zeros((3, 3))] * 2, steps=100).is_minimum  # a saddle
        False
    """
    w = p.checked(weights.weights() if isinstance(weights, Solution) else weights)
    radii = number("radius", radius, 1e-5, 1) * np.array([1, 0.1, 0.01])
    starts, steps = whole("starts", starts, most=10**4), whole("steps", steps, 10)
    check_size(20 * starts * sum(x.size for x in w))
    means = w[0][:, np.cumsum(p.class_sizes) - 1]
    # Near a collapsed point, copying each class's best sample keeps any decrease.
    collapsed = np.array_equal(np.repeat(means, p.class_sizes, axis=1), w[0])
    centre = [means if collapsed else w[0], *(x.reshape(len(x), -1) for x in w[1:])]
    rng = np.random.default_rng(whole("seed", seed, 0))
    points = _ball_minima(
        p, centre, collapsed, radii.repeat(starts), steps, rng, choose_device(device)
    )
    if collapsed:
        points[0] = np.repeat(points[0], p.class_sizes, axis=2)
    moves = [
        [x.reshape(y.shape) - y for x, y in zip(run, w, strict=True)]
        for run in zip(*points, strict=True)
    ]
    value = p.objective(w)
    gains = [
        1 - p.objective([x + d for x, d in zip(w, move, strict=True)]) / value for move in moves
    ]
    table = np.where(np.greater(gains, _ROUNDING), gains, 0).reshape(len(radii), starts)
    found = [moves[i * starts + row.argmax()] for i, row in enumerate(table) if row.any()]
    return LocalTest(
        tuple(radii.tolist()), tuple(table.max(1).tolist()), found[-1] if found else None
    )


def _ball_minima(
    p: DUFM,
    centre: list[np.ndarray],
    collapsed: bool,
    radii: np.ndarray,
    steps: int,
    rng: np.random.Generator,
    device: torch.device,
) -> list[np.ndarray]:
    """Minimise over one ball for each radius, and return the points, stacked."""
    stacks = [torch.tensor(x, device=device).expand(len(radii), -1, -1) for x in centre]
    model = Model([p] * len(radii), stacks, p.labels[None] if collapsed else None)
    chain, origin = model.chain, model.chain.theta.clone()
    reach = origin.new_tensor(radii * (np.sqrt(sum(np.vdot(x, x) for x in centre)) or 1))
    stride = model.per_entry(reach[:, None]) / np.sqrt(sum(x.size for x in centre))
    chain.theta.add_(origin.new_tensor(rng.standard_normal(len(origin))) * stride)
    rate, moments = stride.clone(), [torch.zeros_like(origin), torch.zeros_like(origin)]
    update = updater("adam", chain.theta, chain.gradient, rate, moments, origin.new_zeros(()), 0.99)
    offset = torch.empty_like(origin)
    offsets = chain.split(offset)
    for t in range(steps):
        model.project()
        model.differentiate()
        chain.gradient.mul_(1e8)  # far above Adam's epsilon, however flat the ball is
        torch.mul(stride, 0.2 * (1 - t / steps) ** 4, out=rate)
        update()
        torch.sub(chain.theta, origin, out=offset)
        lengths = torch.stack([x.square().sum((1, 2)) for x in offsets]).sum(0).sqrt()
        shrink = (reach / lengths).clamp(max=1)[:, None, None]
        for x in offsets:
            x.mul_(shrink)
        torch.add(origin, offset, out=chain.theta)
    model.project()
    return [x.cpu().numpy() for x in chain.parameters]
