"""Each operation of a program against numpy, in shapes that fit no tile or vector."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from collapsetheory.solvers.engine import cpu
from collapsetheory.solvers.engine.cpu import Cpu
from collapsetheory.solvers.engine.gpu import Gpu

RUNS = 2
TOLERANCES = {"float32": 3e-4, "float64": 1e-12}
SIZES = st.integers(1, 20) | st.integers(60, 70) | st.sampled_from([128, 129, 300])


def check_products(backend, dtype, rows, depth, columns, x_transposed, y_transposed):
    program = backend.new_program(dtype)
    x = program.matrix(depth, rows).T if x_transposed else program.matrix(rows, depth)
    y = program.matrix(columns, depth).T if y_transposed else program.matrix(depth, columns)
    z, *outs = (program.matrix(rows, columns) for _ in range(5))
    program.product(outs[0], x, y)
    program.product_relu(outs[1], x, y)
    program.product_gated(outs[2], x, y, gate=z)
    program.product_plus(outs[3], x, y, program.scalar(0.5), z)
    program.product_plus(outs[3], x, y, program.scalar(2), outs[3])
    machine, rng = backend.load(program, RUNS), np.random.default_rng(0)
    X, Y, Z = (rng.normal(size=(RUNS, m.rows, m.columns)) for m in (x, y, z))
    for matrix, values in zip((x, y, z), (X, Y, Z), strict=True):
        machine.write(matrix, values)
    backend.stepper([machine])(2)
    exact = (X.mT if x_transposed else X) @ (Y.mT if y_transposed else Y)
    expected = [exact, np.maximum(exact, 0), exact * (Z > 0), 3 * exact + Z]
    for out, values in zip(outs, expected, strict=True):
        np.testing.assert_allclose(machine.read(out), values, rtol=0, atol=TOLERANCES[dtype])
        padded = machine.download(machine.storage(out)).reshape(RUNS, rows, -1)
        assert not padded[:, :, columns:].any()


def check_the_others(backend, dtype, size):
    program = backend.new_program(dtype)
    x, y, *outs = (program.matrix(size, size) for _ in range(10))
    dot, two = program.scalar(), program.scalar(2.0)
    program.combine(outs[0], two, x, program.scalar(-3.0), y)
    program.add(outs[1], x, two)
    program.multiply(outs[2], x, y)
    program.divide(outs[3], x, y)
    program.maximum(outs[4], x, program.zero)
    program.sqrt(outs[5], y)
    program.softmax(outs[6], x)
    program.invert(outs[7])
    program.dot(dot, x, y)
    machine, rng = backend.load(program, RUNS), np.random.default_rng(1)
    X, Y = rng.normal(size=(RUNS, size, size)), 1 + rng.random((RUNS, size, size))
    definite = X @ X.mT / size + np.eye(size)
    for matrix, values in ((x, X), (y, Y), (outs[7], definite)):
        machine.write(matrix, values)
    backend.stepper([machine])(1)
    expected = [2 * X - 3 * Y, X + 2, X * Y, X / Y, np.maximum(X, 0), np.sqrt(Y), softmax(X, 2)]
    expected += [np.linalg.inv(definite), (X * Y).sum((1, 2), keepdims=True)]
    for out, values in zip([*outs, dot], expected, strict=True):
        tolerance = TOLERANCES[dtype]
        np.testing.assert_allclose(machine.read(out), values, rtol=tolerance, atol=tolerance)


def check_gates_and_norms(backend, dtype, rows, columns):
    program = backend.new_program(dtype)
    x, y, gated, normalised, back = (program.matrix(rows, columns) for _ in range(5))
    gains = program.matrix(1, rows)
    program.gate(gated, x, y, program.scalar(0.25))
    program.normalise(normalised, y, program.scalar(0.1), gains)
    program.normalise_back(back, x, normalised, gains)
    machine = backend.load(program, RUNS)
    X, Y = np.random.default_rng(2).normal(1, size=(2, RUNS, rows, columns))
    Y[0, 0] = 0
    machine.write(x, X)
    machine.write(y, Y)
    backend.stepper([machine])(2)
    by_torch = torch.autograd.functional.vjp(
        lambda t: torch.layer_norm(t, (columns,), eps=0.1), torch.tensor(Y), torch.tensor(X)
    )
    expected = [np.where(Y > 0, X, X / 4), *(t.numpy() for t in by_torch)]
    for out, values in zip((gated, normalised, back), expected, strict=True):
        np.testing.assert_allclose(machine.read(out), values, rtol=0, atol=TOLERANCES[dtype])
        padded = machine.download(machine.storage(out)).reshape(RUNS, rows, -1)
        assert not padded[:, :, columns:].any()


@pytest.mark.parametrize("dtype", TOLERANCES)
@given(SIZES, SIZES, SIZES, st.booleans(), st.booleans())
def test_products_on_the_cpu(dtype, rows, depth, columns, x_transposed, y_transposed):
    check_products(Cpu(), dtype, rows, depth, columns, x_transposed, y_transposed)


@pytest.mark.parametrize("y_transposed", [False, True])
def test_threads_may_share_a_product(y_transposed, monkeypatch):
    monkeypatch.setattr(cpu, "_WORTH_SHARING", 0)
    check_products(Cpu(threads=3), "float32", 31, 140, 270, False, y_transposed)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("size", [1, 5, 16, 35])
def test_the_other_operations_on_the_cpu(dtype, size):
    check_the_others(Cpu(), dtype, size)
    check_gates_and_norms(Cpu(), dtype, 19, size)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("size", [1, 7])
def test_every_operation_on_a_gpu(dtype, size, device):
    gpu = Gpu(torch.device(device))
    check_products(gpu, dtype, size, 9, 5, False, True)
    check_products(gpu, dtype, 6, 3, size, True, False)
    check_the_others(gpu, dtype, size)
    check_gates_and_norms(gpu, dtype, 3, size)


def test_matrices_that_do_not_fit_are_refused():
    program = Cpu().new_program("float32")
    x, y, square = program.matrix(2, 3), program.matrix(3, 2), program.matrix(2, 2)
    misfits = [
        lambda: program.multiply(x, program.one, x),
        lambda: program.add(x, x, y.T),
        lambda: program.combine(x, x, x, program.one, x),
        lambda: program.product(square, y, x),
        lambda: program.product(square, square.T, program.matrix(2, 2)),
        lambda: program.dot(square, x, x),
        lambda: program.invert(x),
        lambda: program.gate(x, x, program.one, program.one),
        lambda: program.normalise(x, x, program.one, program.matrix(1, 3)),
    ]
    for misfit in misfits:
        with pytest.raises(ValueError, match="do not fit"):
            misfit()
