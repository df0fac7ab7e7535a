"""What the stand-in GPU can be told, and what it has seen."""

import threading
import traceback
from collections import Counter

NAME = "sim"


class StandIn:
    """The state of the one stand-in GPU.

    Attributes:
        name: The device's name for torch.
        has_float64: Set it to False to mimic Apple's "mps".
        largest_allocation: A larger tensor, in bytes, raises torch's out-of-memory error.
        counts: Of "launches", "syncs", "captures", "replays" and "replayed kernels".
        sync_sites: How often each line of the package made the host wait, and why.
        capture: The graph that some thread is capturing, or None.
    """

    name = NAME

    def __init__(self):
        self.reset()

    def reset(self):
        self.has_float64 = True
        self.largest_allocation = float("inf")
        self.counts = Counter()
        self.sync_sites = Counter()
        self.capture = None

    @property
    def own_capture(self):
        """The graph that the calling thread is capturing, or None."""
        capture = self.capture
        if capture is not None and capture.thread == threading.get_ident():
            return capture
        return None

    def synchronise(self, why):
        """Note that the host waits for the device, which a capture forbids."""
        if self.own_capture is not None:
            raise RuntimeError(f"operation not permitted when stream is capturing: {why}")
        self.counts["syncs"] += 1
        self.sync_sites[f"{_line_of_the_package()} {why}"] += 1


def _line_of_the_package():
    for frame, line in traceback.walk_stack(None):
        _, inside, path = frame.f_code.co_filename.rpartition("collapsetheory/")
        if inside:
            return f"{path}:{line}"
    return "outside the package"


STANDIN = StandIn()
