"""The objective of a collapsed network, in coordinates in which all matrices have one decay.

Class k has the share π_k of the samples, and ν_k = K π_k. Rescaling the layers turns every decay
into the mean decay λ̄, and the ReLU passes on the factor √ν_k of a column of X = M1 diag(√ν). So

    F = Σ_k π_k ℓ(W_L h_k + b, k) + λ̄/2 (‖X‖² + Σ_l ‖W_l‖²) + λ_b/2 ‖b‖²,

where h_k is column k of σ(W_{L-1} ⋯ σ(W_1 X)), over √ν_k. Classes are sorted, the largest first.
Arrays may have leading axes, for a stack of networks.
"""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.theory.blocks import Factors, Means
from collapsetheory.theory.model import DERIVED_HERE, DUFM
from collapsetheory.theory.uneven._network import Network

Outputs: TypeAlias = Annotated[FloatArray, "output", "class"]

_MOST_CLASSES = 2000  # the time of a step grows as K³
_MOST_LAYERS, _MOST_WEIGHTS = 100, 5 * 10**7  # the second is L K², as every layer is built
_LEAST_MEAN_DECAY = 1e-16  # below it, the rounding of the weights shows in their loss
_HEAVY_DECAY = 10.0  # at which every solution of a plain problem is zero
# Under the squared loss rounding swamps the gradient below this, where the geometry is settled.
_LEAST_SEARCHED_DECAY = 1e-10
_LEAST_RIDGE = 1e-13  # of a neuron's mean square, which keeps the regression regular in floats
_SMALL_DIAGONAL = 50  # up to so many entries, a dense product is as quick as testing for one
_NEGLIGIBLE_LOGIT = -600  # below the largest. Smaller exponentials would be slow subnormal numbers

# Counts of operations limit each descent, so that no result depends on the clock. The unit is a
# multiplication in a product of matrices, of which a core does about 2e10 a second.
_WORK_OF_THE_CALLS = 5e6  # numpy's own time in one gradient
_WORK_OF_AN_OUTPUT = 400  # of the loss and its slope, for each of the K² outputs
_PRODUCTS = 4  # of the last layer's size, in one gradient
_WORK_OF_A_DESCENT, _FEWEST_EVALUATIONS = 2e9, 20
_WORK_TO_REST = 5e10
_EVALUATIONS_TO_REST = (60, 1000)  # the fewest, which leave about 1e-6 of the loss, and the most


class Fits(NamedTuple):
    """Each class's loss, and its gradient in that class's outputs."""

    values: Annotated[FloatArray, "class"]
    slopes: Outputs


class LastLayer(NamedTuple):
    """The fit and the last layer's penalty over λ̄, and the gradients of that sum.

    Attributes:
        value: The sum.
        classifier: W_L.
        products: W_L times the last class means.
        slopes: The gradient in those products.
        gradients: That in the classifier and the bias, or nothing where they have a formula.
    """

    value: FloatArray
    classifier: FloatArray
    products: Outputs
    slopes: Outputs
    gradients: Factors

    def in_means(self) -> Means:
        """Return the gradient in the last class means."""
        return self.classifier.mT @ self.slopes

    def in_log_lengths(self) -> Annotated[FloatArray, "class"]:
        """Return that in the logarithms of their lengths, which needs no product of matrices."""
        of_classes: FloatArray = (self.slopes * self.products).sum(axis=-2)
        return of_classes


