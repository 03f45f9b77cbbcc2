import numpy as np
import pytest

import tfops
from layer import as_tensorflow, eagerly_and_under_jit, jit
from support import A, same

t = tfops.tf
X = A(3, 2, dtype="f") + 1


def new(t, size=3, **options):
    return t.TensorArray(t.float32, size, clear_after_read=False, **options)


def filled(t, count, write, array):
    def body(i, array):
        return i + 1, write(i, array)

    return t.while_loop(lambda i, _: i < count, body, (0, array), maximum_iterations=3)[1]


def recurrence(t, x, i):
    array = new(t, 4).write(0, x[0])
    return filled(t, 3, lambda k, a: a.write(k + 1, a.read(k) * x[k]), array).stack()


def in_a_branch(t, x, i):
    def write(k, array):
        return t.cond(k == i, lambda: array, lambda: array.write(k, x[k]))

    return filled(t, 3, write, new(t, element_shape=[2])).stack()


test_tensor_arrays = as_tensorflow(
    X,
    np.array(1, np.int32),
    accepted={
        "writes": lambda t, x, i: new(t).write(2, x[0]).write(0, x[1]).stack(),
        "a traced index": lambda t, x, i: new(t).write(0, x[2]).write(i, x[0]).read(i),
        "unstack": lambda t, x, i: [(a := new(t).unstack(x)).read(i), a.read(2), a.size()],
        "gather": lambda t, x, i: new(t).scatter([2, 0, 1], x).gather([i, 0]),
        "concat": lambda t, x, i: new(t).unstack(x[..., None]).concat(),
        "uneven rows": lambda t, x, i: new(t, 2, infer_shape=False).split(x, [1, 2]).concat(),
        "growth": lambda t, x, i: new(t, 0, dynamic_size=True).write(0, x).write(1, -x).stack(),
        "in a loop": lambda t, x, i: filled(t, 3, lambda k, a: a.write(k, x[k]), new(t)).stack(),
        "half filled": lambda t, x, i: filled(t, i, lambda k, a: a.write(k, x[k]), new(t)).stack(),
        "growth in a static loop": lambda t, x, i: filled(
            t, 3, lambda k, a: a.write(k, x[k]), new(t, 0, dynamic_size=True)
        ).stack(),
        "a recurrence": recurrence,
        "in a branch": in_a_branch,
    },
    refused={
        "past the end": lambda t, x, i: new(t).write(3, x).stack(),
        "another dtype": lambda t, x, i: new(t).write(0, i + t.size(x)).stack(),
        "another shape": lambda t, x, i: new(t).write(0, x).write(1, x[0]).stack(),
    },
    graph=True,
)


@eagerly_and_under_jit
def test_a_write_whose_result_is_dropped_is_kept(tf, mode):
    def program(t, x):
        array = t.TensorArray(t.float32, 3)
        array.write(0, x)
        array.scatter([1, 2], t.stack([2 * x, 3 * x]))
        return array.stack()

    x = np.array(2, "f")
    same(mode(tfops.port(lambda x: program(t, x)))(x), program(tf, x).numpy())


@t.function
def check_versions():
    first = new(t, 2).write(0, 1.0)
    versions = [first, first.write(1, 2.0), first.write(1, 3.0), first.write(0, 4.0)]
    assert [each.stack().numpy().tolist() for each in versions] == [[1, 0], [1, 2], [1, 3], [4, 0]]
    same(first.read(1).numpy(), np.float32(0))


def test_in_a_function_a_write_leaves_the_older_versions_as_they_were():
    check_versions()


def test_cannot_grow_at_a_traced_index():
    with pytest.raises(TypeError, match="largest size"):
        jit(lambda i: new(t, dynamic_size=True).write(i, 1.0).stack())(np.array(1, np.int32))


def test_an_element_may_be_read_and_written_again():
    array = t.TensorArray(t.int32, 1).write(0, 1).write(0, 2)
    assert [int(array.read(0)) for _ in range(2)] == [2, 2]


def test_an_element_that_growth_skipped_reads_as_zeros():
    array = t.TensorArray(t.int32, 0, dynamic_size=True).unstack([1, 2]).write(4, 7)
    assert [int(array.read(at)) for at in range(5)] == [1, 2, 0, 0, 7]
