"""Counts how many of the projects' own tests pass on tfops, among those that pass on TensorFlow."""

import collections
import inspect
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from scripts.real_models import packages, sides, suite_worker

TIMEOUT = 600
Outcomes = dict[str, dict[str, str]]


def listing(held_out: bool) -> Path:
    return Path(__file__).with_name("held_out_suites.txt" if held_out else "suites.txt")


def _run(
    side: sides.Side, file: str, names: Sequence[str], timeout: float, verbose: bool
) -> tuple[Outcomes, str | None]:
    """The outcomes of the tests that ended, and what stopped the rest."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        arguments = file, results, *names
        error = sides.run(side, "suite_worker", *arguments, timeout=timeout, verbose=verbose)
        return json.loads(results.read_text()) if results.exists() else {}, error


def reference(file: str, timeout: float = TIMEOUT, verbose: bool = False) -> Outcomes:
    path = packages.cached(Path(file).stem, file, inspect.getsource(suite_worker))
    if not path.exists():
        outcomes, error = _run("tensorflow", file, [], timeout, verbose)
        if error:
            raise RuntimeError(f"{file} fails on TensorFlow itself: {error}")
        path.write_text(json.dumps(outcomes))
    return json.loads(path.read_text())


def check(file: str, side: sides.Side = "tfops", verbose: bool = False) -> dict[str, str | None]:
    """For each test that passes on TensorFlow, its error on that side, or None if it passes."""
    expected = reference(file, verbose=verbose)
    names = [name for name, test in expected.items() if test["outcome"] == "passed"]
    if not names:
        return {}
    found, stopped = _run(side, file, names, TIMEOUT, verbose)
    errors = {name: None if x["outcome"] == "passed" else x["error"] for name, x in found.items()}
    return dict.fromkeys(names, stopped or "The process ended early.") | errors


def report(parts: list[str], held_out: bool, side: sides.Side, verbose: bool) -> bool:
    """Prints the counts for the drawn files whose paths hold one of the parts, or for all.

    Returns whether enough pass: half on tfops, and all on TensorFlow itself.
    """
    files = listing(held_out).read_text().split()
    if unknown := [part for part in parts if not any(part in file for file in files)]:
        raise SystemExit(f"No file in {listing(held_out).name} has {unknown[0]} in its path.")
    counts = collections.Counter()
    for file in files:
        if not parts or any(part in file for part in parts):
            errors = check(file, side, verbose)
            failed = {name: error for name, error in errors.items() if error is not None}
            counts.update(errors.values())
            print(f"{len(errors) - len(failed):3} of {len(errors):3}  {file}", flush=True)
            if verbose:
                for name, error in failed.items():
                    print(f"{'':12}{name}: {error}", flush=True)
    passed = counts.pop(None, 0)
    total = passed + counts.total()
    print(f"{passed:3} of {total:3}  in all ({passed / max(total, 1):.0%})")
    if counts:
        print("\nThe commonest errors:")
    for error, count in counts.most_common(20):
        print(f"{count:3}  {error}")
    return passed >= total * (0.5 if side == "tfops" else 1)