class Reduced:
    """One problem in these coordinates.

    Attributes:
        problem: The problem.
        order: The problem's class at each place.
        shares: π.
        roots: √ν.
        decay: λ̄.
        searched_decay: The decay at which gradients are taken.
        has_ridge: Whether the loss is the squared one. The best classifier and bias are then a
            ridge regression, and no variables.
    """

    def __init__(self, p: DUFM) -> None:
        self.problem = p
        _check_limits(p)
        self.L, self.K = p.L, p.K
        self.order = np.argsort(-p.class_sizes, kind="stable")
        self.shares: FloatArray = p.class_sizes[self.order] / p.N
        self.roots: FloatArray = np.sqrt(p.K * self.shares)
        self.decay = p.mean_decay
        self.has_ridge = p.loss == "squared"
        self.searched_decay = max(self.decay, _LEAST_SEARCHED_DECAY if self.has_ridge else 0)

    def plain(self, kept: int, lighter_by: float = 1) -> DUFM:
        """Return the problem that the `kept` largest classes pose, if each had their mean size."""
        share = float(self.shares[:kept].sum())
        decay = self.decay * (self.K * share / kept) ** (1 / (self.L + 1)) / share / lighter_by
        decay = min(decay, _HEAVY_DECAY)
        return DUFM(self.L, kept, 1, decay, loss=self.problem.loss, width=self.problem.width)

    def work(self, network: Network) -> float:
        """Estimate the time of one gradient in the last layer, in multiplications."""
        read = min(network.widths[-1], self.K)
        return _WORK_OF_THE_CALLS + self.K**2 * (_WORK_OF_AN_OUTPUT + _PRODUCTS * read)

    def evaluations(self, network: Network) -> int:
        """Return how many gradients a network's last descent may take."""
        return max(int(_WORK_OF_A_DESCENT / self.work(network)), _FEWEST_EVALUATIONS)

    def evaluations_to_rest(self, network: Network) -> int:
        """Return the same for a descent that should end at its minimum, even if that is slow."""
        return int(np.clip(_WORK_TO_REST / self.work(network), *_EVALUATIONS_TO_REST))

    def fits(self, outputs: Outputs) -> Fits:
        """Return each class's loss, and its gradient."""
        if self.has_ridge:
            errors = outputs - np.eye(self.K)
            return Fits((errors**2).sum(axis=-2) / 2, errors)
        classes = np.arange(self.K)
        shifted = outputs - outputs.max(axis=-2, keepdims=True)
        slopes = np.exp(np.maximum(shifted, _NEGLIGIBLE_LOGIT))
        right = slopes[..., classes, classes]
        slopes[..., classes, classes] = 0
        wrong = slopes.sum(axis=-2)  # summing these keeps the digits that 1 - p would lose
        slopes[..., classes, classes] = -wrong
        slopes /= (right + wrong)[..., None, :]
        return Fits(np.log1p(wrong + (right - 1)) - shifted[..., classes, classes], slopes)

    def classifier_and_bias(
        self, means: Means, variables: Sequence[FloatArray], decay: float
    ) -> tuple[FloatArray, FloatArray]:
        """Return the best ones for these means if they have a formula, or else the variables."""
        if self.has_ridge:
            return self._ridge(means, decay)
        classifier, bias = variables
        return classifier, bias

    def _ridge(self, means: Means, decay: float) -> tuple[FloatArray, FloatArray]:
        """Return the best classifier and bias under the squared loss.

        The bias is c (π - W μ), with c = 1/(1 + λ_b) and the mean feature μ. That leaves a ridge
        regression on features from which the share c of μ is taken.
        """
        p = self.problem
        centring = 1 / (1 + p.bias_decay) if p.bias else 0
        weighted = means * self.shares
        mean = weighted.sum(axis=-1, keepdims=True)
        with_targets = weighted - centring * mean * self.shares
        covariance = _times(with_targets, means.mT)
        damping = np.maximum(decay, _LEAST_RIDGE * (weighted * means).sum(axis=-1, keepdims=True))
        covariance += damping * np.eye(means.shape[-2])
        classifier = np.linalg.solve(covariance, with_targets).mT
        return classifier, centring * (self.shares[:, None] - classifier @ mean)

    def layers(self, factors: Sequence[FloatArray]) -> list[Means]:
        """Return the class means of layers 1 to L."""
        layers: list[Means] = [factors[0] / self.roots]
        for W in factors[1:]:
            layers.append(np.maximum(W @ layers[-1], 0))
        return layers

    def parts(self, network: Network) -> tuple[float, float]:
        """Return the fit and the penalty."""
        outputs = network.classifier @ self.layers(network.factors)[-1] + network.bias
        squares = sum(np.vdot(W, W) for W in network.matrices)
        of_bias = self.problem.bias_decay * np.vdot(network.bias, network.bias)
        fit = self.fits(outputs).values @ self.shares
        return float(fit), float(self.decay * squares + of_bias) / 2

    def loss(self, network: Network) -> float:
        """Return F, which is infinite for a network that has overflowed."""
        loss = sum(self.parts(network))
        return math.inf if math.isnan(loss) else loss

    def variables(self, network: Network) -> Factors:
        """Return the arrays on which a descent works."""
        last = [] if self.has_ridge else [network.classifier, network.bias]
        return [*network.factors, *last]

    def moved(self, start: Network, variables: Factors) -> Network:
        """Return the network that a descent from `start` has reached."""
        factors, last = variables[: self.L], variables[self.L :]
        classifier, bias = self.classifier_and_bias(self.layers(factors)[-1], last, self.decay)
        return start._replace(classifier=classifier, bias=bias).as_one_piece(factors)

    def zero(self) -> Network:
        """Return the network without weights or bias, which has one dead neuron a layer."""
        factors: Factors = [np.zeros((1, self.K)), *[np.zeros((1, 1))] * (self.L - 1)]
        column = np.zeros((self.K, 1))
        return Network.whole(factors, column, column, "zero", DERIVED_HERE)

    def last_layer(self, means: Means, variables: Sequence[FloatArray]) -> LastLayer:
        """Run it on the last class means. The `variables` are the classifier and bias, if any."""
        p, decay = self.problem, self.searched_decay
        classifier, bias = self.classifier_and_bias(means, variables, decay)
        products = _times(classifier, means)
        values, slopes = self.fits(products + bias)
        slopes *= self.shares / decay
        penalty = (_square(classifier) + p.bias_decay / decay * _square(bias)) / 2
        gradients = []
        if not self.has_ridge:
            of_bias = slopes.sum(axis=-1, keepdims=True) + p.bias_decay / decay * bias
            gradients = [_times(slopes, means.mT) + classifier, of_bias * p.bias]
        value = values @ self.shares / decay + penalty
        return LastLayer(value, classifier, products, slopes, gradients)

    def slopes(self, variables: Sequence[FloatArray]) -> tuple[FloatArray, Factors]:
        """Return F/λ̄ and its gradient in each of the `variables`."""
        factors = variables[: self.L]
        layers = self.layers(factors)
        last = self.last_layer(layers[-1], variables[self.L :])
        delta, gradients = last.in_means(), last.gradients
        for l in reversed(range(1, self.L)):
            delta *= layers[l] > 0
            gradients.insert(0, delta @ layers[l - 1].mT + factors[l])
            delta = factors[l].mT @ delta
        gradients.insert(0, delta / self.roots + factors[0])
        return last.value + sum(map(_square, factors)) / 2, gradients

    def curvatures(self, means: Means, classifier: FloatArray, bias: FloatArray) -> Factors:
        """Estimate the second derivatives of F/λ̄ under cross-entropy.

        They are in the logarithm of each class's length, in the classifier and in the bias.
        """
        logits = classifier @ means
        slopes = np.abs(self.fits(logits + bias).slopes) * self.shares / self.decay
        of_lengths = (slopes * (logits - logits.diagonal()) ** 2).sum(axis=0)
        of_bias = 1 + slopes.sum(axis=1, keepdims=True) + self.problem.bias_decay / self.decay
        return [of_lengths, 1 + slopes @ (means**2).T, of_bias]


