"""Other projects' functions give TensorFlow's values, dtypes and gradients, eager and jitted."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from real_functions import CASES
from scripts.real_code import Library
from tfops._tf.state import keys

pytestmark = pytest.mark.heavy

# For each function that cannot be ported, what its error must say.
REFUSED = {
    "augment.equalize": "where: condition is traced",
    "box_list_ops.boolean_mask": "JAX needs every shape at compile time",
    "augment._apply_multi_bbox_augmentation_wrapper": "JAX needs every shape at compile time",
    # These ask a private part of TensorFlow whether its graph is XLA's.
    "common_layers.cumsum": "get_default_graph",
    "common_layers.tpu_safe_image_summary": "get_default_graph",
}
# TensorFlow 2 refuses this one too, since it calls `draw_bounding_boxes` without `colors`.
BROKEN = "box_list_ops.visualize_boxes_in_image"

OURS = Library(tfops.tf)
KEY = jax.random.key(0)


def on_arrays(case, library):
    """The case as a function of its arrays, and those arrays."""
    leaves, tree = jax.tree.flatten((case.args, case.kwargs))
    arrays = {at: x for at, x in enumerate(leaves) if isinstance(x, np.ndarray)}

    def call(arrays):
        args, kwargs = tree.unflatten(arrays.get(at, x) for at, x in enumerate(leaves))
        return library.tf.nest.flatten(case.run(library, *args, **kwargs))

    return call, arrays


@pytest.fixture
def theirs(tf, monkeypatch):
    """TensorFlow's library, whose random ops take the seeds that ours have used, in order."""
    seeds, next_seed = [], keys.next_seed

    def noted(*extra):
        seed = next_seed(*extra)
        seeds.extend([np.int64(seed)] if tfops.tf.executing_eagerly() else [])
        return seed

    def replaying(stateless):
        def draw(shape, *args, seed=None, **kwargs):
            return stateless(shape, seeds.pop(0), *args, **kwargs)

        return draw

    def dropout(x, keep_prob):
        return tf.nn.experimental.stateless_dropout(x, 1 - keep_prob, seeds.pop(0))

    def shuffle(x, seed=None):
        key = jax.random.wrap_key_data(np.uint32(seeds.pop(0)))
        return tf.gather(x, np.asarray(jax.random.permutation(key, len(x))))

    monkeypatch.setattr(keys, "next_seed", noted)
    for name in ("uniform", "normal"):
        draw = replaying(getattr(tf.random, f"stateless_{name}"))
        monkeypatch.setattr(tf.random, name, draw)
        monkeypatch.setattr(tf.compat.v1, f"random_{name}", draw)
    monkeypatch.setattr(tf.random, "shuffle", shuffle)
    monkeypatch.setattr(tf.compat.v1.nn, "dropout", dropout)
    tf.config.run_functions_eagerly(True)
    yield Library(tf)
    tf.config.run_functions_eagerly(False)


def close(actual, expected):
    expected = np.asarray(expected)
    assert np.shape(actual) == expected.shape
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected)
    else:
        scale = np.abs(expected[np.isfinite(expected) & (abs(expected) < 1e6)]).max(initial=1)
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5 * scale)


def compare(tf, theirs, case):
    call, arrays = on_arrays(case, OURS)
    dtypes = []

    def noting_dtypes(arrays):
        results = call(arrays)
        dtypes.append([y.dtype.name for y in results if tfops.tf.is_tensor(y)])
        return results

    ours = functools.partial(tfops.port(noting_dtypes, random=True), KEY)
    eager = ours(arrays)

    tensors = {at: tf.constant(x) for at, x in arrays.items()}
    floats = {at: x for at, x in tensors.items() if x.dtype.is_floating}
    with tf.GradientTape() as tape:
        tape.watch(floats)
        expected = on_arrays(case, theirs)[0](tensors)

    for results in (eager, jax.jit(ours)(arrays)):
        for y, wanted in zip(results, expected, strict=True):
            close(y, wanted)
    assert dtypes == [[y.dtype.name for y in expected if tf.is_tensor(y)]] * 2

    places = [at for at, y in enumerate(expected) if tf.is_tensor(y) and y.dtype.is_floating]
    if floats and places:
        rng = np.random.default_rng(0)
        weights = [rng.normal(size=expected[at].shape).astype(eager[at].dtype) for at in places]
        outputs = [expected[at] for at in places]
        cotangents = [tf.constant(w, y.dtype) for w, y in zip(weights, outputs, strict=True)]
        wanted = tape.gradient(outputs, floats, cotangents, "zero")

        def gradients(moving):
            _, pull = jax.vjp(lambda xs: [ours(arrays | xs)[at] for at in places], moving)
            return pull([*map(jnp.asarray, weights)])[0]

        for run in (gradients, jax.jit(gradients)):
            for at, g in run({at: arrays[at] for at in floats}).items():
                close(g, tf.convert_to_tensor(wanted[at]))


def test_what_fails_in_tensorflow_fails_here_too(theirs):
    for library in (theirs, OURS):
        call, arrays = on_arrays(CASES[BROKEN], library)
        with pytest.raises(TypeError, match="required positional argument"):
            call({at: library.tf.constant(x) for at, x in arrays.items()})


@pytest.mark.long
@pytest.mark.parametrize("name", [name for name in CASES if name != BROKEN])
def test_runs_unchanged(tf, theirs, quick_compiles, name):
    arrays = on_arrays(CASES[name], OURS)[1].values()
    with jax.enable_x64(any(x.itemsize == 8 for x in arrays)):
        if name in REFUSED:
            with pytest.raises((AttributeError, TypeError, ValueError), match=REFUSED[name]):
                compare(tf, theirs, CASES[name])
        else:
            compare(tf, theirs, CASES[name])


def detect(library, version, offsets, logits, sizes):
    """RetinaNet's steps after the network."""
    tf = library.tf
    anchors = library["official.vision.ops.anchor.Anchor"](3, 5, 3, [0.5, 1, 2], 4, (128, 160))
    batch = {level: tf.stack([x] * len(sizes)) for level, x in anchors.multilevel_boxes.items()}
    layers = "official.vision.modeling.layers.detection_generator"
    generator = library[f"{layers}.MultilevelDetectionGenerator"]
    return generator(nms_version=version, pre_nms_top_k=1000)(offsets, logits, batch, sizes)


@pytest.mark.parametrize("version", ["batched", "v1", "v2"])
def test_model_gardens_detection_pipeline(tf, version):
    rng = np.random.default_rng(0)
    maps = {str(level): (2, 128 >> level, 160 >> level) for level in (3, 4, 5)}
    arrays = (
        {key: np.float32(rng.normal(0, 0.3, (*shape, 9 * 4))) for key, shape in maps.items()},
        {key: np.float32(rng.normal(-5, 1.3, (*shape, 9 * 5))) for key, shape in maps.items()},
        np.float32([[128, 160], [100, 150]]),
    )
    expected = detect(Library(tf), version, *tf.nest.map_structure(tf.constant, arrays))
    found = jax.jit(tfops.port(functools.partial(detect, OURS, version)))(*arrays)
    assert np.all(expected["num_detections"] == 100)
    for key in ("num_detections", "detection_classes", "detection_scores", "detection_boxes"):
        close(found[key], expected[key])
