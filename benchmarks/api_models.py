"""The measures, the models, the sweep, the plots and their commands, on a small and a large input.

``python benchmarks/api_models.py [PART ...]``, with parts from commands, features, models,
multiview, networks, noise, experiments, sweeps and plots. A time is that of a first call, so a
small one includes what the function imports. A plot is drawn and rendered as a PNG. Nothing is
downloaded.

measure.py times linear `similarity`, `svcca` and the pseudo-inverse `nc1`; multiview.py times
`descend_on`, `evaluate` and `PatchNetwork`; networks.py times `fit`.

Each part imports torch itself, since a child process's peak memory starts from its parent's.
"""

import argparse
import gzip
import hashlib
import io
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from _timing import process, report, seconds

import collapsetheory as ct
from collapsetheory import measure
from collapsetheory.sweep import grid, sweep

RANDOM = np.random.default_rng(0)
IDX_OF_BYTES = 0x800  # with the number of axes added, an IDX file's first number
IMAGE_CLASSES = 10


def by_name(calls):
    """Return partial calls under the names of their functions."""
    return {call.func.__name__: call for call in calls}


def render(figure):
    figure.savefig(io.BytesIO(), format="png")


def render_result(draw, result):
    """`result` is a cached call, which an earlier row has timed."""
    render(draw(result()))


def clustered_layers(N, width, K):
    """Return two layers of samples about random class means, their labels, and the means."""
    labels = np.arange(N) % K
    means = RANDOM.standard_normal((K, width), np.float32)
    first = means[labels] + RANDOM.standard_normal((N, width), np.float32)
    second = means[labels] + RANDOM.standard_normal((N, width), np.float32)
    return first, second, labels, means


def write_idx(path, array):
    header = np.array([IDX_OF_BYTES + array.ndim, *array.shape], ">u4")
    path.write_bytes(gzip.compress(header.tobytes() + array.astype("u1").tobytes(), 0))


