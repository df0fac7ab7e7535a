import csv

import numpy as np
import pytest
from pytest import approx

from collapsetheory import DUFM, measure, srg
from collapsetheory.cli import main
from tests.measure import definitions
from tests.measure.test_rounding import low_rank

X, LABELS = definitions.clusters(sizes=[9, 12, 14], K=3, d=4)
X = X.round(5)
NAMES = np.array(["café", "big dog", "cat"])[LABELS]
ROWS = [[*map(repr, x), name] for x, name in zip(X.tolist(), NAMES, strict=True)]
HEADER = ["a", "b", "c", "d", "label"]


def text(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(map(str, row)) + end for row in rows)


CLEAN = text([HEADER, *ROWS])
FORMS = {
    "clean": CLEAN.encode(),
    "excel": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "european": CLEAN.replace(",", ";").replace(".", ",").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "title and blank rows": f"Run 3,,,,\n\n{CLEAN},,,,\n\n".encode(),
    "trailing delimiter": CLEAN.replace("\n", ",\n").encode(),
    "padded": CLEAN.replace(",", ", ").encode(),
    "numpy header": f"# {CLEAN}".encode(),
    "pandas": text([["", 0, 1, 2, 3, "label"], *([i, *r] for i, r in enumerate(ROWS))]).encode(),
    "R": text(
        [HEADER, *([f'"{i + 1}"', *r[:4], f'"{r[4]}"'] for i, r in enumerate(ROWS))], " "
    ).encode(),
}


@pytest.fixture(autouse=True)
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()[status != 0]

    return run


def expected(labels=LABELS, **options):
    return f"{measure.collapse({'x': X}, labels, **options)}\n"


@pytest.mark.parametrize("form", FORMS)
def test_csv_as_people_save_it(form, run, tmp_path):
    (tmp_path / "x.csv").write_bytes(FORMS[form])
    assert run("measure x.csv") == expected()


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
@pytest.mark.parametrize("header", [[], [[0, 1, 2, 3]]])
@pytest.mark.parametrize(
    "labels",
    [
        text([[name] for name in NAMES]),
        text([["animal"], *([k] for k in LABELS)]),
        text([["", 0], *enumerate(LABELS)]),
        text([LABELS / 1]),
    ],
    ids=["words", "header", "pandas", "one line"],
)
def test_labels_in_their_own_file(delimiter, header, labels, run, tmp_path):
    (tmp_path / "x.csv").write_text(text([*header, *X.tolist()], delimiter))
    (tmp_path / "y.txt").write_text(labels, "utf-8")
    assert run("measure x.csv --labels y.txt") == expected()


def test_numpy_files(run):
    for name, array in {"x": X, "y": LABELS.astype(str), "w": X[:3], "b": X[3, :3]}.items():
        np.save(name, array)
    np.savez("all", x=X, other=X**2, labels=LABELS)
    assert run("measure all.npz --layers x") == expected()
    printed = run("measure x.npy --labels y.npy --classifier w.npy --classifier-bias b.npy --p 0.5")
    assert printed == expected(weight=X[:3], bias=X[3, :3], p=0.5)


def test_closest_solution(run):
    p = DUFM(L=4, K=10, n=2)
    np.savez("srg", h=p.features(srg(p).weights())[3].T, labels=p.labels)
    assert "SRG H4" in run("measure srg.npz --L 4")


