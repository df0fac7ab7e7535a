"""The measures, the models, the sweep, the plots and their commands, on a small and a large input.

``python benchmarks/api_models.py [PART ...]``, with parts from commands, features, models,
multiview, networks, noise, experiments, sweeps and plots. A time is that of a first call, so a
small one includes what the function imports. A plot is drawn and rendered as a PNG. Nothing is
downloaded.

measure.py times linear `similarity`, `svcca` and the pseudo-inverse `nc1`; multiview.py times
`descend_on`, `evaluate` and `PatchNetwork`; networks.py times `fit`.
"""

import argparse
import gzip
import hashlib
import io
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from _timing import process, report, seconds

import collapsetheory as ct
from collapsetheory import measure
from collapsetheory.sweep import grid, sweep

# Each part imports torch itself, since a child's peak memory starts from its parent's.
RNG = np.random.default_rng(0)


def calls(functions, *arguments, **options):
    return {f.__name__: partial(f, *arguments, **options) for f in functions}


def rendered(draw, result=None):
    """A call that draws and renders a figure, of what `result` returns if it is given."""
    return lambda: (draw(result()) if result else draw()).savefig(io.BytesIO(), format="png")


def classes(n, d, K):
    """Two layers of samples about random class means, their labels, and the means."""
    labels, means = np.arange(n) % K, RNG.standard_normal((K, d), np.float32)
    X, Y = (means[labels] + RNG.standard_normal((n, d), np.float32) for _ in range(2))
    return X, Y, labels, means


