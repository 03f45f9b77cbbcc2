"""`tf.test.TestCase`. It is loaded on first use, since it imports absl."""

import contextlib
import operator
import random
import re
import tempfile
import unittest
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import jax.numpy as jnp
import numpy as np

from tfops._tf.extras.unit_runner import framework
from tfops._tf.state import keys
from tfops._tf.state.errors import OpError
from tfops._tf.values import conversion, nest
from tfops._tf.values.dtype_objects import DType, as_dtype

_SEED = 87654321  # TensorFlow's, so that a test draws the same NumPy inputs on both.

if TYPE_CHECKING:
    _Base = unittest.TestCase
else:
    _Base = framework().TestCase


def _value(x: Any) -> Any:
    x = conversion.as_tensor(x)
    return x.numpy() if hasattr(x, "numpy") else x


def _array(x: Any) -> np.ndarray:
    """Raises `ValueError` for lists of uneven lengths."""
    if isinstance(x, DType):
        return np.array(x.name)
    if isinstance(x, list | tuple):
        return np.array([*map(_array, x)])
    return np.asarray(_value(x))


def _comparable(x: Any) -> np.ndarray:
    """Text as bytes, and in float32 the floats that NumPy does not know."""
    array = _array(x)
    if array.dtype.kind in "USO":
        items = (each.encode() if isinstance(each, str) else each for each in array.flat)
        return np.fromiter(items, object, array.size).reshape(array.shape)
    is_foreign = jnp.issubdtype(array.dtype, np.floating) and array.dtype.isbuiltin != 1
    return array.astype(np.float32) if is_foreign else array


def _pairs(a: Any, b: Any, path: str = "") -> Iterator[tuple[np.ndarray, np.ndarray, str]]:
    """The matching arrays of two nests, and where they are."""
    a, b = (x._asdict() if hasattr(x, "_asdict") else x for x in (a, b))
    if isinstance(a, Mapping) != isinstance(b, Mapping):
        raise ValueError(f"Only one of a{path} and b{path} is a dictionary.")
    if isinstance(a, Mapping):
        if {*a} != {*b}:
            raise AssertionError(f"a{path} has the keys {[*a]}, and b{path} has {[*b]}.")
        for key in a:
            yield from _pairs(a[key], b[key], f"{path}[{key!r}]")
    elif isinstance(a, list | tuple) and not _is_block(a):
        if len(a) != len(b):
            raise ValueError(f"a{path} has {len(a)} items, and b{path} has {len(b)}.")
        for at, pair in enumerate(zip(a, b, strict=True)):
            yield from _pairs(*pair, f"{path}[{at}]")
    else:
        yield _comparable(a), _comparable(b), path


def _is_block(x: Any) -> bool:
    try:
        return _array(x).dtype != object
    except ValueError:
        return False


class _EagerSession:
    def __init__(self, evaluate: Callable[[Any], Any]) -> None:
        self._evaluate = evaluate

    def run(self, fetches: Any, feed_dict: Any = None) -> Any:
        if feed_dict:
            raise RuntimeError("run: there is nothing to feed, since ops run at once.")
        return self._evaluate(fetches)


