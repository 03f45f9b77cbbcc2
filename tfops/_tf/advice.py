"""What to write in place of each part of TensorFlow that `tfops.tf` lacks."""

import fnmatch
import importlib
from collections.abc import Callable
from typing import Any

from tfops._core.absent import load_on_first_use
from tfops._core.public import SOURCES

NO_KERAS = "It needs Keras: pip install 'tfops[keras]'."
_FROM_KERAS = ("initializers", "losses", "metrics", "optimizers")

_GRAPHS = (
    "There are no graphs or sessions. Make each placeholder an argument of a function, and call "
    "that, under tf.function for speed."
)
_INPUT = (
    "Load and decode data outside the model, as with NumPy, Grain or TensorFlow itself, and pass "
    "it in as arrays."
)
_ON_ARRAYS = "Call it on jnp.asarray(tensor), and wrap the result with tf.convert_to_tensor."

# The first pattern that matches the longest part of a path wins.
_ADVICE = {
    _GRAPHS: "Session InteractiveSession Graph Operation placeholder get_default_session GraphDef "
    "ConfigProto estimator import_graph_def graph_util disable_eager_execution disable_v2_behavior "
    "get_default_graph disable_resource_variables train.*Session* train.*Hook",
    "Compute the result inside `with tf.GradientTape() as tape`, and ask the tape.": (
        "gradients hessians RegisterGradient"
    ),
    "Use jax.jvp on the function that tfops.purify or tfops.port gives.": "autodiff",
    "Use the layers of tf.keras.layers.": "layers contrib nn.rnn_cell nn.*_rnn feature_column",
    "Use tf.keras.losses, or the losses in tf.nn.": "losses",
    "Use tf.keras.metrics.": "metrics",
    "Use tf.keras.initializers.": "initializers *_initializer",
    "Use tf.keras.optimizers, or optax on the state that tfops.purify gives.": "train",
    "Use Keras 3's name for it: tf.keras is Keras 3.": "keras",
    "Keep the values in a list of your own, or in the attributes of a tf.Module.": (
        "*_collection *_collections get_collection_ref GraphKeys"
    ),
    "Use the variable's own method, or assign it the result of tf.tensor_scatter_nd_update.": (
        "scatter_*"
    ),
    _INPUT: "data io gfile python_io audio strings lookup queue *LenFeature parse_* decode_* "
    "image.decode_* image.encode_* train.*Example train.Feature* train.*List",
    "Use tf.random.set_seed, or pass a seed to the stateless ops.": (
        "random.Generator random.*_global_generator"
    ),
    "Use tf.unique, and count its idx with tf.math.bincount.": "unique_with_counts",
    "Pad the rows to one length, and mask them with tf.sequence_mask(lengths, maxlen).": (
        "RaggedTensor RaggedTensorSpec ragged"
    ),
    "Use a dense tensor, which tf.scatter_nd(indices, values, shape) builds.": (
        "SparseTensor SparseTensorSpec IndexedSlices sparse sparse_* sets"
    ),
    "Take the model's state and pure function with tfops.purify, shard the arguments with "
    "jax.device_put, and call jax.jit.": "distribute tpu dtensor experimental.dtensor",
    "Return the values from the function, and log them outside it.": "summary Summary",
    'Use the strings "train", "eval" and "infer", which are its values.': "estimator.ModeKeys",
    "Use tf.print.": "Print",
    "Use absl, pytest or argparse: it is not part of a computation.": "app flags logging test",
    "Delete it: ops run at once, or as part of the tf.function around them.": (
        "colocate_with enable_* disable_*"
    ),
    "Use jax.pure_callback on jnp.asarray(tensor).": "py_function numpy_function py_func",
    "Save a Keras model as a .keras file, or the state that tfops.purify gives as a pytree. "
    "jax.export saves its function.": "saved_model lite train.*Checkpoint* train.*_checkpoint* "
    "train.Saver train.list_variables train.load_variable",
    "Write tf.cond and tf.while_loop, since Python's `if` and `while` are not converted.": (
        "autograph"
    ),
    "Use jax.config, and jax.devices for the devices.": "config",
    "Use the public op of the same meaning.": "python compiler core raw_ops __internal__",
    f"jax.numpy.fft has the transforms. {_ON_ARRAYS}": "signal",
}
_BY_PATH = {path: words for words, paths in _ADVICE.items() for path in paths.split()}
_LIBRARIES = "jax.numpy jax.numpy.linalg jax.nn jax.ops jax.scipy.special jax.lax".split()


def advice(path: str) -> str:
    """What to do about a name below `tf`, such as "linalg.svd"."""
    plain = path.removeprefix("compat.v1.").removeprefix("compat.v2.")
    if f"tfops.tf.compat.v1.{plain}" in SOURCES and not path.startswith("compat.v1."):
        return f"It is TensorFlow 1's: write tf.compat.v1.{plain}, or use `tfops run --v1`."
    parts = plain.split(".")
    for length in range(len(parts), 0, -1):
        for pattern, words in _BY_PATH.items():
            is_as_long = pattern.count(".") == length - 1  # A star must not match a dot.
            if is_as_long and fnmatch.fnmatchcase(".".join(parts[:length]), pattern):
                return words
    for library in _LIBRARIES:
        if parts[-1] in dir(importlib.import_module(library)):
            return f"The nearest is {library}.{parts[-1]}, whose arguments may differ. {_ON_ARRAYS}"
    return "Write it with the ops that `tfops ops` lists, or with jax.numpy on jnp.asarray(tensor)."


def needs_keras(path: str) -> bool:
    """Whether a name below `tf` is one of Keras's."""
    head = path.partition(".")[0]
    return head in _FROM_KERAS or f"{path.removeprefix('compat.v1.')}.".startswith("keras.")


def explain_absence(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module of `tfops.tf`. It also finds what loads on first use."""

    def find(name: str) -> Any:
        path = f"{module}.{name}".removeprefix("tfops.tf.")
        if path in ("keras", "compat.v1.keras", *_FROM_KERAS):
            keras = importlib.import_module("tfops.tf.keras")
            return keras if name == "keras" else getattr(keras, name)
        if found := load_on_first_use(f"tfops.tf.{path.removeprefix('compat.v1.')}"):
            return found
        way_out = "" if name.startswith("_") else advice(path)
        raise AttributeError(f"module {module!r} has no attribute {name!r}. {way_out}".rstrip())

    return find
