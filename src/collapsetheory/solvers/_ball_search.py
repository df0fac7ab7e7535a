"""Minimising the objective over small balls around one network, by projected Adam."""

import threading
from collections.abc import Sequence
from typing import Annotated

import numpy as np
import torch

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory.solvers.engine import Array, Backend, Matrix, Program, RunSize, in_groups
from collapsetheory.solvers.objective import LoadedNetworks, Model, ModelShape, columns
from collapsetheory.solvers.optimisers import Adam
from collapsetheory.theory import DUFM

_FIRST_RATE = 0.2  # as a share of each entry's part of the radius
_SQUARE_MEMORY = 0.99  # short, as the gradients shrink quickly
_MAGNIFICATION = 1e8  # lifts the gradient far above Adam's epsilon, however flat the ball is
_STEPS_AT_A_TIME = 100
_BYTES_PER_WEIGHT = 80  # ten float64 arrays


class BallSearch:
    """One search for each radius, from a random point of that ball.

    Args:
        p: The problem.
        centre: Its checked weights.
        radii: Relative to the centre's norm.
        steps: Of each search. The rate falls to zero over them, as a fourth power.
        rng: Draws the starts.
    """

    def __init__(
        self,
        p: DUFM,
        centre: Sequence[FloatArray],
        radii: Annotated[FloatArray, "search"],
        steps: int,
        rng: np.random.Generator,
    ) -> None:
        self._shapes = [matrix.shape for matrix in centre]
        self._steps = steps
        one_a_class = centre[0][:, np.cumsum(p.class_sizes) - 1]
        # Near a collapsed point, copying each class's best sample keeps any decrease.
        collapsed = np.array_equal(one_a_class[:, p.labels], centre[0])
        self._layout = p.labels if collapsed else np.arange(p.N)
        features = one_a_class if collapsed else centre[0]
        self._centre = [features, *(matrix.reshape(len(matrix), -1) for matrix in centre[1:])]
        widths = tuple(len(matrix) for matrix in centre[: p.L])
        self._shape = ModelShape(p, widths, features.shape[1], weighted=collapsed)

        self._entries = sum(matrix.size for matrix in self._centre)
        norm = np.sqrt(sum(np.vdot(matrix, matrix) for matrix in centre))
        self._reaches = radii * (norm or 1)
        self._strides = self._reaches / np.sqrt(sum(matrix.size for matrix in centre))
        self._points = [
            matrix + self._strides[:, None, None] * rng.standard_normal((len(radii), *matrix.shape))
            for matrix in self._centre
        ]

    def lowest_points(self, device: torch.device) -> list[list[FloatArray]]:
        """Return the weights at which each search ends, in the shapes of the centre's."""
        count = len(self._reaches)
        size = RunSize(self._shape.work, _BYTES_PER_WEIGHT * self._entries)
        in_groups(self._search, np.arange(count), size, device)
        features = self._points[0].clip(min=0) if self._shape.p.nonnegative else self._points[0]
        stacks = [columns.expanded(features, np.tile(self._layout, (count, 1))), *self._points[1:]]
        return [
            [
                stack[search].reshape(shape)
                for stack, shape in zip(stacks, self._shapes, strict=True)
            ]
            for search in range(count)
        ]

    def _search(self, group: IntArray, backend: Backend[Array], stop: threading.Event) -> None:
        program = backend.new_program("float64")
        model = Model(program, self._shape)
        adam = Adam(program, model.parameters, model.gradient, _SQUARE_MEMORY)
        centre, copies = program.like(model.parameters), program.like(model.parameters)
        reach, minus_first_rate = program.scalar(), program.scalar()

        model.project()
        model.differentiate()
        gradient = model.gradient.whole
        program.multiply(gradient, gradient, program.scalar(_MAGNIFICATION))
        _write_falling_rate(program, adam.minus_rate, minus_first_rate, self._steps)
        adam.update()
        _write_projection(program, model.parameters.whole, centre.whole, copies.whole, reach)

        layouts = np.tile(self._layout, (len(group), 1))
        machine = LoadedNetworks(model, backend, [self._shape.p] * len(group), layouts).machine
        machine.write(reach, self._reaches[group])
        machine.write(minus_first_rate, -_FIRST_RATE * self._strides[group])
        for i, matrix in enumerate(self._centre):
            machine.write(centre.parts[i], matrix.T)
            machine.write(copies.parts[i], np.bincount(self._layout)[:, None] if i == 0 else 1.0)
            machine.write(model.parameters.parts[i], self._points[i][group].mT)

        advance = backend.stepper([machine])
        for taken in range(0, self._steps, _STEPS_AT_A_TIME):
            if stop.is_set():
                return
            advance(min(_STEPS_AT_A_TIME, self._steps - taken))
        for stack, part in zip(self._points, model.parameters.parts, strict=True):
            stack[group] = machine.read(part).mT


def _write_falling_rate(program: Program, rate: Matrix, first_rate: Matrix, steps: int) -> None:
    """At step t, rate = first_rate (1 − t / steps)⁴."""
    share_left = program.scalar(1.0)
    program.multiply(rate, share_left, share_left)
    program.multiply(rate, rate, rate)
    program.multiply(rate, rate, first_rate)
    program.add(share_left, share_left, program.scalar(-1 / steps))


def _write_projection(
    program: Program, point: Matrix, centre: Matrix, copies: Matrix, radius: Matrix
) -> None:
    """Pull a point that has left the ball back to its surface.

    An entry counts in the length as often as `copies` says: once for each sample of its column.
    """
    offset, weighted = program.matrix(1, point.columns), program.matrix(1, point.columns)
    length, shrinkage = program.scalar(), program.scalar()
    program.combine(offset, program.one, point, program.scalar(-1), centre)
    program.multiply(weighted, offset, copies)
    program.dot(length, offset, weighted)
    program.sqrt(length, length)
    program.maximum(length, length, radius)
    program.divide(shrinkage, radius, length)
    program.combine(point, program.one, centre, shrinkage, offset)
