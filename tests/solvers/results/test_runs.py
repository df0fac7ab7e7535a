import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import beta

import collapsetheory as ct
from collapsetheory._core.archive import FileFormat
from collapsetheory.solvers import compare
from collapsetheory.solvers.results import _comparison
from tests.oracles import close

SAVED = Path(__file__).parents[2] / "saved"


def test_files_of_other_kinds_are_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", x=np.array([{}], object))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "pickled.npz").read_bytes()[:50])
    for name in ("pickled.npz", "cut.npz", "missing.npz"):
        with pytest.raises(ct.InputError, match="cannot read"):
            ct.Runs.load(tmp_path / name)


def test_geometry_is_recognised_up_to_relabelling():
    p = ct.DUFM(4, 10, 2, 0.004)
    order = np.random.default_rng(0).permutation(10)
    H, *hidden, W = ct.srg(p).weights()
    found = compare(p, [H[:, ::2][:, order].repeat(2, axis=1), *hidden, W[order]])
    assert found.geometry == "SRG" and found.gaps["SRG"] == pytest.approx(0, abs=1e-14)
    assert found.gaps["DNC"] < 0 < found.gaps["lower bound"] and found.schatten.hypothesis_holds
    assert compare(p, ct.dnc(p).weights()).geometry == "DNC"
    tied = ct.from_means(ct.DUFM(2, 2), [np.eye(2) - 0.5])  # DNC's loss, from a layer of rank 1
    assert compare(tied.problem, tied.weights()).geometry == "DNC"
    assert ct.train(p, steps=5).compare(0).geometry is None


@pytest.mark.parametrize("name", ["runs-v1", "runs-adam", "runs-shortcut", "runs-unfinished"])
def test_a_file_of_version_1_opens_whole(name, tmp_path):
    path = SAVED / f"{name}.npz"
    written = FileFormat("training runs", 1).load(path)
    ct.Runs.load(path).save(tmp_path / "again.npz")
    runs = ct.Runs.load(tmp_path / "again.npz")
    for field, value in written.pop("history").items():
        np.testing.assert_equal(getattr(runs.history, field), value)
    assert [ct.DUFM(**p) for p in written["plan"].pop("problems")] == list(runs.plan.problems)
    for field, value in written.pop("plan").items():
        np.testing.assert_equal(getattr(runs.plan, field), value)
    for field, value in written.items():
        np.testing.assert_equal(getattr(runs, field), value)
    for run in np.flatnonzero(runs.status != "unfinished").tolist():
        assert runs.problem(run).objective(runs.weights(run)) == close(runs.losses[run])


def test_a_file_of_version_2_opens_as_a_plain_problem_and_serves_as_a_checkpoint(tmp_path):
    assert FileFormat("training runs", 2).load(SAVED / "runs-v2.npz")["first_version"] == 2
    p, runs = ct.DUFM(2, 3, 2, 0.01, bias=True), ct.Runs.load(SAVED / "runs-v2.npz")
    assert runs.plan.problems == (p, p) and p.objective(runs.weights(1)) == close(runs.losses[1])
    path = shutil.copy(SAVED / "runs-v2.npz", tmp_path)
    assert (ct.train(p, 4, 2, records=3, checkpoint=path).losses == runs.losses).all()
    with pytest.raises(ct.InputError, match="format version 3"):  # as an earlier release says
        FileFormat("training runs", 2).load(path)


def test_a_file_of_version_3_opens_with_its_variants():
    runs = ct.Runs.load(SAVED / "runs-v3.npz")
    p = runs.problem(0)
    assert p.architecture == (2, 0.2, True, 1e-3, range(1, 3))
    assert (p.label_smoothing, p.feature_decay) == (0.1, 0)
    assert p.objective(runs.weights(0)) == close(runs.losses[0])
    assert "converged" in str(runs.summary()) and not runs.compare(0).gaps


def test_a_file_with_parts_missing_is_refused(tmp_path):
    FileFormat("training runs", 1).save(tmp_path / "runs.npz", {"losses": np.zeros(2)})
    with pytest.raises(ct.InputError, match="lacks parts"):
        ct.Runs.load(tmp_path / "runs.npz")


def test_the_summary_counts_geometries_ranks_and_gaps():
    p = ct.DUFM(4, 10, 1, 0.004)
    runs = ct.train(p, start=ct.srg(p), runs=4, lr=[1e-3, 1e-3, 1e-3, 1e30], steps=20)
    summary = runs.summary()
    assert {name: share.runs for name, share in summary.geometries.items()} == {
        "DNC": 0,
        "SRG": 3,
        "best known": 3,
    }
    assert summary.ranks == {(5, 5, 5, 10): (3, 4)} and summary.status["diverged"] == (1, 4)
    exact = beta.ppf(0.025, 3, 2), beta.ppf(0.975, 4, 1)
    assert summary.geometries["SRG"].interval == pytest.approx(exact)
    assert summary.gaps["DNC"] == pytest.approx(ct.srg(p).loss / ct.dnc(p).loss - 1, abs=1e-3)
    assert "75.0%" in str(summary)


def test_the_summary_has_a_histogram_of_every_run():
    text = str(ct.train(ct.DUFM(3, 4), runs=12, steps=50, lr=0.1).summary())
    bins = [line.split() for line in text.split("loss above best known")[1].splitlines()[2:]]
    assert sum(int(row[3]) for row in bins) == 12


def test_the_summary_builds_each_gram_matrix_once(monkeypatch):
    runs = ct.train(ct.DUFM(3, 6, weight_decay=0.00123), runs=5, steps=5, lr=0.1)
    built, build = [], _comparison.gram_matrices
    monkeypatch.setattr(_comparison, "gram_matrices", lambda *args: built.append(1) or build(*args))
    summary = runs.summary()
    assert len(built) == len(runs) + len(summary.geometries) == 8


@pytest.mark.parametrize("loss", ["squared", "cross-entropy"])
def test_comparisons_and_summaries_show_the_bracket(loss):
    p = ct.DUFM(3, 4, loss=loss)
    runs = ct.train(p, runs=2, steps=5, lr=0.1)
    found, summary = runs.compare(0), runs.summary()
    assert found.bracket == summary.bracket == ct.bracket(p) and str(found.bracket) in str(summary)
    assert found.references["lower bound"] == found.bracket.lower < found.loss
    several = ct.train([p, ct.DUFM(3, 4, 1, 0.01, loss=loss)], steps=5, lr=0.1)
    assert several.summary().bracket is None


def test_a_best_known_solution_that_is_too_wide_is_not_built():
    p = ct.DUFM(2, 190, weight_decay=1e-5)
    assert ct.best_known(p).width > _comparison._WIDEST_BUILT
    found, geometries = _comparison.compare_geometries(p, ct.dnc(p).weights())
    assert geometries == {"DNC": True, "SRG": False} and found.gaps["best known"] > 0
