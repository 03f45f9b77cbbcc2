"""What an op declares agrees with its annotations, which the package itself never reads."""

import pytest

from every_op import OPS, over, over_names, parameters, run, samples
from tfops._define.wrappers import checking_flags


def annotated(op, *words):
    return [key for key, p in parameters(op).items() if any(w in p.annotation for w in words)]


@over(OPS)
def test_the_data_are_arrays_and_a_parameter_for_the_dtype_is_declared(op):
    arrays = annotated(op, "Numbers", "Tensor", "ArrayLike")
    assert {*op._data} <= {*arrays}
    assert op._data or {*arrays} <= {"seed"}
    if not callable(op._dtype_from):
        assert annotated(op, "DTypeLike")[:1] == [
            key for key in parameters(op) if key == op._dtype_from
        ]


@over_names((op, key) for op in OPS for key in annotated(op, "bool"))
def test_a_flag_is_true_or_false(op, name):
    with pytest.raises(TypeError, match=f"{name} must be True or False"):
        run(op, samples(op)[0], **{name: "False"})


def test_a_flag_needs_no_annotation():
    flags = checking_flags(lambda x, first=False, *, second=True: (x, first, second))
    assert repr(flags(1, 1, second=0)) == "(1, True, False)"