class TestCase(_Base):
    """TensorFlow's base class for tests, as it is in eager mode. Each test starts from one seed."""

    __module__ = "tfops.tf.test"
    _temp_dir: str | None = None

    def setUp(self) -> None:
        super().setUp()
        random.seed(_SEED)
        np.random.seed(_SEED)
        keys.set_global_seed(_SEED)

    def get_temp_dir(self) -> str:
        """A folder of this test's own, which is removed after it."""
        if self._temp_dir is None:
            self._temp_dir = self.enterContext(tempfile.TemporaryDirectory())
        return self._temp_dir

    def evaluate(self, tensors: Any) -> Any:
        """The NumPy values of a nest of tensors. A function in it is called first."""
        return nest.map_structure(
            lambda x: self.evaluate(x()) if callable(x) else _value(x), tensors
        )

    def cached_session(self, *args: Any, **kwargs: Any) -> AbstractContextManager[Any]:
        """Gives a `with` block something whose `run` is `evaluate`."""
        return contextlib.nullcontext(_EagerSession(self.evaluate))

    session = cached_session
    test_session = property(lambda self: self.cached_session)  # A method would be run as a test.

    def _same_shape(self, a: np.ndarray, b: np.ndarray, where: str) -> None:
        if a.shape != b.shape:
            self.fail(f"The shapes differ: {a.shape} against {b.shape}. {where}".rstrip())

    def assertAllClose(
        self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: Any = None
    ) -> None:
        """Two nests have the same shapes, and `abs(a - b) <= atol + rtol * abs(b)` or two NaNs."""
        for x, y, path in _pairs(a, b):
            where = f"{f'At {path}.' * bool(path)} {msg or ''}".strip()
            self._same_shape(x, y, where)
            np.testing.assert_allclose(x, y, rtol, atol, equal_nan=True, err_msg=where)

    def assertAllCloseAccordingToType(
        self,
        a: Any,
        b: Any,
        rtol: float = 1e-6,
        atol: float = 1e-6,
        float_rtol: float = 1e-6,
        float_atol: float = 1e-6,
        half_rtol: float = 1e-3,
        half_atol: float = 1e-3,
        bfloat16_rtol: float = 1e-2,
        bfloat16_atol: float = 1e-2,
        msg: Any = None,
    ) -> None:
        """`assertAllClose`, with the loosest tolerances that the two dtypes are given."""
        by_dtype = {
            "float32": (float_rtol, float_atol),
            "complex64": (float_rtol, float_atol),
            "float16": (half_rtol, half_atol),
            "bfloat16": (bfloat16_rtol, bfloat16_atol),
        }
        own = [by_dtype.get(_array(x).dtype.name, (rtol, atol)) for x in (a, b)]
        rtol, atol = np.max([(rtol, atol), *own], axis=0)
        self.assertAllClose(a, b, rtol, atol, msg)

    def assertAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        """Two arrays have the same shape and values. NaN equals NaN, and text equals its bytes."""
        try:
            x, y = _comparable(a), _comparable(b)
        except ValueError:  # Rows of uneven lengths.
            self.assertEqual(len(a), len(b), msg)
            for rows in zip(a, b, strict=True):
                self.assertAllEqual(*rows, msg)
        else:
            self._same_shape(x, y, str(msg or ""))
            np.testing.assert_array_equal(x, y, err_msg=str(msg or ""))

    def _assert_fails(self, check: Callable[[], None], complaint: str, msg: Any) -> None:
        try:
            check()
        except AssertionError:
            return
        self.fail(f"{complaint} {msg or ''}".rstrip())

    def assertNotAllClose(
        self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: Any = None
    ) -> None:
        """`assertAllClose` would fail."""
        self._assert_fails(lambda: self.assertAllClose(a, b, rtol, atol), "All are close.", msg)

    def assertNotAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        """`assertAllEqual` would fail."""
        self._assert_fails(lambda: self.assertAllEqual(a, b), "All are equal.", msg)

    def assertNear(self, f1: Any, f2: Any, err: float, msg: Any = None) -> None:
        """Two numbers are at most `err` apart."""
        x, y = _comparable(f1).item(), _comparable(f2).item()
        if not (x == y or abs(x - y) <= err):
            self.fail(f"{x} and {y} are more than {err} apart. {msg or ''}".rstrip())

    def assertArrayNear(self, farray1: Any, farray2: Any, err: float, msg: Any = None) -> None:
        """Two sequences have the same length, and their numbers are at most `err` apart."""
        self.assertEqual(len(farray1), len(farray2), msg)
        for x, y in zip(farray1, farray2, strict=True):
            self.assertNear(x, y, err, msg)

    def assertNDArrayNear(self, ndarray1: Any, ndarray2: Any, err: float, msg: Any = None) -> None:
        """The norm of the difference of two arrays is less than `err`."""
        distance = np.linalg.norm(_comparable(ndarray1) - _comparable(ndarray2))
        self.assertLess(float(distance), err, msg)

    def _assert_all(self, a: Any, holds: Callable[[Any, Any], Any], other: Any, what: str) -> None:
        array = _comparable(a)
        if not np.all(good := holds(array, _comparable(other))):
            bad = np.broadcast_to(array, np.shape(good))[~good]
            self.fail(f"{bad.size} of {good.size} elements are not {what} {other}: {bad}")

    def assertAllGreater(self, a: Any, comparison_target: Any) -> None:
        """Every element is above the target."""
        self._assert_all(a, operator.gt, comparison_target, "above")

    def assertAllGreaterEqual(self, a: Any, comparison_target: Any) -> None:
        """Every element is at least the target."""
        self._assert_all(a, operator.ge, comparison_target, "at least")

    def assertAllLess(self, a: Any, comparison_target: Any) -> None:
        """Every element is below the target."""
        self._assert_all(a, operator.lt, comparison_target, "below")

    def assertAllLessEqual(self, a: Any, comparison_target: Any) -> None:
        """Every element is at most the target."""
        self._assert_all(a, operator.le, comparison_target, "at most")

    def assertAllInRange(
        self,
        target: Any,
        lower_bound: Any,
        upper_bound: Any,
        open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:
        """Every element lies between the bounds, which count as inside unless they are open."""
        if (dtype := _comparable(target).dtype).kind not in "iuf":
            self.fail(f"The target is {dtype}, and has no order.")
        above = self.assertAllGreater if open_lower_bound else self.assertAllGreaterEqual
        below = self.assertAllLess if open_upper_bound else self.assertAllLessEqual
        above(target, lower_bound)
        below(target, upper_bound)

    def assertAllInSet(self, target: Any, expected_set: Any) -> None:
        """Every element is one of those expected."""
        self._assert_all(target, np.isin, [*expected_set], "in")

    def assertDTypeEqual(self, target: Any, expected_dtype: Any) -> None:
        """An array has this dtype."""
        self.assertEqual(as_dtype(_array(target).dtype), as_dtype(expected_dtype))

    def assertShapeEqual(self, input_a: Any, input_b: Any, msg: Any = None) -> None:
        """Two tensors or NumPy arrays have the same shape."""
        for x in (input_a, input_b):
            if not hasattr(x, "shape"):
                raise TypeError(f"assertShapeEqual: it takes arrays, not a {type(x).__name__}.")
        self.assertEqual([*input_a.shape], [*input_b.shape], msg)

    def assertDictEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        """Two dictionaries are equal. Their values may be arrays."""
        self.assertIsInstance(a, Mapping, msg)
        self.assertIsInstance(b, Mapping, msg)
        self.assertCountEqual(a, b, msg)
        for key in a:
            if any(hasattr(x[key], "__array__") for x in (a, b)):
                self.assertAllEqual(a[key], b[key], msg or f"At {key!r}.")
            else:
                self.assertEqual(a[key], b[key], msg or f"At {key!r}.")

    @contextlib.contextmanager
    def assertRaisesWithPredicateMatch(
        self, exception_type: Any, expected_err_re_or_predicate: Any
    ) -> Iterator[None]:
        """A `with` block raises this type, and the pattern is found or the predicate holds."""
        expected = expected_err_re_or_predicate
        with self.assertRaises(exception_type) as caught:
            yield
        error = caught.exception
        if not (expected(error) if callable(expected) else re.search(expected, str(error))):
            self.fail(f"{error!r} does not match {expected!r}.")

    def assertRaisesOpError(
        self, expected_err_re_or_predicate: Any
    ) -> AbstractContextManager[None]:
        """`assertRaisesWithPredicateMatch`, for `tf.errors.OpError`."""
        return self.assertRaisesWithPredicateMatch(OpError, expected_err_re_or_predicate)

    # TensorFlow keeps these names, which Python has dropped.
    assertItemsEqual = unittest.TestCase.assertCountEqual
    assertRaisesRegexp = unittest.TestCase.assertRaisesRegex
