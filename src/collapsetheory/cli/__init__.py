"""The ``collapsetheory`` command.

Each subcommand is a module here with ``add_arguments(parser)`` and ``run(args)``. Only the one
that was asked for is imported.
"""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from collapsetheory._core.errors import DeviceError, InputError, MissingExtraError

COMMANDS = {
    "phase-map": "map where low-rank solutions beat deep neural collapse",
    "solve": "print one problem's losses, thresholds and formulas",
    "train": "run gradient descent on one problem and compare it with the theory",
    "certify": "write the certificate of a best known solution, or of your own matrices",
    "verify": "check a certificate exactly",
    "multiview": "train the four learners of the multi-view model",
    "measure": "measure collapse and rank in saved features",
    "compare": "measure the similarity of saved features",
    "experiment": "run an experiment on real images",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return its exit status."""
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="collapsetheory")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            subparser = subparsers.add_parser(name, help=summary, description=summary)
            if argv[:1] == [name]:
                command = import_module(f"{__name__}.commands.{name.replace('-', '_')}")
                command.add_arguments(subparser)
        args = parser.parse_args(argv)
        return command.run(args) or 0
    except (InputError, MissingExtraError, DeviceError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
