"""A traced value that TensorFlow would refuse raises when the program runs, and only then."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType

import tfops
from layer import jit
from support import A, cpu_mesh, run_python, same

t = tfops.tf
pytestmark = pytest.mark.usefixtures("quick_compiles")

X, IMAGE, SEED = np.float32([10, 20, 30]), np.ones((1, 3, 3, 1), "f"), [1, 2]
FAILURES = (ValueError, IndexError, jax.errors.JaxRuntimeError)


def written(count):
    start = 0, t.TensorArray(t.int32, 3)
    return t.while_loop(lambda i, _: i < count, lambda i, a: (i + 1, a.write(i, i)), start)[
        1
    ].stack()


def real(n):
    return t.cast(n, t.float32)


def matrix(n):
    return t.stack([[1.0, 1.0], [1.0, real(n)]])


def cropped(n):
    return t.image.crop_and_resize(IMAGE, [[0.0, 0, 1, 1]], [n], [1, 1])


def random_crop(size):
    return t.image.stateless_sample_distorted_bounding_box(size, [[[0.0, 0, 1, 1]]], SEED)


def suppressed(threshold=0.5, **options):
    return t.image.non_max_suppression(
        [[0.0, 0, 1, 1], [2, 2, 3, 3]], X[:2], 2, threshold, **options
    )


# Each is a function of one integer, a good and a bad value of that, and words of the error.
CASES = {
    "assert": (lambda n: t.debugging.assert_non_negative([n]) or n, 0, -1, r"negative.*\[-1\]"),
    "check_numerics": (
        lambda n: t.debugging.check_numerics(1 / real(n), ""),
        1,
        0,
        "numerics.*inf",
    ),
    "case": (lambda n: t.case([(n > 0, lambda: 1)]), 1, 0, "no predicate holds"),
    "gather": (lambda n: t.gather(X, [0, n]), 2, -1, r"gather: indices\[1\] = -1 is not in \[0, 3"),
    "64 bits": (lambda n: t.gather(X, t.cast(n, t.int64) * 2**32), 0, 1, "=4294967296 is not"),
    "gather_nd": (lambda n: t.gather_nd(t.eye(2), [[0, n]]), 1, 2, r"indices\[0, 1\] = 2"),
    "embedding": (lambda n: t.nn.embedding_lookup(X, n), 2, 3, "embedding_lookup: ids=3"),
    "scatter": (lambda n: t.scatter_nd([[n]], [1], [3]), 2, 3, r"scatter_nd: indices\[0, 0\] = 3"),
    "labels": (lambda n: t.nn.sparse_softmax_cross_entropy_with_logits(n, X), 2, 3, "labels=3"),
    "boxes": (cropped, 0, 1, r"box_indices\[0\] = 1"),
    "an index": (lambda n: t.constant(X)[n], -3, -4, "index -4 is out of range"),
    "slice": (lambda n: t.slice(X, [n], [2]), 1, 2, r"begin|reach outside"),
    "a crop": (lambda n: t.image.crop_to_bounding_box(IMAGE, n, 0, 2, 2), 1, 2, "height ?= ?2"),
    "a pad": (lambda n: t.image.pad_to_bounding_box(IMAGE, 0, n, 4, 4), 1, -1, "width ?= ?-1"),
    "writes": (written, 3, 5, r"TensorArray.*= ?3 is not in \[0, 3\)"),
    "a read": (lambda n: t.TensorArray(t.float32, 3).unstack(X).read(n), 2, 3, "TensorArray"),
    "mask": (lambda n: t.boolean_mask(X, real(n) < X, size=2), 10, 0, "length 3.*size=2"),
    "where": (lambda n: t.where(real(n) < X, size=2), 10, 0, "length 3.*size=2"),
    "unique": (lambda n: t.unique([1, 2, n], size=2).y, 1, 3, "length 3.*size=2"),
    "repeat": (lambda n: t.repeat([1, 2], [1, n], size=3), 2, 3, "length 4.*size=3"),
    "partition": (lambda n: t.dynamic_partition(X, [0, 0, n], 2, size=2), 1, 0, r"\[3 0\].*size"),
    "stitch": (lambda n: t.dynamic_stitch([[n]], [[1]], size=2), 1, 2, "length 3.*size=2"),
    "segments": (lambda n: t.math.segment_sum(X, [0, 0, n], size=2), 1, 2, "length 3.*size=2"),
    "bincount": (lambda n: t.math.bincount([n], size=2), 1, -1, r"arr\[0\] = -1"),
    "suppression": (lambda n: suppressed(score_threshold=real(n), size=1), 15, 0, "length 2"),
    "a threshold": (lambda n: suppressed(real(n), size=2), 1, 2, "iou_threshold=2"),
    "sorted ids": (lambda n: t.math.segment_sum(X, [1, n, 1], size=2), 1, 0, "must be sorted"),
    "unsorted": (lambda n: t.math.unsorted_segment_sum(X, [0, n, 0], 2), -1, 2, "only 2"),
    "lengths": (lambda n: t.reverse_sequence([X], [n], 1), 3, 4, r"seq_lengths\[0\] = 4"),
    "floordiv": (lambda n: 7 // n, 1, 0, "floordiv: y holds a zero"),
    "mod": (lambda n: t.constant([7]) % [1, n], 1, 0, r"y\[1\] = 0"),
    "pow": (lambda n: 2**n, 0, -1, "negative power: y=-1"),
    "inv": (lambda n: t.linalg.inv(matrix(n)), 2, 1, "inv: input is not invertible"),
    "solve": (lambda n: t.linalg.solve(matrix(n), t.eye(2)), 2, 1, "matrix is not invertible"),
    "a repeat": (lambda n: t.math.invert_permutation([1, n]), 0, 1, r"x\[0\] = 1 is repeated"),
    "a place": (lambda n: t.math.invert_permutation([1, n]), 0, 2, r"x\[1\] = 2 is not in"),
    "histogram": (lambda n: t.histogram_fixed_width([1], [0, n]), 1, 0, "below the second"),
    "a clip": (lambda n: t.clip_by_global_norm([X], real(n))[1], 1, -1, "clip_norm=-1"),
    "a side": (lambda n: random_crop([n, 9, 3]), 9, -1, r"image_size\[0\] = -1"),
    "band": (lambda n: t.linalg.band_part(t.eye(2), n, 0), 2, 3, "num_lower=3"),
    "shapes": (lambda n: t.broadcast_dynamic_shape([n], [3]), 1, 2, "do not broadcast"),
    "bounds": (lambda n: t.random.stateless_uniform([], SEED, 0, n, t.int32), 1, 0, "less than"),
    "a mean": (lambda n: t.random.stateless_poisson([], SEED, real(n)), 1, -1, "lam=-1"),
    "a rate": (lambda n: t.nn.experimental.stateless_dropout(X, real(n), SEED), 0, 1, "rate=1"),
}


def run(function, *values):
    return jax.block_until_ready(function(*(np.array(x, np.int32) for x in values)))


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("name", CASES)
def test_raises_eagerly_and_under_jit(name):
    program, good, bad, words = CASES[name]
    ported = tfops.port(program)
    compiled = jax.jit(ported)
    same(run(compiled, good), run(ported, good), 4)
    for function in (ported, compiled):
        with pytest.raises(FAILURES, match=words):
            run(function, bad)


@pytest.mark.heavy
@pytest.mark.parametrize("name", CASES)
def test_raises_for_any_row_and_not_with_the_checks_off(name):
    program, good, bad, words = CASES[name]
    mapped = jax.jit(jax.vmap(tfops.port(program)))
    run(mapped, [good, good])
    with pytest.raises(FAILURES, match=words):
        run(mapped, [good, bad])
    assert "tfops_check" not in str(jax.make_jaxpr(tfops.port(program, checks=False))(good))


def read(x, i):
    return t.sin(t.gather(x, i))


TRANSFORMATIONS = {
    "grad": jax.grad,
    "jacfwd": jax.jacfwd,
    "the gradient of a jit": lambda f: jax.grad(jax.jit(f)),
    "checkpoint": lambda f: jax.jit(jax.grad(jax.checkpoint(f))),
    "eager vmap": lambda f: lambda x, i: jax.vmap(f, (None, 0))(x, np.stack([0 * i, i])),
    "scan": lambda f: jax.grad(lambda x, i: jax.lax.map(lambda i: f(x, i), i[None]).sum()),
    "untile": lambda f: jax.jit(tfops.untile(f)),
    "an unused result": lambda f: jax.jit(jax.grad(lambda x, i: (f(x, i), x.sum())[1])),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize("transform", TRANSFORMATIONS.values(), ids=TRANSFORMATIONS)
def test_holds_under_a_transformation(transform):
    function = transform(tfops.port(read))
    assert np.isfinite(function(X, jnp.int32(2))).all()
    with pytest.raises(FAILURES, match="gather: indices=3"):
        jax.block_until_ready(function(X, jnp.int32(3)))


def until_the_end(x, i, **options):
    return t.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y + x[i]), (i, 0.0), **options)[1]


def never(x, i):
    return t.Assert(False, ["Unreachable."]) or t.gather(x, 7)


GUARDED = {
    "cond": lambda x, i: t.cond(i < 3, lambda: x[i], lambda: 0.0),
    "case": lambda x, i: t.case([(i > 2, lambda: 0.0), (i >= 0, lambda: x[i])]),
    "switch_case": lambda x, i: t.switch_case(i // 3, [lambda: x[i], lambda: x[i % 3]]),
    "a jit inside": lambda x, i: t.cond(i < 3, lambda: jit(read)(x, i), lambda: 0.0),
    "a fault in plain sight": lambda x, i: t.cond(i < 0, lambda: never(x, i), lambda: x[0]),
    "while_loop": until_the_end,
    "a bounded one": lambda x, i: until_the_end(x, i, maximum_iterations=5),
}


@pytest.mark.heavy
@pytest.mark.parametrize("program", GUARDED.values(), ids=GUARDED)
def test_never_fires_where_the_code_does_not_run(program):
    def total(x, i):
        return jax.vmap(tfops.port(program), (None, 0))(x, i).sum()

    step, one_by_one = (
        jax.jit(jax.value_and_grad(total)),
        jax.jit(jax.vmap(jax.grad(tfops.port(program)), (None, 0))),
    )
    for rows in (np.int32([5, 1, 2]), np.int32([4, 3, 9])):
        expected = sum(tfops.port(program)(X, jnp.asarray(i)) for i in rows)
        value, slopes = step(X, rows)
        same([value, slopes], [expected, one_by_one(X, rows).sum(0)], 4)


def test_a_branch_that_one_row_takes_still_raises():
    mapped = jax.vmap(jit(lambda i: t.cond(i < 5, lambda: t.gather(X, i), lambda: 0.0)))
    with pytest.raises(FAILURES, match="indices=4"):
        run(mapped, [9, 1, 4])


def test_with_the_checks_off_a_read_is_missing_in_a_nested_port_too():
    assert np.isnan(jit(tfops.port(read), checks=False)(X, np.array(3, "i")))


@pytest.mark.heavy
def test_an_exported_program_needs_no_tfops(tmp_path):
    pytest.importorskip("flatbuffers")
    exported = jax.export.export(jit(read), platforms=["cpu", "cuda", "tpu"])(X, np.int32([0, 1]))
    (tmp_path / "read").write_bytes(exported.serialize(vjp_order=1))
    script = (
        "import sys, jax, numpy as np\n"
        "read = jax.export.deserialize(bytearray(open(sys.argv[1], 'rb').read()))\n"
        "print(read.call(np.zeros(3, 'f'), np.int32([2, 3])), 'tfops' in sys.modules)"
    )
    assert run_python("-c", script, tmp_path / "read").stdout == "[ 0. nan] False\n"


def total(x, i):
    return t.reduce_sum(y := read(x, i)) * t.reduce_max(y)


def on_each_device(function, mesh):
    def summed(x, i):
        return jax.lax.psum(function(x, i), "x")

    return jax.shard_map(summed, mesh=mesh, in_specs=(jax.P(), jax.P("x")), out_specs=jax.P())


@pytest.mark.cpu
@pytest.mark.parametrize("kind", ["auto", "explicit", "manual"])
def test_all_devices_raise_together(kind):
    mesh = cpu_mesh(4, AxisType.Explicit if kind == "explicit" else AxisType.Auto)
    ported = tfops.port(total)
    function = jax.jit(on_each_device(ported, mesh) if kind == "manual" else ported)
    good, bad = (jax.device_put(A(4) % n, jax.NamedSharding(mesh, jax.P("x"))) for n in (3, 4))
    with pytest.raises(FAILURES, match=r"gather: indices.\d. = 3"):
        function(X, bad).block_until_ready()
    assert np.isfinite(function(X, good))


@pytest.mark.cpu
def test_devices_that_may_have_parted_ways_log_the_failure(caplog):
    ported = tfops.port(lambda x, i: t.cond(i[0] > 1, lambda: total(x, i), lambda: 0.0))
    function = jax.jit(on_each_device(ported, cpu_mesh(4, AxisType.Auto)))
    assert np.isnan(function(X, A(4)))
    assert "gather: indices[0] = 3 is not in [0, 3)." in caplog.text
