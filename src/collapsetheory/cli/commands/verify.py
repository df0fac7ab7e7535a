"""``collapsetheory verify``: recompute a certificate's claims from its integers."""

import argparse
from pathlib import Path

from collapsetheory.atlas import Verified, verify


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("file", type=Path, help="a certificate, as certify writes it")


def run(args: argparse.Namespace) -> None:
    """Print what the certificate establishes. One that is false or malformed is an error."""
    print(f"Verified: {statement(verify(args.file))}")


def statement(found: Verified) -> str:
    """Return what a certificate establishes, in words."""
    network = (
        f"a network of width {found.width} at L={found.L}, K={found.K} has cost index "
        f"{found.cost_index:.12g}, which is {found.cost_index / found.K:.9f} times DNC's."
    )
    if not found.beats_dnc:
        return f"{network}\nThat does not beat DNC."
    return (
        f"{network}\nSo DNC is not optimal at that width or more, "
        "for any n and any decays at which it is not zero."
    )