def image_folder(folder, images):
    """Return a folder of IDX files, with random training images and a sixth as many for testing."""
    home = folder / f"images{images}"
    if not home.exists():
        home.mkdir()
        for part, count in {"train": images, "t10k": images // 6}.items():
            pixels = RANDOM.integers(256, size=(count, 28, 28), dtype="u1")
            write_idx(home / f"{part}-images-idx3-ubyte.gz", pixels)
            write_idx(home / f"{part}-labels-idx1-ubyte.gz", np.arange(count) % IMAGE_CLASSES)
    return home


def multiview_changes(K, N, members, steps):
    """Return the changes that give the multi-view setting a size."""
    return {
        "classes": K,
        "foreign": K / 5,
        "train_samples": N,
        "members": members,
        "pairs": 2,
        "steps": steps,
        "distill_steps": steps,
        "self_distill_steps": steps,
        "extra_steps": 0,
        "single_view_tests": N,
        "multi_view_tests": 10 * N,
    }


def write_inputs(folder, N, width, K, images):
    """Return a file of features, a file with a classifier, and a folder of images."""
    first, second, labels, means = clustered_layers(N, width, K)
    layers = folder / f"{N}.npz"
    classifier = folder / f"{N}.npy"
    np.savez(layers, X=first, Y=second, labels=labels)
    np.save(classifier, means)
    return layers, classifier, image_folder(folder, images)


def command_rows(folder, N, width, K, images, changes):
    """Return the time and memory of each command, at one size."""
    with ProcessPoolExecutor(1) as pool:  # keeps this process's peak memory low
        layers, classifier, data = pool.submit(write_inputs, folder, N, width, K, images).result()
    steps = changes["steps"] // 5
    settings = [f"--set={name}={value}" for name, value in changes.items()]
    experiment = ["experiment", "noise", "--seeds=1", f"--set=steps={steps}", "--data", data]
    lines = {
        f"measure --classifier --L --out, {N:,} × {width}": (
            ["measure", layers, "--classifier", classifier, "--L=4"]
        ),
        f"compare --method pwcca --out, {N:,} × {width}": ["compare", layers, "--method=pwcca"],
        f"multiview, {changes['train_samples']} samples, {changes['steps']} steps": (
            ["multiview", "--quiet", "--device=cpu", *settings]
        ),
        f"experiment noise, {images:,} images, {steps} steps": [*experiment, "--device=cpu"],
    }
    out = folder / f"out{N}"
    rows = []
    for name, line in lines.items():
        wall_time, memory = process(sys.executable, "-m", "collapsetheory", *line, "--out", out)
        rows.append((name, wall_time, memory))
    return rows


def time_commands(folder):
    few_views = multiview_changes(K=5, N=100, members=2, steps=10)
    many_views = multiview_changes(K=20, N=800, members=4, steps=250)
    small = command_rows(folder, N=100, width=16, K=5, images=600, changes=few_views)
    large = command_rows(folder, N=10_000, width=256, K=10, images=60_000, changes=many_views)
    rows = []
    for pair in zip(small, large, strict=True):
        rows.extend(pair)
    report(["command", "seconds", "peak MB"], rows)


# Each of the following parts returns its calls for one size, in the order in which they must run.


def features(folder, N, width, K):
    first, second, labels, W = clustered_layers(N, width, K)
    collapse = cache(partial(measure.collapse, {"X": first, "Y": second}, labels, weight=W))
    similarity = measure.similarity([first[:100, start::K] for start in range(K // 2)])
    calls = [
        partial(measure.class_means, first, labels),
        partial(measure.condition_number, first, labels),
        partial(measure.etf_distance, first, labels),
        partial(measure.frame_distance, first, labels),
        partial(measure.nc1, first, labels),
        partial(measure.cdnv, first, labels),
        partial(measure.nc3, first, labels, W),
        partial(measure.nc4, first, labels, W),
        partial(measure.closest_solution, first, labels, ct.DUFM(4, K, 1, 1e-9)),
        partial(measure.effective_rank, first),
        partial(measure.schatten_norm, first, 0.5),
        partial(measure.cka, first, second),
        partial(measure.cca, first, second),
        partial(measure.pwcca, first, second),
        partial(measure.canonical_correlations, first, second),
    ]
    rbf = partial(measure.cka, first[::5], second[::5], kernel="rbf")
    return by_name(calls) | {
        "cka, rbf, a fifth of the samples": rbf,
        "collapse, 2 layers": collapse,
        "Collapse.plot": lambda: render(collapse().plot()),
        "Similarity.plot, K/2 layers": lambda: render(similarity.plot()),
    }


def models(folder, images, depth):
    import torch

    from collapsetheory.networks import Split, resnet

    first = resnet(depth, width=8, channels=1)
    second = resnet(depth, width=8, channels=1)
    data = Split(torch.randn(images, 1, 14, 14), torch.arange(images) % IMAGE_CLASSES)
    loader = list(data.batches(250))

    def forward_pass():
        with torch.no_grad():
            for batch in loader:
                first.eval()(batch.images)

    calls = [
        partial(measure.model_collapse, first, loader),
        partial(measure.model_similarity, first, second, loader),
        partial(measure.checkpoint_similarity, first, [second.state_dict()], loader),
    ]
    return {"one forward pass, for scale": forward_pass} | by_name(calls)


def multiview(folder, K, N, members, steps):
    from collapsetheory import multiview
    from collapsetheory.plots.multiview import approach_to_limit, ensemble_size, learned_views

    setting = multiview.Setting(**multiview_changes(K, N, members, steps))
    data = multiview.draw(setting)
    start = multiview.initialise(data, members, device="cpu")
    logits = start.logits()
    targets = multiview.soft_labels(logits.mean(0), setting)
    result = cache(partial(multiview.run_experiment, setting, device="cpu"))

    def save_and_load():
        result().save(folder / "views.npz")
        multiview.Result.load(folder / "views.npz")

    calls = [
        partial(multiview.patches, data, 2 * K + N),
        partial(multiview.initialise, data, members, device="cpu"),
        partial(multiview.train, data, members, device="cpu"),
        partial(multiview.distill, data, targets, members, device="cpu"),
        partial(multiview.self_distill, start, targets),
        partial(start.hidden, data),
        partial(start.logits, data),
        partial(start.train_accuracy),
        partial(start.learned_views),
        partial(multiview.soft_labels, logits, setting),
        partial(multiview.smoothed_relu, logits, setting),
        partial(multiview.lottery_rate, members, setting),
        partial(multiview.implied_rate, RANDOM.random((N, K, 2)) < 0.5, setting),
        partial(multiview.rate_interval, RANDOM.random((members, N)), N),
        partial(multiview.gaussian_errors, setting, steps=steps // 5),
        partial(multiview.random_feature_errors, setting, steps=steps // 5),
    ]
    return {
        "draw, 100 times the samples": partial(multiview.draw, setting, 100 * N),
        **by_name(calls),
        "run_experiment": result,
        "Result.summary": lambda: result().summary(),
        "Result.save, load": save_and_load,
        "plot learned_views": partial(render_result, learned_views, result),
        "plot ensemble_size": partial(render_result, ensemble_size, result),
        "plot approach_to_limit": partial(render_result, approach_to_limit, result),
    }


def networks(folder, images, depth, batch, K):
    import torch

    from collapsetheory import networks
    from collapsetheory.networks.images import DATASETS

    home = image_folder(folder, images)
    sums = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in home.iterdir()}
    local_source = replace(DATASETS["mnist"], address="nowhere:", checksums=sums)

    def check_download():
        with patch.dict(DATASETS, mnist=local_source):
            networks.download("mnist", home)

    model = networks.resnet(depth, classes=K)
    heads = networks.ViewHeads(4 * K, K)
    inputs = torch.randn(batch, 3, 32, 32)
    labels = torch.arange(batch) % K
    teacher = torch.randn(batch, 4 * K)
    views = torch.randn(5, batch, 4 * K)
    logits = torch.randn(5, batch, K)
    calls = [
        partial(networks.load_images, "mnist", home),
        partial(networks.preset, "degradation", depths=[depth]),
        partial(networks.resnet, depth),
        partial(networks.outputs, model, inputs),
        partial(networks.classification_loss, model, inputs, labels),
        partial(networks.gradient_norms, model, inputs, labels),
        partial(networks.fgsm, model, inputs, labels, 0.1),
        partial(networks.accuracy, logits[0], labels),
        partial(networks.ViewHeads, 4 * K, K),
        partial(networks.soft_target, logits),
        partial(networks.tekap_target, logits[0]),
        partial(networks.angular_target, heads, teacher, logits[0]),
        partial(networks.distillation_loss, logits[0], labels, logits[1].softmax(1)),
        partial(networks.inter_angle_loss, teacher, views),
        partial(networks.intra_angle_loss, teacher, views),
        partial(networks.view_loss, heads, teacher, logits[0], labels),
        partial(networks.half_interval, logits.numpy()),
    ]
    return {"download, files already there": check_download} | by_name(calls)


def noise(folder, width, order, runs):
    import sympy
    import torch
    from torch import nn

    from collapsetheory import networks

    model = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, IMAGE_CLASSES))
    inputs = torch.randn(width, width)
    labels = torch.arange(width) % IMAGE_CLASSES
    linear = networks.LinearNoiseModel()
    logits = sympy.symbols(f"z:{order}")
    weights = sympy.symbols(f"w:{order}")
    loss = sympy.log(sum(sympy.exp(logit) for logit in logits)) - logits[0]
    calls = [
        partial(networks.attach_noise, model, "0", 1.0, inputs),
        partial(networks.loss_expansion, model, inputs, labels, torch.randn(width), order=order),
        partial(networks.detach_noise, model),
        partial(networks.expansion_term, order, loss, logits, weights, sympy.Symbol("e")),
        partial(linear.boundaries),
        partial(linear.simulate, np.geomspace(0.1, 100, width), runs=runs),
        partial(linear.simulated_boundaries, runs=runs),
    ]
    return by_name(calls) | {"NoiseNode": lambda: networks.NoiseNode(width, 1.0)(inputs)}


def experiments(folder, images, steps):
    from collapsetheory.networks import load_result, missing_views, preset, run_experiment
    from collapsetheory.plots.networks import plot_experiment

    home = image_folder(folder, images)
    small_settings = [
        preset("collapse", steps=steps, warmup=0, penalty_warmup=0),
        preset("degradation", steps=steps, warmup=0, depths=[8, 20], per_class=10),
        preset("noise", steps=steps),
        preset("distillation", steps=steps, warmup=0, members=2, rates=[0.1], per_class=10, size=7),
    ]
    calls = {}
    results = {}
    for settings in small_settings:
        result = cache(partial(run_experiment, settings, home, seeds=[0], device="cpu"))
        results[settings.name] = result
        calls[f"run_experiment, experiment_job: {settings.name}"] = result
        calls[f"plot_experiment: {settings.name}"] = partial(render_result, plot_experiment, result)

    def save_and_load():
        results["collapse"]().save(folder / "result.npz")
        load_result(folder / "result.npz")

    setting = {"members": 2, "extra_steps": 0, "distill_steps": 10 * steps}
    return calls | {
        "Result.table": lambda: results["collapse"]().table(),
        "Result.save, load_result": save_and_load,
        "missing_views": partial(
            missing_views, setting=setting, head_steps=steps, tests=images, device="cpu"
        ),
    }


def sweeps(folder, jobs):
    run = partial(sweep, dict, grid(job=range(jobs)), folder / f"jobs{jobs}", executor=2)
    return {
        "grid, the jobs squared": partial(grid, first=range(jobs), second=range(jobs)),
        "sweep, empty jobs": run,
        "sweep, all kept": run,
    }


def plots(folder, K, runs, batch):
    from collapsetheory.networks import LinearNoiseModel
    from collapsetheory.plots import atlas, networks, phase_map, training

    phases = ct.phase_map(range(3, 9), range(4, K**2))
    best = ct.best_map(phases)
    trained = ct.train(ct.DUFM(4, K), runs=runs, steps=50, device="cpu")
    solutions = [ct.best_known(ct.DUFM(L, K, 1, 1e-9)) for L in range(3, 3 + K // 5)]
    linear = LinearNoiseModel(batch=batch)
    return {
        "atlas.table, which has one size": lambda: render(atlas.table()),
        "atlas.geometries, K/5 solutions": lambda: render(atlas.geometries(solutions)),
        "phase_map.draw, to K² classes": lambda: render(phase_map.draw(phases, best)),
        "training.draw": lambda: render(training.draw(trained)),
        "networks.plot_phases": lambda: render(networks.plot_phases(linear)),
    }


# The arguments of each part, small and large.
SIZES = {
    features: ({"N": 100, "width": 16, "K": 5}, {"N": 20_000, "width": 512, "K": 40}),
    models: ({"images": 100, "depth": 8}, {"images": 5000, "depth": 20}),
    multiview: (
        {"K": 5, "N": 100, "members": 2, "steps": 10},
        {"K": 20, "N": 800, "members": 4, "steps": 250},
    ),
    networks: (
        {"images": 600, "depth": 8, "batch": 8, "K": 10},
        {"images": 60_000, "depth": 56, "batch": 64, "K": 100},
    ),
    noise: ({"width": 10, "order": 2, "runs": 50}, {"width": 1000, "order": 4, "runs": 1000}),
    experiments: ({"images": 600, "steps": 2}, {"images": 6000, "steps": 20}),
    sweeps: ({"jobs": 4}, {"jobs": 1000}),
    plots: ({"K": 5, "runs": 2, "batch": 32}, {"K": 30, "runs": 50, "batch": 128}),
}


def milliseconds(calls):
    return {name: 1000 * seconds(call, repeats=1) for name, call in calls.items()}


def time_part(part, folder):
    small_size, large_size = SIZES[part]
    small = milliseconds(part(folder, **small_size))
    large = milliseconds(part(folder, **large_size))
    sizes = [f"{name} {small_size[name]:,} / {large_size[name]:,}" for name in small_size]
    print(f"{part.__name__}: {', '.join(sizes)}")
    rows = [(name, small[name], large[name]) for name in small]
    report(["function", "small, ms", "large, ms"], rows)


def main():
    parts = {"commands": time_commands}
    for part in SIZES:
        parts[part.__name__] = partial(time_part, part)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="*", help="default: all")
    chosen = parser.parse_args().part or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"a part must be one of {', '.join(parts)}, got {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        for name, run in parts.items():
            if name in chosen:
                run(Path(scratch))


if __name__ == "__main__":
    main()
