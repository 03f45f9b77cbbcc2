import jax
import numpy as np
import pytest

import tfops
from support import V, agree, as_tensorflow, refused_only_here, same

Z = np.complex64([1 + 2j, -3 + 0.5j, -1, -2j, 0.25 - 4j])

test_as_tensorflow = as_tensorflow(
    accepted={
        "a Python part": (lambda t, x: t.complex(x, 0.0), V),
        "the parts of real numbers": (lambda t, x: [t.math.real(x), t.math.imag(x)], V),
        "there and back": (lambda t, z: t.complex(t.math.imag(z), t.math.real(z)), Z),
    },
    refused={
        "integers": (lambda t, x: t.complex(x, x), np.int32([1])),
        "two widths": (lambda t, x: t.complex(x, t.cast(x, t.float64)), V),
        "shapes that do not broadcast": (lambda t, x: t.complex(x, x[:2]), V),
    },
)


@pytest.mark.parametrize("name", ["real", "imag", "conj", "angle"])
def test_complex_values_and_gradients_are_tensorflows(tf, name):
    theirs, ours = getattr(tf.math, name), getattr(tfops.math, name)
    assert agree(tf, theirs, ours, Z, tolerance=2, gradient=True)


def test_an_infinite_part_leaves_the_other_alone():
    z = tfops.complex(1.0, np.inf)
    same([tfops.math.real(z), tfops.math.imag(tfops.math.conj(z))], [*np.float32([1, -np.inf])])


def test_the_slope_of_an_angle_does_not_overflow():
    slope = jax.grad(lambda y: tfops.math.angle(tfops.complex(2.0**80, y)))(0.0)
    assert slope == 2.0**-80


def test_a_string_has_no_imaginary_part(tf):
    refused_only_here(tf, lambda t: t.math.imag(t.constant(["a"])))
