"""The multi-view training step against autograd on explicit patches, memory, and the command."""

import sys
import tempfile

import torch
from _timing import process, report, seconds
from torch.nn.functional import cross_entropy

from collapsetheory import multiview as mv

EVALUATE = """
from collapsetheory import multiview as mv
networks = mv.initialise(mv.draw(mv.Setting(noise_norm=0)), 4, device="cpu")
mv.evaluate(networks, multi_view_tests={})
"""


def direct(setting, explicit, start, steps):
    """Train one model with autograd, and return its logits."""
    network = mv.PatchNetwork(setting, start.shape[-1])
    network.weight.data.copy_(start)

    def step():
        (gradient,) = torch.autograd.grad(
            cross_entropy(network(explicit.inputs), explicit.labels), network.weight
        )
        network.weight.data.sub_(gradient, alpha=setting.lr)

    each = seconds(step, steps)
    return each, network(explicit.inputs).detach()


def compare(name, setting, dimension, steps=3):
    data = mv.draw(setting)
    networks = mv.initialise(data, 16, device="cpu")
    fast = seconds(lambda: mv.descend_on(networks, steps=100), 2) / (100 * len(networks))
    same = dimension is None
    dimension = dimension or 2 * setting.classes + len(data)
    explicit = mv.patches(data, dimension, orthogonal_noise=same)
    start = torch.einsum("fkm,fd->kmd", networks.weights[0], explicit.features)
    if same:
        directions = explicit.noise / setting.noise_norm**2
        start += torch.einsum("nkm,nd->kmd", networks.noise[0], directions)
    slow, logits = direct(setting, explicit, start, steps)
    ours = mv.descend_on(networks[0], steps=steps).logits()[0]
    difference = (
        f"{(ours - logits).abs().max() / logits.abs().max():.0e}" if same else "other noise"
    )
    return [name, dimension, 1000 * slow, 1000 * fast, round(slow / fast), difference]


def main():
    # A child starts with its parent's peak memory, so these come before the large arrays.
    runs = {"import": ["-c", "import collapsetheory.multiview"]}
    for count in (10**4, 10**5, 10**6, 10**7):
        runs[f"evaluate 4 models on {count:,} samples"] = ["-c", EVALUATE.format(count)]
    with tempfile.TemporaryDirectory() as folder:
        command = ["multiview", "--device", "cpu", "--quiet", "--out", folder]
        runs["collapsetheory multiview"] = ["-m", "collapsetheory", *command]
        rows = [[name, *process(sys.executable, *arguments)] for name, arguments in runs.items()]
    report(["Process", "Seconds", "Peak MB"], rows)

    small = mv.Setting(classes=5, foreign=1, neurons=8, train_samples=100, view_patches=4, lr=30)
    rows = [
        compare("small", small, None, steps=30),
        compare("preset", mv.Setting(), None),
        compare("preset, few dimensions", mv.Setting(), 64),
    ]
    report(["Setting", "d", "Direct, ms a step", "Ours", "Ratio", "Relative difference"], rows)


if __name__ == "__main__":
    main()
