from collapsetheory.sweep import grid, sweep
from paper_checks._check import RUNS
from paper_checks._similarity import matching, wide_pair

SOURCE = "This project's explanation of why similarity_corresponding_layers falls short"
CLAIM = "In wider networks, whose seeds differ less, CKA matches each layer to its counterpart."
PREDICTION = "With three times the width, and on other seeds, at least 90% of the layers match."


def measure():
    jobs = grid(index=range(6, 12), width=[96])
    return matching(sweep(wide_pair, jobs, RUNS / "similarity"), "seeds 12 to 23")
