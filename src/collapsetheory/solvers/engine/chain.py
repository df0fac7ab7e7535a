"""A product of matrices with ReLUs in between, and its gradient."""

from collections.abc import Sequence

from collapsetheory.solvers.engine.program import Matrix, Program


class Chain:
    """The instructions for ``σ(... σ(X V_1) V_2 ...) V_m``.

    Samples are rows here, as a processor's vectors run best along the neurons. So X is H1
    transposed, and each V is a W transposed.

    Args:
        program: Receives the instructions.
        factors: X, then V_1 to V_m.
        relus: For each V, whether a ReLU follows it.

    Attributes:
        output: Holds the result after `forward`.
    """

    def __init__(self, program: Program, factors: Sequence[Matrix], relus: Sequence[bool]) -> None:
        self._program = program
        self._relus = relus
        X, *self._weights = factors
        self._layers = [X, *(program.matrix(X.rows, V.columns) for V in self._weights)]
        self.output = self._layers[-1]
        self._spare: dict[tuple[int, int], Matrix] = {}

    def forward(self) -> None:
        """Compute every layer."""
        for l, V in enumerate(self._weights):
            multiply = self._program.product_relu if self._relus[l] else self._program.product
            multiply(self._layers[l + 1], self._layers[l], V)

    def backward(
        self, delta: Matrix, gradients: Sequence[Matrix], decays: Sequence[Matrix]
    ) -> None:
        """Compute the gradient of a function of the output, plus that of the weight decay.

        Args:
            delta: The function's gradient in the output, before the output's ReLU if it has one.
            gradients: Receive the result, one for each factor.
            decays: A scalar for each factor.
        """
        program = self._program
        for l in reversed(range(len(self._weights))):
            V, below = self._weights[l], self._layers[l]
            program.product_plus(gradients[l + 1], below.T, delta, decays[l + 1], V)
            if l == 0:
                program.product_plus(gradients[0], delta, V.T, decays[0], below)
                return
            delta_below = self._spare_like(below, l)
            if self._relus[l - 1]:
                program.product_gated(delta_below, delta, V.T, gate=below)
            else:
                program.product(delta_below, delta, V.T)
            delta = delta_below

    def _spare_like(self, layer: Matrix, l: int) -> Matrix:
        """Layers of one width use two matrices in turn, which keeps the pass in the cache."""
        key = (layer.columns, l % 2)
        if key not in self._spare:
            self._spare[key] = self._program.matrix(layer.rows, layer.columns)
        return self._spare[key]
