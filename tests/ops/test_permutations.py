import jax
import numpy as np
import pytest

import tfops
from support import A, agree, same


@pytest.mark.parametrize("x", [[2, 0, 1], [0], []], ids=str)
def test_is_tensorflows(tf, x):
    assert agree(tf, tf.math.invert_permutation, tfops.math.invert_permutation, np.int32(x))


@pytest.mark.parametrize("x", [[1, 1], [0, 2], [0, -1], [[0]], 0, [0.0]], ids=str)
def test_only_a_permutation_is_accepted(tf, x):
    assert not agree(tf, tf.math.invert_permutation, tfops.math.invert_permutation, x)


def test_the_result_can_undo_a_transpose_under_jit():
    def there_and_back(x):
        order = tfops.concat([[2], tfops.range(2)], 0)
        return tfops.transpose(tfops.transpose(x, order), tfops.math.invert_permutation(order))

    same(jax.jit(there_and_back)(A(2, 3, 4)), A(2, 3, 4))
