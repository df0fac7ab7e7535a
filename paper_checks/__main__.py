"""Run the paper checks: ``python -m paper_checks [NAME ...]``."""

import argparse
import json
import textwrap
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path

from collapsetheory._core.files import write_text

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "paper-checks.md"
NAMES = sorted(path.stem for path in HERE.glob("[!_]*.py"))
INTRODUCTION = """\
# Paper checks

Each check states a claim and a tolerance, then measures it through the public API. A claim that
does not reproduce stays here as failing. A figure after ± is half a 95% interval. The papers are
known to us from summaries and captions, so read a paper before you quote its claim.

`python -m paper_checks` runs them all, `python -m paper_checks 'theorem5_*'` runs some, and
`--record` writes this page. Long training runs are kept in `paper_checks/.runs`, and are reused
only while the source of the package and of the checks stays the same. That folder is safe to
delete. From nothing, all checks take about an hour on one core, and need the `dev`
and `torch` extras and [Fashion-MNIST](networks.md#data).
"""


def run(name):
    check = import_module(f"paper_checks.{name}")
    outcome = check.measure()
    return {
        "source": check.SOURCE,
        "claim": check.CLAIM,
        "prediction": check.PREDICTION,
        "measurement": outcome.measurement,
        "verdict": "holds" if outcome.holds else f"FAILS. {outcome.cause}".strip(),
    }


def page():
    """The page of the manual that lists the last recorded result of every check."""
    paths = [HERE / "recorded" / f"{name}.json" for name in NAMES]
    records = {path.stem: json.loads(path.read_text("utf-8")) for path in paths if path.exists()}
    failing = [f"[{name}](#{name})" for name, r in records.items() if r["verdict"] != "holds"]
    held = f"{len(records) - len(failing)} of {len(records)} hold."
    parts = [INTRODUCTION, f"{held} Failing: {', '.join(failing) or 'none'}.\n"]
    for name, record in records.items():
        lines = "".join(f"- **{key.capitalize()}:** {text}\n" for key, text in record.items())
        parts.append(f"## {name}\n\n{lines}")
    return "\n".join(parts)


def main(argv=None):
    parser = argparse.ArgumentParser(prog="python -m paper_checks", description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="names or patterns (default: all)")
    parser.add_argument("--list", action="store_true", help="print the names and stop")
    parser.add_argument("--record", action="store_true", help=f"update docs/{PAGE.name}")
    args = parser.parse_args(argv)
    for pattern in args.names:
        if not any(fnmatch(name, pattern) for name in NAMES):
            parser.error(f"no check is named {pattern!r}; --list shows the names")
    chosen = [name for name in NAMES if any(fnmatch(name, pattern) for pattern in args.names)]
    if args.list:
        print("\n".join(chosen))
        return 0
    status = 0
    for name in chosen:
        record = run(name)
        status |= record["verdict"] != "holds"
        print(name)
        for key, text in record.items():
            print(textwrap.fill(f"  {key:<13}{text}", 100, subsequent_indent=" " * 15), flush=True)
        if args.record:
            text = json.dumps(record, indent=1, ensure_ascii=False)
            write_text(HERE / "recorded" / f"{name}.json", text + "\n")
            write_text(PAGE, page())
    return status


if __name__ == "__main__":
    raise SystemExit(main())
