"""An output that a user already has, and may have edited. Its bytes are never changed."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from inkdigit.batch.writers import COLUMNS, SHEET, csv_cells, json_line
from inkdigit.reading.results import Reading
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.escaping import as_file_name
from inkdigit.runtime.files import read_file, text_output
from inkdigit.runtime.headed_csv import HeadedCsv, read_headed_csv
from inkdigit.runtime.outputs import Kind, start_of

EXTENDED_FORMATS = ("csv", "jsonl")  # Rows can be added to these without touching the others.


class Row(NamedTuple):
    file: str
    page: int
    text: str
    status: str


def rows_in(path: Path, format: str) -> list[Row]:
    content = read_file(path) if path.exists() else b""
    if not content.strip():
        return []
    if format == "jsonl":
        return list(_json_rows(content, path))
    table = _table(content, path)
    named = (dict(zip(table.header, cells, strict=False)) for _, cells in table.rows)
    # A row without these is the user's own, such as a total.
    return [
        Row(row["file"], _page(row.get("page", "")), row.get("text", ""), row["status"].lower())
        for row in named
        if row.get("file") and "status" in row
    ]


def _page(cell: str) -> int:
    """A spreadsheet may have saved 2 as 2.0."""
    digits = re.match("[0-9]{1,9}", cell)
    return int(digits[0]) if digits else 1


def extend(path: Path, format: str, readings: Iterable[Reading]) -> None:
    """Add rows after the last, with the file's own separator, line ending and order of columns."""
    content = read_file(path)
    ending = next((each for each in ("\r\n", "\n", "\r") if each.encode() in content), "\n")
    with text_output(path, for_spreadsheets=format == "csv") as file:
        file.write(content.decode() + ending * (not content.endswith((b"\n", b"\r"))))
        if format == "jsonl":
            file.writelines(json_line(reading) + ending for reading in readings)
            return
        earlier = _table(content, path)
        delimiter, header = earlier.delimiter, earlier.header
        table = csv.writer(file, delimiter=delimiter, lineterminator=ending)
        table.writerows(
            [cells.get(column, "") for column in header] for cells in map(csv_cells, readings)
        )


def _table(content: bytes, path: Path) -> HeadedCsv:
    table = read_headed_csv(content, path, set(COLUMNS).issubset)
    if table is None:
        raise InkdigitError(f"{path} has no header with {','.join(COLUMNS)}. Choose another --out.")
    # Within a quote that is left open, new rows would become part of the last cell.
    text = io.StringIO(content.decode("utf-8-sig") + "\nend", newline="")
    *_, last = csv.reader(text, delimiter=table.delimiter, skipinitialspace=True)
    if last != ["end"]:
        raise InkdigitError(
            f'{path} has a " that is never closed. Mend it, or choose another --out.'
        )
    return table


def _json_rows(content: bytes, path: Path) -> Iterator[Row]:
    for number, line in enumerate(content.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        try:
            if line.strip():
                row = msgspec.json.decode(line, type=_JsonRow)
                yield Row(as_file_name(row.file), row.page, row.text, row.status)
        except (msgspec.MsgspecError, UnicodeDecodeError) as error:
            raise InkdigitError(
                f"{path}, line {number}, is not a reading ({error}). Mend or delete it."
            ) from error


class _JsonRow(msgspec.Struct):
    file: str
    page: int
    text: str
    status: str


def _holds_readings(path: Path) -> bool:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as book:
            listing = book.read("xl/workbook.xml") if "xl/workbook.xml" in book.namelist() else b""
        return re.findall(rb'<sheet [^>]*name="([^"]*)"', listing) == [SHEET.encode()]
    start = start_of(path).decode(errors="replace")
    if start.startswith('{"file":') or read_headed_csv(start.encode(), path, set(COLUMNS).issubset):
        return True
    lines = start.splitlines()[:100]
    return all(
        re.fullmatch(r".+:( [-\d.,:/ ½¼¾]*)?(\[(review|empty|error)\])?", line) for line in lines
    )


READINGS = Kind("a file of readings", _holds_readings)
