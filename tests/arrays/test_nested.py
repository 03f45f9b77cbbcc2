import jax
import numpy as np
import pytest

import tfops
from support import doubled, holding_itself


@pytest.mark.parametrize(
    "use",
    [
        tfops.constant,
        tfops.StringArray,
        lambda value: tfops.add(value, 1),
        lambda value: tfops.gather([1], value),
        lambda value: tfops.concat([[1], value], 0),
        lambda value: tfops.constant("a") == value,
    ],
)
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (holding_itself, "holds itself"),
        (lambda: holding_itself(1), "ragged"),
        (lambda: holding_itself("a"), "ragged"),
        (lambda: holding_itself(np.ones((3, 3))), "ragged"),
        (lambda: doubled(60), "limit of 2,147,483,648"),
        (lambda: [range(10**30)], "limit of 2,147,483,648"),
    ],
)
def test_a_list_without_end_is_refused(use, make, message):
    with pytest.raises(ValueError, match=message):
        use(make())


def test_lists_that_share_their_rows_convert():
    assert tfops.constant(doubled(10)).shape == (2,) * 10 + (1,)


def test_a_traced_string_may_stand_anywhere_in_a_list():
    @jax.jit
    def use(word):
        return tfops.stack(["<s>", word]), tfops.constant([["a"], [word]]), word == ["a", word]

    results = [y.tolist() for y in use(tfops.constant("bc"))]
    assert results == [[b"<s>", b"bc"], [[b"a"], [b"bc"]], [False, True]]
