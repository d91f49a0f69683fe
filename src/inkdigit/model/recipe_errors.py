"""Say what is wrong with a recipe's field, and what it could be instead."""

import re
from typing import Any

from msgspec import inspect


def explained(error: Exception, fields: Any, kind: type) -> str:
    """`error` is what msgspec raised on making a `kind` from `fields`."""
    message = str(error).replace("Object contains unknown", "Unknown")
    fault, _, path = message.partition(" - at `$")
    steps = [int(step) if step.isdecimal() else step for step in re.findall(r"\w+", path)]
    if fault.startswith("Unknown field"):
        tables = _types_at(steps, fields, inspect.type_info(kind))
        choices = [f.name for t in tables if isinstance(t, inspect.StructType) for f in t.fields]
    elif fault.startswith("Invalid enum value"):
        literals = _types_at(steps, fields, inspect.type_info(kind))
        choices = [str(v) for t in literals if isinstance(t, inspect.LiteralType) for v in t.values]
    elif fault.startswith("Invalid value") and steps[-1:] == ["type"]:
        tables = _types_at(steps[:-1], fields, inspect.type_info(kind))
        tags = [str(t.tag) for t in tables if isinstance(t, inspect.StructType)]
        choices = [tag for tag in tags if tag != "module"]  # Only `train` writes that one.
    else:
        choices = []
    place = f" at `{path.removeprefix('.')}" if path else ""
    return fault + place + (f" (use one of: {', '.join(choices)})" if choices else "")


def _types_at(steps: list[int | str], value: Any, kind: inspect.Type) -> list[inspect.Type]:
    """The types that the part of `value` at this path may have."""
    if isinstance(kind, inspect.UnionType):
        named = [t for t in kind.types if getattr(t, "tag", None) == value.get("type")]
        return _types_at(steps, value, named[0]) if named else list(kind.types)
    if not steps:
        return [kind]
    step, *rest = steps
    if isinstance(kind, inspect.VarTupleType):
        return _types_at(rest, value[step], kind.item_type)
    assert isinstance(kind, inspect.StructType)
    return _types_at(rest, value[step], next(f.type for f in kind.fields if f.name == step))
