from concurrent.futures import ThreadPoolExecutor

import pytest

from collapsetheory.sweep import sweep


@pytest.fixture
def run(tmp_path):
    """`sweep` on one thread, always into the same folder."""
    with ThreadPoolExecutor(1) as thread:
        yield lambda function, jobs: sweep(function, jobs, tmp_path / "kept", executor=thread)