def _check_limits(p: DUFM) -> None:
    variant = "with residual blocks" if p.residual else "with a bias or unequal classes"
    whole(f"{variant}, K", p.K, most=_MOST_CLASSES)
    whole(f"{variant} and K={p.K}, L", p.L, most=min(_MOST_WEIGHTS // p.K**2, _MOST_LAYERS))
    if p.mean_decay < _LEAST_MEAN_DECAY:
        raise InputError(
            f"{variant} the solution is numerical, and needs a mean decay of at least "
            f"{_LEAST_MEAN_DECAY:g}, got {p.mean_decay:g}; use heavier decays"
        )


def _times(left: FloatArray, right: FloatArray) -> FloatArray:
    """Return the product, in K² operations if the right factor is diagonal like DNC's means."""
    is_large = right.ndim == 2 and min(right.shape) > _SMALL_DIAGONAL
    if not is_large or np.count_nonzero(right) > np.count_nonzero(right.diagonal()):
        return left @ right
    size = min(right.shape)
    product = np.zeros((len(left), right.shape[1]))
    np.multiply(left[:, :size], right.diagonal(), out=product[:, :size])
    return product


def _square(matrices: FloatArray) -> FloatArray:
    squares: FloatArray = np.einsum("...ij,...ij", matrices, matrices)
    return squares
