"""The options that state a problem, and the problem that they state."""

import argparse
from collections.abc import Callable
from typing import TypeVar

from collapsetheory._core.checks import shown
from collapsetheory.theory import DUFM
from collapsetheory.theory.model import ACTIVATIONS, LOSSES

Value = TypeVar("Value", int, float)


def add_size(parser: argparse.ArgumentParser) -> None:
    """Add ``--L`` and ``--K``."""
    parser.add_argument("--L", type=int, required=True, help="number of weight matrices")
    parser.add_argument("--K", type=int, required=True, help="number of classes")


def add_shared(parser: argparse.ArgumentParser) -> None:
    """Add the options that a map shares with a single problem."""
    parser.add_argument("--feature-decay", type=float, help="default: the weight decay")
    parser.add_argument(
        "--loss", choices=list(LOSSES), default="squared", help="default: %(default)s"
    )


def add_problem(parser: argparse.ArgumentParser) -> None:
    """Add an option for each argument of `DUFM`, which `problem` reads."""
    add_size(parser)
    parser.add_argument(
        "--n",
        type=_one_or_several(int, "a whole number"),
        default=1,
        help="samples a class, or K sizes as in 9,5,2 (default: 1)",
    )
    parser.add_argument(
        "--weight-decay",
        type=_one_or_several(float, "a number"),
        default=1e-3,
        help="one value, or one a layer with commas between (default: %(default)s)",
    )
    add_shared(parser)
    parser.add_argument(
        "--activation", choices=ACTIVATIONS, default="relu", help="default: %(default)s"
    )
    parser.add_argument(
        "--negative-slope",
        type=float,
        default=DUFM.negative_slope,
        help="of the leaky ReLU (default: %(default)s)",
    )
    parser.add_argument("--residual", action="store_true", help="give hidden layers shortcuts")
    parser.add_argument(
        "--layer-norm", action="store_true", help="normalise H1 and each hidden layer"
    )
    parser.add_argument(
        "--layer-norm-eps", type=float, default=DUFM.layer_norm_eps, help="default: %(default)s"
    )
    parser.add_argument("--label-smoothing", type=float, default=0.0, help="default: 0")
    parser.add_argument("--hidden-bias", action="store_true", help="add biases to hidden layers")
    parser.add_argument("--bias", action="store_true", help="add a bias to the last layer")
    parser.add_argument("--bias-decay", type=float, default=0.0, help="default: 0, free biases")
    parser.add_argument("--nonnegative", action="store_true", help="require H1 >= 0")
    parser.add_argument("--width", type=int, help="neurons in each layer")


def problem(args: argparse.Namespace) -> DUFM:
    """Return the problem that the options of `add_problem` state."""
    return DUFM(
        L=args.L,
        K=args.K,
        n=args.n,
        weight_decay=args.weight_decay,
        feature_decay=args.feature_decay,
        loss=args.loss,
        activation=args.activation,
        bias=args.bias,
        bias_decay=args.bias_decay,
        nonnegative=args.nonnegative,
        width=args.width,
        residual=args.residual,
        layer_norm=args.layer_norm,
        layer_norm_eps=args.layer_norm_eps,
        hidden_bias=args.hidden_bias,
        negative_slope=args.negative_slope,
        label_smoothing=args.label_smoothing,
    )


def _one_or_several(
    convert: Callable[[str], Value], expected: str
) -> Callable[[str], Value | list[Value]]:
    """Return a parser of one value, or of several with commas between."""

    def parse(text: str) -> Value | list[Value]:
        try:
            values = [convert(part) for part in text.split(",")]
        except ValueError:
            raise argparse.ArgumentTypeError(
                f"expected {expected}, or several with commas between, got {shown(text)}"
            ) from None
        return values if len(values) > 1 else values[0]

    return parse
