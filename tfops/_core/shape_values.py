"""Small integer arrays that stay on the host, so that under jit they can still be shapes."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer
from jax.export import is_symbolic_dim

from tfops._core.dtypes import DType

MAX_SIZE = 1024  # Larger results would swell the compiled program as literals.

_ARITHMETIC = ("add", "sub", "mul", "floordiv", "mod", "pow")


def _is_traced(index: Any) -> bool:
    return any(isinstance(part, Tracer) for part in leaves(index))


class ShapeValue(np.ndarray):
    """A read-only NumPy array that, like a JAX array, has `.at` and takes a traced index."""

    def __getitem__(self, index: Any) -> Any:
        return jnp.asarray(self)[index] if _is_traced(index) else super().__getitem__(index)

    @property
    def at(self) -> Any:
        return jnp.asarray(self).at

    def block_until_ready(self) -> "ShapeValue":
        return self

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if return_scalar or array.ndim == 0:
            return np.asarray(array)[()]
        return array.view(ShapeValue if array.dtype.kind in "iub" else np.ndarray)


class SymbolicShapeValue:
    """A shape value that holds symbolic dimensions. It becomes a JAX array on meeting one."""

    __array_ufunc__ = None  # NumPy's operators defer to ours.

    def __init__(self, dims: np.ndarray, dtype: DType) -> None:
        self.dims, self.dtype = dims, dtype
        self.shape, self.ndim, self.size = dims.shape, dims.ndim, dims.size

    def __len__(self) -> int:
        return len(self.dims)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if _is_traced(index):
            return self.__jax_array__()[index]
        return shape_value(self.dims[index], self.dtype)

    def __neg__(self) -> Any:
        return shape_value(-self.dims, self.dtype)

    def __jax_array__(self) -> jax.Array:
        entries = [jnp.asarray(dim, self.dtype) for dim in self.dims.flat]
        return jnp.stack(entries).reshape(self.shape)

    def __repr__(self) -> str:
        return f"SymbolicShapeValue({self.dims.tolist()}, dtype={self.dtype})"


def _operator(name: str, reflected: bool = False) -> Callable[[SymbolicShapeValue, Any], Any]:
    function = getattr(operator, name)

    def method(self: SymbolicShapeValue, other: Any) -> Any:
        order = -1 if reflected else 1
        if name in _ARITHMETIC and all(map(_holds_integers, leaves(other))):
            return shape_value(function(*(self.dims, as_dims(other))[::order]), self.dtype)
        return function(*(self.__jax_array__(), jnp.asarray(other))[::order])

    return method


for _name in (*_ARITHMETIC, "truediv"):
    setattr(SymbolicShapeValue, f"__{_name}__", _operator(_name))
    setattr(SymbolicShapeValue, f"__r{_name}__", _operator(_name, reflected=True))
    # As on a tensor, `s += 1` makes a new value.
    setattr(ShapeValue, f"__i{_name}__", getattr(np.ndarray, f"__{_name}__"))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(SymbolicShapeValue, f"__{_name}__", _operator(_name))


# Where JAX takes or returns one, such as from an exported function, it stands for its array.
jax.tree_util.register_pytree_node(
    SymbolicShapeValue, lambda value: ([value.__jax_array__()], None), lambda _, arrays: arrays[0]
)


def leaves(tree: Any) -> list[Any]:
    return jax.tree.leaves(tree, is_leaf=lambda node: isinstance(node, SymbolicShapeValue))


def _holds_integers(leaf: Any) -> bool:
    return is_symbolic(leaf) or (
        not isinstance(leaf, Tracer) and np.asarray(leaf).dtype.kind in "iu"
    )


def is_symbolic(value: Any) -> bool:
    return isinstance(value, SymbolicShapeValue) or is_symbolic_dim(value)


def is_shape_value(value: Any) -> bool:
    return isinstance(value, ShapeValue | np.integer) or is_symbolic(value)


def as_dims(value: Any) -> np.ndarray:
    """An object array of Python integers and symbolic dimensions, on which NumPy can compute."""
    if isinstance(value, SymbolicShapeValue):
        return value.dims
    if isinstance(value, list | tuple):
        return np.array([as_dims(entry).tolist() for entry in value], dtype=object)
    return np.array(value if is_symbolic_dim(value) else np.asarray(value).tolist(), dtype=object)


def same_order(value: Any, *_: Any) -> np.ndarray:
    """The `on_dims` of an op that keeps its operand's elements in their order."""
    return as_dims(value)


def shape_value(dims: Any, dtype: DType) -> Any:
    """Makes a shape value. One of rank 0 is a NumPy integer or a bare symbolic dimension."""
    dims = np.asarray(dims)
    if dims.dtype == object and any(map(is_symbolic_dim, dims.flat)):
        return SymbolicShapeValue(dims, dtype) if dims.ndim else dims.item()
    value = dims.astype(dtype).view(ShapeValue)
    value.flags.writeable = False
    return value if value.ndim else value[()]
