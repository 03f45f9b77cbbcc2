"""Compares GPT-2's beam search on tfops with the same search on TensorFlow."""

import inspect
import json
import tempfile
from pathlib import Path

from scripts.real_models import generate_worker, packages, sides

TIMEOUT = 900


def _search(side: sides.Side, results: Path, verbose: bool) -> None:
    if error := sides.run(side, "generate_worker", results, timeout=TIMEOUT, verbose=verbose):
        raise SystemExit(f"The search raises on {side}: {error}")


def report(side: sides.Side = "tfops", verbose: bool = False) -> bool:
    """Prints both sides' texts. Returns whether their tokens are the same."""
    reference = packages.cached("generate", inspect.getsource(generate_worker))
    if not reference.exists():
        _search("tensorflow", reference, verbose)
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        _search(side, results, verbose)
        expected, found = (json.loads(x.read_text()) for x in (reference, results))
    for theirs, ours in zip(expected["texts"], found["texts"], strict=True):
        print(f"{'reference':10} {theirs!r}\n{side:10} {ours!r}")
    same = found["tokens"] == expected["tokens"]
    print("The tokens match." if same else "The tokens are WRONG.")
    return same
