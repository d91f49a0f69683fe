"""Load a template: a form's picture, its named fields and its checks."""

import hashlib
import itertools
import math
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args

import msgspec
import tomli_w
from msgspec.structs import replace

from inkdigit.documents.checks import Check, parse_check
from inkdigit.documents.fields import Field, FieldType
from inkdigit.runtime.errors import InkdigitError, LimitError
from inkdigit.runtime.escaping import printable
from inkdigit.runtime.files import StrPath, read_file

MOST_FIELDS, MOST_CHECKS, MOST_BYTES = 10_000, 1_000, 2 << 20
RESERVED = ("file", "page", "status", "message")  # The other columns of a row.
NEEDS_TYPE = {"length": ("digits",), "decimals": ("decimal",)} | dict.fromkeys(
    ("min", "max"), ("number", "integer", "decimal", "digits")
)
SETTINGS = [name for name in Field.__struct_fields__ if name not in ("name", "place")]


class Template(NamedTuple):
    name: str
    picture: bytes
    fields: list[Field]
    checks: list[Check]
    digest: bytes
    files: list[Path]


class _File(msgspec.Struct, forbid_unknown_fields=True):
    picture: str
    fields: dict[str, Any]
    checks: list[str] = []


def load_template(path: StrPath) -> Template:
    return parse_template(read_file(path), str(path), Path(path))


def parse_template(content: bytes, name: str, picture: bytes | Path) -> Template:
    """`picture` is the form's picture itself, or the template's path, from which to find it."""
    if len(content) > MOST_BYTES:
        raise LimitError(f"{name} is past a template's limit of {MOST_BYTES >> 20} MB.")
    try:
        file = msgspec.convert(tomllib.loads(content.decode("utf-8-sig")), _File)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise InkdigitError(f"{name} is not a template: {printable(str(error))}") from error
    blocks = [_field(field, settings, name) for field, settings in file.fields.items()]
    if not blocks:
        raise InkdigitError(f"{name} names no fields.")
    if sum((each.rows or 1) * (each.columns or 1) for each in blocks) > MOST_FIELDS:
        raise LimitError(f"{name} is past the limit of {MOST_FIELDS:,} fields.")
    if len(file.checks) > MOST_CHECKS:
        raise LimitError(f"{name} is past the limit of {MOST_CHECKS:,} checks.")
    fields, taken = [field for block in blocks for field in _cells(block)], set(RESERVED)
    for field in fields:
        if field.name.lower() in taken:
            raise field_error(name, field.name, "another column has this name. Rename it.")
        taken.add(field.name.lower())
    numbers = {field.name for field in fields if field.type not in ("date", "time")}
    checks = [_check(text, numbers, name) for text in file.checks]
    files = []
    if isinstance(picture, Path):
        files = [picture, picture.parent / file.picture]
        picture = read_file(files[1])
    return Template(
        name, picture, fields, checks, hashlib.sha256(content + picture).digest(), files
    )


def template_toml(draft: object) -> str:
    """A template's file, from the same content as JSON gives it."""
    try:
        return tomli_w.dumps(msgspec.to_builtins(msgspec.convert(draft, _File)))
    except (TypeError, msgspec.ValidationError) as error:
        raise InkdigitError(f"This is not a template: {error}") from error


def field_error(template: str, field: str, cause: str) -> InkdigitError:
    return InkdigitError(printable(f"{template}, field {field}: {cause}"))


def _field(name: str, settings: object, template: str) -> Field:
    def refuse(cause: str) -> InkdigitError:
        return field_error(template, name, cause)

    if not isinstance(settings, dict) or not name or name != name.strip():
        raise refuse("write it as [fields.NAME], with its box on the next line.")
    if unknown := [key for key in settings if key not in SETTINGS]:
        advice = (
            "Put it above the first field."
            if unknown[0] in _File.__struct_fields__
            else f"Use {', '.join(SETTINGS)}."
        )
        raise refuse(f"it has no setting {unknown[0]}. {advice}")
    kind = str(settings.get("type", "number")).strip().lower()
    if kind not in get_args(FieldType):
        raise refuse(f"there is no type {kind}. Use {', '.join(get_args(FieldType))}.")
    try:
        field = msgspec.convert(settings | {"type": kind, "name": name}, Field)
    except msgspec.ValidationError as error:
        raise refuse(f"{error}.") from error
    left, top, right, bottom = field.box
    if not (all(map(math.isfinite, field.box)) and left < right and top < bottom):
        raise refuse("its box must be [left, top, right, bottom].")
    for setting, kinds in NEEDS_TYPE.items():
        if getattr(field, setting) is not None and kind not in kinds:
            raise refuse(f"{setting} needs the type {' or '.join(kinds)}.")
    if field.min is not None and field.max is not None and not field.min <= field.max:
        raise refuse("its min is more than its max.")
    return field


def _cells(block: Field) -> Iterator[Field]:
    if block.rows is None and block.columns is None:
        yield block
        return
    for row, column in itertools.product(range(block.rows or 1), range(block.columns or 1)):
        yield replace(block, name=f"{block.name}_{row + 1}_{column + 1}", place=(row, column))


def _check(text: str, names: set[str], template: str) -> Check:
    try:
        return parse_check(text, names)
    except ValueError as error:
        raise InkdigitError(printable(f"{template}, check {text[:80]!r}: {error}.")) from error
