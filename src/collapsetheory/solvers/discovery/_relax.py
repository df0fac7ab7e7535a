"""Adam on the logarithm of the cost index, for a batch of collapsed networks.

The index ignores each factor's scale, so weight decay can stand in for the logarithms of their
norms: both have the same stationary directions.
"""

from collections.abc import Sequence

import numpy as np
import torch

from collapsetheory.solvers._chain import Chain
from collapsetheory.solvers.descent._optimisers import updater
from collapsetheory.theory.model import Factors, unit

_NORM = 2.0  # of each factor at a stationary point


@torch.no_grad()
def relax(
    rng: np.random.Generator,
    nets: Sequence[Factors],
    *,
    steps: int,
    lr: float,
    device: torch.device,
    spare: int = 0,
    most: int | None = None,
    dtype: torch.dtype = torch.float32,
) -> list[Factors]:
    """Descend from each network, with a rate that falls from `lr` to zero.

    Each layer after the first gains `spare` faint neurons, up to `most` in all.
    """
    K = nets[0][0].shape[1]
    widths = np.max([[len(x) for x in net] for net in nets], axis=0)
    widths[1:] += spare
    widths[-1] = max(widths[-1], K) + spare * (K // 8)
    widths = np.minimum(widths, most or widths)
    stacks = []
    for l, shape in enumerate(zip(widths, (K, *widths), strict=False)):
        stack = rng.normal(size=(len(nets), *shape)) * (0.1 * lr if spare and l else 0)
        for target, net in zip(stack, nets, strict=True):
            x = _NORM * unit([net[l][: shape[0], : shape[1]]])[0]
            target[: len(x), : x.shape[1]] = x
            if l == 1:
                target[:, x.shape[1] :] = 0  # so that the first layer keeps its own rank
        stacks.append(torch.as_tensor(stack, dtype=dtype, device=device))
    chain = Chain(stacks, [True] * (len(stacks) - 1))
    means, theta = chain.output, chain.theta
    state = [torch.zeros_like(theta), torch.zeros_like(theta)]
    count, rate = theta.new_zeros((), dtype=torch.float64), theta.new_zeros(())
    update = updater("adam", theta, chain.gradient, rate, state, count, memory=0.99)
    gram = means.new_empty(len(nets), K, K)
    eye = torch.eye(K, dtype=dtype, device=device).expand_as(gram)
    diagonal, ridge = gram.diagonal(dim1=1, dim2=2), 50 * torch.finfo(dtype).eps

    def step() -> None:
        chain.forward()
        torch.bmm(means.mT, means, out=gram)
        diagonal.add_(diagonal.mean(1, keepdim=True), alpha=ridge)  # a start may be singular
        root = torch.linalg.solve_triangular(torch.linalg.cholesky_ex(gram)[0], eye, upper=False)
        inverse = torch.bmm(root.mT, root)
        trace = inverse.diagonal(dim1=1, dim2=2).sum(1)
        torch.bmm(means, torch.bmm(inverse, inverse / -trace[:, None, None]), out=chain.delta)
        chain.backward()
        chain.gradient.add_(theta, alpha=_NORM**-2)
        update()

    for t in range(steps):
        if t % 10 == 0:
            rate.fill_(lr * min(1, (t + 10) / 40) * (1 - t / steps) ** 3)
        step()
    arrays = [x.double().cpu().numpy() for x in chain.parameters]
    return [list(net) for net in zip(*arrays, strict=True)]
