"""Settings for the tests and the doctests."""

import os
from importlib.util import find_spec

from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run in parallel processes

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.register_profile("thorough", max_examples=1000, deadline=None)
settings.load_profile("quick")

if find_spec("torch") is None:
    collect_ignore_glob = [
        "*/solvers",
        "*/multiview",
        "*/networks",
        "*/standin",
        "*/measure/_models",
        "*/measure/models",
        "*torch*.py",
        "*devices.py",
        "*diagnostics.py",
        "*/_core/replay.py",
        "*/commands/check_device.py",
        "*/commands/train.py",
        "*/plots/multiview.py",
        "*/plots/networks.py",
        "*/plots/training.py",
    ]
