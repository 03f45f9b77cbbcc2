"""`deprecation`, `tf_decorator` and `tf_inspect` of `tensorflow.python.util`."""

import collections
import contextlib
import functools
import inspect
from collections.abc import Callable
from inspect import Parameter, getdoc, getmro, isclass, signature  # noqa: F401
from typing import Any

from tfops._tf.aliasing.placeholders import Placeholder

__all__ = """Parameter deprecated deprecated_alias deprecated_arg_values deprecated_args
    deprecated_argument_lookup deprecated_endpoints getargspec getcallargs getdoc getfullargspec
    getmro isclass make_decorator signature silence""".split()

silence = contextlib.nullcontext


def deprecated(*args: Any, **kwargs: Any) -> Callable[[Any], Any]:
    """A decorator that leaves out the warning, which is all that TensorFlow's adds."""
    return lambda function: function


deprecated_args = deprecated_arg_values = deprecated_endpoints = deprecated


def deprecated_alias(deprecated_name: str, name: str, func_or_class: Any, **options: Any) -> Any:
    return func_or_class


def deprecated_argument_lookup(new_name: str, new_value: Any, old_name: str, old_value: Any) -> Any:
    if old_value is not None and new_value is not None:
        raise ValueError(f"Give {new_name} or {old_name}, but not both.")
    return new_value if old_value is None else old_value


def make_decorator(target: Any, decorator_func: Any) -> Any:
    return functools.update_wrapper(decorator_func, target, updated=())


class _Unknown(inspect.FullArgSpec):
    """A placeholder's signature. It passes any comparison, so that only a call fails."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, inspect.FullArgSpec)

    def __ne__(self, other: object) -> bool:
        return not self == other


def getfullargspec(obj: Any) -> inspect.FullArgSpec:
    """It looks through decorators. One of our functions shows only what TensorFlow's has."""
    if isinstance(obj, Placeholder):
        return _Unknown([], "args", "kwargs", None, [], None, {})
    spec = inspect.getfullargspec(inspect.unwrap(obj))
    if (getattr(obj, "__module__", None) or "").startswith("tfops."):
        return spec._replace(kwonlyargs=[], kwonlydefaults=None, annotations={})
    return spec


ArgSpec = collections.namedtuple("ArgSpec", "args varargs keywords defaults")


def getargspec(obj: Any) -> ArgSpec:
    return ArgSpec(*getfullargspec(obj)[:4])


def getcallargs(func: Any, /, *args: Any, **kwargs: Any) -> dict[str, Any]:
    """It looks through decorators, and lists further keywords beside the named arguments."""
    if inspect.ismethod(func):
        func, args = func.__func__, (func.__self__, *args)
    spec, found = getfullargspec(func), inspect.getcallargs(inspect.unwrap(func), *args, **kwargs)
    others = found.pop(spec.varkw) if spec.varkw else {}
    return found | others
