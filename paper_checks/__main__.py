"""Run the paper checks: ``python -m paper_checks [NAME ...]``."""

import argparse
import io
import sys
import textwrap
from collections.abc import Sequence
from enum import IntEnum
from fnmatch import filter as matching

from collapsetheory import InputError
from collapsetheory._core.files import WriteError
from paper_checks import catalogue, records

_LINE_WIDTH = 100
_LABEL_WIDTH = 15


class ExitStatus(IntEnum):
    """How a check ended. The command exits with the highest among its checks."""

    HOLDS = 0
    FAILS = 1
    CANNOT_RUN = 2


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m paper_checks", description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="names or patterns (default: all)")
    parser.add_argument("--list", action="store_true", help="print the names and stop")
    parser.add_argument("--record", action="store_true", help=f"update docs/{records.PAGE.name}")
    args = parser.parse_args(argv)

    chosen: set[str] = set()
    for pattern in args.names:
        matches = matching(catalogue.NAMES, pattern)
        if not matches:
            parser.error(f"no check is named {pattern!r}; --list shows the names")
        chosen.update(matches)
    if args.list:
        print("\n".join(sorted(chosen)))
        return 0
    return max(_run(name, save=args.record) for name in sorted(chosen))


def _run(name: str, *, save: bool) -> ExitStatus:
    """Run and print one check. One that lacks its data or a library does not stop the others."""
    try:
        record = records.run(catalogue.load(name))
        _print(name, record)
        if save:
            records.save(name, record)
    except (InputError, ImportError, WriteError) as error:
        print(f"error in {name}: {error}", file=sys.stderr)
        return ExitStatus.CANNOT_RUN
    return ExitStatus.HOLDS if record.holds else ExitStatus.FAILS


def _print(name: str, record: records.Record) -> None:
    print(name)
    for field, text in record._asdict().items():
        label = f"  {field}".ljust(_LABEL_WIDTH)
        paragraph = textwrap.fill(label + text, _LINE_WIDTH, subsequent_indent=" " * _LABEL_WIDTH)
        print(paragraph, flush=True)


if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console has κ and ≥
    raise SystemExit(main())
