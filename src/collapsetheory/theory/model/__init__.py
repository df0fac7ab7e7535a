"""What every family, bound and solver is built from."""

from collapsetheory.theory._arithmetic import FLOAT
from collapsetheory.theory._blocks import Block
from collapsetheory.theory._choice import construct
from collapsetheory.theory._exact import rounded
from collapsetheory.theory._problem import LOSSES, check_decay
from collapsetheory.theory._solution import check_size, padded
from collapsetheory.theory._surgery import (
    Factors,
    cheapest,
    deepened,
    log_cost_index,
    preactivations,
    unit,
    without_classes,
)
from collapsetheory.theory._witness import Witness

__all__ = [
    "FLOAT",
    "LOSSES",
    "Block",
    "Factors",
    "Witness",
    "cheapest",
    "check_decay",
    "check_size",
    "construct",
    "deepened",
    "log_cost_index",
    "padded",
    "preactivations",
    "rounded",
    "unit",
    "without_classes",
]
