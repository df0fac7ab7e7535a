"""Layers one after another, and the gradient of a function of their output."""

from collections.abc import Sequence

from collapsetheory.solvers.engine.layers import Bias, Layer, LayerKind, Norm
from collapsetheory.solvers.engine.program import Matrix, Program


class Chain:
    """The instructions for ``σ(... σ(X V_1) V_2 ...) V_m``, or for any other kinds of `Layer`.

    Args:
        program: Receives the instructions.
        factors: X, then V_1 to V_m.
        kinds: One for each V.
        biases: For each V, its bias or None. The default is none at all.
        norm_eps: The ε of a LayerNorm on X, or None.

    Attributes:
        output: Holds the result after `forward`.
    """

    def __init__(
        self,
        program: Program,
        factors: Sequence[Matrix],
        kinds: Sequence[LayerKind],
        biases: Sequence[Bias | None] | None = None,
        norm_eps: float | None = None,
    ) -> None:
        self._program = program
        self._X, *self._weights = factors
        self._norm = None if norm_eps is None else Norm(program, self._X, norm_eps)
        self._takes_X_into_a_product_only = norm_eps is None and not kinds[0].residual
        self.output = self._norm.output if self._norm else self._X
        self._layers: list[Layer] = []
        for V, kind, bias in zip(self._weights, kinds, biases or [None] * len(kinds), strict=True):
            self._layers.append(Layer(program, self.output, V, kind, bias))
            self.output = self._layers[-1].output
        self._spare: dict[tuple[int, int], Matrix] = {}

    def forward(self) -> None:
        """Compute every layer."""
        if self._norm:
            self._norm.forward()
        for layer in self._layers:
            layer.forward()

    def backward(
        self, delta: Matrix, gradients: Sequence[Matrix], decays: Sequence[Matrix]
    ) -> None:
        """Compute the gradient of a function of the output, plus that of the weight decay.

        Args:
            delta: The function's gradient in the output, before the output's ReLU if it has one.
            gradients: Receive the result, one for each factor.
            decays: A scalar for each factor.
        """
        program, layers = self._program, self._layers
        for l in range(len(layers) - 1, 0, -1):
            in_product = layers[l].backward(delta, gradients[l + 1], decays[l + 1])
            delta_below = self._spare_like(layers[l].below, l)
            layers[l].pass_down(delta_below, delta, in_product, layers[l - 1].gate)
            delta = delta_below

        in_product = layers[0].backward(delta, gradients[1], decays[1])
        if self._takes_X_into_a_product_only:  # which can add the decay on its way
            program.product_plus(gradients[0], in_product, self._weights[0].T, decays[0], self._X)
            return
        layers[0].pass_down(gradients[0], delta, in_product, gate=None)
        if self._norm:
            self._norm.backward(gradients[0])
        program.combine(gradients[0], program.one, gradients[0], decays[0], self._X)

    def _spare_like(self, layer: Matrix, l: int) -> Matrix:
        """Layers of one width use two matrices in turn, which keeps the pass in the cache."""
        key = (layer.columns, l % 2)
        if key not in self._spare:
            self._spare[key] = self._program.matrix(layer.rows, layer.columns)
        return self._spare[key]
