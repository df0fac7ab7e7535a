"""Print what each departure of the multi-view preset ``paper`` from the paper does to its rates.

One thing changes at a time. Where the dimension plays no part it is made infinite, which is about
a hundred times faster.
"""

from dataclasses import asdict, replace

import numpy as np
import torch
from tabulate import tabulate

from collapsetheory import multiview as mv

SEEDS = range(100, 105)
TESTS = {"single_view_tests": 2500, "multi_view_tests": 10_000}
POOL = 100_000  # samples, from which an unbalanced training set is picked
FINITE_MODELS = 2

PAPER = mv.Setting.preset("paper", **TESTS)
# Every constant of this is given, so a change derives again only those that it sets to None.
INFINITE = mv.Setting(**asdict(PAPER) | {"dimension": None, "patch_noise_norm": 0})
CHANGES = {
    "None": {},
    "The derived number of neurons": {"neurons": None, "init_scale": None},
    "Views on one patch": {"view_patches": 1, "lr": None, "noise_norm": None, "init_scale": None},
    "Strengths from a range": {
        "view_strengths": np.linspace(1, 1.5, 8).tolist(),
        "foreign_strengths": np.linspace(0.2, 0.4, 8).tolist(),
    },
    "A threshold of 0.3": {"threshold": 0.3, "lr": None, "init_scale": None, "push_lr": None},
    "No gate at the cap": {"gate": False},
}


def unbalanced(setting: mv.Setting, seed: int) -> mv.Samples:
    """Return a training set in which chance decides each sample's class and kind."""
    return mv.draw(setting, POOL, seed=seed).chosen(torch.arange(setting.train_samples))


def four_learners(data: mv.Samples, seed: int) -> list[mv.Errors]:
    """Return the errors of single models, the ensemble, students and self-distilled models."""
    setting = data.setting
    members = mv.train(data, setting.members)
    logits = members.logits()
    students = mv.distill(data, mv.soft_labels(logits.mean(0), setting), setting.students)
    self_distilled = mv.self_distill(members, mv.soft_labels(logits.roll(1, 0), setting))
    return [
        mv.evaluate(members, seed=seed),
        mv.evaluate(members, [range(len(members))], seed=seed),
        mv.evaluate(students, seed=seed),
        mv.evaluate(self_distilled, seed=seed),
    ]


def row(name: str, sets: list[mv.Samples]) -> list[object]:
    """Return each learner's mean single-view error, and the largest multi-view error."""
    by_seed = [four_learners(data, seed) for data, seed in zip(sets, SEEDS, strict=True)]
    single_view = [[errors.single_view.mean() for errors in learners] for learners in by_seed]
    multi_view = [[errors.multi_view.mean() for errors in learners] for learners in by_seed]
    return [name, *np.mean(single_view, axis=0), np.mean(multi_view, axis=0).max()]


def main() -> None:
    """Print the table, and the effect of feature noise on single models."""
    rows = []
    for name, changes in CHANGES.items():
        setting = replace(INFINITE, **changes)
        rows.append(row(name, [mv.draw(setting, seed=seed) for seed in SEEDS]))
    rows.append(row("Unbalanced classes", [unbalanced(INFINITE, seed) for seed in SEEDS]))
    header = ["Change", "One model", "Ensemble", "Student", "Self-distilled", "Multi-view"]
    print(tabulate(rows, header, "github", floatfmt=".3f"), flush=True)

    noisy = replace(PAPER, feature_noise=PAPER.classes**-1.5)
    networks = mv.train(mv.draw(noisy, seed=SEEDS[0]), FINITE_MODELS)
    errors = mv.evaluate(networks)
    print(
        f"With feature noise of k^-1.5, one model errs {errors.single_view.mean():.3f}, and "
        f"{errors.multi_view.mean():.3f} on multi-view samples. It learns "
        f"{networks.learned_views().sum(-1).double().mean():.2f} views a class."
    )


if __name__ == "__main__":
    main()
