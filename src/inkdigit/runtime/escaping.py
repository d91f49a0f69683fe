"""Keep users' text as text, in spreadsheets and on terminals."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

DELIMITERS = "\t;|,"  # The comma is last, because it is also a decimal mark.
NUMBERS = re.compile(r"[-0-9.,:/ ]*")  # A negative number must stay as it is.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def printable(text: str) -> str:
    """Escape control characters, so that a file's name cannot break a line or drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def is_formula(cell: str) -> bool:
    return cell.lstrip(" ").startswith(FORMULA_STARTS)


def as_text(cell: str) -> str:
    """Put an apostrophe before users' text that a spreadsheet would run as a formula."""
    runs = is_formula(cell) and not NUMBERS.fullmatch(cell)
    return f"'{printable(cell)}" if runs else printable(cell)


def as_file_name(name: str) -> str:
    """With ./ before it, a name still leads to its file and no spreadsheet runs it."""
    return printable(f"./{name}" if is_formula(name) else name)


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
