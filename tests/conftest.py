"""The fixtures `device` and `standin`.

torch allows a process one accelerator. So the tests use CUDA where there is one, and
`test_devices.py` then runs them again on the stand-in, in a process from which CUDA is hidden.
"""

from importlib.util import find_spec

import pytest

STANDIN_ONLY, ANY_DEVICE = "standin", "device"


def has_cuda():
    if find_spec("torch") is None:
        return False
    import torch

    return torch.cuda.is_available()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Mark the device tests, so that ``-m device`` selects them."""
    for item in list(items):
        fixtures = getattr(item, "fixturenames", ())
        if STANDIN_ONLY in fixtures or ANY_DEVICE in fixtures:
            item.add_marker("device")
        if STANDIN_ONLY in fixtures and has_cuda():
            items.remove(item)


def pytest_collection_finish(session):
    """Autograd looks for devices once, so the stand-in has to exist before any test runs."""
    if any(item.get_closest_marker("device") for item in session.items) and not has_cuda():
        from tests.standin.backend import register

        register()


@pytest.fixture
def standin(monkeypatch):
    """The stand-in GPU, for tests that count its work or change its nature: see `StandIn`."""
    import torch

    from tests.standin import STANDIN, install

    install(monkeypatch)
    with torch.autograd.set_multithreading_enabled(False):
        yield STANDIN


@pytest.fixture
def device(request):
    """The name of a GPU: CUDA if there is one, and otherwise the stand-in."""
    return "cuda" if has_cuda() else request.getfixturevalue("standin").name
