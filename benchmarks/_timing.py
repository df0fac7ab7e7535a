"""Timing and memory, for every benchmark. Run them on a machine that is otherwise idle."""

import multiprocessing
import os
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tabulate import tabulate


def seconds(function, repeats=3):
    """The shortest wall time of several calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def process(*command, repeats=1):
    """The shortest wall time of a command, and its peak resident memory in MB (Linux).

    The peak is never below this process's own memory at the time of the call.
    """
    peaks = []

    def run():
        child = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        peaks.append(usage.ru_maxrss / 1024)

    return seconds(run, repeats), max(peaks)


def in_new_process(call):
    """The result of a call, made in a process that has done nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(call).result()


def megabytes(field):
    """This process's resident memory: "VmRSS" now, or "VmHWM" at its peak (Linux)."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def restart_peak():
    """Start this process's peak memory from here, and return what it holds now, in MB."""
    Path("/proc/self/clear_refs").write_text("5")
    return megabytes("VmRSS")


def report(headers, rows):
    """Print a Markdown table."""
    print(tabulate(rows, headers, tablefmt="github", floatfmt=".3g"), end="\n\n", flush=True)
