"""Training all the networks of an experiment, for several data seeds as one batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from torch import Tensor

from collapsetheory.multiview.data._samples import draw
from collapsetheory.multiview.experiment._plan import ExperimentPlan
from collapsetheory.multiview.model._networks import Networks
from collapsetheory.multiview.training._learners import distill, self_distill, train
from collapsetheory.multiview.training._soft_labels import soft_labels

_COARSER_SCALES = (3, 9, 27)  # multiples of σ₀ that show the approach to the limit
_MOST_COARSE_MODELS = 8  # at each of those


@dataclass(frozen=True, eq=False)
class Cohort:
    """The networks that were trained on one data seed.

    Attributes:
        seed: The data seed.
        members: The models trained on labels. Together they are the ensemble.
        ensemble_logits: Their mean logits on the training set.
        students: The new models that the ensemble taught.
        self_distilled: The members that another member taught.
        coarse: Models trained on labels from larger initial weights, a batch for each scale.
    """

    seed: int
    members: Networks
    ensemble_logits: Annotated[Tensor, "sample", "class"]
    students: Networks
    self_distilled: Networks
    coarse: list[Networks]


def train_cohorts(plan: ExperimentPlan, seeds: Sequence[int], *, progress: bool) -> list[Cohort]:
    """Return one cohort for each of these seeds."""
    setting = plan.setting
    data = [draw(setting, seed=seed) for seed in seeds]
    members = train(data, setting.members, device=plan.device, progress=progress)
    logits = members.logits()

    ensemble_logits = logits.view(len(seeds), setting.members, *logits.shape[1:]).mean(1)
    targets = soft_labels(ensemble_logits, setting).repeat_interleave(setting.students, 0)
    students = distill(data, targets, setting.students, device=plan.device, progress=progress)

    first_members = range(0, len(members), setting.members)  # of each seed, in the batch
    taught = [first + student for first in first_members for student, _ in plan.pairs]
    teachers = [first + teacher for first in first_members for _, teacher in plan.pairs]
    targets = soft_labels(logits[teachers], setting)
    self_distilled = self_distill(members[taught], targets, progress=progress)

    coarse = [_train_coarse(plan, seeds, factor) for factor in _COARSER_SCALES]

    def share(networks: Networks, place: int) -> Networks:
        size = len(networks) // len(seeds)
        return networks[place * size : (place + 1) * size]

    return [
        Cohort(
            seed=seed,
            members=share(members, place),
            ensemble_logits=ensemble_logits[place],
            students=share(students, place),
            self_distilled=share(self_distilled, place),
            coarse=[share(networks, place) for networks in coarse],
        )
        for place, seed in enumerate(seeds)
    ]


def _train_coarse(plan: ExperimentPlan, seeds: Sequence[int], factor: int) -> Networks:
    """Train single models from larger initial weights. They need proportionally fewer steps."""
    setting = plan.setting
    coarse = replace(setting, init_scale=factor * setting.init_scale, steps=setting.steps // factor)
    data = [draw(coarse, seed=seed) for seed in seeds]
    return train(data, min(setting.members, _MOST_COARSE_MODELS), device=plan.device)
