"""One layer of a network, as instructions: forwards for its output, and backwards for gradients.

Samples are rows here, as a processor's vectors run best along the neurons. So a layer's input X is
an H transposed, and its V is a W transposed.
"""

from typing import NamedTuple

from collapsetheory.solvers.engine.program import Matrix, Program


class LayerKind(NamedTuple):
    """What a layer does with Z = X V + b. The default passes it on as it is.

    Attributes:
        slope: That of the activation σ below zero: 0 for the ReLU, and 1 for none.
        residual: Whether X is added to σ(Z).
        norm_eps: The ε of a LayerNorm that comes last, or None.
    """

    slope: float = 1.0
    residual: bool = False
    norm_eps: float | None = None


LINEAR, RELU = LayerKind(), LayerKind(slope=0.0)


class Parameter(NamedTuple):
    """A matrix that is trained, the one that receives its gradient, and its decay as a scalar."""

    value: Matrix
    gradient: Matrix
    decay: Matrix


class Bias(NamedTuple):
    """A bias as one row, and a column of ones, whose product with it has a row for each sample."""

    row: Parameter
    ones: Matrix


class Norm:
    """LayerNorm over each row, with no gain or shift.

    Attributes:
        output: Holds the result after `forward`.
    """

    def __init__(self, program: Program, below: Matrix, eps: float) -> None:
        self._program = program
        self._below = below
        self._eps = program.scalar(eps)
        self._gains = program.matrix(1, below.rows)
        self.output = program.matrix(below.rows, below.columns)

    def forward(self) -> None:
        """Compute the output."""
        self._program.normalise(self.output, self._below, self._eps, self._gains)

    def backward(self, delta: Matrix) -> None:
        """Turn a gradient in the output into that in the input, in place."""
        self._program.normalise_back(delta, delta, self.output, self._gains)


class Layer:
    """σ(X V + b), then a shortcut and a LayerNorm if its kind has them.

    Attributes:
        below: X.
        output: Holds the result after `forward`.
        gate: The output, if a ReLU is the last thing that the layer does, or else None. `backward`
            then expects a gradient that has passed that ReLU, which the product above does for
            nothing.
    """

    def __init__(
        self, program: Program, below: Matrix, V: Matrix, kind: LayerKind, bias: Bias | None
    ) -> None:
        self._program = program
        self._V = V
        self._kind = kind
        self._bias = bias
        self.below = below
        self._branch = program.matrix(below.rows, V.columns)
        self._sum = program.matrix(below.rows, V.columns) if kind.residual else self._branch
        self._norm = None if kind.norm_eps is None else Norm(program, self._sum, kind.norm_eps)
        self.output = self._norm.output if self._norm else self._sum
        self.gate = self.output if kind == RELU else None
        self._slope = program.scalar(kind.slope) if 0 < kind.slope < 1 else program.zero

    def forward(self) -> None:
        """Compute the output."""
        program, branch, kind = self._program, self._branch, self._kind
        if kind.slope == 0 and self._bias is None:
            program.product_relu(branch, self.below, self._V)
        else:
            program.product(branch, self.below, self._V)
            if self._bias:
                bias, ones = self._bias
                program.product_plus(branch, ones, bias.value, program.one, branch)
            if kind.slope < 1:
                program.gate(branch, branch, branch, self._slope)
        if kind.residual:
            program.add(self._sum, self.below, branch)
        if self._norm:
            self._norm.forward()

    def backward(self, delta: Matrix, gradient: Matrix, decay: Matrix) -> Matrix:
        """Compute the gradients of V and b, and return the gradient in Z.

        Args:
            delta: The gradient in the output. It becomes that before the LayerNorm.
            gradient: Receives V's.
            decay: V's, as a scalar.
        """
        program, in_product = self._program, delta
        if self._norm:
            self._norm.backward(delta)
        if self._kind.slope < 1 and self.gate is None:
            in_product = self._branch  # whose signs are needed for the last time
            program.gate(in_product, delta, self._branch, self._slope)
        if self._bias:
            bias, ones = self._bias
            program.product_plus(bias.gradient, ones.T, in_product, bias.decay, bias.value)
        program.product_plus(gradient, self.below.T, in_product, decay, self._V)
        return in_product

    def pass_down(
        self, out: Matrix, delta: Matrix, in_product: Matrix, gate: Matrix | None
    ) -> None:
        """After `backward`, write the gradient in X, through the `gate` of the layer below."""
        program = self._program
        if self._kind.residual:
            program.product_plus(out, in_product, self._V.T, program.one, delta)
            if gate:
                program.gate(out, out, gate, program.zero)
        elif gate:
            program.product_gated(out, in_product, self._V.T, gate=gate)
        else:
            program.product(out, in_product, self._V.T)
