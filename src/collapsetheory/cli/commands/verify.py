"""``collapsetheory verify``."""

import argparse
from pathlib import Path

from collapsetheory.atlas import Verified, verify


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a certificate, as certify writes it")


def run(args: argparse.Namespace) -> None:
    print(f"Verified: {statement(verify(args.file))}")


def statement(found: Verified) -> str:
    """What a certificate establishes, in words."""
    index = (
        f"a network of width {found.width} at L={found.L}, K={found.K} has cost index "
        f"{found.cost_index:.12g}, which is {found.cost_index / found.K:.9f} times DNC's.\n"
    )
    if found.beats_dnc:
        return index + "So DNC is not optimal, for any n and any decays at which it is not zero."
    return index + "That does not beat DNC."
