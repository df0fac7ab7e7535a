"""``collapsetheory multiview --sweep``."""

import csv
import json
import shutil

import pytest
from matplotlib.figure import Figure

from collapsetheory import multiview as mv
from collapsetheory.cli import main
from collapsetheory.plots import multiview as plots
from tests.multiview.settings import LEARNERS, TINY
from tests.plots import rules

FIXED = TINY | {"init_scale": 1.0}


def command(folder, *more):
    changes = [f"--set={name}={value}" for name, value in FIXED.items()]
    return main(["multiview", "--quiet", "--device=cpu", "--out", str(folder), *changes, *more])


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    assert command(folder, "--sweep", "views=2, 3", "--seed=5", "--workers=1") == 0
    return folder


@pytest.fixture
def used(swept, tmp_path, monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda figure, file, **options: file.write(b"new"))
    return shutil.copytree(swept, tmp_path / "used")


def test_each_value_is_the_experiment_of_its_own_setting(swept):
    runs = json.loads((swept / "sweep-views.json").read_text())["runs"]
    with (swept / "sweep-views.csv").open() as file:
        rows = {(row["views"], row["learner"]): row for row in csv.DictReader(file)}
    for views, run in zip((2, 3), runs, strict=True):
        alone = mv.run_experiment(mv.Setting(**FIXED, views=views), seed=5, device="cpu").summary()
        assert run == json.loads(json.dumps(alone))
        assert mv.Result.load(swept / f"views={views}.npz").summary() == alone
        for learner in LEARNERS:
            row, figures = rows[str(views), learner], alone[learner]
            assert float(row["single_view_error"]) == figures["single_view_error"]
            assert float(row["single_view_high"]) == figures["intervals"]["single_view_error"][1]
            assert float(row["predicted_limit"]) == figures["predicted"]["limit"]


def test_a_sweep_resumes_from_its_jobs(used, capsys):
    before = {file: file.stat().st_mtime_ns for file in (used / "jobs").glob("*.npz")}
    assert command(used, "--sweep=views=3,3.0", "--seed=5") == 0
    out, err = capsys.readouterr()
    assert out.count("self-distilled") == 1 and "0.4444" in out
    assert "views=3 is outside the regime" in err
    assert len(before) == 2
    assert {file: file.stat().st_mtime_ns for file in (used / "jobs").glob("*.npz")} == before


def test_a_list_in_brackets_is_one_value(used):
    assert command(used, "--sweep=view_strengths=(1,3), [2,2],2", "--workers=1") == 0
    names = ("1.0,3.0", "2.0,2.0", "2.0")
    results = [mv.Result.load(used / f"view_strengths={name}.npz") for name in names]
    assert [result.setting.view_strengths for result in results] == [(1, 3), (2, 2), (2,)]
    for parameter, ticks in (("view_strengths", ["1\n3", "2\n2", "2"]), ("gate", ["True"] * 3)):
        axes = Figure().subplots()
        plots.rates_panel(axes, results, parameter)
        assert [label.get_text() for label in axes.get_xticklabels()] == ticks


def test_results_of_other_seeds_are_kept(used, capsys):
    assert command(used, "--sweep=views=2,3", "--seed=6") == 2
    assert "views=2.npz holds a result with other seeds" in capsys.readouterr().err


@pytest.mark.parametrize("width", [3.25, 5.5])
def test_the_figures_follow_the_rules(swept, width):
    results = [mv.Result.load(swept / f"views={views}.npz") for views in (2, 3)]
    for figure in (plots.law(results, "views", width=width), plots.learned_views(results[1])):
        assert not rules.faults(figure) and not rules.odd_ticks(figure)


def test_the_law_panel_puts_each_measurement_at_its_prediction(swept):
    result, axes = mv.Result.load(swept / "views=3.npz"), Figure().subplots()
    plots.law_panel(axes, [result])
    points = {tuple(line.get_xydata()[0]) for line in axes.lines if len(line.get_xdata()) == 1}
    errors = result.learners["self_distilled"].single_view_error
    assert (mv.lottery_rate(2, result.setting), errors.mean()) in points


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sweep=views"], "such as classes=10,20,40"),
        (["--sweep=colour=1,2"], "parameter's name"),
        (["--sweep=../views=2"], "parameter's name"),
        (["--sweep=views=2,many"], "views must be a whole number"),
        (["--sweep=classes=5,6"], "both --set and --sweep"),
        (["--sweep=views=2", "--sweep=mu=0.1"], "one parameter"),
        (["--sweep=views=2", "--workers=0"], "--workers must be a whole number of at least 1"),
        (["--workers=2"], "add --sweep"),
    ],
    ids=str,
)
def test_bad_options(options, message, tmp_path, capsys):
    assert command(tmp_path, *options) == 2
    assert message in capsys.readouterr().err
