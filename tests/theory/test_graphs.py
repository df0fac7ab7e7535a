"""The closed forms of the graphs, against networkx."""

import networkx as nx
import numpy as np
import pytest

from collapsetheory import InputError, graphs


@pytest.mark.parametrize("r", range(4, 10))
@pytest.mark.parametrize("name", ["triangular", "kneser"])
def test_closed_forms_match_the_graphs(name, r):
    graph, parameters, spectrum = (
        getattr(graphs, f"{name}_{what}")(r) for what in ("graph", "parameters", "spectrum")
    )
    line = nx.line_graph(nx.complete_graph(r))
    assert nx.utils.edges_equal(
        graph.edges, (nx.complement(line) if name == "kneser" else line).edges
    )
    A, (v, k, adjacent, apart) = nx.to_numpy_array(graph), parameters
    assert np.array_equal(A @ A, k * np.eye(v) + adjacent * A + apart * (1 - np.eye(v) - A))
    assert np.linalg.eigvalsh(A) == pytest.approx(np.sort(np.repeat(*zip(*spectrum, strict=True))))


@pytest.mark.parametrize(
    ("r", "k", "message"),
    [(3, 4, "k must be"), (5, 0, "k must be"), (2.5, 2, "r must be"), (100, 50, "entries")],
)
def test_an_impossible_incidence_matrix_is_refused(r, k, message):
    with pytest.raises(InputError, match=message):
        graphs.incidence(r, k)
