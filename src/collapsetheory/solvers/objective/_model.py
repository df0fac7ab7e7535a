"""The gradient of the DUFM's objective, in every variant, as instructions of a program."""

from dataclasses import dataclass
from itertools import pairwise

from collapsetheory.solvers.engine import LINEAR, Bias, Chain, LayerKind, Parameter, Program
from collapsetheory.theory import DUFM

_PRODUCTS_PER_LAYER = 3  # one forward, and two backward


@dataclass(frozen=True)
class ModelShape:
    """What the runs of one machine share.

    Attributes:
        p: Any of their problems, which differ at most in their decays.
        widths: The neurons in each of the layers 1 to L.
        columns: The room for columns of H1.
        weighted: Whether a column may stand for any number of samples, and not only for one.
    """

    p: DUFM
    widths: tuple[int, ...]
    columns: int
    weighted: bool

    @property
    def matrices(self) -> list[tuple[int, int]]:
        """The shapes of H1, W1, ..., WL and of any biases, transposed as `Chain` takes them."""
        shapes = list(pairwise((self.columns, *self.widths, self.p.K)))
        return shapes + [(1, shapes[l][1]) for l in self.p.architecture.biased]

    @property
    def work(self) -> int:
        """The multiplications in one step of one run. An update costs about one more column."""
        weights = sum(rows * columns for rows, columns in self.matrices[1:])
        return _PRODUCTS_PER_LAYER * weights * (self.columns + 1)


class Model:
    """The matrices of one network, and the instructions that give its gradient.

    `LoadedNetworks` fills the attributes.

    Attributes:
        parameters: H1, W1, ..., WL and any biases, each transposed.
        gradient: Of the objective. A column of H1 gets the gradient of one of its samples.
        decays: A scalar for each of the parameters.
        classes: Column × class, one-hot.
        targets: The same after any label smoothing.
        copies: One row: how many samples each column stands for.
        shares: Column × class: the share of all samples that each column stands for.
        per_sample: Column × neuron: one over the samples that each column stands for.
    """

    def __init__(self, program: Program, shape: ModelShape) -> None:
        self.program = program
        self.shape = shape
        self.parameters = program.bundle(shape.matrices)
        self.gradient = program.like(self.parameters)
        self.decays = [program.scalar() for _ in self.parameters.parts]
        self.classes = self.targets = program.matrix(shape.columns, shape.p.K)
        if shape.p.label_smoothing:
            self.targets = program.matrix(shape.columns, shape.p.K)
        self.copies = program.matrix(1, shape.columns)
        if shape.weighted:
            self.shares = program.matrix(shape.columns, shape.p.K)
            self.per_sample = program.matrix(shape.columns, shape.widths[0])
        if shape.p.architecture.biased:
            self.ones = program.matrix(shape.columns, 1)

    def differentiate(self) -> None:
        """Write the instructions that fill `gradient`."""
        program, p = self.program, self.shape.p
        factors, gradients = self.parameters.parts[: p.L + 1], self.gradient.parts
        network = p.architecture
        hidden = LayerKind(network.slope, network.residual, network.norm_eps)
        kinds = [hidden] * (p.L - 1) + [LINEAR]
        chain = Chain(program, factors, kinds, self._biases(), network.norm_eps)
        chain.forward()

        delta = chain.output  # the outputs, until the loss turns them into its gradient
        p.loss_function.write_gradient(program, delta, self.targets)
        program.multiply(
            delta, delta, self.shares if self.shape.weighted else program.scalar(1 / p.N)
        )

        if self.shape.weighted:  # the fit's gradient is that of all a column's samples together
            chain.backward(delta, gradients, [program.zero, *self.decays[1:]])
            program.multiply(gradients[0], gradients[0], self.per_sample)
            program.combine(gradients[0], program.one, gradients[0], self.decays[0], factors[0])
        else:
            chain.backward(delta, gradients, self.decays)

    def _biases(self) -> list[Bias | None]:
        """The bias of each layer."""
        p = self.shape.p
        biases: list[Bias | None] = [None] * p.L
        for i, l in enumerate(p.architecture.biased, start=p.L + 1):
            row = Parameter(self.parameters.parts[i], self.gradient.parts[i], self.decays[i])
            biases[l - 1] = Bias(row, self.ones)
        return biases

    def project(self) -> None:
        """Write the instructions that restore the problem's constraint, if it has one."""
        if self.shape.p.nonnegative:
            features = self.parameters.parts[0]
            self.program.maximum(features, features, self.program.zero)
