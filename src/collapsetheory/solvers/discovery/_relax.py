"""Adam on the logarithm of the cost index, for a batch of collapsed networks.

The index ignores each factor's scale, so weight decay can stand in for the logarithms of their
norms: both have the same stationary directions. What is minimised is

    ½ log tr (MᵀM)⁻¹ + Σ ‖factor‖² / (2 · 2²),

where M is the last layer's class means.
"""

import threading
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch

from collapsetheory._core.arrays import IntArray
from collapsetheory.solvers.engine import (
    Array,
    Backend,
    Chain,
    DType,
    Matrix,
    Program,
    RunSize,
    Stack,
    in_groups,
)
from collapsetheory.solvers.optimisers import Adam
from collapsetheory.theory.model import Factors, unit

_NORM = 2.0  # of each factor at a stationary point
_SQUARE_MEMORY = 0.99  # Adam's β₂, short because the descent is
_RIDGE = 50  # roundings, added to the Gram matrix since a start may be singular
_SPARE_NEURON_SIZE = 0.1  # of its random weights, in steps of Adam
_CLASSES_PER_SPARE_NEURON = 8  # the last layer gains more, as it has a neuron or two a class
_STEPS_AT_ONE_RATE = 10
_WARM_UP_STEPS = 40
_RATE_POWER = 3  # with which the rate falls to zero
_PRODUCTS_PER_FACTOR = 3
_BYTES_PER_WEIGHT = 64


def relax(
    rng: np.random.Generator,
    nets: Sequence[Factors],
    *,
    steps: int,
    lr: float,
    device: torch.device,
    spare: int = 0,
    most: int | None = None,
    dtype: DType = "float32",
) -> list[Factors]:
    """Descend from each network, with a rate that falls from `lr` to zero.

    Each layer after the first gains `spare` faint neurons, up to `most` in all.
    """
    stacks = _stacked(
        rng, nets, _widths(nets, spare, most), _SPARE_NEURON_SIZE * lr if spare else 0
    )

    def descend(group: IntArray, backend: Backend[Array], stop: threading.Event) -> None:
        program = backend.new_program(dtype)
        factors = program.bundle([(stack.shape[2], stack.shape[1]) for stack in stacks])
        gradient = program.like(factors)
        identity = _write_gradient(program, factors.parts, gradient.parts)
        adam = Adam(program, factors, gradient, _SQUARE_MEMORY)
        adam.update()

        machine = backend.load(program, len(group))
        machine.write(identity, np.eye(identity.rows))
        for part, stack in zip(factors.parts, stacks, strict=True):
            machine.write(part, stack[group].mT)
        advance = backend.stepper([machine])
        for step in range(0, steps, _STEPS_AT_ONE_RATE):
            if stop.is_set():
                return
            warm_up = min(1, (step + _STEPS_AT_ONE_RATE) / _WARM_UP_STEPS)
            adam.set_rates(machine, lr * warm_up * (1 - step / steps) ** _RATE_POWER)
            advance(min(_STEPS_AT_ONE_RATE, steps - step))
        for part, stack in zip(factors.parts, stacks, strict=True):
            stack[group] = machine.read(part).mT

    weights, K = sum(stack[0].size for stack in stacks), stacks[0].shape[2]
    size = RunSize(_PRODUCTS_PER_FACTOR * weights * K, _BYTES_PER_WEIGHT * weights)
    in_groups(descend, np.arange(len(nets)), size, device)
    return [list(net) for net in zip(*stacks, strict=True)]


def _widths(nets: Sequence[Factors], spare: int, most: int | None) -> list[int]:
    """The width of each layer that holds all the networks, and their spare neurons."""
    K = nets[0][0].shape[1]
    widths = np.max([[len(factor) for factor in net] for net in nets], axis=0)
    widths[1:] += spare
    widths[-1] = max(widths[-1], K) + spare * (K // _CLASSES_PER_SPARE_NEURON)
    return [min(int(width), most or width) for width in widths]


def _stacked(
    rng: np.random.Generator, nets: Sequence[Factors], widths: Sequence[int], noise: float
) -> list[Stack]:
    """Each factor of all networks, at the stationary norm, in the corner of a matrix of noise."""
    K = nets[0][0].shape[1]
    stacks: list[Stack] = []
    for l, (inputs, neurons) in enumerate(pairwise([K, *widths])):
        stack = rng.normal(size=(len(nets), neurons, inputs)) * (noise if l > 0 else 0)
        for target, net in zip(stack, nets, strict=True):
            factor = _NORM * unit([net[l][:neurons, :inputs]])[0]
            rows, columns = factor.shape
            target[:rows, :columns] = factor
            if l == 1:
                target[:, columns:] = 0  # so that the first layer keeps its own rank
        stacks.append(stack)
    return stacks


def _write_gradient(
    program: Program, factors: Sequence[Matrix], gradients: Sequence[Matrix]
) -> Matrix:
    """Write the instructions for the gradient. Return a matrix that has to hold the identity."""
    K = factors[0].rows
    chain = Chain(program, factors, relus=[True] * (len(factors) - 1))
    means = chain.output  # class × neuron
    identity, inverse, scaled, square = (program.matrix(K, K) for _ in range(4))
    trace, weight = program.scalar(), program.scalar()
    ridge = program.scalar(_RIDGE * float(np.finfo(program.dtype).eps) / K)
    chain.forward()

    program.product(inverse, means, means.T)
    program.dot(trace, inverse, identity)
    program.multiply(weight, trace, ridge)
    program.combine(inverse, program.one, inverse, weight, identity)
    program.invert(inverse)

    # The gradient of ½ log tr G⁻¹ in M is −M G⁻² / tr G⁻¹.
    program.dot(trace, inverse, identity)
    program.divide(weight, program.scalar(-1), trace)
    program.multiply(scaled, inverse, weight)
    program.product(square, inverse, scaled)
    delta = program.matrix(K, means.columns)
    program.product_gated(delta, square, means, gate=means)
    chain.backward(delta, gradients, [program.scalar(_NORM**-2)] * len(factors))
    return identity
