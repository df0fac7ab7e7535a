import json
from importlib import import_module

import pytest

from paper_checks import __main__ as runner
from paper_checks import figure1_matrices
from paper_checks._check import Outcome


def test_the_page_lists_every_check_as_it_is_stated_now():
    pytest.importorskip("torch")
    assert runner.PAGE.read_text("utf-8") == runner.page()
    for name in runner.NAMES:
        check = import_module(f"paper_checks.{name}")
        record = json.loads((runner.HERE / "recorded" / f"{name}.json").read_text("utf-8"))
        assert (record["claim"], record["prediction"]) == (check.CLAIM, check.PREDICTION), name


def test_the_verdict_decides_the_exit_status(capsys, monkeypatch):
    assert runner.main(["figure1_*"]) == 0 and "holds" in capsys.readouterr().out
    monkeypatch.setattr(figure1_matrices, "measure", lambda: Outcome(False, "3", "Too few."))
    assert runner.main(["figure1_*"]) == 1 and "FAILS. Too few." in capsys.readouterr().out
