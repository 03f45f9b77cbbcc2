"""Compares whole models on tfops with the same models on TensorFlow."""

import collections
import contextlib
import importlib
import inspect
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from scripts.real_models import case, model_worker, packages, sides

TOLERANCES = {"output": 1e-4, "state": 1e-4, "gradient": 1e-3}
# A gradient that is zero on paper, such as that of a bias before a batch norm, is all rounding.
# So none is measured against less than this share of the model's largest.
GRADIENT_FLOOR = 1e-3
TIMEOUT = 300
# One for each way to hold variables: `get_variable`, `tf.Module` and Keras.
SMALL = ["openai_gpt2", "sonnet_lstm", "transformers_gpt2"]


class Verdict(NamedTuple):
    status: Literal["match", "raises", "WRONG VALUE"]
    detail: str


def entries(held_out: bool = False) -> dict[str, Callable[[], case.Case]]:
    module = importlib.import_module(f"{__package__}.{'held_out' if held_out else 'models'}")
    return {
        name: function
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and not name.startswith("_")
    }


def _reference(entry: Callable[[], case.Case], verbose: bool) -> Path:
    """The folder with TensorFlow's weights and results."""
    name = entry.__name__
    folder = packages.cached(name, *map(inspect.getsource, [entry, case, model_worker]))
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=packages.CACHE) as temporary:
            new = Path(temporary, name)
            new.mkdir()
            arguments = entry.__module__, name, new, new, "--record"
            error = sides.run(
                "tensorflow", "model_worker", *arguments, timeout=TIMEOUT, verbose=verbose
            )
            if error:
                raise RuntimeError(f"{name} fails on TensorFlow itself: {error}")
            with contextlib.suppress(OSError):  # Another process may have been quicker.
                new.rename(folder)
    return folder


def _errors(expected: Path, found: Path) -> Iterator[tuple[str, float, str]]:
    """For each array: its kind, its error relative to its largest magnitude, and a description."""
    theirs, ours = dict(np.load(expected)), dict(np.load(found))
    largest = max(abs(x).max() for key, x in theirs.items() if key.startswith("gradient"))
    names = json.loads(expected.with_name("names.json").read_text())
    owners = {"gradient": names["trainable"], "state": names["state"]}
    for key in theirs | ours:
        (kind, index), want, got = key.split(), theirs.get(key), ours.get(key)
        label = f"{found.stem} {key}" + (f" ({owners[kind][int(index)]})" if kind in owners else "")
        # Without x64, JAX keeps a 64-bit counter in 32 bits.
        forms = [None if x is None else (x.dtype.kind, x.shape) for x in (got, want)]
        if forms[0] != forms[1]:
            yield kind, np.inf, f"{label} is {forms[0]} for TensorFlow's {forms[1]}"
            continue
        floor = GRADIENT_FLOOR * largest if kind == "gradient" else 1e-30
        error = abs(got.astype(float) - want).max(initial=0) / abs(want * 1.0).max(initial=floor)
        error = np.inf if np.isnan(error) else error
        yield kind, error, f"{label} is off by {error:.1e}"


def check(
    name: str,
    *,
    held_out: bool = False,
    side: sides.Side = "tfops",
    nudge: float = 0.0,
    verbose: bool = False,
) -> Verdict:
    """Runs a model from TensorFlow's weights, with a relative noise of `nudge` in them.

    A wrong eager value counts as wrong even if `tf.function` goes on to raise.
    """
    entry = entries(held_out)[name]
    reference = _reference(entry, verbose)
    with tempfile.TemporaryDirectory() as results:
        arguments = entry.__module__, name, reference, results, f"--nudge={nudge}"
        raised = sides.run(side, "model_worker", *arguments, timeout=TIMEOUT, verbose=verbose)
        files = [Path(results, f"{mode}.npz") for mode in ["eager", "function"]]
        files = [x for x in files if x.exists() or not raised]
        errors = [error for x in files for error in _errors(reference / x.name, x)]
    if wrong := [text for kind, error, text in errors if error > TOLERANCES[kind]]:
        if verbose:
            print(*wrong, sep="\n")
        return Verdict("WRONG VALUE", f"{wrong[0]} ({len(wrong)} of {len(errors)} arrays differ)")
    if raised:
        return Verdict("raises", f"in tf.function: {raised}" if len(files) == 1 else raised)
    values = max(error for kind, error, _ in errors if kind != "gradient")
    gradients = max(error for kind, error, _ in errors if kind == "gradient")
    return Verdict("match", f"values {values:.0e}, gradients {gradients:.0e}")


def report(names: list[str], held_out: bool, side: sides.Side, nudge: float, verbose: bool) -> bool:
    """Prints each model's verdict and the total. Returns whether none is wrong.

    On TensorFlow itself, none may raise either.
    """
    known = entries(held_out)
    if unknown := [name for name in names if name not in known]:
        raise SystemExit(f"No model is called {unknown[0]}. There are: {', '.join(known)}.")
    counts = collections.Counter()
    for name in names or known:
        status, detail = check(name, held_out=held_out, side=side, nudge=nudge, verbose=verbose)
        counts[status] += 1
        print(f"{name:24} {status:11} {detail}", flush=True)
    print(
        f"{counts['match']} of {counts.total()} match, {counts['raises']} raise, "
        f"{counts['WRONG VALUE']} are wrong."
    )
    return not counts["WRONG VALUE"] and (side == "tfops" or not counts["raises"])
