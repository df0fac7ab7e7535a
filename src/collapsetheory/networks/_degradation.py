"""Deeper plain networks train worse, and deeper residual networks do not."""

from dataclasses import dataclass
from functools import partial
from itertools import product

from collapsetheory._core.checks import choice, whole
from collapsetheory.networks._evaluation import accuracy, gradient_norms, outputs
from collapsetheory.networks._experiment import Experiment, Trial, each
from collapsetheory.networks._resnet import MAX_WIDTH, blocks_per_stage, resnet


@dataclass(frozen=True, kw_only=True)
class Degradation(Experiment):
    """Training and test error against depth, and gradient norms by layer.

    Source: He et al., Deep Residual Learning for Image Recognition (2016), Figure 6.

    Attributes:
        depths: Each is trained as a plain and as a residual network.
        width: Channels of the first stage.
        shortcut: "identity" or "projection", for the residual networks.
    """

    name = "degradation"
    depths: tuple[int, ...] = (20, 56)
    width: int = 16
    shortcut: str = "identity"

    def __post_init__(self) -> None:
        super().__post_init__()
        depths = each("depths", self.depths, lambda _, depth: 6 * blocks_per_stage(depth) + 2)
        self._keep(
            depths=tuple(sorted(set(depths))),
            width=whole("width", self.width, 1, MAX_WIDTH),
            shortcut=choice("shortcut", self.shortcut, ("identity", "projection")),
        )

    def run(self, trial: Trial) -> None:
        train, _, test = trial.data
        batch = [tensor[: self.batch] for tensor in train]
        build = partial(resnet, width=self.width, channels=trial.channels)
        for shortcut, depth in product((None, self.shortcut), self.depths):
            label = f"{'residual' if shortcut else 'plain'}-{depth}"
            model = trial.draw("weights", build, depth, shortcut).to(trial.device)
            first = gradient_norms(model, *batch)
            history = trial.train(label, model, train)
            last = gradient_norms(model, *batch)
            trial.scores[label] = {
                "training error %": 100 - accuracy(outputs(model, train.images), train.labels),
                "test error %": 100 - accuracy(outputs(model, test.images), test.labels),
            }
            trial.curves[label] = {**history, "first gradients": first, "last gradients": last}
