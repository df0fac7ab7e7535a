"""The check of a device, and the stand-in beside a real GPU."""

import os
import subprocess
import sys
from pathlib import Path

import torch

from collapsetheory import diagnostics
from collapsetheory.cli import main
from tests.conftest import has_cuda

ROUNDED = {torch.ops.aten.bmm, torch.ops.aten.convolution}


def test_a_sound_device_passes_every_path(device, capsys):
    assert main(["check-device", "--device", device]) == 0, capsys.readouterr().out
    printed = capsys.readouterr().out
    assert printed.count(" ok") == len(diagnostics._PATHS) and torch.__version__ in printed


def test_a_device_that_rounds_its_products_fails(standin, monkeypatch, capsys):
    monkeypatch.setattr("tests.standin.rules.uses_tf32", lambda op: op.overloadpacket in ROUNDED)
    in_float32 = {path: x for path, x in diagnostics._PATHS.items() if x[1] == diagnostics._FLOAT32}
    monkeypatch.setattr(diagnostics, "_PATHS", in_float32)
    assert main(["check-device", "--device", standin.name]) == 1
    assert capsys.readouterr().out.count("FAILS") == len(in_float32) == 3


def test_an_error_on_the_device_is_a_finding(standin, capsys):
    standin.has_float64 = False
    assert main(["check-device", "--device", standin.name]) == 1
    assert "each optimiser: InputError: this needs a device with float64" in capsys.readouterr().out


def test_without_a_gpu_there_is_nothing_to_check(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert main(["check-device"]) == 2
    assert "no CUDA GPU" in capsys.readouterr().err


if has_cuda():

    def test_the_device_tests_pass_on_the_stand_in_too():
        command = [sys.executable, "-m", "pytest", "-q", "-m", "device"]
        hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        subprocess.run(command, cwd=Path(__file__).parent.parent, env=hidden, check=True)
