"""What happens when JAX's insides are not as we expect."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# What a name, a signature or a parameter that has changed raises.
CHANGED = (AttributeError, ImportError, LookupError, TypeError)


def fallback(substitute: Any) -> Callable[[Function], Function]:
    """Makes a function give `substitute` if JAX has changed. One that is callable gets the call."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def run(*args: Any, **kwargs: Any) -> Any:
            try:
                return function(*args, **kwargs)
            except CHANGED:
                return substitute(*args, **kwargs) if callable(substitute) else substitute

        return cast(Function, run)

    return decorate
