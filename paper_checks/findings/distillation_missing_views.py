"""Angular-KD's view heads, on data where it is known which views their teacher has."""

from dataclasses import asdict

import numpy as np

from collapsetheory.multiview import Setting
from collapsetheory.networks import missing_views
from collapsetheory.sweep import grid, sweep
from paper_checks.check import Outcome
from paper_checks.shared.kept_runs import RUNS
from paper_checks.shared.wording import interval, seed_range

SOURCE = "A limit of Angular-KD (arXiv 2510.22480), on the multi-view data of Allen-Zhu and Li"
CLAIM = "View heads cannot supply a view that their teacher never learned."
PREDICTION = (
    "In every seed, on samples that show only a view which the teacher lacks, the heads score "
    "under 15% (chance is 5%), with or without the teacher. They score over 90% on its other "
    "views, and so do heads on an ensemble's features on the missing ones. The student of the "
    "teacher with heads gains under 10 points on the missing views over a student of labels "
    "alone, on average."
)

SEEDS = range(3)
HEADS = "teacher's heads alone"

# Accuracies, in per cent.
NEAR_CHANCE = 15
LEARNED = 90
MOST_POINTS_GAINED = 10


def measure() -> Outcome:
    jobs = grid(seed=SEEDS, setting=[asdict(Setting())], head_steps=[600], tests=[4000])
    results = sweep(missing_views, jobs, RUNS / "missing-views", executor=1)
    on_missing = {
        model: np.array([result[model]["missing views %"] for result in results])
        for model in results[0]
    }
    heads_on_known = np.array([result[HEADS]["known views %"] for result in results])
    cosines = [result[HEADS]["cosine"] for result in results]

    heads_miss_them = (
        max(on_missing[HEADS].max(), on_missing["teacher with heads"].max()) < NEAR_CHANCE
    )
    heads_can_learn = (
        min(heads_on_known.min(), on_missing["ensemble's heads alone"].min()) > LEARNED
    )
    gain = on_missing["student of teacher with heads"] - on_missing["student of labels alone"]

    listed = ", ".join(f"{model} {interval(by_seed, 1)}" for model, by_seed in on_missing.items())
    return Outcome(
        heads_miss_them and heads_can_learn and gain.mean() < MOST_POINTS_GAINED,
        f"Accuracy in % on the missing views, {seed_range(SEEDS)}: {listed}. On its known views, "
        f"the {HEADS} {interval(heads_on_known, 1)}; their cosine with its features is "
        f"{interval(cosines, 2)}.",
    )
