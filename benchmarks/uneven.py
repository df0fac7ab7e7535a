"""First calls with a bias and long-tailed classes: ``python benchmarks/uneven.py``."""

import subprocess
import sys

from _timing import report

CLASSES = (10, 100, 1000)
FIRST_CALL = """
import time
import numpy as np
import collapsetheory as ct
sizes = np.geomspace(1280, 5, {K}).round().astype(int)
decay = 0.05 / {K}
p = ct.DUFM(4, {K}, sizes, decay, decay / sizes.mean(), loss="{loss}", bias=True)
start = time.process_time()
ct.best_known(p)
print(time.process_time() - start)
"""


def first_call(loss: str, K: int) -> float:
    """The processor time of `best_known` in a new process. It computes DNC and SRG too."""
    command = [sys.executable, "-c", FIRST_CALL.format(loss=loss, K=K)]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


if __name__ == "__main__":
    losses = ("squared", "cross-entropy")
    rows = [[loss, *(first_call(loss, K) for K in CLASSES)] for loss in losses]
    report(["seconds", *(f"K = {K}" for K in CLASSES)], rows)
