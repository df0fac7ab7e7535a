"""The fixture `run`, which runs a command line in an empty folder."""

import shlex
from typing import NamedTuple

import pytest

from collapsetheory.cli import main


class Printed(NamedTuple):
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a line, check its exit status, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run_line(line, status=0):
        try:
            returned = main(shlex.split(line))
        except SystemExit as stop:
            returned = stop.code
        printed = Printed(*capsys.readouterr())
        assert returned == status, printed
        return printed

    return run_line


@pytest.fixture
def refusal(run):
    """Run a line that must be refused, and return the message."""
    return lambda line: run(line, status=2).err
