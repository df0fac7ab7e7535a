"""The training runs that the multi-view checks share.

The presets and the checks' tolerances were chosen on other seeds: 0 to 11, and 1000 to 1006.
"""

from dataclasses import asdict

import numpy as np
import torch

from collapsetheory import multiview as mv
from collapsetheory.sweep import grid, sweep
from paper_checks._check import RUNS, interval

SOURCE = "Allen-Zhu and Li, arXiv 2012.09816, as a summary reports it"
FIRST_SEED = 100
SEEDS = range(FIRST_SEED, FIRST_SEED + 5)
TEMPERATURES = (1, 30, 100, 1000)
CONTROL = mv.Setting(members=16, single_view_tests=10_000, multi_view_tests=50_000)
STUDENTS = 4


def full_job(setting, seed):
    return mv.run_experiment(mv.Setting(**setting), seed=seed).to_content()


def full():
    """The result of the preset ``full``."""
    jobs = [{"setting": asdict(mv.Setting.preset("full")), "seed": FIRST_SEED}]
    return mv.Result.from_content(sweep(full_job, jobs, RUNS / "multiview")[0])


def rates(learner):
    """One learner's figures in the preset ``full``, and a sentence that reports them."""
    result = full()
    figures, measured = result.summary()[learner], result.learners[learner]
    text = (
        f"single-view error {interval(measured.single_view_error.mean(1), 4)} (its learned views "
        f"imply {figures['predicted']['from_learned_views']:.4f}), multi-view error "
        f"{figures['multi_view_error']:.2g}, total error {figures['error_over_mu']:.4f} mu (95% "
        f"upper bound {figures['intervals']['error_over_mu'][1]:.4f} mu), training accuracy "
        f"{figures['train_accuracy']:.2%}; {figures['models']} models on seeds "
        f"{result.seeds[0]} to {result.seeds[-1]}, mu = {result.setting.mu}"
    )
    return figures, text


def in_band(learner, low, high):
    """Whether a learner errs on single-view data alone, at a rate in the band, and its report."""
    figures, text = rates(learner)
    fits = figures["train_accuracy"] == 1 and figures["multi_view_error"] < 0.0005
    return fits and low <= figures["single_view_error"] <= high, text


def control_job(setting, seed):
    """The mean single-view and multi-view error of each variant, on one data seed."""
    setting = mv.Setting(**setting)
    data = mv.draw(setting, seed=seed)
    members = mv.train(data, setting.members)
    logits, few = members.logits(), members[:STUDENTS]
    soft = mv.soft_labels(logits.mean(0), setting)
    by_class = data.labels.argsort(stable=True).view(setting.classes, -1)
    shuffled = soft.clone()
    shuffled[by_class] = soft[by_class.roll(1, 1)]
    variants = {
        "single": few,
        "longer": mv.descend_on(few, steps=setting.distill_steps),
        "itself": mv.self_distill(few, mv.soft_labels(logits[:STUDENTS], setting)),
        "one_hot": mv.distill(data, torch.eye(setting.classes)[data.labels], STUDENTS),
        "shuffled": mv.distill(data, shuffled, 2),
        "students": mv.distill(data, soft, STUDENTS),
        "pair_students": mv.distill(data, mv.soft_labels(logits[:2].mean(0), setting), STUDENTS),
    }
    start, teacher = mv.initialise(data, 2, seed=1), setting.teacher_scale * logits.mean(0)
    for t in TEMPERATURES:
        targets = mv.soft_labels(teacher, setting, temperature=t)
        variants[f"T={t}"] = mv.descend_on(
            start, targets, steps=setting.distill_steps, push_lr=60, temperature=t
        )
    errors = {name: mv.evaluate(networks, seed=seed) for name, networks in variants.items()}
    for name in ("single", "students", "pair_students"):
        errors[f"{name} together"] = mv.evaluate(variants[name], [range(STUDENTS)], seed=seed)
    return {name: np.mean(pair, axis=1) for name, pair in errors.items()}


def control(name):
    """A variant's single-view errors and its multi-view errors, one for each seed."""
    runs = sweep(control_job, grid(setting=[asdict(CONTROL)], seed=SEEDS), RUNS / "multiview")
    return np.array([run[name] for run in runs]).T


def no_gain(name):
    """Whether a variant stays within 0.05 of label training, and a sentence that says so."""
    errors, baseline = control(name)[0], control("single")[0]
    text = f"single-view error {interval(errors)}, against {interval(baseline)} on labels alone"
    return bool(errors.mean() >= baseline.mean() - 0.05), f"{text}; {seeds()}"


def seeds():
    return f"seeds {SEEDS[0]} to {SEEDS[-1]}"