def test_compare_writes_full_precision_and_no_formulas(run, tmp_path):
    np.savez("first", **{"=1+1": X, "dead": 0 * X, "labels": LABELS})
    np.save("second", X**2)
    assert "'dead' is the same for every sample" in run(
        "compare first.npz second.npy --debiased --out o"
    )
    _, live, dead = csv.reader((tmp_path / "o/similarity.csv").read_text().splitlines())
    assert (live[0], dead) == ("'=1+1", ["dead", "undefined"])
    assert float(live[1]) == approx(definitions.cka(X, X**2, debiased=True), abs=1e-13)
    assert (tmp_path / "o/similarity.png").stat().st_size


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (text([HEADER]), "got none"),
        (CLEAN.replace(ROWS[2][1], "NaN"), "line 4, column 'b': a feature must be a finite"),
        (text([["NA", *X[0, 1:]], *X[1:].tolist()]), "line 1, column '1'"),
        (CLEAN + "1,2\n", "line 37: every row must have 5 cells"),
        (CLEAN + "1,2,3,4,\n", "line 37: every sample must have a label"),
        (text([row[::-1] for row in [HEADER, *ROWS, [1, 2, 3, 4, "Total"]]]), "remove the 'Total'"),
        (text([[i, *row] for i, row in enumerate(X.tolist())]), "add --ignore 1"),
        (text([[0, 1, 2], [4, 1, 1], [2, 0, 7]]), "--header or --no-header"),
        ("a;b;label\n1,234;2;x\n3,456;5;y\n", "--decimal"),
        (text(X.tolist()), "labels are required"),
        (text([HEADER, *([*row[:4], "cat"] for row in ROWS)]), "at least two classes"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_tables(content, message, run, tmp_path):
    (tmp_path / "x.csv").write_text(content, "utf-8")
    assert message in run("measure x.csv", 2)


def test_labels_that_look_alike_are_reported(tmp_path, capsys):
    (tmp_path / "x.csv").write_text(CLEAN.replace("cat", "Cat", 1), "utf-8")
    assert main(["measure", "x.csv"]) == 0
    assert "'Cat' and 'cat' count as two classes" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare objects.npy", "Pickled objects are never loaded"),
        ("compare objects.npz", "Object arrays cannot be loaded"),
        ("compare model.pt", "Pickles and workbooks are not read"),
        ("compare cut.npy", "complete .npy file"),
        ("compare missing.npy", "there is none"),
        ("compare x.npy short.npy", "got 35 and 34"),
        ("compare a.npz shuffled.npz", "labels differ"),
        ("compare a.npz --layers y", "no layer 'y' among x"),
        ("compare wide.npy --method cca", "debiased CKA"),
        ("measure x.npy --labels missing.npy", "no file missing.npy"),
    ],
)
def test_bad_files(command, message, run, tmp_path):
    objects = np.array([X, X[1:]], dtype=object)
    for name, array in {"objects": objects, "x": X, "short": X[1:], "wide": X.T}.items():
        np.save(name, array)
    np.savez("objects", x=objects)
    np.savez("a", x=X, labels=LABELS)
    np.savez("shuffled", x=X[::-1], labels=LABELS[::-1])
    (tmp_path / "model.pt").touch()
    (tmp_path / "cut.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-8])
    assert message in run(command, 2)


def test_one_label_too_many_is_not_taken_for_a_header(run, tmp_path):
    np.save("x", X)
    (tmp_path / "y.txt").write_text(text([[name] for name in [*NAMES, "cat"]]), "utf-8")
    assert "got 35 and 36" in run("measure x.npy --labels y.txt", 2)


def test_a_classifier_refuses_names(run, tmp_path):
    (tmp_path / "x.csv").write_text(CLEAN, "utf-8")
    np.save("w", X[:3])
    assert "row number" in run("measure x.csv --classifier w.npy", 2)


@pytest.mark.parametrize("place", [0, 2, 5])
@pytest.mark.parametrize("step", [1, 11], ids=["in order", "shuffled"])
def test_a_row_counter_in_any_column(place, step, run, tmp_path):
    ids = ["sample_id", *(np.arange(35) * step % 35)]
    rows = [[*r[:place], i, *r[place:]] for i, r in zip(ids, [HEADER, *ROWS], strict=True)]
    (tmp_path / "x.csv").write_text(text(rows), "utf-8")
    for command in ("measure", "compare"):
        assert "add --ignore sample_id" in run(f"{command} x.csv", 2)
    assert run("measure x.csv --ignore sample_id") == expected()


@pytest.mark.parametrize("style", ["%.18e", "%s"], ids=["numpy", "pandas"])
def test_float32_keeps_its_type_through_text(style, run):
    H, labels = low_rank()
    np.save("y", labels)
    np.save("x", np.float32(H))
    np.savetxt("x.csv", np.float32(H), style, ",")
    assert run("measure x.csv --labels y.npy") == run("measure x.npy --labels y.npy")
