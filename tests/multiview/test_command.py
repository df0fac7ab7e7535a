"""``collapsetheory multiview``: what it prints and writes, and what it never replaces."""

import errno
import json
import runpy
import shutil
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from collapsetheory import multiview as mv
from collapsetheory._core.files import reserved
from collapsetheory.cli import main
from tests.multiview.settings import LEARNERS, TINY


def options(folder):
    return ["--out", str(folder), *(f"--set={name}={value}" for name, value in TINY.items())]


def command(folder, *more):
    return main(["multiview", "--quiet", *options(folder), *more])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.suffix != ".lock"}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("multiview")
    assert command(folder, "--seed=3") == 0
    return folder


@pytest.fixture
def used(first_run, tmp_path, monkeypatch):
    """A folder with the files of seed 3. Further figures are not rendered, which takes long."""
    monkeypatch.setattr(Figure, "savefig", lambda figure, file, **options: file.write(b"new"))
    return shutil.copytree(first_run, tmp_path / "used")


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(mv, "run_experiment", lambda *args, **kwargs: pytest.fail("it trained"))


def test_the_files(first_run):
    summary = json.loads((first_run / "summary.json").read_text())
    assert json.loads(json.dumps(mv.Result.load(first_run / "result.npz").summary())) == summary
    assert len(list(first_run.glob("*.png"))) == len(list(first_run.glob("*.pdf"))) == 3


def test_the_same_command_again_prints_the_same_as_json(used, first_run, capsys):
    assert command(used, "--seed=3", "--json") == 0
    out, err = capsys.readouterr()
    summary = json.loads(out)
    for figures in (summary[name] for name in LEARNERS):
        total = 0.01 * figures["single_view_error"] + 0.99 * figures["multi_view_error"]
        assert figures["error_over_mu"] == pytest.approx(total / 0.01)
        assert 0 <= figures["train_accuracy"] <= 1
    assert summary["seeds"] == [3]
    assert "outside the regime" in err
    assert out == (first_run / "summary.json").read_text()


def test_the_script_prints_a_table_and_overwrites_when_asked(used, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["multiview.py", "--quiet", "--overwrite", *options(used)])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(Path(__file__).parents[2] / "scripts/multiview.py"), run_name="__main__")
    out, err = capsys.readouterr()
    assert "predicted: limit" in out
    assert "0.2500" in out
    assert "it/s" not in err
    assert mv.Result.load(used / "result.npz").seeds == [0]


@pytest.mark.usefixtures("no_training")
@pytest.mark.parametrize("deleted", [None, "result.npz", "summary.json"])
@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--seed=4", "other seeds"),
        ("--set=view_strengths=1,2", "other view_strengths"),
        ("--preset=full", "other data_seeds, seeds"),
    ],
)
def test_a_result_of_other_settings_is_kept(option, message, deleted, used, capsys):
    if deleted:
        (used / deleted).unlink()
    before = contents(used)
    assert command(used, "--seed=3", option) == 2
    err = capsys.readouterr().err
    assert message in err and "--overwrite" in err
    assert contents(used) == before


@pytest.mark.usefixtures("no_training")
@pytest.mark.parametrize("name", ["result.npz", "summary.json"])
@pytest.mark.parametrize("text", [b"", b"[1]", b'{"setting": 4}', b"\xff\xfe\xff", b"[" * 9999])
def test_a_file_that_cannot_be_read_is_kept(name, text, tmp_path, capsys):
    (tmp_path / name).write_bytes(text)
    assert command(tmp_path) == 2
    assert f"{name} is damaged" in capsys.readouterr().err


@pytest.mark.usefixtures("no_training")
def test_a_second_command_at_once_is_refused(tmp_path, capsys):
    with reserved(tmp_path / "result.npz"):
        assert command(tmp_path, "--overwrite") == 2
    assert "another job" in capsys.readouterr().err


@pytest.mark.usefixtures("no_training")
def test_a_folder_in_a_files_place_is_refused(tmp_path, capsys):
    (tmp_path / "ensemble_size.pdf").mkdir()
    assert command(tmp_path) == 2
    assert "ensemble_size.pdf" in capsys.readouterr().err


def test_a_failed_write_leaves_the_folder_all_old(used, capsys, monkeypatch):
    def full_disk(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full_disk)  # as the figures are written
    before = contents(used)
    assert command(used, "--seed=4", "--overwrite") == 2
    out, err = capsys.readouterr()
    assert str(used / "learned_views.png") in err
    assert "data seed 4" in out
    assert contents(used) == before


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--set=mu", "NAME=VALUE"),
        ("--set=mu=0,5", "mu must be a finite number"),
        ("--set=mu=2", "from 0 to 1"),
        ("--set=name=2", "parameter's name"),
        ("--set=neurons=100000", "fewer models"),
        ("--seed=-1", "seed must"),
        ("--device=abacus", "device must"),
    ],
)
def test_bad_options(option, message, tmp_path, capsys):
    assert main(["multiview", "--out", str(tmp_path), option]) == 2
    assert message in capsys.readouterr().err
