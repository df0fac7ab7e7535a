"""Keeping the results of other settings from being replaced."""

import json
from dataclasses import asdict
from pathlib import Path

from collapsetheory._core.errors import InputError
from collapsetheory.cli.options import OVERWRITE_ADVICE
from collapsetheory.multiview import Result, Setting


def refuse_to_replace(file: Path, setting: Setting, first_seed: int) -> None:
    """Raise if the file holds anything but a result or a summary of this setting and seed."""
    if not file.exists():
        return
    try:
        held = _what_was_run(file)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{file} is damaged, or is not this command's; {OVERWRITE_ADVICE}"
        ) from None
    wanted = asdict(setting) | {"seeds": list(range(first_seed, first_seed + setting.data_seeds))}
    other = [name for name, value in wanted.items() if held[name] != value]
    if other:
        raise InputError(f"{file} holds a result with other {', '.join(other)}; {OVERWRITE_ADVICE}")


def _what_was_run(file: Path) -> dict[str, object]:
    """Return the fields of the setting, and the seeds, that a result or a summary records."""
    if file.suffix == ".npz":
        result = Result.load(file)
        return asdict(result.setting) | {"seeds": result.seeds}
    summary = json.loads(file.read_bytes())
    return asdict(Setting(**summary["setting"])) | {"seeds": summary["seeds"]}
