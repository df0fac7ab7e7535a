"""From an experiment's settings to its result: a plan, a job for each seed, and what they found."""

from collapsetheory.networks.experiments.running._job import SeedFindings, SeedJob, experiment_job
from collapsetheory.networks.experiments.running._plan import (
    ImageExperimentPlan,
    JobFunction,
    plan_experiment,
    run_experiment,
)
from collapsetheory.networks.experiments.running._result import Result, load_result

__all__ = [
    "ImageExperimentPlan",
    "JobFunction",
    "Result",
    "SeedFindings",
    "SeedJob",
    "experiment_job",
    "load_result",
    "plan_experiment",
    "run_experiment",
]
