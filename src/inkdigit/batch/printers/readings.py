"""A line, or a row, for each picture's numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence

from inkdigit.batch.printer import Label, Printer, label
from inkdigit.reading.results import Reading
from inkdigit.runtime.escaping import as_file_name, as_text, printable

SHEET = "readings"
LINE = re.compile(r".+:( [-\d.,:/ ½¼¾]*)?(\[(review|empty|error)\])?")


class ReadingPrinter(Printer[Reading]):
    result, name, key = Reading, "a file of readings", "lines"
    columns = "file", "page", "text", "confidence", "status", "message"

    def lines(self, result: Reading) -> Iterator[str]:
        status = "" if result.status == "ok" else f" [{result.status}]"
        yield printable(f"{label(result)}: {result.text}".rstrip() + status)

    def rows(self, result: Reading) -> Iterator[dict[str, str]]:
        row = {column: as_text(str(getattr(result, column))) for column in self.columns}
        yield row | {"file": as_file_name(result.file)}

    def spreadsheet(self, results: Iterable[Reading]) -> bytes:
        """The readings are text cells, so that leading zeros survive."""
        from inkdigit.batch.printers.workbook import Workbook

        book = Workbook(self.name)
        sheet = book.sheet(SHEET, self.columns, widths=(36, 6, 40, 11, 8, 50))
        for result in results:
            sheet.add_row([getattr(result, column) for column in self.columns], label(result))
        return book.finished()

    def labels(self, result: Reading) -> list[Label]:
        return [Label(each.box, each.text, each.status, result.rotation) for each in result.numbers]

    def is_own_text(self, lines: Sequence[str]) -> bool:
        return all(map(LINE.fullmatch, lines))

    def is_own_book(self, sheets: Sequence[str], properties: str) -> bool:
        return list(sheets) == [SHEET]
