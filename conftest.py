"""Settings for the tests and the docstring examples."""

import collections
import contextlib
import gc
import itertools
import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import tfops
from tfops._core import public
from tfops._core.devices import PLATFORMS
from tfops._define import registry

pytest_plugins = ["vacuity"]
pytest.register_assert_rewrite("every_op", "layer", "support")

os.environ["KERAS_BACKEND"] = "jax"  # For tfops.tf.keras, even if the oracle imports Keras first.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# oneDNN picks its kernels by processor, and they differ on NaN. The oracle must be one everywhere.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
jax.config.update("jax_num_cpu_devices", 4)
# On a GPU, each process would take three quarters of the memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# The suite's time goes on tracing and compiling, which both of these slow down.
jax.config.update("jax_traceback_in_locations_limit", 1)
gc.set_threshold(100_000)

# Part of jit's cache key, so that no other test is handed a program that was not optimised.
_quick = jax.make_user_context(default_value=False)

_MOST_PROGRAMS = 3000  # Each takes about four memory mappings.
_compiled = []
jax.monitoring.register_event_duration_secs_listener(
    lambda event, *_, **__: event.endswith("backend_compile_duration") and _compiled.append(event)
)

# TFOPS_EXAMPLES=500 searches harder, and from fresh seeds.
settings.register_profile(
    "tfops",
    max_examples=int(os.environ.get("TFOPS_EXAMPLES", 15)),
    derandomize="TFOPS_EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("tfops")
# Hypothesis would also draw the constants in our source, so that any edit changed the cases.
providers._get_local_constants = lambda: providers._local_constants


def pytest_addoption(parser):
    parser.addoption("--platform", choices=PLATFORMS, help="fail unless JAX runs on this platform")


@pytest.hookimpl(tryfirst=True)  # Before pytest selects by markers.
def pytest_collection_modifyitems(items):
    of_ops, cases = {op.function.__doc__ for op in tfops.ops()}, collections.Counter()

    def is_repeat(item):  # tfops.tf has each op's docstring too.
        is_doctest = isinstance(item, pytest.DoctestItem)
        return is_doctest and item.name.startswith("tfops.tf.") and item.dtest.docstring in of_ops

    items[:] = itertools.filterfalse(is_repeat, items)
    for item in items:
        cases[function := item.nodeid.partition("[")[0]] += 1
        limit = item.get_closest_marker("heavy_after")
        if item.get_closest_marker("long") or (limit and cases[function] > limit.args[0]):
            item.add_marker("heavy")


def pytest_configure(config):
    wanted, found = config.getoption("platform"), jax.default_backend()
    if wanted not in (None, found):
        raise pytest.UsageError(f"--platform={wanted}, but JAX runs on the {found}.")
    if found != "cpu":  # Products would otherwise be in TF32 or bfloat16.
        jax.config.update("jax_default_matmul_precision", "highest")


def pytest_terminal_summary(terminalreporter):
    device = jax.devices()[0]
    terminalreporter.line(f"Ran on {device.platform} ({device.device_kind}), jax {jax.__version__}")


@pytest.fixture(autouse=True)
def on_the_cpu_if_marked(request):
    is_marked = request.node.get_closest_marker("cpu") and jax.default_backend() != "cpu"
    with jax.default_device("cpu") if is_marked else contextlib.nullcontext():
        yield


@pytest.fixture(autouse=True, scope="session")
def doctest_names(doctest_namespace):
    doctest_namespace.update(jax=jax, jnp=jnp, np=np, tfops=tfops, tf=tfops.tf)


@pytest.fixture(scope="session")
def tf():
    """TensorFlow, the oracle. Its tests are skipped without it, but never in CI."""
    if os.environ.get("CI"):
        import tensorflow
    else:
        tensorflow = pytest.importorskip("tensorflow")
    tensorflow.config.set_visible_devices([], "GPU")
    return tensorflow


@pytest.fixture(params=[False, True], ids=["x32", "x64"])
def x64(request):
    with jax.enable_x64(request.param):
        yield request.param


@pytest.fixture
def quick_compiles():
    """For tests that compile many tiny programs, each to run once."""
    jax.config.update("jax_disable_most_optimizations", True)
    with _quick(True):
        yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture(autouse=True)
def bounded_caches():
    """Thousands of compiled programs would use up the memory mappings that a process may have."""
    if len(_compiled) > _MOST_PROGRAMS:
        _compiled.clear()
        jax.clear_caches()


@pytest.fixture
def own_registry(monkeypatch):
    """Lets a test register ops that no other test will see."""
    monkeypatch.setattr(registry, "_ops", dict(registry._ops))
    monkeypatch.setattr(public, "SOURCES", dict(public.SOURCES))
