"""Each table as a block of lines, as rows of CSV, or as a sheet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from inkdigit.batch.printer import Label, Printer, label
from inkdigit.batch.printers.cells import labels_of, marked, plain, settled_by_people
from inkdigit.documents.results import Table, TablePage
from inkdigit.documents.values import decimal_mark
from inkdigit.runtime.escaping import as_file_name, as_text, printable

HEADING = re.compile(r".+, (table \d+|no table)( \[\w+\])?:.*")
CONTENTS = "file", "page", "sheet", "status", "message"


class TablePrinter(Printer[TablePage]):
    result, name, key, widens = TablePage, "a file of tables", "rows", True
    columns = "file", "page", "table", "row", "status", "message"

    def objects(self, result: TablePage) -> list[Table]:
        return result.listed()

    def lines(self, result: TablePage) -> Iterator[str]:
        for number, table in enumerate(result.listed(), 1):
            title = f"table {number}" if table.rows else "no table"
            status = "" if table.status == "ok" else f" [{table.status}]"
            yield printable(f"{label(result)}, {title}{status}: {table.message}".rstrip())
            texts = [[marked(cell) for cell in row] for row in table.rows]
            widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
            yield from (" | ".join(map(str.rjust, row, widths)).rstrip() for row in texts)
            yield ""

    def rows(self, result: TablePage) -> Iterator[dict[str, str]]:
        for number, table in enumerate(result.listed(), 1):
            for index, row in enumerate(table.rows or [[]], 1):
                cells = {f"column{place}": cell for place, cell in enumerate(row, 1)}
                doubtful = [name for name, cell in cells.items() if cell.status == "review"]
                message = result.message + f" Check {', '.join(doubtful)}." * bool(doubtful)
                yield {
                    "file": as_file_name(result.file),
                    "page": str(result.page),
                    "table": str(number) * bool(row),
                    "row": str(index) * bool(row),
                    "status": table.status if result.message else "review" if doubtful else "ok",
                    "message": as_text((message + settled_by_people(cells)).strip()),
                } | {name: as_text(plain(cell)) for name, cell in cells.items()}

    def spreadsheet(self, results: Iterable[TablePage]) -> bytes:
        from inkdigit.batch.printers.workbook import Workbook

        book, is_plain = Workbook(self.name), True
        contents: list[tuple[str, int, str, str, str]] = []
        for result in results:
            is_plain = not (contents or result.message) and len(result.tables) == 1
            for table in result.listed():
                title = ""
                if table.rows:
                    sheet = book.sheet(
                        PurePath(result.file).stem + f" p{result.page}" * (result.page > 1)
                    )
                    title, mark = sheet.name, decimal_mark(cell.text for cell in table.cells)
                    for row in table.rows:
                        sheet.add_row([sheet.entry(cell, mark) for cell in row], label(result))
                contents.append((result.file, result.page, title, table.status, table.message))
        if not (is_plain and contents):  # It says where each sheet is from, and what gave none.
            sheet = book.sheet("contents", CONTENTS, widths=(36, 6, 32, 8, 50))
            for line in contents:
                sheet.add_row(line, line[0])
        return book.finished()

    def labels(self, result: TablePage) -> list[Label]:
        return [each for table in result.tables for each in labels_of(table.cells, table.rotation)]

    def is_own_text(self, lines: Sequence[str]) -> bool:
        return bool(HEADING.fullmatch(lines[0]))

    def is_own_book(self, sheets: Sequence[str], properties: str) -> bool:
        return self.name in properties
