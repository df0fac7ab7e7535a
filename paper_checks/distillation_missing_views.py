from dataclasses import asdict

import numpy as np

from collapsetheory.multiview import Setting
from collapsetheory.networks import missing_views
from collapsetheory.sweep import grid, sweep
from paper_checks._check import RUNS, Outcome, interval

SOURCE = "A limit of Angular-KD (arXiv 2510.22480), on the multi-view data of Allen-Zhu and Li"
CLAIM = "View heads cannot supply a view that their teacher never learned."
PREDICTION = (
    "In every seed, on samples that show only a view which the teacher lacks, the heads score "
    "under 15% (chance is 5%), with or without the teacher. They score over 90% on its other "
    "views, and so do heads on an ensemble's features on the missing ones. The student of the "
    "teacher with heads gains under 10 points on the missing views over a student of labels "
    "alone, on average."
)


def measure():
    jobs = grid(seed=range(3), setting=[asdict(Setting())], head_steps=[600], tests=[4000])
    runs = sweep(missing_views, jobs, RUNS / "missing-views", executor=1)
    missing, known = (
        {model: np.array([run[model][name] for run in runs]) for model in runs[0]}
        for name in ("missing views %", "known views %")
    )
    holds = (
        max(missing["teacher's heads alone"].max(), missing["teacher with heads"].max()) < 15
        and min(known["teacher's heads alone"].min(), missing["ensemble's heads alone"].min()) > 90
        and np.mean(missing["student of teacher with heads"] - missing["student of labels alone"])
        < 10
    )
    listed = ", ".join(f"{model} {interval(values, 1)}" for model, values in missing.items())
    heads = "teacher's heads alone"
    return Outcome(
        bool(holds),
        f"Accuracy in % on the missing views, seeds 0 to 2: {listed}. On its known views, the "
        f"{heads} {interval(known[heads], 1)}; their cosine with its features is "
        f"{interval([run[heads]['cosine'] for run in runs], 2)}.",
    )
