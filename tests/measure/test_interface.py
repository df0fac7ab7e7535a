"""Bad input, the results' tables and figures, and what importing costs."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest

from collapsetheory import InputError, measure

from .definitions import clusters

X, LABELS = clusters(sizes=[5, 5, 5, 5])
HOLED = np.where(np.arange(120).reshape(20, 6) == 13, np.nan, X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: measure.cka(X, HOLED), r"Y must be finite, got nan at index \[2, 1\]"),
        (lambda: measure.nc1(HOLED, LABELS), "X must be finite"),
        (lambda: measure.effective_rank([[np.inf]]), "X must be finite"),
        (lambda: measure.svcca(X, X.T), "same samples, in rows, got 20 and 6"),
        (lambda: measure.nc1(X, LABELS[1:]), "X and labels must have the same samples"),
        (lambda: measure.nc1(X, [3] * 20), "at least two classes, got only 3"),
        (lambda: measure.nc1(X, X[:, 0]), "whole numbers or strings"),
        (lambda: measure.nc1(X, [np.nan] * 20), "whole numbers or strings, got nan"),
        (lambda: measure.nc1(X, ["a", None] * 10), "none missing"),
        (lambda: measure.nc1(X, np.eye(4)[LABELS]), "argmax"),
        (lambda: measure.nc1(X, LABELS, spatial="positions"), "a class for each token or pixel"),
        (lambda: measure.cka(X.astype(object), X), "real numbers.*object"),
        (lambda: measure.cka(X + 1j, X), "real numbers"),
        (lambda: measure.cka([[1], [1, 2]], X), "rectangular"),
        (lambda: measure.cka(np.ma.masked_invalid(HOLED), X), "masked"),
        (lambda: measure.cka(X[:0], X[:0]), "must have samples"),
        (lambda: measure.cka(X * 1e200, X), "rescale"),
        (lambda: measure.cka(X[:3], X[:3], debiased=True), "at least 4, got 3"),
        (lambda: measure.cka(X, X, kernel="cosine"), "kernel must be one of"),
        (lambda: measure.cka(X, X, bandwidth=2), "only to the rbf kernel"),
        (lambda: measure.svcca(X, X, variance=99), "from 0 to 1"),
        (lambda: measure.similarity(X, method="cca", debiased=True), "only to CKA"),
        (lambda: measure.similarity({}), "at least one layer"),
        (lambda: measure.nc3(X, LABELS, X[:4].T), "weight must have 6 columns"),
        (lambda: measure.nc4(X, LABELS, X[:4], [1, 2]), "bias must have 4 values"),
        (lambda: measure.collapse(X, LABELS, bias=[1]), "pass weight too"),
        (lambda: measure.collapse(X, LABELS).table(["nc5"]), "must be one of"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_inputs_are_not_changed():
    frozen = X.copy()
    frozen.flags.writeable = False
    measure.collapse(frozen, LABELS)
    for options in ({}, {"kernel": "rbf"}, {"method": "pwcca"}):
        assert measure.similarity(frozen, **options).values == pytest.approx(1)


def test_tables_and_figures_keep_names_as_text():
    layers = {"1.10": X, r"$\bad{$_x": np.tanh(X)}
    for result in (measure.collapse(layers, LABELS), measure.similarity(layers)):
        assert "\n1.10 " in result.table()
        assert r"\$\textbackslash{}bad\{\$\_x" in result.table(style="latex")
        assert "1.10" in json.loads(json.dumps(result.records()))[0].values()
        figure = result.plot()
        figure.savefig(io.BytesIO(), dpi=30)
        assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == list(layers)


def test_arrays_load_no_heavy_library():
    code = (
        "import sys; from collapsetheory import measure as m;"
        "m.cka([1, 2, 4, 8], [1, 3, 2, 7]); print(m.collapse([1, 2, 4], [0, 0, 1]));"
        "assert not {'torch', 'matplotlib', 'pandas', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
