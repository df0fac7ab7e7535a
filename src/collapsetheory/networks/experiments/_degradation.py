"""Deeper plain networks train worse, and deeper residual networks do not."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from collapsetheory.networks._evaluation import gradient_norms
from collapsetheory.networks._resnet import Depth, Shortcut, Width, resnet
from collapsetheory.networks.experiments.base import (
    Experiment,
    Findings,
    Trial,
    accuracy_on,
    colour,
    draw_band,
    draw_legend,
    registered,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLOUR_OF_KIND = {"plain": 1, "residual": 0}


@registered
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
    citation = "He et al., Deep Residual Learning for Image Recognition (2016), Figure 6"

    depths: tuple[Depth, ...] = (20, 56)
    width: Width = 16
    shortcut: Shortcut = "identity"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._replace("depths", tuple(sorted(set(self.depths))))

    @classmethod
    def presets(cls) -> Mapping[str, Self]:
        """Return the smallest size that shows the effect, and the published one."""
        quick = cls(
            per_class=1000, size=14, width=8, steps=800, batch=64, warmup=40, weight_decay=1e-4
        )
        paper = cls(
            dataset="cifar-10",
            depths=(20, 32, 44, 56),
            steps=64_000,
            decay="steps",
            weight_decay=1e-4,
            shift=4,
            mixed_precision=True,
        )
        return {"quick": quick, "paper": paper}

    def run(self, trial: Trial) -> None:
        """Train the plain networks, and then the residual ones."""
        for depth in self.depths:
            self._train(trial, f"plain-{depth}", depth, shortcut=None)
        for depth in self.depths:
            self._train(trial, f"residual-{depth}", depth, self.shortcut)

    def _train(self, trial: Trial, label: str, depth: int, shortcut: Shortcut | None) -> None:
        with trial.random("weights"):
            model = resnet(depth, shortcut, width=self.width, channels=trial.channels)
        model.to(trial.device)
        images, labels = trial.data.train.take(slice(self.batch))
        first_gradients = gradient_norms(model, images, labels)
        history = trial.train(label, model, trial.data.train)
        trial.scores[label] = {
            "training error %": 100 - accuracy_on(model, trial.data.train),
            "test error %": 100 - accuracy_on(model, trial.data.test),
        }
        trial.curves[label] = history | {
            "first gradients": first_gradients,
            "last gradients": gradient_norms(model, images, labels),
        }

    def draw(self, figure: "Figure", findings: Findings) -> None:
        """Draw the errors against depth, and the gradients before and after training."""
        errors, before, after = figure.subplots(1, 3)
        self._draw_errors(errors, findings)
        self._draw_gradients(before, findings, "first gradients", "gradient norm before training")
        self._draw_gradients(after, findings, "last gradients", "gradient norm after training")
        draw_legend(errors)
        draw_legend(before)

    def _draw_errors(self, axes: "Axes", findings: Findings) -> None:
        for kind, index in _COLOUR_OF_KIND.items():
            models = [f"{kind}-{depth}" for depth in self.depths]
            for part, style in {"training": "o-", "test": "s--"}.items():
                errors = findings.across(models, f"{part} error %")
                draw_band(axes, self.depths, errors, colour(index), f"{kind}, {part}", style)
        axes.set(xlabel="depth", ylabel="error %", xticks=self.depths, ylim=(0, None))

    def _draw_gradients(self, axes: "Axes", findings: Findings, curve: str, title: str) -> None:
        """Draw the shallowest and the deepest network of each kind."""
        styles = {min(self.depths): ":", max(self.depths): "-"}
        for kind, index in _COLOUR_OF_KIND.items():
            for depth, style in styles.items():
                model = f"{kind}-{depth}"
                norms = findings.curves[model][curve]
                draw_band(axes, range(1, depth), norms, colour(index), model, style)
        axes.set(xlabel="convolution", ylabel=title, yscale="log")