def images(folder, n):
    """A folder of IDX files with n random training images, and a sixth as many for testing."""
    home = folder / f"images{n}"
    if not home.exists():
        home.mkdir()
        for stem, count in (("train", n), ("t10k", n // 6)):
            pixels, labels = RNG.integers(256, size=(count, 28, 28), dtype="u1"), np.arange(count)
            for name, x in (("images-idx3", pixels), ("labels-idx1", labels % 10)):
                header = np.array([0x800 + x.ndim, *x.shape], ">u4").tobytes()
                content = gzip.compress(header + x.astype("u1").tobytes(), 0)
                (home / f"{stem}-{name}-ubyte.gz").write_bytes(content)
    return home


def views(K, n, models, steps):
    """Changes to the multi-view setting."""
    sizes = {"classes": K, "foreign": K / 5, "train_samples": n, "members": models, "pairs": 2}
    lengths = dict.fromkeys(("steps", "distill_steps", "self_distill_steps"), steps)
    return sizes | lengths | {"extra_steps": 0, "single_view_tests": n, "multi_view_tests": 10 * n}


def saved(folder, n, d, K, pictures):
    X, Y, labels, means = classes(n, d, K)
    file, weight = folder / f"{n}.npz", folder / f"{n}.npy"
    np.savez(file, X=X, Y=Y, labels=labels)
    np.save(weight, means)
    return file, weight, images(folder, pictures)


def commands(folder):
    def lines(n, d, K, pictures, setting):
        with ProcessPoolExecutor(1) as pool:  # keeps this process's peak memory low
            file, weight, data = pool.submit(saved, folder, n, d, K, pictures).result()
        out = folder / f"out{n}"
        changes = [f"--set={name}={value}" for name, value in views(*setting).items()]
        noise = ["experiment", "noise", "--seeds=1", f"--set=steps={setting[-1] // 5}"]
        cases = {
            f"measure --classifier --L --out, {n:,} × {d}": (
                ["measure", file, "--classifier", weight, "--L=4"]
            ),
            f"compare --method pwcca --out, {n:,} × {d}": ["compare", file, "--method=pwcca"],
            f"multiview, {setting[1]} samples, {setting[-1]} steps": (
                ["multiview", "--quiet", "--device=cpu", *changes]
            ),
            f"experiment noise, {pictures:,} images, {setting[-1] // 5} steps": (
                [*noise, "--device=cpu", "--data", data]
            ),
        }
        python = (sys.executable, "-m", "collapsetheory")
        return [(name, *process(*python, *line, "--out", out)) for name, line in cases.items()]

    small = lines(100, 16, 5, 600, (5, 100, 2, 10))
    large = lines(10_000, 256, 10, 60_000, (20, 800, 4, 250))
    rows = [row for pair in zip(small, large, strict=True) for row in pair]
    report(["command", "seconds", "peak MB"], rows)


def features(folder, n, d, K):
    m, (X, Y, labels, W) = measure, classes(n, d, K)
    of_means = (m.class_means, m.condition_number, m.etf_distance, m.frame_distance)
    collapse = cache(partial(m.collapse, {"X": X, "Y": Y}, labels, weight=W))
    similarity = m.similarity([X[:100, i::K] for i in range(K // 2)])
    return {
        **calls((*of_means, m.nc1, m.cdnv), X, labels),
        **calls((m.nc3, m.nc4), X, labels, W),
        **calls([m.closest_solution], X, labels, ct.DUFM(4, K, 1, 1e-9)),
        **calls([m.effective_rank], X),
        **calls([m.schatten_norm], X, 0.5),
        **calls((m.cka, m.cca, m.pwcca, m.canonical_correlations), X, Y),
        "cka, rbf, a fifth of the samples": partial(m.cka, X[::5], Y[::5], kernel="rbf"),
        "collapse, 2 layers": collapse,
        "Collapse.plot": rendered(m.Collapse.plot, collapse),
        "Similarity.plot, K/2 layers": rendered(similarity.plot),
    }


def models(folder, n, depth):
    import torch

    from collapsetheory.networks import resnet

    first, second = (resnet(depth, width=8, channels=1) for _ in range(2))
    x, labels = torch.randn(n, 1, 14, 14), torch.arange(n) % 10
    loader = list(zip(x.split(250), labels.split(250), strict=True))
    return {
        "one forward pass, for scale": torch.no_grad()(
            lambda: [first.eval()(x) for x, _ in loader]
        ),
        **calls([measure.model_collapse], first, loader),
        **calls([measure.model_similarity], first, second, loader),
        **calls([measure.checkpoint_similarity], first, [second.state_dict()], loader),
    }


def multiview(folder, K, n, count, steps):
    from collapsetheory import multiview as mv
    from collapsetheory.plots import multiview as plot

    s, file = mv.Setting(**views(K, n, count, steps)), folder / "views.npz"
    data = mv.draw(s)
    start = mv.initialise(data, count, device="cpu")
    logits, learned = start.logits(), RNG.random((n, K, 2)) < 0.5
    targets = mv.soft_labels(logits.mean(0), s)
    result = cache(partial(mv.run_experiment, s, device="cpu"))
    figures = (plot.learned_views, plot.ensemble_size, plot.approach_to_limit)
    return {
        "draw, 100 times the samples": partial(mv.draw, s, 100 * n),
        **calls([mv.patches], data, 2 * K + n),
        **calls((mv.initialise, mv.train), data, count, device="cpu"),
        **calls([mv.distill], data, targets, count, device="cpu"),
        **calls([mv.self_distill], start, targets),
        **calls((start.hidden, start.logits), data),
        **calls((start.train_accuracy, start.learned_views)),
        **calls((mv.soft_labels, mv.smoothed_relu), logits, s),
        **calls([mv.lottery_rate], count, s),
        **calls([mv.implied_rate], learned, s),
        **calls([mv.rate_interval], RNG.random((count, n)), n),
        **calls((mv.gaussian_errors, mv.random_feature_errors), s, steps=steps // 5),
        "run_experiment": result,
        "Result.summary": lambda: result().summary(),
        "Result.save, load": lambda: (result().save(file), mv.Result.load(file)),
        **{f"plot {f.__name__}": rendered(f, result) for f in figures},
    }


def networks(folder, pictures, depth, batch, K):
    import torch

    from collapsetheory import networks as nw
    from collapsetheory.networks._data import SOURCES

    home, source = images(folder, pictures), SOURCES["mnist"]
    sums = tuple(hashlib.sha256((home / name).read_bytes()).hexdigest() for name in source.files)
    kept = patch.dict(SOURCES, mnist=source._replace(address="nowhere:", sha256=sums))
    model, heads = nw.resnet(depth, classes=K), nw.ViewHeads(4 * K, K)
    x, y = torch.randn(batch, 3, 32, 32), torch.arange(batch) % K
    h, several, z = (torch.randn(n, batch, K * k) for n, k in ((1, 4), (5, 4), (5, 1)))
    return {
        "download, files already there": kept(lambda: nw.download("mnist", home)),
        **calls([nw.load_images], "mnist", home),
        **calls([nw.preset], "degradation", depths=[depth]),
        **calls([nw.resnet], depth),
        **calls([nw.outputs], model, x),
        **calls((nw.classification_loss, nw.gradient_norms), model, x, y),
        **calls([nw.fgsm], model, x, y, 0.1),
        **calls([nw.accuracy], z[0], y),
        **calls([nw.ViewHeads], 4 * K, K),
        **calls([nw.soft_target], z),
        **calls([nw.tekap_target], z[0]),
        **calls([nw.angular_target], heads, h[0], z[0]),
        **calls([nw.distillation_loss], z[0], y, z[1].softmax(1)),
        **calls((nw.inter_angle_loss, nw.intra_angle_loss), h[0], several),
        **calls([nw.view_loss], heads, h[0], z[0], y),
        **calls([nw.half_interval], z.numpy()),
    }


def noise(folder, width, order, runs):
    import sympy
    import torch
    from torch import nn

    from collapsetheory import networks as nw

    model = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 10))
    x, y, linear = torch.randn(width, width), torch.arange(width) % 10, nw.LinearNoiseModel()
    z, w = sympy.symbols(f"z:{order}"), sympy.symbols(f"w:{order}")
    loss = sympy.log(sum(map(sympy.exp, z))) - z[0]
    return {
        **calls([nw.attach_noise], model, "0", 1.0, x),
        "NoiseNode": lambda: nw.NoiseNode(width, 1.0)(x),
        **calls([nw.loss_expansion], model, x, y, torch.randn(width), order=order),
        **calls([nw.detach_noise], model),
        **calls([nw.expansion_term], order, loss, z, w, sympy.Symbol("e")),
        **calls([linear.boundaries]),
        **calls([linear.simulate], np.geomspace(0.1, 100, width), runs=runs),
        **calls([linear.simulated_boundaries], runs=runs),
    }


def experiments(folder, pictures, steps):
    from collapsetheory import networks as nw
    from collapsetheory.plots.networks import plot_experiment

    home, file, cases, results = images(folder, pictures), folder / "result.npz", {}, {}
    changes = {
        "collapse": {"warmup": 0, "penalty_warmup": 0},
        "degradation": {"warmup": 0, "depths": [8, 20], "per_class": 10},
        "noise": {},
        "distillation": {"warmup": 0, "members": 2, "rates": [0.1], "per_class": 10, "size": 7},
    }
    for name, more in changes.items():
        settings = nw.preset(name, steps=steps, **more)
        results[name] = cache(partial(nw.run_experiment, settings, home, seeds=[0], device="cpu"))
        cases[f"run_experiment, experiment_job: {name}"] = results[name]
        cases[f"plot_experiment: {name}"] = rendered(plot_experiment, results[name])
    setting = {"members": 2, "extra_steps": 0, "distill_steps": 10 * steps}
    return cases | {
        "Result.table": lambda: results["collapse"]().table(),
        "Result.save, load_result": lambda: (
            results["collapse"]().save(file),
            nw.load_result(file),
        ),
        **calls(
            [nw.missing_views], setting=setting, head_steps=steps, tests=pictures, device="cpu"
        ),
    }


def sweeps(folder, count):
    run = partial(sweep, dict, grid(job=range(count)), folder / f"jobs{count}", executor=2)
    return {
        "grid, the jobs squared": partial(grid, a=range(count), b=range(count)),
        "sweep, empty jobs": run,
        "sweep, all kept": run,
    }


def plots(folder, K, runs, batch):
    from collapsetheory.networks import LinearNoiseModel
    from collapsetheory.plots import atlas, networks, phase_map, training

    phases = ct.phase_map(range(3, 9), range(4, K**2))
    trained = ct.train(ct.DUFM(4, K), runs=runs, steps=50, device="cpu")
    solutions = [ct.best_known(ct.DUFM(L, K, 1, 1e-9)) for L in range(3, 3 + K // 5)]
    figures = {
        "atlas.table, which has one size": atlas.table,
        "atlas.geometries, K/5 solutions": partial(atlas.geometries, solutions),
        "phase_map.draw, to K² classes": partial(phase_map.draw, phases, ct.best_map(phases)),
        "training.draw": partial(training.draw, trained),
        "networks.plot_phases": partial(networks.plot_phases, LinearNoiseModel(batch=batch)),
    }
    return {name: rendered(draw) for name, draw in figures.items()}


# A part returns its calls, in order, for one size. Here are its inputs, small and large.
SIZES = {
    features: ("{:,} × {}, K = {}", (100, 16, 5), (20_000, 512, 40)),
    models: ("{:,} images, ResNet-{}", (100, 8), (5000, 20)),
    multiview: ("{} classes, {} samples, {} models, {} steps", (5, 100, 2, 10), (20, 800, 4, 250)),
    networks: (
        "{:,} images, ResNet-{}, batch {}, {} classes",
        (600, 8, 8, 10),
        (60_000, 56, 64, 100),
    ),
    noise: ("width {:,}, order {}, {:,} runs", (10, 2, 50), (1000, 4, 1000)),
    experiments: ("{:,} images, {} steps", (600, 2), (6000, 20)),
    sweeps: ("{:,} jobs", (4,), (1000,)),
    plots: ("K = {}, {} runs, batch {}", (5, 2, 32), (30, 50, 128)),
}


def functions(part, folder):
    label, *sizes = SIZES[part]
    small, large = (
        {name: 1e3 * seconds(call, 1) for name, call in part(folder, *size).items()}
        for size in sizes
    )
    print(f"{part.__name__}: " + " / ".join(label.format(*size) for size in sizes))
    report(["function", "small, ms", "large, ms"], [(x, small[x], large[x]) for x in small])


if __name__ == "__main__":
    parts = {"commands": commands} | {part.__name__: partial(functions, part) for part in SIZES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="*", help="default: all")
    chosen = parser.parse_args().part or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"a part must be one of {', '.join(parts)}, got {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        for name, run in parts.items():
            if name in chosen:
                run(Path(scratch))
