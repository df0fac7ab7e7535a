"""Deep neural collapse against low rank, in the head of a ResNet."""

import math
from collections import OrderedDict
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from collapsetheory import atlas
from collapsetheory._core.checks import number, positive, whole
from collapsetheory.measure import model_collapse
from collapsetheory.networks._data import CLASSES, Split
from collapsetheory.networks._evaluation import accuracy, outputs
from collapsetheory.networks._experiment import Experiment, Trial
from collapsetheory.networks._resnet import MAX_WIDTH, blocks_per_stage, resnet
from collapsetheory.theory import DUFM, dnc, srg

# Blocks that start small give small features, whose penalty then does not swamp the first steps.
_BLOCK_SCALE = 0.2


@dataclass(frozen=True, kw_only=True)
class Collapse(Experiment):
    """A ResNet backbone under a ReLU head without biases, trained on the squared loss.

    "DUFM-like" training penalises the head's weights and the backbone's outputs, so its loss is the
    objective of `problem`. "ordinary" training decays every parameter by `weight_decay`.

    Source: Súkeník, Mondelli and Lampert, arXiv 2405.14468, Figure 2.

    Attributes:
        depth: Of the ResNet.
        width: Of the ResNet.
        head_layers: L.
        head_width: Units in the head's hidden layers.
        feature_decay: λ_H. Closed forms depend on it through `per_class` × λ_H.
        penalty_warmup: Steps over which the DUFM-like penalty rises from 0. At full strength from
            the start, it can merge classes for good before the backbone has told them apart.
        rank_tolerance: A rank counts the singular values above this share of the largest.
    """

    name = "collapse"
    per_class: int
    depth: int = 20
    width: int = 16
    head_layers: int = 4
    head_width: int = 64
    feature_decay: float
    penalty_warmup: int = 0
    rank_tolerance: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        self._keep(
            per_class=whole("per_class", self.per_class),
            depth=6 * blocks_per_stage(self.depth) + 2,
            width=whole("width", self.width, 1, MAX_WIDTH),
            head_layers=whole("head_layers", self.head_layers, 2, 12),
            head_width=whole("head_width", self.head_width, 1, 2**14),
            weight_decay=positive("weight_decay", self.weight_decay),
            feature_decay=positive("feature_decay", self.feature_decay),
            penalty_warmup=whole("penalty_warmup", self.penalty_warmup, 0),
            rank_tolerance=number("rank_tolerance", self.rank_tolerance, 0, 1),
        )

    @property
    def problem(self) -> DUFM:
        """The DUFM of which the head, with the backbone's outputs as H1, is a feasible point."""
        return DUFM(
            self.head_layers, CLASSES, self.per_class, self.weight_decay, self.feature_decay
        )

    @property
    def layers(self) -> list[str]:
        """The measured layers: the backbone's output H1, Z2 = W1 H1, H2 = ReLU(Z2), and so on."""
        return ["H1", *(f"{kind}{l}" for l in range(2, self.head_layers + 1) for kind in "ZH")]

    def network(self, channels: int) -> nn.Sequential:
        """Return an untrained network, whose children are ``backbone`` and ``head``."""
        sizes = [4 * self.width, *[self.head_width] * (self.head_layers - 1), CLASSES]
        head = nn.Sequential()
        for before, after in pairwise(sizes):
            head.extend([nn.Linear(before, after, bias=False), nn.ReLU()])
        backbone = resnet(self.depth, width=self.width, channels=channels)[:-1]
        for name, weight in backbone.named_parameters():
            if name.endswith("body.4.weight"):  # the scale of a block's last BatchNorm
                nn.init.constant_(weight, _BLOCK_SCALE)
        return nn.Sequential(OrderedDict(backbone=backbone, head=head[:-1]))

    def run(self, trial: Trial) -> None:
        train, _, test = trial.data
        regimes = {
            "DUFM-like": (self._dufm_loss, 0.0),
            "ordinary": (_squared_loss, self.weight_decay),
        }
        for label, (loss, decay) in regimes.items():
            model = trial.draw("weights", self.network, trial.channels)
            watch = partial(self._watch, train)
            history = trial.train(label, model, train, loss, watch=watch, weight_decay=decay)
            trial.curves[label] = history
            trial.scores[label] = {
                "DUFM loss": history["DUFM loss"][-1],
                "training accuracy %": accuracy(outputs(model, train.images), train.labels),
                "test accuracy %": accuracy(outputs(model, test.images), test.labels),
            }
            self._measure(trial, label, model)

    def references(self) -> dict[str, dict[str, float]]:
        solutions = {"DNC": dnc, "SRG": srg, "best known": atlas.best_known}
        return {name: {"DUFM loss": build(self.problem).loss} for name, build in solutions.items()}

    def _dufm_loss(self, model: nn.Sequential, images: Tensor, labels: Tensor) -> Tensor:
        steps = model.get_buffer("backbone.stem.1.num_batches_tracked")  # checkpoints keep it
        features = model[0](images)
        share = (steps / max(self.penalty_warmup, 1)).clamp(max=1)
        return _squared_loss(model[1], features, labels) + share * self._penalty(model, features)

    def _penalty(self, model: nn.Sequential, features: Tensor) -> Tensor:
        """The penalty of `problem`: exactly on the training set, and on average on a batch."""
        weights = sum(weight.square().sum() for weight in model[1].parameters())
        all_features = CLASSES * self.per_class * features.square().sum(1).mean()
        return (self.weight_decay * weights + self.feature_decay * all_features) / 2

    def _watch(self, train: Split, model: nn.Sequential) -> dict[str, float]:
        features = outputs(model[0], train.images)
        value = _squared_loss(model[1], features, train.labels) + self._penalty(model, features)
        return {"DUFM loss": value.item()}

    def _measure(self, trial: Trial, label: str, model: nn.Module) -> None:
        modules = ["backbone", *(f"head.{k}" for k in range(len(self.layers) - 1))]
        batches = list(zip(*(tensor.split(256) for tensor in trial.data.train), strict=True))
        found = model_collapse(model, batches, modules, tolerance=self.rank_tolerance)
        for name, module in zip(self.layers, modules, strict=True):
            layer = found[module]
            values = {"DNC1": layer.nc1, "rank": layer.rank, "effective rank": layer.effective_rank}
            trial.scores[f"{label}, {name}"] = {
                measure: math.nan if value is None else value for measure, value in values.items()
            }
            trial.curves[f"{label}, {name}"] = {"spectrum": layer.singular_values}


def _squared_loss(model: nn.Module, inputs: Tensor, labels: Tensor) -> Tensor:
    return (model(inputs) - functional.one_hot(labels, CLASSES)).square().sum(1).mean() / 2
