"""Write readings as text, CSV, JSON Lines or a spreadsheet, as they arrive."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import msgspec
from msgspec.structs import replace

from inkdigit.pictures.decoding import is_picture_name
from inkdigit.reading.results import Reading
from inkdigit.runtime.errors import LimitError, UsageError
from inkdigit.runtime.escaping import as_file_name, as_text, printable
from inkdigit.runtime.files import StrPath, text_output, write_file

FORMATS = ("text", "csv", "jsonl", "xlsx")
COLUMNS = ("file", "page", "text", "confidence", "status", "message")
SHEET = "readings"


def choose_format(format: str | None, out: StrPath | None) -> str:
    """The format that was asked for, or else the one that the file's name suggests."""
    suffix = "" if out is None else Path(out).suffix[1:].lower()
    if out is not None and is_picture_name(Path(out).name):
        raise UsageError(f"{out} is a picture's name. --out takes a table; --annotate draws.")
    if format is None and suffix in ("json", "xls", "tsv", "ods"):
        raise UsageError(f"There is no {suffix} output. Use one of: {', '.join(FORMATS)}.")
    chosen = (format or (suffix if suffix in FORMATS else "text")).lower()
    if chosen not in FORMATS:
        raise UsageError(f"There is no format {format}. Use one of: {', '.join(FORMATS)}.")
    if chosen == "xlsx" and out is None:
        raise UsageError("A spreadsheet needs a file. Add --out FILE.xlsx.")
    return chosen


def write_any(readings: Iterable[Reading], out: StrPath | None, format: str) -> None:
    """Write to `out`, or to standard output if it is None."""
    if format == "xlsx" and out is not None:
        write_file(out, spreadsheet(readings))
        return
    with text_output(out, for_spreadsheets=format == "csv") as file:
        write_text(readings, file, format)


def write_text(readings: Iterable[Reading], file: TextIO, format: str) -> None:
    table = csv.DictWriter(file, COLUMNS, lineterminator="\n")
    if format == "csv":
        table.writeheader()
    for reading in readings:
        if format == "csv":
            table.writerow(csv_cells(reading))
        else:
            print(json_line(reading) if format == "jsonl" else text_line(reading), file=file)
        file.flush()


def json_line(reading: Reading) -> str:
    return msgspec.json.encode(reading).decode()


def label(reading: Reading) -> str:
    return reading.file + (f" page {reading.page}" if reading.page > 1 else "")


def text_line(reading: Reading) -> str:
    status = "" if reading.status == "ok" else f" [{reading.status}]"
    return printable(f"{label(reading)}: {reading.text}".rstrip() + status)


def csv_cells(reading: Reading) -> dict[str, object]:
    row = replace(
        reading,
        file=as_file_name(reading.file),
        text=as_text(reading.text),
        message=as_text(reading.message),
    )
    return {column: getattr(row, column) for column in COLUMNS}


def spreadsheet(readings: Iterable[Reading]) -> bytes:
    """An xlsx file whose readings are text cells, so that leading zeros survive."""
    import xlsxwriter

    buffer = io.BytesIO()
    # In memory, because a failed temporary file would end in XlsxWriter's own tracebacks.
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        sheet, text_cell = book.add_worksheet(SHEET), book.add_format({"num_format": "@"})
        for column, width in enumerate((36, 6, 40, 11, 8, 50)):
            sheet.set_column(column, column, width)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, COLUMNS, book.add_format({"bold": True}))
        for row, reading in enumerate(readings, 1):
            for column, name in enumerate(COLUMNS):
                value = getattr(reading, name)
                if not isinstance(value, str):
                    sheet.write_number(row, column, value)
                elif sheet.write_string(row, column, value, text_cell):
                    raise LimitError(f"{label(reading)} does not fit in a spreadsheet. Use CSV.")
    return buffer.getvalue()
