"""The one list of ops, behind the command line, the reference and the checks."""

import dataclasses
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

from tfops._core.devices import GPU_BACKENDS, PLATFORMS
from tfops._core.dtypes import DType, DTypeLike, as_dtype
from tfops._core.messages import brief, unknown_name
from tfops._core.public import public
from tfops._define.samples import Samples
from tfops._static.arguments import listed, static_flag
from tfops._static.kinds import Kind

FAMILIES = (
    "array",
    "transform_float",
    "transform_same",
    "transform_bool",
    "broadcast",
    "pairwise",
    "scalar",
    "random",
    "reduce_float",
    "reduce_same",
    "reduce_bool",
    "reduce3",
    "index_reduce",
    "summary_stats",
)

# Where the dtype of TensorFlow's result comes from, which `tfops.tf` must know for 64 bits.
Width: TypeAlias = Literal[
    "data",  # That of its data, unless the call names another.
    "converted",  # As "data", and the data itself takes the dtype that the call names.
    "promoted",  # As "data", and the data may be of several dtypes.
    "quotient",  # As "data", but integers of 32 bits or more give float64.
    "positions",  # It is int64 by default, though no larger than the size of the operands.
    "32 bits",  # Whatever the data has.
]
# The parameter that names the result's dtype, or a function that works it out from the arguments.
DTypeFrom: TypeAlias = str | Callable[[Callable[[str], Any]], Any]

Function = TypeVar("Function", bound=Callable[..., Any])


@public()
@dataclasses.dataclass(frozen=True)
class Op:
    """The registry's entry for one op, as `tfops.ops` returns it.

    `tfops.register` makes the entry for an op of your own.

    Attributes:
        name: The op's path below `tfops`, such as "math.floormod", or the name given to `register`.
        function: The op itself.
        families: The groups that it is counted in, such as "array" or "reduce_same".
        dtypes: The dtypes that it works on.
        platforms: Where it works, of "cpu", "gpu" and "tpu". An accelerator may refuse a few of
            `dtypes`, which `tfops.ops(dtype=..., platform=...)` takes into account.
        differentiable: Whether it has a gradient with respect to its floating-point arrays.
        samples: Takes a `tfops.testing.Sampler`, and returns the calls that the checks make.
        aliases: Its other paths below `tfops`, such as "math.mod".

    Examples:
        >>> (op,) = tfops.ops("mod")
        >>> op.name, op.differentiable
        ('math.floormod', True)
    """

    name: str
    function: Callable[..., Any] = dataclasses.field(repr=False)
    families: tuple[str, ...]
    dtypes: tuple[DType, ...] = dataclasses.field(repr=False)
    platforms: tuple[str, ...] = dataclasses.field(repr=False)
    differentiable: bool
    samples: Samples = dataclasses.field(repr=False)
    aliases: tuple[str, ...] = dataclasses.field(default=(), repr=False)
    # The pairs of a dtype and a platform on which the op does not work after all.
    _exceptions: frozenset[tuple[DType, str]] = dataclasses.field(default=frozenset(), repr=False)
    # The rest are what the decorator `op` was told.
    _domain: Callable[[Any], Any] | None = dataclasses.field(default=None, repr=False)
    _kind: Kind | None = dataclasses.field(default=None, repr=False)
    _data: tuple[str, ...] = dataclasses.field(default=(), repr=False)
    _width: Width = dataclasses.field(default="data", repr=False)
    _dtype_from: DTypeFrom = dataclasses.field(default="dtype", repr=False)


def declares(op: Op, dtype: DType | None, platform: str | None) -> bool:
    """Whether the op is meant to work on this dtype and this platform. None matches any."""
    return (
        (dtype is None or dtype in op.dtypes)
        and (platform is None or platform in op.platforms)
        and (dtype, platform) not in op._exceptions
    )


_ops: dict[str, Op] = {}


def _text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{what} must be a string, but is {brief(value)}.")
    return value


def _one_of(name: str, known: Sequence[str], what: str) -> str:
    if _text(name, what).lower() not in known:
        raise ValueError(unknown_name(what, name, known))
    return name.lower()


def as_family(name: str) -> str:
    return _one_of(name, FAMILIES, "family")


def as_platform(name: str) -> str:
    is_gpu = _text(name, "platform").lower() in GPU_BACKENDS
    return "gpu" if is_gpu else _one_of(name, PLATFORMS, "platform")


def _read_each(values: Any, read: Callable[[Any], Any], argument: str) -> tuple[Any, ...]:
    many = isinstance(values, Iterable) and not isinstance(values, str)
    result = tuple(dict.fromkeys(map(read, listed(values, argument) if many else [values])))
    if not result:
        raise ValueError(f"register: {argument} is empty. Give at least one.")
    return result


def _place(function: Callable[..., Any]) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else repr(function)


