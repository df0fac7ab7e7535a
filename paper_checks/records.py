"""Each check's last recorded result, and the page of the manual that lists them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from collapsetheory._core.files import write_text
from paper_checks import catalogue
from paper_checks.check import Check

RECORDED = Path(__file__).with_name("recorded")
PAGE = Path(__file__).parent.parent / "docs" / "paper-checks.md"

_HOLDS = "holds"
_INTRODUCTION = """\
# Paper checks

Each check states a claim and a tolerance, then measures it through the public API. A claim that
does not reproduce stays here as failing. A figure after ± is half a 95% interval. The papers are
known to us from summaries and captions, so read a paper before you quote its claim.

`python -m paper_checks` runs them all, `python -m paper_checks 'theorem5_*'` runs some, and
`--record` writes this page. The exit status is 1 if a claim fails, and 2 if a check cannot run.
From nothing, all checks take about an hour on one core, and need the `dev` and `torch` extras and
[Fashion-MNIST](networks.md#data).

Long training runs are kept in `paper_checks/.runs`, and are reused only while the source of the
package and of the checks stays the same. That folder is safe to delete.
"""


class Record(NamedTuple):
    """One run of a check, in the words that are printed, saved and shown in the manual."""

    source: str
    claim: str
    prediction: str
    measurement: str
    verdict: str

    @property
    def holds(self) -> bool:
        return self.verdict == _HOLDS


def run(check: Check) -> Record:
    """Measure a check's claim now."""
    outcome = check.measure()
    verdict = _HOLDS if outcome.holds else f"FAILS. {outcome.cause}".strip()
    return Record(check.SOURCE, check.CLAIM, check.PREDICTION, outcome.measurement, verdict)


def recorded() -> dict[str, Record]:
    """Return the last record of every check that has one."""
    return {
        name: Record(**json.loads(_path(name).read_text("utf-8")))
        for name in catalogue.NAMES
        if _path(name).exists()
    }


def save(name: str, record: Record) -> None:
    """Replace a check's record, and write the manual's page again."""
    write_text(_path(name), json.dumps(record._asdict(), indent=1, ensure_ascii=False) + "\n")
    write_text(PAGE, page())


def page() -> str:
    """Return the manual's page: the papers' claims by source, and then this project's own."""
    records = recorded()
    parts = [
        _INTRODUCTION,
        _tally("The papers' claims", catalogue.PAPERS, records),
        _tally("This project's own claims", [catalogue.FINDINGS], records),
    ]
    for folder in catalogue.FOLDERS:
        parts.append(f"## {folder.heading}\n")
        parts += [_section(name, records[name]) for name in folder.names if name in records]
    return "\n".join(parts)


def _path(name: str) -> Path:
    return RECORDED / f"{name}.json"


def _tally(whose: str, folders: Sequence[catalogue.Folder], records: Mapping[str, Record]) -> str:
    names = [name for folder in folders for name in folder.names if name in records]
    failing = [f"[{name}](#{name})" for name in names if not records[name].holds]
    held = len(names) - len(failing)
    return f"**{whose}:** {held} of {len(names)} hold. Failing: {', '.join(failing) or 'none'}.\n"


def _section(name: str, record: Record) -> str:
    lines = [f"- **{field.capitalize()}:** {text}\n" for field, text in record._asdict().items()]
    return f"### {name}\n\n{''.join(lines)}"
