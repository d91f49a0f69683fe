"""A labels.csv: which picture says what."""

import csv
import io
import itertools
from typing import NamedTuple

from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.escaping import DELIMITERS

FILE_NAMES = ("file", "filename", "file_name", "file name", "path", "image", "picture")
TEXT_NAMES = ("text", "label", "class", "digit")


class LabelRow(NamedTuple):
    row: int  # From 1, as a spreadsheet shows it.
    file: str
    text: str


def read_label_table(content: bytes, name: str) -> list[LabelRow]:
    try:
        text = content.decode("utf-8-sig")
        for delimiter in DELIMITERS:
            reader = csv.reader(
                io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
            )
            rows = enumerate(([cell.strip() for cell in row] for row in reader), 1)
            for _, row in itertools.islice(rows, 30):  # Titles may stand above the header.
                header = [cell.lower() for cell in row]
                file, label = (_column(header, names) for names in (FILE_NAMES, TEXT_NAMES))
                if file is not None and label is not None:
                    filled = [(number, row) for number, row in rows if any(row)]
                    return _checked(filled, len(header), file, label, name)
    except (UnicodeDecodeError, csv.Error) as error:
        raise InkdigitError(f"{name} is not UTF-8 text. Save it as CSV UTF-8.") from error
    raise InkdigitError(f"{name} has neither a `file,text` header nor rows of 784 pixels.")


def _column(header: list[str], names: tuple[str, ...]) -> int | None:
    return next((header.index(name) for name in names if name in header), None)


def _checked(
    rows: list[tuple[int, list[str]]], width: int, file: int, text: int, name: str
) -> list[LabelRow]:
    found: dict[str, LabelRow] = {}
    for number, cells in rows:
        if len(cells) <= max(file, text) or any(cells[width:]):
            raise InkdigitError(
                f"{name}, row {number}: {len(cells)} values, where the header has {width}. "
                "Put a text with a comma in quotes."
            )
        row = LabelRow(number, cells[file].replace("\\", "/").removeprefix("./"), cells[text])
        if not row.file:
            raise InkdigitError(f"{name}, row {number}: the file's name is missing.")
        if (first := found.setdefault(row.file, row)).text != row.text:
            raise InkdigitError(f"{name}, rows {first.row} and {number}: two texts for {row.file}.")
    if not found:
        raise InkdigitError(f"{name} has a header and no rows.")
    return list(found.values())
