"""Write the reference pages from the code. `make docs` runs this, and a test keeps them current."""

import functools
import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import typer.main

import inkdigit
from inkdigit.analysis import figures, galleries
from inkdigit.analysis.study import Difference
from inkdigit.cli import app
from inkdigit.documents.results import TablePage
from inkdigit.reading.results import Digit, Line, Number
from inkdigit.training.readers.lessons import Taught

NOTICE = "<!-- Made from the code by `make docs`. Edit the code, not this page. -->"
RESULTS = (
    Line,
    Number,
    Digit,
    TablePage,
    Taught,
    Difference,
)  # Users meet these, but never need to import them.
FIGURES = (*(getattr(figures, name) for name in figures.__all__), galleries.answers)


def table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "\n".join(
        f"| {' | '.join(cell.replace('|', 'or') for cell in line)} |" for line in lines
    )


def command_line() -> Iterator[str]:
    yield "# Command line reference"
    yield "The exit status is 0 for success, 1 for a failure and 2 for a wrong call."
    for name, command in typer.main.get_command(app).commands.items():
        rows, usage = [], f"inkdigit {name}"
        for each in command.params:
            if not each.help:
                raise ValueError(f"{name}: {each.name} has no help")
            label = each.opts[0]
            if each.param_type_name == "argument":
                label = each.name.upper() + "..." * (each.nargs != 1)
                usage += f" {label}" if each.required else f" [{label}]"
            default = each.show_default if isinstance(each.show_default, str) else each.default
            shown = (
                "required" if each.required else "" if default in (None, False) else str(default)
            )
            rows.append((f"`{label}`", each.help, shown))
        yield from (f"## `{usage}`", command.help, table(("Argument", "Meaning", "Default"), rows))


def described(thing: object, name: str, level: int) -> Iterator[str]:
    """A heading, the docstring, and a row for each argument, which must be explained."""
    text, _, section = (inspect.getdoc(thing) or "").partition("\nArgs:\n")
    meanings = {
        found[1]: " ".join(found[2].split())
        for found in re.finditer(r"^    (\w+): ((?:.|\n     )+)", section, re.M)
    }
    is_called = inspect.isfunction(thing) or meanings
    parameters = (
        [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
        if is_called
        else []
    )
    if not text or {p.name for p in parameters} != meanings.keys():
        raise ValueError(f"{name} needs a docstring that explains each of its arguments")
    call = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    yield from (f"{'#' * level} `{name}{call if is_called else ''}`", text.strip())
    if parameters:
        yield table(
            ("Argument", "Meaning"), [(f"`{p.name}`", meanings[p.name]) for p in parameters]
        )


def members(kind: type) -> Iterator[str]:
    """A class's fields and properties, and the methods that have docstrings."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("inkdigit")]
    if kind in (inkdigit.TableReader, inkdigit.FormReader):
        yield "It also has `read_all`, `read_to` and `read_page`, which work as `Reader`'s do."
        ours = [kind]
    own = {name: value for base in ours for name, value in vars(base).items() if name[0] != "_"}
    fields = [
        name
        for base in ours
        for name in inspect.get_annotations(base)
        if name != "printer" and name[0] != "_"
    ]
    computed = {n: v for n, v in own.items() if isinstance(v, property | functools.cached_property)}
    if names := [
        *dict.fromkeys([*fields, *(name for name, value in computed.items() if not value.__doc__)])
    ]:
        yield "Attributes: " + ", ".join(f"`{name}`" for name in names) + "."
    if rows := [
        (f"`{name}`", " ".join(value.__doc__.split()))
        for name, value in computed.items()
        if value.__doc__
    ]:
        yield table(("Attribute", "Meaning"), rows)
    for name, value in own.items():
        if inspect.isfunction(value) and value.__doc__ and value.__module__.startswith("inkdigit"):
            yield from described(value, f"{kind.__name__}.{name}", 4)


def python() -> Iterator[str]:
    public = [getattr(inkdigit, name) for name in sorted([*inkdigit.__all__, "DigitClassifier"])]
    yield from ("# Python reference", "## Functions")
    for function in filter(inspect.isfunction, public):
        yield from described(function, f"inkdigit.{function.__name__}", 3)
    yield "## Classes"
    for kind in (*filter(inspect.isclass, public), *RESULTS):
        yield from described(kind, kind.__name__, 3)
        yield from members(kind)
    yield from ("## Figures", "`from inkdigit.analysis import figures, galleries`")
    for function in FIGURES:
        module = "galleries" if function is galleries.answers else "figures"
        yield from described(function, f"{module}.{function.__name__}", 3)


def pages() -> dict[Path, str]:
    parts = {"cli.md": command_line(), "python.md": python()}
    return {
        Path(__file__).with_name(name): "\n\n".join([NOTICE, *each]) + "\n"
        for name, each in parts.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
