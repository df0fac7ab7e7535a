"""What `torch.save` wrote is read if it is tensors, however they are nested."""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import torch

import collapsetheory as ct
from tests.cli.samples import COUNT, LABELS, NAMES, OTHER, X, noise, shows_cka, shows_nc1

x, other, y = map(torch.tensor, (X, OTHER, LABELS))


def batches(size):
    return list(zip(x.split(size), y.split(size), strict=True))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ({"x": x, "labels": y}, ""),
        ({"x": torch.nn.Parameter(x), "y": NAMES.tolist(), "epoch": 3, "scheduler": None}, ""),
        ({"x": x.to_sparse(), "target": list(y), "loss": torch.tensor(0.5)}, ""),
        ({"layers": {0: x, 1: other}, "labels": y}, "--layers layers.0"),
        ({"test": {"x": x, "y": y}}, "--labels test.y"),
        ({"x": list(x.split(10)), "labels": list(y.split(10))}, ""),
        ({"x": x.split(6), "labels": y.split(6)}, ""),
        ({"x": list(x.split(1)), "labels": y}, ""),
        ({"x": list(x), "labels": y}, ""),
        ({"x": X.tolist(), "labels": LABELS.tolist()}, ""),
        ({"x": list(x[:, None].expand(-1, 2, -1)), "labels": y}, "--spatial pool"),
        ({"hidden": (x, other), "labels": y}, "--layers hidden.0"),
        ({"hidden": [x, other[:, :3]], "labels": y}, "--layers hidden.0"),
        ({"hidden": [list(x.split(6)), list(other.split(6))], "y": y}, "--layers hidden.0"),
        ({"hidden": list(zip(x.split(6), other.split(6), strict=True)), "y": y}, ""),
        ([{"x": part, "label": labels} for part, labels in batches(6)], ""),
        ([{"x": row, "label": name} for row, name in zip(x, NAMES.tolist(), strict=True)], ""),
        ((x, y), "--labels 1"),
        (batches(10), "--labels 1"),
        ([list(batch) for batch in batches(6)], "--labels 1"),
        ({"x": x, "tokens": [x[:2], x[:3, :2]], "labels": y}, "--ignore tokens"),
        (x, "--labels y.pt"),
        (list(x.split(6)), "--labels y.pt"),
    ],
)
def test_ways_to_nest_features(content, options, run):
    torch.save(content, "a.pth")
    torch.save(list(y[:, None].split(6)), "y.pt")
    assert shows_nc1(run(f"measure a.pth {options}"))


def test_a_list_that_could_be_batches_or_layers_is_not_guessed(run, refusal):
    torch.save([x, other], "a.pt")
    np.save("x", X)
    np.save("both", np.vstack([OTHER, X]))
    assert "--lists batches" in refusal("compare x.npy a.pt")
    torch.save([{"x": part, "step": step} for step, part in enumerate(x.split(9))], "steps.pt")
    assert "--lists batches" in refusal("compare steps.pt --layers x --spatial pool")
    assert shows_cka(run("compare x.npy a.pt --lists layers"), X, OTHER)
    joined = run("compare both.npy a.pt --lists batches")
    assert shows_cka(joined, np.vstack([OTHER, X]), np.vstack([X, OTHER]))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_gives_what_the_tensor_does(dtype, run):
    labels = torch.arange(COUNT) % 12
    of_rank_2 = torch.tensor(noise(0, 2) @ noise(1, 20)[:2]).to(dtype)[labels]
    torch.save({"x": of_rank_2, "labels": labels}, "a.pt")
    expected = ct.measure.collapse({"x": of_rank_2}, labels, p=0.1, tolerance=1e-9)
    assert run("measure a.pt --p 0.1 --rank-tolerance 1e-9").out == f"{expected}\n"


@pytest.mark.parametrize("zipped", [True, False])
def test_tensors_that_were_saved_on_a_gpu(zipped, run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:7")
        torch.save({"x": x, "labels": y}, "a.pt", _use_new_zipfile_serialization=zipped)
    assert b"cuda:7" in Path("a.pt").read_bytes()
    assert shows_nc1(run("measure a.pt"))


def test_certify_reads_a_list_of_weights(run):
    weights = ct.srg(ct.DUFM(L=3, K=6)).weights()
    torch.save([torch.tensor(matrix) for matrix in weights], "w.pt")
    np.savez("w", *weights)
    line = "certify --L 3 --K 6 --weights"
    assert run(f"{line} w.pt").out == run(f"{line} w.npz").out


def endless():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (torch.nn.Linear(2, 2), "'torch.nn.modules.linear.Linear', and loading one could run"),
        (torch.nn.Linear(2, 2), "model.state_dict()"),
        (defaultdict(list, x=x), "plain dictionaries"),
        ({"x": X}, "torch.as_tensor"),
        ({"x": [x[:2], x[:3, :2]]}, "'x' must be batches of one shape but for their length"),
        ({"x": [x[0], x[1, :2]]}, "got (4,) and (2,)"),
        ({"x": x.to(torch.float8_e4m3fn)}, "16 bits or more"),
        ({"x": x.to("meta")}, "'x' must be a plain tensor"),
        ({"x": x, "digit": y}, "'digit' looks like classes"),
        ({"a.b": x, "a": {"b": x}}, "got 'a.b' twice"),
        ({"epoch": 3, "x": []}, "must hold features"),
        (endless(), "nested without end"),
    ],
)
def test_bad_content(content, message, refusal):
    torch.save(content, "a.pt")
    assert message in refusal("compare a.pt")


class MakesAFolder:
    def __reduce__(self):
        return Path.mkdir, (Path("made"),)


def test_no_code_runs_whatever_the_environment_says(refusal, monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    torch.save({"x": x, "extra": MakesAFolder()}, "a.pt")
    assert "weights_only=False" not in refusal("compare a.pt")
    assert not Path("made").exists()


def test_bad_files(refusal, monkeypatch):
    torch.save(x, "a.pt")
    np.savez("archive", x=X)
    Path("archive.npz").rename("archive.pt")
    Path("cut.pt").write_bytes(Path("a.pt").read_bytes()[:-30])
    Path("text.pt").write_text("1.5,2\n3,4\n")
    Path("empty.pt").touch()
    for name in ("archive", "cut", "text", "empty"):
        assert "must be a complete file of tensors" in refusal(f"compare {name}.pt")
    Path("a.ckpt").write_bytes(Path("a.pt").read_bytes())
    assert "the suffix .pt" in refusal("compare a.ckpt")
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "Install the 'torch' extra" in refusal("compare a.pt")