def add(op: Op, replace: bool = False) -> None:
    if op.name in _ops and not replace:
        raise ValueError(
            f"register: the op {op.name!r} at {_place(op.function)} is already registered at "
            f"{_place(_ops[op.name].function)}. Give it another name=, or pass replace=True."
        )
    _ops[op.name] = op


@public()
def register(
    *,
    families: str | Iterable[str],
    dtypes: DTypeLike | Iterable[DTypeLike],
    differentiable: bool,
    samples: Samples,
    name: str | None = None,
    platforms: str | Iterable[str] = PLATFORMS,
    replace: bool = False,
) -> Callable[[Function], Function]:
    """A decorator that adds a function of your own to the registry of ops.

    `tfops.ops`, the checks of `tfops.testing` and the command line then know it. The function
    itself comes back unchanged.

    Args:
        families: One or more of the families that the command `tfops ops` counts, such as "array",
            "transform_float" or "reduce_same".
        dtypes: The dtype, or the dtypes, that the op works on.
        differentiable: Whether it has a gradient with respect to its floating-point arrays.
        samples: Takes a `tfops.testing.Sampler` and returns a list of argument tuples, or of
            `tfops.testing.Call` for keywords. The checks trace the arrays in a sample, and treat
            all else as static.
        name: The op's name. None means the function's own.
        platforms: Where it works, of "cpu", "gpu" and "tpu".
        replace: Whether to take the place of an op of the same name, as when a notebook cell runs
            again.

    Raises:
        ValueError: The name is taken, or a family or platform is unknown.

    Examples:
        Register an op, and then check it::

            @tfops.register(
                families="transform_same",
                dtypes=["int32", "float32"],
                differentiable=True,
                samples=lambda array: [(array(2, 3),)],
            )
            def cube(x):
                return x * x * x

            tfops.testing.check_op(cube)
    """
    if not callable(samples):
        raise TypeError(
            "register: samples must be a function, such as lambda array: [(array(3),)]."
        )

    differentiable = static_flag(differentiable, "register: differentiable")
    replace = static_flag(replace, "register: replace")

    def decorate(function: Function) -> Function:
        if not callable(function):
            raise TypeError(f"register: an op must be a function, but this is {brief(function)}.")
        op_name = getattr(function, "__name__", None) if name in (None, "") else name
        op = Op(
            _text(op_name, "register: name"),
            function,
            _read_each(families, as_family, "families"),
            _read_each(dtypes, as_dtype, "dtypes"),
            _read_each(platforms, as_platform, "platforms"),
            differentiable,
            samples,
        )
        add(op, replace)
        return function

    return decorate


def find(name: str) -> Op:
    """The op of this name or alias. Its namespace may be left out, and case does not matter."""
    if _text(name, "an op's name") in _ops:
        return _ops[name]
    # Later entries win: a name over an alias, and one at the top level over one in a namespace.
    entries = [(alias, op) for op in _ops.values() for alias in op.aliases]
    entries += sorted(_ops.items(), key=lambda entry: -entry[0].count("."))
    known = {key.lower(): op for path, op in entries for key in (path.rpartition(".")[2], path)}
    wanted = name.lower().removeprefix("tfops.").removeprefix("tf.")
    for key in (wanted, wanted.removeprefix("math.").removeprefix("nn.").removeprefix("linalg.")):
        if key in known:
            return known[key]
    raise ValueError(unknown_name("op", name, sorted(known)))


def entry_of(op: Any) -> Op | None:
    """The entry for a name, a registered function or an entry itself. For anything else, None."""
    if isinstance(op, Op):
        return op
    if isinstance(op, str):
        return find(op)
    return next((entry for entry in _ops.values() if entry.function is op), None)


@public()
def ops(
    *names: str,
    family: str | None = None,
    dtype: DTypeLike | None = None,
    platform: str | None = None,
) -> list[Op]:
    """Lists the registered ops that meet every condition given.

    It reports what each op declares, and runs nothing. The checks of `tfops.testing` try an op.

    Args:
        *names: Keeps only the ops of these names or aliases. A namespace may be left out, and
            letter case does not matter. With no names, all ops count.
        family: Keeps the ops of this family, such as "array" or "reduce_same".
        dtype: Keeps the ops that work on this dtype.
        platform: Keeps the ops that work on "cpu", "gpu" or "tpu", and with `dtype` if that is
            given too.

    Returns:
        A list of `Op` entries, sorted by name.

    Raises:
        ValueError: A name, family or platform is unknown.
        TypeError: The dtype is unknown.

    Examples:
        >>> [op.name for op in tfops.ops("tile", "ones", dtype="string", platform="tpu")]
        ['tile']
    """
    chosen = {op.name: op for op in map(find, names)} if names else _ops
    family = None if family is None else as_family(family)
    dtype = None if dtype is None else as_dtype(dtype)
    platform = None if platform is None else as_platform(platform)
    return [
        op
        for _, op in sorted(chosen.items())
        if (family is None or family in op.families) and declares(op, dtype, platform)
    ]
