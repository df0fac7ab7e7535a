"""The experiments by name. Presets, jobs, saved results and the command find them only here."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import TypeVar

from collapsetheory._core.checks import choice
from collapsetheory._core.errors import InputError
from collapsetheory.networks.experiments.base._experiment import Experiment

ExperimentClass = TypeVar("ExperimentClass", bound=type[Experiment])

EXPERIMENTS: dict[str, type[Experiment]] = {}


def registered(experiment: ExperimentClass) -> ExperimentClass:
    """Enter a class in `EXPERIMENTS`, under its `name`. Use it as a decorator."""
    holder = EXPERIMENTS.get(experiment.name, experiment)
    if holder.__qualname__ != experiment.__qualname__:  # a class may be defined again
        raise InputError(
            f"{experiment.__name__} needs a name of its own, "
            f"but {experiment.name!r} is that of {holder.__name__}"
        )
    EXPERIMENTS[experiment.name] = experiment
    return experiment


def experiment_named(name: str) -> type[Experiment]:
    """Return an experiment's class."""
    return EXPERIMENTS[choice("experiment", name, EXPERIMENTS)]


def preset(experiment: str, preset: str = "quick", /, **changes: object) -> Experiment:
    """Return an experiment's settings, for `run_experiment`.

    Args:
        experiment: Its name, such as "collapse", "degradation", "noise" or "distillation".
        preset: "quick" takes minutes on a CPU, on Fashion-MNIST. "paper" is for a GPU.
        **changes: New values for its fields.

    Examples:
        >>> preset("degradation", "paper", depths=[20, 110]).depths
        (20, 110)
    """
    presets = experiment_named(experiment).presets()
    values = asdict(presets[choice("preset", preset, presets)])
    for name in changes:
        choice(f"a setting of {experiment}", name, values)
    return settings_from(experiment, values | changes)


def settings_from(experiment: str, values: Mapping[str, object]) -> Experiment:
    """Undo `dataclasses.asdict`. No default stands in for a value that is missing."""
    kind = experiment_named(experiment)
    if not isinstance(values, Mapping):
        raise InputError(f"the settings must be a dictionary, got {type(values).__name__}")
    misfits = {field.name for field in fields(kind)}.symmetric_difference(values)
    if misfits:
        names = ", ".join(sorted(str(name) for name in misfits))
        raise InputError(f"the settings must be those of {experiment}, and differ in {names}")
    return kind(**values)  # type: ignore[arg-type]  # it checks each value itself
