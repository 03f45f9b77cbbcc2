import jax
import numpy as np
import pytest

import tfops
from support import BYTES, INTS, V, as_tensorflow, same

pytestmark = pytest.mark.usefixtures("quick_compiles")

test_traps = as_tensorflow(
    refused={
        "a cast to strings": (lambda t, x: t.cast(x, t.string), V),
        "too few bytes": (lambda t, x: t.bitcast(x, t.int32), BYTES),
    },
    accepted={
        "a wider complex": (lambda t, x: t.cast(x, t.complex128), np.complex64([1 + 2j])),
        "wide cast": (lambda t, x: t.cast(x, t.int64) * 2**30, INTS),
    },
)


def test_a_cast_out_of_range_saturates():
    same(tfops.cast([-1.7, 300.0], tfops.uint8), np.uint8([0, 255]))
    same(tfops.cast([np.nan, 3e9], tfops.int32), np.int32([0, 2**31 - 1]))


@pytest.mark.heavy
def test_wide_results_narrow_without_x64():
    assert tfops.cast(INTS, tfops.int64).dtype == tfops.int32
    with pytest.raises(TypeError, match="jax_enable_x64"):
        tfops.bitcast(INTS, tfops.int64)


def test_a_constant_with_a_shape_has_a_gradient():
    assert jax.grad(lambda x: tfops.constant(x, shape=[2, 3]).sum())(1.0) == 6
