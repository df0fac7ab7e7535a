"""The options that state a problem."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from collapsetheory.theory import DUFM
from collapsetheory.theory.model import LOSSES


def one_or_list(kind: Callable[[str], Any]) -> Callable[[str], Any]:
    """Return a parser of one value, or of several with commas between."""

    def parse(text: str) -> Any:
        try:
            values = [kind(part) for part in text.split(",")]
        except ValueError:
            what = "whole number" if kind is int else "number"
            raise argparse.ArgumentTypeError(
                f"expected a {what}, or several with commas between, got {text!r}"
            ) from None
        return values if len(values) > 1 else values[0]

    return parse


def add_size(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--L", type=int, required=True, help="number of weight matrices")
    parser.add_argument("--K", type=int, required=True, help="number of classes")


def add_shared(parser: argparse.ArgumentParser) -> None:
    """Add the options that a map shares with a single problem."""
    parser.add_argument("--feature-decay", type=float, help="default: the weight decay")
    parser.add_argument("--loss", choices=LOSSES, default=LOSSES[0], help="default: %(default)s")


def add_problem(parser: argparse.ArgumentParser) -> None:
    add_size(parser)
    parser.add_argument(
        "--n", type=one_or_list(int), default=1, help="samples a class, or K sizes (default: 1)"
    )
    parser.add_argument(
        "--weight-decay",
        type=one_or_list(float),
        default=1e-3,
        help="one value, or one a layer (default: %(default)s)",
    )
    add_shared(parser)
    parser.add_argument(
        "--activation", choices=("relu", "linear"), default="relu", help="default: %(default)s"
    )
    parser.add_argument("--bias", action="store_true", help="add a bias to the last layer")
    parser.add_argument("--bias-decay", type=float, default=0.0, help="default: 0, a free bias")
    parser.add_argument("--nonnegative", action="store_true", help="require H1 >= 0")
    parser.add_argument("--width", type=int, help="neurons in each layer")


def problem(args: argparse.Namespace) -> DUFM:
    return DUFM(**{field.name: getattr(args, field.name) for field in fields(DUFM)})
