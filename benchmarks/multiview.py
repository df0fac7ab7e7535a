"""The multi-view training step against autograd on explicit patches, memory, and the command."""

import argparse
import sys
import tempfile

import torch
from _timing import process, report, seconds
from torch.nn.functional import cross_entropy

from collapsetheory import multiview as mv

MODELS = 16  # that train as one batch
BATCH_STEPS = 100
SMALL = mv.Setting(classes=5, foreign=1, neurons=8, train_samples=100, view_patches=4, lr=30)
PAPER = mv.Setting.preset("paper")
LOW_DIMENSION = mv.Setting.preset("paper", dimension=256)
EVALUATION = """
from collapsetheory import multiview as mv
networks = mv.initialise(mv.draw(mv.Setting(noise_norm=0)), 4, device={device!r})
mv.evaluate(networks, multi_view_tests={count})
"""


def time_processes(device):
    """Report the time and the peak memory of whole programs."""
    programs = {"import": ["-c", "import collapsetheory.multiview"]}
    for count in (10**4, 10**5, 10**6, 10**7):
        code = EVALUATION.format(device=device, count=count)
        programs[f"evaluate 4 models on {count:,} samples"] = ["-c", code]
    with tempfile.TemporaryDirectory() as folder:
        command = ["multiview", "--device", device, "--quiet", "--out", folder]
        programs["collapsetheory multiview"] = ["-m", "collapsetheory", *command]
        rows = [[name, *process(sys.executable, *line)] for name, line in programs.items()]
    report(["Process", "Seconds", "Peak MB"], rows)


def train_directly(setting, explicit, start, steps):
    """Train one model with autograd. Return the seconds of a step, and the last logits."""
    network = mv.PatchNetwork(setting, start.shape[-1]).to(start.device)
    network.weight.data.copy_(start)

    def step():
        loss = cross_entropy(network(explicit.inputs), explicit.labels)
        (gradient,) = torch.autograd.grad(loss, network.weight)
        network.weight.data.sub_(gradient, alpha=setting.lr)
        if start.is_cuda:
            torch.cuda.synchronize()

    step_seconds = seconds(step, repeats=steps)
    return step_seconds, network(explicit.inputs).detach()


def compare_steps(setting, device, *, dimension=None, steps=3):
    """Return a row of the table. Without a `dimension` the two train the very same model."""
    data = mv.draw(setting)
    networks = mv.initialise(data, MODELS, device=device)
    batch_seconds = seconds(lambda: mv.descend_on(networks, steps=BATCH_STEPS), repeats=2)
    our_seconds = batch_seconds / (BATCH_STEPS * MODELS)

    is_same_model = dimension is None
    if is_same_model:
        dimension = setting.feature_count + len(data)
    explicit = mv.patches(data, dimension, orthogonal_noise=is_same_model, device=device)
    start = torch.einsum("fkm,fd->kmd", networks.weights[0], explicit.features)
    if is_same_model:
        directions = explicit.noise / setting.noise_norm**2
        start += torch.einsum("nkm,nd->kmd", networks.noise[0], directions)
    direct_seconds, logits = train_directly(setting, explicit, start, steps)

    difference = "other noise"
    if is_same_model:
        ours = mv.descend_on(networks[0], steps=steps).logits()[0]
        difference = f"{(ours - logits).abs().max() / logits.abs().max():.0e}"
    ratio = round(direct_seconds / our_seconds)
    return [dimension, 1000 * direct_seconds, 1000 * our_seconds, ratio, difference]


def compare_finite_steps(setting, device, *, models, steps):
    """Return a row of the table. Autograd trains the same batch, on patches without padding.

    These are the first steps, in which no neuron is held back. Our time includes the set-up.
    """
    start = mv.initialise(mv.draw(setting), models, device=device)
    our_seconds = seconds(lambda: mv.descend_on(start, steps=BATCH_STEPS), repeats=1) / BATCH_STEPS

    explicit = mv.patches(start.data[0], device=device)
    owners, slots = explicit.inputs.any(-1).nonzero(as_tuple=True)
    rows = explicit.inputs[owners, slots]
    weight = start.vectors().movedim(1, 0).contiguous().requires_grad_()
    labels = explicit.labels.repeat_interleave(models)

    def logits():
        inputs = (rows @ weight.flatten(1)).unflatten(1, weight.shape[1:])
        by_patch = mv.smoothed_relu(inputs, setting)
        by_sample = rows.new_zeros(setting.train_samples, models, setting.classes)
        return by_sample.index_add(0, owners, by_patch.sum(-1))

    def step():
        loss = models * cross_entropy(logits().flatten(0, 1), labels)
        (gradient,) = torch.autograd.grad(loss, weight)
        weight.data.sub_(gradient, alpha=setting.lr)
        if weight.is_cuda:
            torch.cuda.synchronize()

    direct_seconds = seconds(step, repeats=steps)
    theirs = logits().detach().transpose(0, 1)
    ours = mv.descend_on(start, steps=steps).logits()
    difference = f"{(ours - theirs).abs().max() / theirs.abs().max():.0e}"
    milliseconds = [1000 * each / models for each in (direct_seconds, our_seconds)]
    return [setting.dimension, *milliseconds, round(direct_seconds / our_seconds, 1), difference]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    time_processes(device)  # first, since a child starts with its parent's peak memory
    rows = [
        ["small", *compare_steps(SMALL, device, steps=30)],
        ["preset", *compare_steps(mv.Setting(), device)],
        ["preset, few dimensions", *compare_steps(mv.Setting(), device, dimension=64)],
        ["paper", *compare_finite_steps(PAPER, device, models=2, steps=4)],
        ["paper, few dimensions", *compare_finite_steps(LOW_DIMENSION, device, models=2, steps=8)],
    ]
    report(["Setting", "d", "Direct, ms a step", "Ours", "Ratio", "Relative difference"], rows)


if __name__ == "__main__":
    main()
