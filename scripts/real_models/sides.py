"""Starts a worker on TensorFlow or on tfops, and holds it to that side."""

import contextlib
import importlib.metadata
import inspect
import os
import re
import subprocess
import sys
from typing import Any, Literal

from scripts.real_models import packages

Side = Literal["tensorflow", "tfops"]
_SIDE = "REAL_MODELS_SIDE"
_FOLDERS = {
    "tensorflow": "tensorflow",
    "tensorflow-cpu": "tensorflow",
    "tf-keras": "tf_keras",
}


def last_error(text: str) -> str:
    """The line of a traceback that names its exception, or else the last one."""
    lines = text.strip().splitlines() or ["no message"]
    named = [x for x in lines if re.match(r"[\w.<>]*(Error|Exception)\w*(:|$)", x)]
    return (named or lines)[-1].strip()[:300]


def launch(side: Side, module: str, *arguments: object) -> tuple[list[str], dict[str, Any]]:
    """The command that runs a module on one side, and the options for `subprocess`."""
    path = [str(packages.install()), str(packages.ROOT), os.environ.get("PYTHONPATH")]
    environment = os.environ | {
        _SIDE: side,
        "PYTHONPATH": os.pathsep.join(filter(None, path)),
        "PYTHONHASHSEED": "0",
        "TF_CPP_MIN_LOG_LEVEL": "3",
        "USE_TF": "1",  # transformers then leaves PyTorch alone.
    }
    if side == "tensorflow":
        environment["TF_USE_LEGACY_KERAS"] = "1"
    launcher = ["-m", "tfops", "run"] if side == "tfops" else []
    command = [sys.executable, *launcher, "-m", module, *map(str, arguments)]
    return command, {"cwd": packages.ROOT, "env": environment}


def run(
    side: Side, worker: str, *arguments: object, timeout: float, verbose: bool = False
) -> str | None:
    """Runs one of this package's modules in a new process. Returns its error, if any."""
    command, options = launch(side, f"{__package__}.{worker}", *arguments)
    try:
        child = subprocess.run(
            command,
            **options,
            timeout=timeout,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
    except subprocess.TimeoutExpired:
        return f"TimeoutError: no result in {timeout:g} s"
    if verbose:
        print(child.stderr, end="", file=sys.stderr)
    if not child.returncode:
        return None
    if child.returncode < 0:
        return f"Ended by signal {-child.returncode}"
    return last_error(child.stderr)


def _tensorflow_modules() -> list[str]:
    """The loaded modules whose files are TensorFlow's or Keras 2's own."""
    folders = []
    for distribution, folder in _FOLDERS.items():
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found = importlib.metadata.distribution(distribution).locate_file(folder)
            folders.append(os.path.abspath(found) + os.sep)
    # Any ordinary look-up would wake lazy modules.
    files = {
        name: inspect.getattr_static(module, "__file__", None)
        for name, module in list(sys.modules.items())
    }
    return [
        name
        for name, file in files.items()
        if isinstance(file, str) and os.path.abspath(file).startswith(tuple(folders))
    ]


def confirm() -> None:
    """A worker calls this before it writes a result, which counts only from the right side."""
    side, loaded = os.environ.get(_SIDE), _tensorflow_modules()
    if side == "tfops" and loaded:
        raise RuntimeError(f"TensorFlow itself was loaded: {', '.join(sorted(loaded)[:3])}")
    if side == "tensorflow" and not loaded:
        raise RuntimeError("The reference did not load TensorFlow.")
