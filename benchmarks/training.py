"""A training step of published models, unedited, on tfops and on TensorFlow.

The two cannot share a process, so each side has a worker, which takes a step when it is told to.
"""

import contextlib
import functools
import subprocess
from collections.abc import Callable, Iterable, Iterator

from benchmarks import training_worker
from benchmarks.race import Table, check_close, mean, race
from benchmarks.shapes import Case
from scripts.real_models import sides

_CONTENDERS = {"tfops": "tfops", "tf.function": "tensorflow", "jit_compile": "tensorflow"}


@contextlib.contextmanager
def _worker(side: sides.Side, model: str, contender: str) -> Iterator[Callable[[], float]]:
    """Gives a function that takes a step and returns its loss."""
    command, options = sides.launch(side, training_worker.__name__, model, contender)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options, **pipes) as child:

        def step() -> float:
            print(file=child.stdin, flush=True)
            return float(child.stdout.readline())

        yield step


def against_tensorflow(_: list[Case], rounds: int) -> Iterator[Table]:
    yield _race("Models that tfops was tuned on", training_worker.TUNED_ON, rounds)
    yield _race("Held-out models", training_worker.HELD_OUT, rounds)


def _race(title: str, models: Iterable[str], rounds: int) -> Table:
    table = Table(f"{title}: a training step in ms, and our speed against the better tf.function")
    for model in models:
        with contextlib.ExitStack() as workers:
            start = functools.partial(_worker, model=model)
            steps = {
                name: workers.enter_context(start(side, contender=name))
                for name, side in _CONTENDERS.items()
            }
            losses = {name: [step() for _ in range(3)] for name, step in steps.items()}
            for each in losses.values():
                check_close(each, losses["tf.function"], 1e-3)
            times = {key: 1e3 * x for key, x in race(steps, rounds, slow_rounds=rounds).items()}
        speed = min(times["tf.function"], times["jit_compile"]) / times["tfops"]
        table.add(model, times | {"speed": speed})
    return table.conclude({"mean speed": mean(table.column("speed"))})
