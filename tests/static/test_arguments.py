import numpy as np
import pytest

import tfops


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64"])
def test_a_shape_may_be_an_array_of_any_integers(dtype):
    assert tfops.zeros(np.array([2, 0, 1], dtype)[::2]).shape == (2, 1)


@pytest.mark.parametrize("dtype", ["float32", "bool"])
def test_an_array_of_other_numbers_is_no_shape(dtype):
    with pytest.raises(TypeError, match=r"shape\[0\] must be an integer"):
        tfops.zeros(np.ones(2, dtype))
