"""What to write in place of each part of TensorFlow that `tfops.tf` lacks."""

import fnmatch
import importlib
from collections.abc import Callable
from typing import NoReturn

from tfops._core.public import SOURCES

_STATE = (
    "Make the weights an argument of the function, as a pytree of arrays, and return any new "
    "state. optax updates such a tree."
)
_GRADIENTS = "Outside the function, use jax.grad(tfops.port(function))."
_GRAPHS = (
    "Make each placeholder an argument of a function, and call jax.jit(tfops.port(function)) with "
    "the arrays."
)
_LAYERS = (
    "Write the layer with tf's ops on weights that are arguments, or use Flax, Equinox, or Keras "
    "on its JAX backend outside the function."
)
_INPUT = (
    "Load and decode data outside the function, as with NumPy, Grain or TensorFlow itself, and "
    "pass it in as arrays."
)
_SEEDS = "There is no global seed. Pass a key to tfops.port(function, random=True)."
_ON_ARRAYS = "Call it on jnp.asarray(tensor), and wrap the result with tf.convert_to_tensor."

_ADVICE = {
    _STATE: "Variable VariableAggregation assign assign_add assign_sub get_variable "
    "get_variable_scope get_collection add_to_collection GraphKeys trainable_variables "
    "global_variables local_variables VariableScope scatter_update scatter_add train optimizers "
    "metrics lookup *_initializer",
    _GRADIENTS: "GradientTape gradients hessians autodiff",
    _GRAPHS: "Session InteractiveSession Graph placeholder placeholder_with_default "
    "get_default_graph get_default_session reset_default_graph GraphDef ConfigProto estimator",
    _LAYERS: "keras layers initializers contrib losses nn.rnn_cell nn.dynamic_rnn",
    _INPUT: "data io gfile python_io audio strings *LenFeature parse_* decode_* image.decode_* "
    "image.encode_* train.*Example train.Feature* train.*List",
    _SEEDS: "random.set_seed set_random_seed random.set_random_seed random.Generator",
    "Use tf.unique, and count its idx with tf.math.bincount.": "unique_with_counts",
    "Pad the rows to one length, and mask them with tf.sequence_mask(lengths, maxlen).": (
        "RaggedTensor RaggedTensorSpec ragged"
    ),
    "Use a dense tensor, which tf.scatter_nd(indices, values, shape) builds.": (
        "SparseTensor SparseTensorSpec IndexedSlices sparse"
    ),
    "Shard the arguments with jax.device_put and call jax.jit, or use jax.shard_map.": (
        "distribute tpu"
    ),
    "Return the values from the function, and log them outside it.": "summary Summary logging",
    'Use the strings "train", "eval" and "infer", which are its values.': "estimator.ModeKeys",
    "Use tf.print.": "Print",
    "Use absl, pytest or argparse: it is not part of a computation.": "app flags test",
    "Delete it: ops run at once, or as part of the jax.jit around them.": (
        "colocate_with enable_* disable_*"
    ),
    "Ops raise ValueError and TypeError, and assertions tf.errors.InvalidArgumentError.": "errors",
    "Use jax.pure_callback on jnp.asarray(tensor).": "py_function numpy_function py_func",
    "Use jax.export, and save the weights as a pytree.": "saved_model lite",
    "Write tf.cond and tf.while_loop, since Python's `if` and `while` are not converted.": (
        "autograph"
    ),
    "Use jax.config, and jax.devices for the devices.": "config",
    "Use the public op of the same meaning.": "python raw_ops",
    f"jax.numpy.fft has the transforms. {_ON_ARRAYS}": "signal",
    "Use tf.nn.conv1d, tf.nn.conv2d or tf.nn.conv3d.": "nn.convolution nn.atrous_conv2d",
    "Use tf.nn.avg_pool or tf.nn.max_pool.": "nn.pool nn.avg_pool3d nn.max_pool3d",
}
_BY_PATH = {path: words for words, paths in _ADVICE.items() for path in paths.split()}
_LIBRARIES = "jax.numpy jax.numpy.linalg jax.nn jax.ops jax.scipy.special jax.lax".split()


def advice(path: str) -> str:
    """What to do about a name below `tf`, such as "nn.pool"."""
    plain = path.removeprefix("compat.v1.").removeprefix("compat.v2.")
    parts = plain.split(".")
    for length in range(len(parts), 0, -1):
        for pattern, words in _BY_PATH.items():
            if fnmatch.fnmatchcase(".".join(parts[:length]), pattern):
                return words
    if f"tfops.tf.compat.v1.{plain}" in SOURCES:
        return f"It is TensorFlow 1's: write tf.compat.v1.{plain}."
    for library in _LIBRARIES:
        if parts[-1] in dir(importlib.import_module(library)):
            return f"The nearest is {library}.{parts[-1]}, whose arguments may differ. {_ON_ARRAYS}"
    return "Write it with the ops that `tfops ops` lists, or with jax.numpy on jnp.asarray(tensor)."


def explain_absence(module: str) -> Callable[[str], NoReturn]:
    """A `__getattr__` for a module of `tfops.tf`."""

    def refuse(name: str) -> NoReturn:
        way_out = (
            "" if name.startswith("_") else advice(f"{module}.{name}".removeprefix("tfops.tf."))
        )
        raise AttributeError(f"module {module!r} has no attribute {name!r}. {way_out}".rstrip())

    return refuse
