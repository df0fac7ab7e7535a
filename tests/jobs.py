"""Jobs for the sweep's tests. Each leaves a mark, so that reruns can be counted."""

import os
import time
from pathlib import Path

import collapsetheory as ct


def solve(K, marks, pause=0.0):
    with (Path(marks) / str(K)).open("a") as file:
        print(os.getpid(), file=file)
    time.sleep(pause)
    s = ct.srg(ct.DUFM(4, K))
    return {"loss": s.loss, "values": s.spectra[-1].values}
