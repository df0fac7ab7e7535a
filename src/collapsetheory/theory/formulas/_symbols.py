"""The symbols that all formulas share."""

import sympy as sp

from collapsetheory.theory.arithmetic import Exact

EXACT = Exact()

L, K, n = sp.symbols("L K n", positive=True, integer=True)
r = sp.Symbol("r", positive=True, integer=True)  # the size of a family's member, such as its points
lambda_H, lambda_W = sp.symbols("lambda_H lambda_W", positive=True)
u = sp.Symbol("u", nonnegative=True)  # the scale of the ridge reduction
z = sp.Symbol("z", nonnegative=True)  # the size of outputs that have a fixed direction
w = sp.Symbol("w", nonnegative=True)  # the first residual block, as a multiple of the identity


def decay_product(depth: sp.Expr) -> sp.Expr:
    """Return Λ, the one number through which a solution's loss depends on the decays."""
    return n * lambda_H * lambda_W**depth


def numbered(symbol: sp.Symbol, count: int) -> tuple[sp.Symbol, ...]:
    """Return u_1, u_2 and so on for several blocks, or the plain symbol for one."""
    if count == 1:
        return (symbol,)
    return tuple(sp.symbols(f"{symbol}_1:{count + 1}", nonnegative=True))
