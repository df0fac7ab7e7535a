"""Whether a device can be trusted: each path that runs on one, held against the CPU."""

import platform
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from importlib.metadata import version

import numpy as np

from collapsetheory._core.errors import require

require("torch", "torch")

import torch  # noqa: E402
from torch import nn  # noqa: E402

from collapsetheory import measure, multiview, networks, solvers  # noqa: E402
from collapsetheory._core.arrays import FloatArray  # noqa: E402
from collapsetheory._core.devices import DeviceChoice, choose_device  # noqa: E402
from collapsetheory.solvers.discovery import relax  # noqa: E402
from collapsetheory.solvers.optimisers import OPTIMISERS  # noqa: E402
from collapsetheory.theory import DUFM, Construction  # noqa: E402
from collapsetheory.theory.families import SRG  # noqa: E402

__all__ = ["DeviceCheck", "check_device", "versions"]

# A few hundred steps amplify rounding to far less than these. TF32 errs by 3e-4 at once.
_FLOAT64 = 1e-9
_FLOAT32 = 1e-5
_MINIMUM = 1e-6  # two descents that part ways by rounding still end at one loss


@dataclass(frozen=True)
class DeviceCheck:
    """One path on a device, beside the CPU.

    Attributes:
        path: What was run.
        difference: The largest difference in its results, over the largest result. It is NaN if the
            device raised an error.
        tolerance: The most that rounding explains.
        cpu_seconds: The time on the CPU, first use included.
        device_seconds: The same on the device. These jobs are too small to show its speed.
        error: What the device raised, or "".
    """

    path: str
    difference: float
    tolerance: float
    cpu_seconds: float
    device_seconds: float
    error: str = ""

    @property
    def passed(self) -> bool:
        """Whether the device gave the CPU's results."""
        return self.difference <= self.tolerance


def check_device(device: DeviceChoice = None) -> Iterator[DeviceCheck]:
    """Run each path on the CPU and on a device, and yield the comparisons as they come.

    Examples:
        >>> next(check_device("cpu")).passed
        True
    """
    chosen = choose_device(device, needs_float64=False)
    for path, (compute, tolerance) in _PATHS.items():
        began = time.perf_counter()
        expected = compute(torch.device("cpu"))
        between = time.perf_counter()
        difference, error = np.nan, ""
        try:
            difference = np.abs(compute(chosen) - expected).max() / np.abs(expected).max()
        except Exception as failure:  # whatever a device raises is a finding
            error = f"{type(failure).__name__}: {failure}"
        seconds = (between - began, time.perf_counter() - between)
        yield DeviceCheck(path, float(difference), tolerance, *seconds, error)


def versions(device: DeviceChoice = None) -> dict[str, str]:
    """Return what a report on a device should name: the hardware, and each library's version.

    Examples:
        >>> versions("cpu")["device"]
        'cpu'
    """
    chosen = choose_device(device, needs_float64=False)
    found = {"device": str(chosen), "Python": platform.python_version(), "torch": torch.__version__}
    found |= {name: version(name) for name in ("collapsetheory", "numpy", "numba")}
    if chosen.type == "cuda":
        found["device"] += f" ({torch.cuda.get_device_name(chosen)})"
        found["CUDA"] = str(torch.version.cuda)
        found["cuDNN"] = str(torch.backends.cudnn.version())  # type: ignore[no-untyped-call]
    return found


def _all_weights(runs: solvers.Runs) -> FloatArray:
    return np.concatenate([x.ravel() for run in range(len(runs)) for x in runs.weights(run)])


def _optimisers(device: torch.device) -> FloatArray:
    p = DUFM(3, 4, [3, 1, 2, 4], 0.01, loss="cross-entropy", bias=True, nonnegative=True)
    batches = [
        solvers.train(
            p, 12, 2, 100, 0.02, optimiser=name, dtype="float64", records=2, device=device
        )
        for name in OPTIMISERS
    ]
    return np.concatenate([_all_weights(runs) for runs in batches])


