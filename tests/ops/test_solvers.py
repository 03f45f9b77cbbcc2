import jax
import numpy as np
import pytest

import tfops
from support import M, Q, as_tensorflow, same

test_as_tensorflow = as_tensorflow(
    accepted={
        "only the lower triangle": (
            lambda t, x: t.linalg.cholesky(x),
            np.float32([[4, 99], [2, 5]]),
        ),
        "an empty matrix": (lambda t, x: t.linalg.det(x), np.ones((2, 0, 0), "f")),
    },
    refused={
        "not square": (lambda t, x: t.linalg.det(x), M),
        "a vector on the right": (lambda t, x: t.linalg.solve(x, x[0]), Q),
    },
)


@pytest.mark.heavy
@pytest.mark.parametrize("solve", [tfops.linalg.inv, lambda x: tfops.linalg.solve(x, x)])
def test_a_singular_matrix_is_refused_unless_it_is_traced(solve):
    x = np.stack([Q, Q * 0 + 1])
    with pytest.raises(ValueError, match=r"\[1\] is not invertible"):
        solve(x)
    same(np.isfinite(jax.jit(solve)(x)).all((1, 2)), np.array([True, False]))
    assert np.isnan(solve(Q * np.nan)).all()
