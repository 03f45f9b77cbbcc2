import importlib.util
import json
import sys
import textwrap

import pytest

from tfops._tools import cli


@pytest.fixture
def audit(tmp_path, capsys, monkeypatch):
    """Writes the files, audits their folder, and gives the exit status and the report."""
    monkeypatch.chdir(tmp_path)

    def run(files, *options, as_json=True):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
            (tmp_path / name).write_bytes(data)
        status = cli.run(["audit", ".", *options, *["--json"] * as_json])
        printed = capsys.readouterr().out
        return status, json.loads(printed) if as_json else printed

    return run


def names(report):
    return [finding["name"] for finding in report["findings"]]


MODEL = """\
    import tensorflow as tf
    raise SystemExit("this must not run")

    class Model:
        def build(self):
            self.w = tf.Session(tf.Variable(1.0))

        def call(self, x):
            return tf.tile(x, [2]) * self.build()

    def pure(x: tf.Variable) -> tf.Tensor:
        return tf.compat.v1.to_float(x) if isinstance(x, (tf.RaggedTensor, list)) else x

    def no_tensorflow():
        return 1
"""


def test_lists_the_place_the_name_and_the_way_out_and_then_the_share(audit):
    status, text = audit({"model.py": MODEL}, as_json=False)
    finding, share = text.splitlines()
    assert status == 1
    assert finding.startswith("model.py:6 in Model.build: tf.Session. There are no graphs")
    assert share == "1 of the 3 functions that use TensorFlow look portable (33%)."


def test_json_has_the_same(audit):
    _, report = audit({"model.py": MODEL})
    (finding,) = report["findings"]
    assert [finding[key] for key in ("file", "line", "function")] == ["model.py", 6, "Model.build"]
    assert (report["functions"], report["portable"], report["share"]) == (3, 1, 1 / 3)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import tensorflow\ntensorflow.Session", ["tf.Session"]),
        ("import tensorflow.compat.v1 as old\nold.log, old.Session", ["tf.compat.v1.Session"]),
        ("from tensorflow import nn as n\nn.relu, n.rnn_cell", ["tf.nn.rnn_cell"]),
        (
            "from tensorflow.python.ops import array_ops as a\na.concat, a.diag_v9",
            ["tf.python.ops.array_ops.diag_v9"],
        ),
        ("import tensorflow as tf\ntf.GradientTape, tf.random.set_seed, tf.test.TestCase", []),
        ("from tfops import tf\nv1 = tf.compat.v1\nv1.log, v1.Graph", ["tf.compat.v1.Graph"]),
        ("from tensorflow import *", ["tf.*"]),
        ("import tensorflow_probability as tfp", ["tensorflow_probability"]),
        ("def f():\n  return tf.log(1)\nimport tensorflow as tf", ["tf.log"]),
        ("try: import tensorflow as tf\nexcept ImportError: tf = None\ntf.data", ["tf.data"]),
        ("import sonnets, sonnet", ["sonnet"]),
        ("import tensorflow as tf\ndef f(tf):\n  return tf.idf", []),
        ("import torchvision.transforms as tf\ntf.Compose", []),
        ("import tensorflow as tf\n'tf.Session'  # tf.Graph\ntf.float32.max", []),
    ],
)
def test_follows_aliases(audit, code, expected):
    status, report = audit({"code.py": code})
    assert (status, names(report)) == (int(bool(expected)), expected)


def test_reads_a_notebooks_cells_in_order(audit):
    sources = [
        "!pip install x\nimport tensorflow as tf",
        "%%bash\ntf.data",
        "%time 1\ntf.data",
        "(",
    ]
    cells = [{"cell_type": "code", "source": each.splitlines(True)} for each in sources]
    cells.insert(0, {"cell_type": "markdown", "source": "tf.keras"})
    _, report = audit({"Book.IPYNB": json.dumps({"cells": cells})})
    assert [(each["cell"], each["line"]) for each in report["findings"]] == [(4, 2)]
    assert report["unreadable"][0]["reason"].startswith("Cell 5, line 1 does not parse")


