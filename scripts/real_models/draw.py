"""Draws test files at random from those that pass on TensorFlow, and records the two lists.

Each project's files are shuffled with a fixed seed and tried in that order. A file is kept if the
tests that the worker samples from it end within `SECONDS` on TensorFlow, imports included, with
none failing and at least one passing. How a file does on tfops plays no part. The time limit
depends on the machine, which is why the lists are committed.
"""

import itertools
import random
from collections.abc import Iterator

from scripts.real_models import packages, suite_driver

FOLDERS = [
    ["sonnet"],
    # Model Garden's libraries of layers and models, without its tasks and input pipelines.
    [
        "official/modeling",
        "official/nlp/modeling",
        "official/vision/modeling",
        "official/vision/ops",
    ],
    ["tf_agents"],
    ["tensorflow_recommenders"],
    ["graph_nets"],
]
FILES_PER_PROJECT = 5  # The second and the fourth are held out.
SECONDS = 40


def _passing(folders: list[str]) -> Iterator[str]:
    root = packages.install()
    paths = (path for folder in folders for path in (root / folder).rglob("*_test.py"))
    files = sorted(path.relative_to(root).as_posix() for path in paths)
    random.Random(0).shuffle(files)
    for file in files:
        try:
            tests = suite_driver.reference(file, SECONDS).values()
        except RuntimeError as error:
            print(error, flush=True)
            continue
        if errors := [test["error"] for test in tests if test["outcome"] == "failed"]:
            print(f"{file} fails {len(errors)} on TensorFlow itself: {errors[0]}", flush=True)
        elif any(test["outcome"] == "passed" for test in tests):
            print(f"{file} is kept", flush=True)
            yield file


def draw() -> None:
    kept = [list(itertools.islice(_passing(folders), FILES_PER_PROJECT)) for folders in FOLDERS]
    for held_out in [False, True]:
        lines = [f"{file}\n" for files in kept for file in files[int(held_out) :: 2]]
        suite_driver.listing(held_out).write_text("".join(lines))
