"""Compiled, data-parallel and reparametrised models are read as the plain ones are."""

import copy
import sys
import threading
import warnings

import numpy as np
import pytest
import torch
from pytest import approx
from torch import nn
from torch.nn.utils import parametrizations, prune

from collapsetheory import InputError, measure

from .. import definitions
from .common import WHOLE, X, mlp, outputs


def compiled(module):
    return torch.compile(module, backend="eager", fullgraph=True)


def compiled_child(model):
    model[0], model[4] = compiled(model[0]), compiled(model[4])
    return model


def compiled_in_place(model):
    model.compile(backend="eager")
    return model


def compiled_forward(model):
    model.forward = compiled(model.forward)
    return model


def parallel_child(model):
    model[0] = nn.DataParallel(model[0])
    return model


@pytest.fixture(autouse=True)
def only_the_cpu(monkeypatch):
    """Otherwise `DataParallel` would move a model to any accelerator that there is."""
    module = sys.modules[nn.DataParallel.__module__]
    monkeypatch.setattr(module, "_get_available_device_type", lambda: None)


WRAPPERS = [compiled, compiled_child, compiled_in_place, compiled_forward]
WRAPPERS += [nn.DataParallel, parallel_child, lambda model: compiled(nn.DataParallel(model))]


@pytest.mark.parametrize("validated", [False, True])
@pytest.mark.parametrize("wrap", WRAPPERS)
def test_a_wrapped_model_gives_the_plain_models_results(wrap, validated):
    model = wrap(mlp().eval())
    if validated:
        torch.compiler.reset()
        with torch.no_grad():
            model(X)
    expected = measure.model_collapse(mlp(), WHOLE).records()
    assert measure.model_collapse(model, WHOLE).records() == expected
    assert measure.model_collapse(model, WHOLE, "3", classifier="4").records() == expected[3:4]

    between = measure.similarity(outputs(mlp(1)), outputs(mlp())).values
    states = [mlp(1).state_dict(), wrap(mlp(1)).state_dict(), wrap(mlp(1))]
    for final in (model, mlp()):
        found = measure.checkpoint_similarity(final, states, WHOLE)
        assert found.columns == tuple("01234")
        assert found.values == approx(np.tile(between.diagonal(), (3, 1)))


def test_a_model_is_still_compiled_afterwards():
    graphs = []
    torch.compiler.reset()
    model = torch.compile(mlp(), backend=lambda graph, inputs: graphs.append(graph) or graph)
    measure.model_collapse(model, WHOLE)
    assert not graphs
    model(X)
    assert len(graphs) == 1


def test_the_names_that_torch_prints_are_accepted_too():
    result = measure.model_collapse(nn.DataParallel(mlp()), WHOLE, "module.3")
    assert result["module.3"].nc3 == measure.model_collapse(mlp(), WHOLE)["3"].nc3


def old_weight_norm(module):
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        nn.utils.weight_norm(module)


@pytest.mark.parametrize(
    "change",
    [
        lambda module: prune.l1_unstructured(module, "weight", 0.5),
        old_weight_norm,
        nn.utils.spectral_norm,
        parametrizations.weight_norm,
        parametrizations.spectral_norm,
        parametrizations.orthogonal,
    ],
)
def test_reparametrised_weights(change):
    model, earlier = mlp(0), mlp(1)
    for each in (model, earlier):
        change(each[0])
        change(each[4])
        each.kept_activation = each(X)
    state = copy.deepcopy(model.state_dict())
    found = measure.checkpoint_similarity(model, [state, earlier.state_dict()], WHOLE, "4")
    nc3 = measure.model_collapse(model, WHOLE)["3"].nc3
    assert all(torch.equal(value, state[key]) for key, value in model.state_dict().items())
    logits = [each.eval()(X).detach().numpy() for each in (model, earlier)]
    assert found.values[:, 0] == approx([1, definitions.cka(*logits, debiased=True)])
    features = nn.Sequential(*list(model)[:4])(X)
    assert nc3 == approx(measure.nc3(features, WHOLE[0][1], model[4].weight))


def test_a_model_that_cannot_be_copied():
    locked, patched = mlp(), mlp()
    locked.lock = threading.Lock()
    forward = patched[0].forward
    patched[0].forward = lambda x: forward(x)  # a copy would call the original's weights
    for model in (locked, patched):
        with pytest.raises(InputError, match="pass a second model that has loaded it"):
            measure.model_similarity(model, mlp(1).state_dict(), WHOLE)


def test_torchscript_is_refused():
    with warnings.catch_warnings(action="ignore"):
        scripts = torch.jit.script(mlp()), torch.jit.trace(mlp().eval(), X)
    for script in scripts:
        with pytest.raises(InputError, match=r"before torch\.jit\.script"):
            measure.model_collapse(script, WHOLE)
