"""The command for a GPU machine, tried on whichever platform is here."""

import json
import sys

import jax
import pytest

from scripts import on_gpu
from support import run_python


@pytest.mark.heavy
def test_it_refuses_another_platform(tmp_path):
    done = run_python("-m", "scripts.on_gpu", "--platform=fpga", f"--out={tmp_path}", check=False)
    assert (done.returncode, [*tmp_path.iterdir()]) == (2, [])
    assert "not on a fpga" in done.stderr


@pytest.mark.heavy
def test_each_piece_adds_to_one_report(tmp_path, monkeypatch):
    platform = jax.default_backend()
    monkeypatch.setitem(on_gpu.TESTS, "tests-ops", ["tests/core/test_absent.py"])
    monkeypatch.setitem(on_gpu.TESTS, "tests-tf", ["tests/no_such_file.py"])
    for piece, status in {"tests-ops": 0, "tests-tf": 1}.items():
        options = [f"--pieces={piece}", f"--platform={platform}", f"--out={tmp_path}"]
        monkeypatch.setattr(sys, "argv", ["on_gpu", *options])
        assert on_gpu.main() == status
    monkeypatch.setattr(on_gpu, "_MOST_SECONDS", 0.01)
    assert on_gpu.run("steps", platform, tmp_path)["status"] is None
    report = json.loads((tmp_path / f"{platform}.json").read_text())
    assert [*report] == ["tests-ops", "tests-tf"]
    assert "passed" in report["tests-ops"]["last line"]
