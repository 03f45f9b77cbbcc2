"""`tfops run` and `alias_tensorflow`. They change the whole process, so each test starts one."""

import importlib.util
import json
import sys
import textwrap
import types

import pytest

import tfops
from support import ROOT, run_python
from tfops._tools import cli


@pytest.fixture
def script(tmp_path):
    def write(code, name="script.py"):
        (tmp_path / name).write_text(textwrap.dedent(code))
        return tmp_path / name

    return write


def test_a_script_runs_on_tfops_as_python_would_run_it(script, tmp_path):
    script("import tensorflow.compat.v1 as old", "beside.py")
    path = script("""
        import importlib.metadata, importlib.util, json, signal, sys
        assert importlib.util.find_spec("tensorflow").origin == "tfops"
        import tensorflow as tf, tensorflow.compat.v2 as new, tfops
        from beside import old
        from tensorflow.math import *
        from tensorflow.data.experimental import AUTOTUNE
        from tensorflow.python.ops.array_ops import where
        assert (new.tile, log) == (tfops.tf.tile, tfops.tf.math.log)
        assert where is old.where is tfops.tf.compat.v1.where
        assert importlib.metadata.version("tensorflow") == tf.__version__
        assert signal.getsignal(signal.SIGINT) is not signal.SIG_DFL
        assert not {"keras", "absl"} & {*sys.modules}
        tfops.alias_tensorflow()
        missing = []
        for name in ["contrib", "estimator", "compat.v1.contrib.layers", "nothing", "tile"]:
            try:
                importlib.import_module(f"tensorflow.{name}")
            except ImportError:
                missing.append(name)
        print(json.dumps([__name__, sys.argv, sys.path[0], len(missing)]))
        raise KeyError("last")
    """)
    done = run_python("-m", "tfops", "run", path, "--v1", "-m", "--", "-h", check=False)
    first, place, *_, last = done.stderr.splitlines()
    assert (done.returncode, first[:9], last) == (1, "Traceback", "KeyError: 'last'"), done.stderr
    assert place.startswith(f'  File "{path}"')
    arguments = [str(path), "--v1", "-m", "--", "-h"]
    assert json.loads(done.stdout) == ["__main__", arguments, str(tmp_path.resolve()), 5]


def test_a_module_runs_as_version_1_without_keras(script, tmp_path):
    path = script("""
        import sys
        sys.modules["keras"] = None
        import tensorflow as tf, tfops
        from tensorflow.keras.layers import Dense
        class Mine(tf.keras.Model): pass
        print(float(tf.to_float(2)), hasattr(tf.compat.v2, "to_float"), *sys.argv)
        for use in [Dense, Mine, tfops.alias_tensorflow]:
            try:
                use()
            except RuntimeError as error:
                print(error)
        sys.exit(7)
    """)
    command = "-m tfops run --v1 -m script x".split()
    done = run_python(*command, check=False, PYTHONPATH=f"{ROOT}:{tmp_path}")
    assert done.returncode == 7, done.stderr
    first, dense, mine, again = done.stdout.splitlines()
    assert first == f"2.0 False {path} x"
    assert dense.endswith("pip install 'tfops[keras]'.") and mine.endswith("'tfops[keras]'.")
    assert "made with v1=True" in again


@pytest.mark.heavy
@pytest.mark.parametrize("first", ["", "os.environ['KERAS_BACKEND'] = 'jax'; import keras"])
def test_plain_keras_works_on_jax_and_sees_no_tensorflow(script, tmp_path, first):
    if importlib.util.find_spec("keras") is None:
        pytest.skip("Keras is not installed.")
    path = script(f"""
        import os, numpy as np, tfops
        {first}
        tfops.alias_tensorflow()
        import tensorflow as tf, keras, tf_keras.layers
        from keras.src.utils.module_utils import tensorflow as probed
        assert (keras.backend.backend(), probed.available) == ("jax", False)
        assert tf_keras.layers.Dense is tf.keras.layers.Dense is tfops.tf.keras.layers.Dense
        layers = [keras.layers.RandomZoom(0.1), keras.layers.Flatten(), keras.layers.Dense(1)]
        model = keras.Sequential([keras.Input([2, 2, 1]), *layers])
        model.compile("sgd", "mse")
        x, y = np.ones((3, 2, 2, 1), "f"), np.full((3, 1), 5, "f")
        before = model.evaluate(x, y, verbose=0)
        model.fit(x, y, verbose=0)
        model.save({str(tmp_path / "x.keras")!r})
        loaded = keras.saving.load_model({str(tmp_path / "x.keras")!r})
        same = np.array_equal(loaded.predict(x, verbose=0), model.predict(x, verbose=0))
        print(model.evaluate(x, y, verbose=0) < before, same)
    """)
    assert run_python(path, KERAS_BACKEND="tensorflow").stdout == "True True\n"


@pytest.mark.heavy
@pytest.mark.parametrize("first", ["", "sys.modules['absl'] = None"])
def test_a_file_of_unit_tests_runs_with_or_without_absl(script, first):
    path = script(f"""
        import sys
        {first}
        import tensorflow as tf
        class Tests(tf.test.TestCase):
            def test_right(self): self.assertAllEqual(tf.range(2), [0, 1])
            def test_wrong(self): self.assertAllEqual(tf.range(2), [0, 2])
        tf.test.main()
    """)
    done = run_python("-m", "tfops", "run", path, check=False)
    assert done.returncode == 1
    assert "Ran 2 tests" in done.stderr and "(failures=1)" in done.stderr


def test_it_is_too_late_once_tensorflow_is_imported(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", types.ModuleType("tensorflow"))
    finders = [*sys.meta_path]
    with pytest.raises(RuntimeError, match="tensorflow itself is already imported"):
        tfops.alias_tensorflow()
    assert sys.meta_path == finders


@pytest.mark.parametrize(
    ("arguments", "message"), [([], "name a script"), (["\x1b[2J.py"], r"there is no \x1b[2J.py")]
)
def test_a_missing_program_is_an_error(capsys, arguments, message):
    assert cli.run(["run", *arguments]) == 2
    assert message in capsys.readouterr().err
