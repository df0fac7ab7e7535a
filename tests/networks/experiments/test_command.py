"""What ``collapsetheory experiment`` does to a folder that is in use."""

import errno
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from collapsetheory._core.files import reserved
from collapsetheory.cli import main
from collapsetheory.networks import load_result
from tests.networks.conftest import random_images, write_idx

SETTINGS = ["steps=1", "width=2", "size=4", "rates=0.1", "decays=0.1", "dropouts=0.1", "sigmas=1"]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def command(mnist, out, monkeypatch):
    """Run a tiny experiment. Its figures are not rendered, which would take most of the time."""
    monkeypatch.setattr(Figure, "savefig", lambda _, file, **options: file.write(b"figure"))
    line = ["experiment", "noise", "--data", str(mnist), "--out", str(out), "--device=cpu"]
    line += ["--quiet", "--seeds=1", *(f"--set={setting}" for setting in SETTINGS)]
    return lambda *more: main([*line, *more])


def contents(folder, pattern="**/*"):
    files = (path for path in folder.glob(pattern) if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files}


def test_another_run_is_refused_before_any_work_unless_asked_for(command, out, mnist, capsys):
    assert command() == 0 and command() == 0
    before = contents(out)
    for more, difference in [
        (["--seed=2"], "seeds"),
        (["--seeds=2"], "seeds"),
        (["--set=attack=0.3"], "attack"),
    ]:
        assert command(*more) == 2
        assert f"differs in {difference}; choose another --out" in capsys.readouterr().err
    write_idx(mnist, *random_images(40, 28, 28, seed=1), cut=30)
    assert command() == 2 and "differs in images" in capsys.readouterr().err
    assert contents(out) == before
    assert command("--seed=2", "--overwrite") == 0
    assert load_result(out / "noise-quick.npz").seeds == (2,)


def test_a_file_that_is_no_result_is_not_replaced_unasked(command, out, capsys):
    out.mkdir()
    (out / "noise-quick.npz").write_bytes(b"someone's data")
    assert command() == 2 and "--overwrite" in capsys.readouterr().err
    assert contents(out) == {out / "noise-quick.npz": b"someone's data"}


def test_a_second_command_at_once_is_refused(command, out, capsys):
    with reserved(out / "noise-quick.npz"):
        assert command("--overwrite") == 2
    assert "another job is writing" in capsys.readouterr().err and not contents(out)


def test_a_failed_write_leaves_the_old_files(command, out, capsys, monkeypatch):
    write_bytes = Path.write_bytes

    def fail_on_the_figure(path, content):
        if path.suffix == ".png":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    assert command() == 0
    before = contents(out, "*")
    monkeypatch.setattr(Path, "write_bytes", fail_on_the_figure)
    assert command("--seed=2", "--overwrite") == 2
    assert f"cannot write {out / 'noise-quick.png'}" in capsys.readouterr().err
    assert contents(out, "*") == before
