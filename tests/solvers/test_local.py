import numpy as np
import pytest

import collapsetheory as ct

QUICK = {"starts": 3, "steps": 500}


def lowers(p, w, direction):
    return p.objective([x + d for x, d in zip(w, direction, strict=True)]) < p.objective(w)


def test_a_global_optimum_on_kinks_is_a_minimum():
    p = ct.DUFM(3, 2, 3, 0.01)
    result = ct.local_minimum(p, ct.optimum(p).weights(width=3), **QUICK)
    assert result.is_minimum and result.direction is None


def test_a_saddle_with_zero_gradient_is_not():
    p = ct.DUFM(1, 3, 2, 0.01, bias=True)
    w = ct.optimum(ct.DUFM(1, 3, 2, 0.01, bias=True, width=1)).weights()
    w = [np.pad(w[0], ((0, 1), (0, 0))), np.pad(w[1], ((0, 0), (0, 1))), w[2]]
    result = ct.local_minimum(p, w, **QUICK)
    assert not result.is_minimum and not result.near_minimum and lowers(p, w, result.direction)


def test_descent_on_one_side_of_a_kink_is_found():
    """The one neuron serves the small class, and the large class sits on its kink.

    Only the side on which the ReLU is on leads down, so autograd's Hessian sees a minimum.
    """
    H, W1, W2 = ct.optimum(ct.DUFM(2, 2, [1, 5], 0.01, activation="linear")).weights()
    p, w = ct.DUFM(2, 2, [1, 5], 0.01), [H[1:], W1[1:, 1:], W2[:, 1:]]
    result = ct.local_minimum(p, w, **QUICK)
    assert not result.is_minimum and lowers(p, w, result.direction)
    assert not w[0][0, 1:].any() and (result.direction[0][0, 1:] > 0).all()


def test_zero_is_a_minimum_from_two_layers_on():
    p = ct.DUFM(2, 3, 1, 0.05)
    assert ct.local_minimum(p, [np.zeros((3, 3))] * 3, **QUICK).is_minimum


def test_a_trained_point_is_near_a_minimum_and_an_untrained_one_is_not():
    p = ct.DUFM(1, 3, 2, 0.05)
    early, late = (ct.train(p, 4, steps=steps).weights(0) for steps in (5, 3000))
    assert not ct.local_minimum(p, early, **QUICK).near_minimum
    assert ct.local_minimum(p, late, **QUICK).near_minimum


@pytest.mark.parametrize("n", [1, 200])
def test_the_direction_lies_in_the_ball_that_is_reported(n):
    p = ct.DUFM(2, 3, n, 0.004 / n)
    weights = ct.dnc(p).weights()
    weights[0] *= 0.3
    test = ct.local_minimum(p, weights, starts=1, steps=100)
    lengths = [np.sqrt(sum(np.vdot(x, x) for x in arrays)) for arrays in (test.direction, weights)]
    assert lengths[0] / lengths[1] == pytest.approx(test.radii[-1], rel=1e-6)