def _other_layers(device: torch.device) -> FloatArray:
    p = DUFM(
        3, 4, 2, 0.01, activation="leaky-relu", residual=True, layer_norm=True, hidden_bias=True
    )
    return _all_weights(solvers.train(p, 9, 2, 50, 0.02, dtype="float64", records=2, device=device))


def _shortcut(device: torch.device) -> FloatArray:
    p = DUFM(3, 3, 4, 0.02, activation="linear")
    return _all_weights(
        solvers.train(p, 8, 3, 1400, 0.4, dtype="float64", records=2, device=device)
    )


def _single_precision(device: torch.device) -> FloatArray:
    p = DUFM(4, 10, 50, 0.004, activation="linear")  # no kink amplifies the rounding
    return _all_weights(solvers.train(p, 32, 4, 50, 0.2, records=2, device=device))


def _automatic(device: torch.device) -> FloatArray:
    return solvers.train(DUFM(1, 5, 3, 0.02), 8, 2, 1500, records=2, device=device).losses


def _search(device: torch.device) -> FloatArray:
    rng = np.random.default_rng(0)
    factors = Construction(DUFM(4, 6), [SRG(4).block(4)]).joined()
    start: list[FloatArray] = [x + 0.1 * rng.normal(size=x.shape) for x in factors]
    (end,) = relax(rng, [start], steps=50, lr=0.01, device=device, spare=1, dtype="float64")
    return np.concatenate([factor.ravel() for factor in end])


def _local_test(device: torch.device) -> FloatArray:
    p = DUFM(2, 3, 2, 0.01, activation="linear")
    start = solvers.train(p, 6, steps=0, device="cpu").weights(0)
    return np.array(solvers.local_minimum(p, start, starts=2, steps=100, device=device).decreases)


def _multiview(device: torch.device) -> FloatArray:
    setting = replace(multiview.Setting.preset("quick"), classes=5, train_samples=100)
    start = multiview.initialise(multiview.draw(setting), 2, device=device, dtype=torch.float64)
    return multiview.descend_on(start, steps=50).view_logits().cpu().numpy()


def _images_and_model() -> tuple[torch.Tensor, torch.Tensor, nn.Module]:
    """A smooth convolutional network, wide enough for cuDNN to want TF32, and its inputs."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        model = nn.Sequential(
            *(nn.Conv2d(16, 32, 3), nn.Tanh()),
            *(nn.Conv2d(32, 32, 3), nn.Tanh()),
            *(nn.Flatten(), nn.Linear(32 * 4 * 4, 4)),
        )
        return torch.randn(64, 16, 8, 8), torch.arange(64) % 4, model


def _measures(device: torch.device) -> FloatArray:
    images, labels, model = _images_and_model()
    found = measure.model_collapse(model.to(device), [(images, labels)], ["2"], spatial="flatten")
    return found["2"].means


def _image_loop(device: torch.device) -> FloatArray:
    images, labels, model = _images_and_model()
    schedule = networks.Schedule(steps=5, lr=0.1, batch=len(images))  # so no order is drawn
    networks.fit(model, (images, labels), schedule, device=device)
    return networks.outputs(model, images.to(device)).cpu().numpy()


_PATHS: dict[str, tuple[Callable[[torch.device], FloatArray], float]] = {
    "training, each optimiser": (_optimisers, _FLOAT64),
    "training, with other layers": (_other_layers, _FLOAT64),
    "training, with the shortcut": (_shortcut, _FLOAT64),
    "training, in float32": (_single_precision, _FLOAT32),
    "training, at an automatic rate": (_automatic, _MINIMUM),
    "the search": (_search, _FLOAT64),
    "the local test": (_local_test, _MINIMUM),
    "the multi-view model": (_multiview, _FLOAT64),
    "the measures of a model": (_measures, _FLOAT32),
    "the experiments' image loop": (_image_loop, _FLOAT32),
}
