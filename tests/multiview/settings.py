"""Settings small enough for a test."""

from dataclasses import replace

from collapsetheory import multiview as mv

LEARNERS = ("single", "ensemble", "distilled", "self_distilled")

SMALL = mv.Setting(classes=5, foreign=1.5, train_samples=50, mu=0.2, neurons=4, view_patches=3)

# Weights this large reach all three pieces of the activation, and both sides of the cap.
ROUGH = mv.Setting(
    classes=4,
    foreign=1.5,
    mu=0.25,
    train_samples=24,
    view_patches=3,
    foreign_strengths=(0.3, 0.4, 0.5),
    faded_strengths=(0.05, 0.1),
    faint_strengths=(0.2,),
    noise_norm=0.9,
    neurons=5,
    init_scale=0.9,
    lr=2.0,
    push_lr=3.0,
    cap=2.0,
    beta=3.0,
)
NOISY = replace(ROUGH, dimension=30, patch_noise_norm=0.3, power=4)

# The changes that make a whole experiment take an instant, in which nothing is learned.
TINY = {
    "classes": 4,
    "foreign": 1,
    "neurons": 3,
    "train_samples": 30,
    "steps": 4,
    "extra_steps": 0,
    "distill_steps": 4,
    "self_distill_steps": 4,
    "members": 3,
    "pairs": 4,
    "single_view_tests": 200,
    "multi_view_tests": 200,
}
