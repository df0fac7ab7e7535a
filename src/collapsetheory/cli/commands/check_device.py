"""``collapsetheory check-device``: whether a GPU gives the CPU's results."""

import argparse

from tabulate import tabulate

from collapsetheory._core.errors import InputError
from collapsetheory.cli.options import add_device
from collapsetheory.diagnostics import check_device, versions

_UNTRUSTED = 1  # the exit status


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    add_device(parser)


def run(args: argparse.Namespace) -> int:
    """Print the versions, each path's difference and times, and a verdict."""
    found = versions(args.device)
    print(tabulate(found.items(), tablefmt="plain", disable_numparse=True), end="\n\n", flush=True)
    if args.device is None and found["device"] == "cpu":
        raise InputError(
            "torch sees no CUDA GPU, so there is nothing to check. Install a CUDA build of torch, "
            "or name another device with --device"
        )
    checks = list(check_device(args.device))
    rows = [
        [
            check.path,
            check.difference,
            check.tolerance,
            check.cpu_seconds,
            check.device_seconds,
            "ok" if check.passed else "FAILS",
        ]
        for check in checks
    ]
    header = ["path", "difference", "allowed", "CPU (s)", "device (s)", ""]
    print(tabulate(rows, header, floatfmt=["", ".1e", ".0e", ".2f", ".2f", ""]), end="\n\n")
    failed = [check for check in checks if not check.passed]
    for check in failed:
        print(f"{check.path}: {check.error or 'differs by more than rounding explains'}")
    if failed:
        print(f"Do not trust {found['device']} on these paths: use --device cpu for them.")
        return _UNTRUSTED
    print(f"{found['device']} agrees with the CPU on every path.")
    return 0
