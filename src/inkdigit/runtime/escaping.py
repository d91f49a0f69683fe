"""Keep users' text as text, in spreadsheets and on terminals."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

NUMBERS = re.compile(r"[-0-9.,:/ ½¼¾]*")  # A negative number must stay as it is.
# Control codes, line breaks, changes of writing direction, and bytes that were not UTF-8.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def printable(text: str) -> str:
    """Escape control characters, so that a file's name cannot break a line or drive a terminal."""
    return CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def is_formula(cell: str) -> bool:
    return cell.startswith(FORMULA_STARTS) or cell.lstrip().startswith(FORMULA_STARTS)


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
