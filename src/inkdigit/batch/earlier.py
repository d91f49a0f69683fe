"""An output that a user already has, and may have edited. Its bytes are never changed."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple

import msgspec

from inkdigit.batch.printer import Printer, Result
from inkdigit.batch.writers import json_lines
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.escaping import as_file_name, as_text
from inkdigit.runtime.files import read_file, text_output
from inkdigit.runtime.headed_csv import HeadedCsv, read_headed_csv

EXTENDED_FORMATS = ("csv", "jsonl")  # Rows can be added to these without touching the others.
CHANGED = "The file has changed since its earlier row."
REWRITTEN = ("file", "page", "confidence", "status", "message")  # Saving may respell these.

Record = Mapping[str, Any]  # A row of CSV, or a line of JSON, by its names in lower case.


class Row(NamedTuple):
    file: str
    page: int
    status: str
    rescan: Record | None = None  # All of the row, if it was added for a file that had changed.

    def repeats(self, record: Record) -> bool:
        own = self.rescan or {}
        return all(
            own.get(name, value) == value for name, value in record.items() if name not in REWRITTEN
        )


@dataclass(frozen=True)
class Output(Generic[Result]):
    path: Path
    format: str
    printer: Printer[Result]

    def records(self, result: Result) -> list[Record]:
        if self.format == "jsonl":
            return [msgspec.json.decode(line) for line in json_lines(self.printer, result)]
        rows = self.printer.rows(result)
        return [{as_text(name).lower(): cell for name, cell in row.items()} for row in rows]

    def rows(self) -> list[Row]:
        content = read_file(self.path) if self.path.exists() else b""
        if not content.strip():
            return []
        if self.format == "jsonl":
            return list(self._json_rows(content))
        table = self._table(content)
        named = (dict(zip(table.header, cells, strict=False)) for _, cells in table.rows)
        # A row without these is the user's own, such as a total.
        return [
            Row(row["file"], _page(row.get("page", "")), row["status"].lower(), _rescan(row))
            for row in named
            if row.get("file") and "status" in row
        ]

    def extend(self, results: Iterable[Result]) -> None:
        """Add rows after the last, with the file's own separator, line ending and columns."""
        content = read_file(self.path)
        ending = next((each for each in ("\r\n", "\n", "\r") if each.encode() in content), "\n")
        with text_output(self.path, for_spreadsheets=self.format == "csv") as file:
            file.write(content.decode() + ending * (not content.endswith((b"\n", b"\r"))))
            if self.format == "jsonl":
                for result in results:
                    file.writelines(line + ending for line in json_lines(self.printer, result))
                return
            earlier = self._table(content)
            header = earlier.header
            # A table may be wider than those that the header was written for.
            csv.writer(file, delimiter=earlier.delimiter, lineterminator=ending).writerows(
                [row.get(name, "") for name in header]
                + [row[name] for name in row if name not in header]
                for result in results
                for row in self.records(result)
            )

    def _table(self, content: bytes) -> HeadedCsv:
        table = read_headed_csv(content, self.path, self.printer.is_header)
        if table is None:
            columns = ",".join(self.printer.columns[:8]) + ",..." * (len(self.printer.columns) > 8)
            raise InkdigitError(f"{self.path} has no header with {columns}. Choose another --out.")
        # Within a quote that is left open, new rows would become part of the last cell.
        text = io.StringIO(content.decode("utf-8-sig") + "\nend", newline="")
        *_, last = csv.reader(text, delimiter=table.delimiter, skipinitialspace=True)
        if last != ["end"]:
            raise InkdigitError(
                f'{self.path} has a " that is never closed. Mend it, or choose another --out.'
            )
        return table

    def _json_rows(self, content: bytes) -> Iterator[Row]:
        for number, line in enumerate(content.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
            try:
                if line.strip():
                    record = msgspec.json.decode(line)
                    row = msgspec.convert(record, _JsonRow)
                    if self.printer.key not in record:
                        raise msgspec.ValidationError(f"it has no `{self.printer.key}`")
                    yield Row(as_file_name(row.file), row.page, row.status, _rescan(record))
            except (msgspec.MsgspecError, UnicodeDecodeError) as error:
                raise InkdigitError(
                    f"{self.path}, line {number}, is not a reading ({error}). Mend or delete it."
                ) from error


class _JsonRow(msgspec.Struct):
    file: str
    page: int
    status: str


def _rescan(record: Record) -> Record | None:
    return record if CHANGED in str(record.get("message")) else None


def _page(cell: str) -> int:
    """A spreadsheet may have saved 2 as 2.0."""
    digits = re.match("[0-9]{1,9}", cell)
    return int(digits[0]) if digits else 1
