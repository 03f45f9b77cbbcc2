"""Writes the list of TensorFlow 2's public names. It needs `tensorflow` and `tf-keras`."""

import types
from collections.abc import Iterator
from pathlib import Path

LISTING = Path(__file__).parent.parent / "tfops/_tf/aliasing/tensorflow_names.txt"
NOTICE = "# `python -m scripts.tensorflow_names` writes this file: a namespace, then its names."
# Any name in these is let by, since nobody probes them. Keras's namespaces are listed on their own.
UNLISTED = set(
    """compat data dtensor experimental.dtensor experimental.numpy initializers io keras
    keras.applications keras.datasets keras.protobuf keras.src lite losses metrics mlir optimizers
    profiler quantization ragged raw_ops saved_model sparse strings tpu xla""".split()
)


def namespaces(module: types.ModuleType, path: str) -> Iterator[tuple[str, list[str]]]:
    names = [name for name in dir(module) if not name.startswith("_")]
    yield path or ".", names
    for name in names:
        below = f"{path}.{name}".lstrip(".")
        if below not in UNLISTED and isinstance(value := getattr(module, name), types.ModuleType):
            is_api = value.__name__.startswith(("tensorflow._api", "tf_keras."))
            yield from namespaces(value, below) if is_api and ".src." not in value.__name__ else ()


def main() -> None:
    import tensorflow
    import tf_keras

    found = [*namespaces(tensorflow, ""), *namespaces(tf_keras, "keras")]
    lines = [" ".join([path, *names]) for path, names in found]
    LISTING.write_text("\n".join([NOTICE, *lines, ""]), "utf-8")


if __name__ == "__main__":
    main()
