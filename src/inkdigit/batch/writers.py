"""Write results as text, CSV, JSON Lines or a spreadsheet, as they arrive."""

import csv
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import msgspec

from inkdigit.batch.printer import Printer, Result
from inkdigit.pictures.decoding import is_picture_name
from inkdigit.runtime.errors import UsageError
from inkdigit.runtime.escaping import as_text
from inkdigit.runtime.files import StrPath, text_output, write_file

FORMATS = ("text", "csv", "jsonl", "xlsx")
SPOOLED = 1 << 22  # Characters of waiting rows that are kept in memory.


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


def write_any(
    printer: Printer[Result], results: Iterable[Result], out: StrPath | None, format: str
) -> None:
    """Write to `out`, or to standard output if it is None."""
    if format == "xlsx" and out is not None:
        write_file(out, printer.spreadsheet(results))
        return
    with text_output(out, for_spreadsheets=format == "csv") as file:
        write_text(printer, results, file, format)


def write_text(
    printer: Printer[Result], results: Iterable[Result], file: TextIO, format: str
) -> None:
    if format == "csv":
        _write_csv(printer, results, file)
        return
    for result in results:
        lines = json_lines(printer, result) if format == "jsonl" else printer.lines(result)
        file.writelines(f"{line}\n" for line in lines)
        file.flush()


def json_lines(printer: Printer[Result], result: Result) -> Iterator[str]:
    return (msgspec.json.encode(each).decode() for each in printer.objects(result))


def _write_csv(printer: Printer[Result], results: Iterable[Result], file: TextIO) -> None:
    table, header = csv.writer(file, lineterminator="\n"), list(printer.columns)
    if not printer.widens:
        table.writerow(map(as_text, header))
        for result in results:
            table.writerows(row.values() for row in printer.rows(result))
            file.flush()
        return
    # The header must name the columns of the widest row, so the rows wait for it.
    with tempfile.SpooledTemporaryFile(SPOOLED, "w+", encoding="utf-8", newline="") as waiting:
        for row in (row for result in results for row in printer.rows(result)):
            header = max(header, list(row), key=len)
            csv.writer(waiting).writerow(row.values())
        waiting.seek(0)
        table.writerow(header)
        table.writerows(row + [""] * (len(header) - len(row)) for row in csv.reader(waiting))
