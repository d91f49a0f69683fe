"""Refuse a wrong kind of argument at once, rather than fail deep inside a library."""

import functools
import inspect
import numbers
import types
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np

from inkdigit.runtime.errors import UsageError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# NumPy's numbers and arrays will do for Python's. What passes for an array is checked as it loads.
WIDENED: dict[type, type] = {
    int: numbers.Integral,
    float: numbers.Real,
    Sequence: Iterable,
    np.ndarray: object,
}
NAMES = {
    "str": "a string",
    "PathLike": "a path",
    "Integral": "a whole number",
    "Real": "a number",
    "Iterable": "a list",
    "Mapping": "a dict",
    "Callable": "a function",
    "NoneType": "None",
    "Scores": "the result of `evaluate`",
}


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Check each argument against its annotation's outermost type."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checking(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            kinds = _kinds(signature.parameters[name].annotation)
            if not isinstance(value, kinds):
                wanted = " or ".join(NAMES.get(k.__name__, f"a `{k.__name__}`") for k in kinds)
                raise UsageError(
                    f"{function.__name__}: `{name}` must be {wanted}, not {type(value).__name__}."
                )
        return function(*args, **kwargs)

    return checking


def _kinds(annotation: Any) -> tuple[type, ...]:
    """What is not a class, such as a quoted name, allows anything. So does a flag."""
    origin = typing.get_origin(annotation) or annotation
    if origin in (typing.Union, types.UnionType):
        parts = (kind for part in typing.get_args(annotation) for kind in _kinds(part))
        return tuple(dict.fromkeys(parts))
    is_class = isinstance(origin, type) and origin not in (Any, bool)
    return (WIDENED.get(origin, origin) if is_class else object,)
