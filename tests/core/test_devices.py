import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import A, both_modes, same

pytestmark = pytest.mark.usefixtures("quick_compiles")

CPUS = jax.devices("cpu")

PLACED = {
    "tile": lambda **where: tfops.tile(A(2), [2], **where),
    "tile strings": lambda **where: tfops.tile(["a"], [2], **where),
    "tile nothing": lambda **where: tfops.tile(A(2), [0], **where),
    "split": lambda **where: tfops.split(A(4), 2, **where)[1],
    "split many": lambda **where: tfops.split(A(40), 40, **where)[1],
    "fill": lambda **where: tfops.fill([2], 3, **where),
    "zeros": lambda **where: tfops.zeros([2], **where),
    "ones": lambda **where: tfops.ones([2], **where),
    "zeros_like": lambda **where: tfops.zeros_like(A(2), **where),
    "ones_like": lambda **where: tfops.ones_like(A(2), **where),
    "constant": lambda **where: tfops.constant([1.0, 2.0], **where),
    "range": lambda **where: tfops.range(2, **where),
    "linspace": lambda **where: tfops.linspace(0.0, 1.0, 2, **where),
    "eye": lambda **where: tfops.eye(2, **where),
    "constant strings": lambda **where: tfops.constant("a", shape=[2], **where),
}


@pytest.mark.parametrize(
    "device",
    [
        CPUS[2],
        jax.sharding.make_single_device_sharding(CPUS[2]),
        "cpu:2",
        "CPU:2",
        "/CPU:2",
        "/device:cpu:2",
        "/job:localhost/replica:0/task:0/device:CPU:2",
        "/job:localhost/device:CPU:2",
        "/task:0/device:CPU:2",
    ],
)
def test_every_spelling(device):
    assert tfops.zeros([2], device=device).devices() == {CPUS[2]}


@pytest.mark.heavy_after(4)
@both_modes
@pytest.mark.parametrize("make", PLACED.values(), ids=PLACED)
def test_argument_and_default(mode, make):
    assert mode(lambda: make(device="cpu:2"))().devices() == {CPUS[2]}
    with tfops.device("cpu:1"):
        assert mode(make)().devices() == {CPUS[1]}
        assert mode(lambda: make(device="cpu:3"))().devices() == {CPUS[3]}


def test_an_integer_constant_can_be_placed_or_be_a_shape():
    assert jax.jit(lambda: tfops.constant([2], device="cpu:2"))().devices() == {CPUS[2]}
    with tfops.device("cpu:1"):
        assert tfops.constant([2]).devices() == {CPUS[1]}
        tiled = jax.jit(lambda x: tfops.tile(x, tfops.constant([2])))(A(2))
    assert (tiled.shape, tiled.devices()) == ((4,), {CPUS[1]})


def test_a_compiled_function_follows_the_default():
    make = jax.jit(lambda: tfops.zeros([2]))
    usual = make().devices()
    with tfops.device("cpu:1"):
        assert make().devices() == {CPUS[1]}
        with tfops.device(None):
            assert make().devices() == usual
    assert make().devices() == usual


@pytest.mark.heavy_after(9)
@both_modes
@pytest.mark.parametrize(
    "op",
    [
        lambda x: tfops.tile(x, [2]),
        lambda x: tfops.tile(x, [0]),
        lambda x: tfops.split(x, 40)[1],
        lambda x: tfops.slice(x, [1], [1]),
        lambda x: tfops.fill([2], x[0]),
        tfops.zeros_like,
        lambda x: tfops.ones_like(x, "bool"),
        lambda x: tfops.zeros_like(x, "string"),
    ],
)
@pytest.mark.parametrize("value", [A(40), tfops.StringArray(["a"] * 40)], ids=["int", "string"])
def test_a_result_stays_with_its_input(mode, op, value):
    assert mode(op)(jax.device_put(value, CPUS[3])).devices() == {CPUS[3]}


def test_zeros_like_reads_nothing():
    compiled = jax.jit(tfops.zeros_like).lower(jnp.ones(1000)).compile()
    assert not any(op in compiled.as_text() for op in (" compare(", " select("))


def test_an_input_moves_eagerly_and_is_refused_under_jit():
    x = jax.device_put(A(2) / 1, CPUS[1])

    def tile(x):
        return tfops.tile(x, [2], device="cpu:2")

    assert tile(x).devices() == {CPUS[2]}
    same(jax.grad(lambda x: tile(x).sum())(x), np.full(2, 2.0))
    with pytest.raises(ValueError, match="devices"):
        jax.jit(tile)(x)


def test_created_in_place():
    with jax.transfer_guard_device_to_device("disallow_explicit"):
        assert tfops.fill([1000], 1.0, device="cpu:2").devices() == {CPUS[2]}


@pytest.mark.parametrize("name", ["cpu:4", "tpu:99", "cuda:99", "cpu:-1", "sycl:99", "/job:ps"])
def test_a_missing_device_lists_those_present(name):
    with pytest.raises(ValueError, match="cpu:0, cpu:1, cpu:2, cpu:3"):
        tfops.zeros([2], device=name)
    with pytest.raises(ValueError, match="not present"), tfops.device(name):
        pass


@pytest.mark.parametrize("name", ["", "/job:localhost", "/task:0"])
def test_a_name_with_no_device_in_it_leaves_the_choice_as_it_was(name):
    assert tfops.zeros([2], device=name).devices() == {jax.devices()[0]}
    with tfops.device("cpu:1"), tfops.device(name):
        assert tfops.zeros([2], device=name).devices() == {CPUS[1]}


def test_any_device_of_a_kind_is_the_first():
    assert tfops.zeros([2], device="/device:CPU:*").devices() == {CPUS[0]}


def test_a_number_is_no_device():
    with pytest.raises(TypeError, match="device must be"):
        tfops.zeros([2], device=0)


def test_gpu_is_used_or_refused():
    if jax.default_backend() != "gpu":
        with pytest.raises(ValueError, match="not present"):
            tfops.zeros([2], device="gpu")
        return
    there = tfops.tile(jax.device_put(A(2), CPUS[1]), [2], device="/GPU:0")
    back = tfops.split(there, 2, device="cpu:2")[1]
    assert (there.devices(), back.devices()) == ({jax.devices()[0]}, {CPUS[2]})
    same(back, A(2))