@pytest.mark.parametrize(
    ("cell", "lines"),
    [
        ("%time tf.data", [1]),
        ("if 1:\n    x = %timeit -n 3 -r1 -o tf.data", [2]),
        ("%time f(\\\n  1)\ntf.data", [3]),
        ("%%timeit -n1 tf.data\ntf.io", [1, 2]),
        ("%%time\ntf.data", [2]),
        ("%%writefile model.py\ntf.data", [2]),
        ("%%writefile notes.txt\ntf.data", []),
        ("%cd tf.data\n%time )\ntf.data?", []),
    ],
)
def test_reads_the_code_behind_magics(audit, cell, lines):
    cells = [{"cell_type": "code", "source": x} for x in ("import tensorflow as tf", cell)]
    _, report = audit({"book.ipynb": json.dumps({"cells": cells})})
    assert ([each["line"] for each in report["findings"]], report["unreadable"]) == (lines, [])


def test_a_function_depends_on_the_values_made_at_the_top_level(audit):
    code = """
        import tensorflow as tf
        rows: object = tf.data.Dataset.range(3)
        pair, weight = [rows.batch(2), 1], 2
        scale = tf.Variable(1.0)
        def blocked(): return pair
        def portable(x): return scale * x
        def unrelated(rows): return rows
    """
    _, report = audit({"code.py": code})
    assert (report["functions"], report["portable"]) == (2, 1)


def test_v1_reads_tensorflow_as_version_1(audit):
    code = {"code.py": "import tensorflow as tf\ntf.log, tf.get_variable, tf.Session"}
    assert names(audit(code)[1]) == ["tf.log", "tf.get_variable", "tf.Session"]
    assert names(audit(code, "--v1")[1]) == ["tf.Session"]


KERAS = """
    import keras, tf_keras
    from tensorflow.keras.layers import Dense
    dense = keras.layers.Dense(2)
    def f(x): return dense(x)
    def g(x): return keras.backend.dot(x, tf_keras.backend.dot(x, x))
    def h(): return tf_keras.layers.Nothing
"""


def test_follows_keras(audit):
    if importlib.util.find_spec("keras") is None:
        pytest.skip("Keras is not installed.")
    _, report = audit({"code.py": KERAS})
    assert names(report) == ["keras.backend.dot", "tf.keras.layers.Nothing"]
    assert report["findings"][0]["advice"].endswith("write tf.keras.backend.dot.")
    assert (report["functions"], report["portable"], report["unchecked"]) == (3, 1, [])


def test_without_keras_says_what_it_could_not_check(audit, monkeypatch):
    monkeypatch.setitem(sys.modules, "keras", None)
    status, text = audit({"code.py": KERAS}, as_json=False)
    assert status == 0
    assert text.startswith("7 of Keras's names were not checked. It needs Keras: pip install")


def test_a_file_that_does_not_parse_is_reported_and_the_rest_go_on(audit):
    broken = {"a.py": "print 1", "b.py": b"\xff\0", "c.ipynb": "{", "d.ipynb": "[]"}
    latin = b"# coding: latin-1\nimport tensorflow as tf  # \xe9\ntf.data"
    _, report = audit(broken | {"deep/e.py": latin})
    assert [each["file"] for each in report["unreadable"]] == [*broken]
    assert names(report) == ["tf.data"]


def test_leaves_out_environments_and_a_packages_own_imports(audit):
    code = "import tensorflow.data"
    files = {".git/a.py": code, "env/pyvenv.cfg": "", "env/a.py": code, "a.txt": code}
    status, report = audit(files | {"tensorflow_mine/a.py": "import tensorflow_mine.b"})
    assert (status, report["files"], report["share"]) == (0, 1, None)


def test_a_files_name_stays_text(audit):
    _, text = audit({"\x1b[2Ja.py": "import tensorflow.data"}, as_json=False)
    assert "a.py:1" in text
    assert "\x1b" not in text


def test_a_missing_path_is_an_error(tmp_path, capsys):
    assert cli.run(["audit", str(tmp_path / "nothing.py")]) == 2
    assert "there is no" in capsys.readouterr().err
