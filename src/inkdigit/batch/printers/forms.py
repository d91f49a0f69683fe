"""A line, or a row, for each copy of a form."""

import re
from collections.abc import Iterable, Iterator, Sequence

from inkdigit.batch.printer import Label, Printer, label
from inkdigit.batch.printers.cells import labels_of, marked, settled_by_people
from inkdigit.documents.fields import Field
from inkdigit.documents.results import FormRow
from inkdigit.documents.template import RESERVED
from inkdigit.documents.values import decimal_mark
from inkdigit.runtime.escaping import as_file_name, as_text, printable

SHEET = "forms"
LINE = re.compile(r".+:( .+=.* \[(ok|review|empty)\]| \[error\] )")


class FormPrinter(Printer[FormRow]):
    result, name, key = FormRow, "a file of a form's rows", "fields"

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields
        self.columns = "file", "page", *(field.name for field in fields), "status", "message"

    def lines(self, result: FormRow) -> Iterator[str]:
        values = "".join(f" {name}={marked(cell)}" for name, cell in result.fields.items())
        yield printable(f"{label(result)}:{values} [{result.status}] {result.message}".rstrip())

    def rows(self, result: FormRow) -> Iterator[dict[str, str]]:
        texts = result.texts | {
            "page": str(result.page),
            "status": result.status,
            "message": (result.message + settled_by_people(result.fields)).strip(),
        }
        row = {column: as_text(texts.get(column, "")) for column in self.columns}
        yield row | {"file": as_file_name(result.file)}

    def spreadsheet(self, results: Iterable[FormRow]) -> bytes:
        from inkdigit.batch.printers.workbook import Workbook

        book = Workbook(self.name)
        widths = 30, 6, *(max(9, len(field.name) + 2) for field in self.fields), 8, 60
        sheet = book.sheet(SHEET, self.columns, widths)
        for result in results:
            mark = decimal_mark(result.texts.values())
            entries = [
                sheet.entry(cell, field.decimal_mark(cell.text, mark), field.is_quantity)
                if (cell := result.fields.get(field.name))
                else ""
                for field in self.fields
            ]
            sheet.add_row(
                [result.file, result.page, *entries, result.status, result.message], label(result)
            )
        return book.finished()

    def labels(self, result: FormRow) -> list[Label]:
        return labels_of(result.cells, result.rotation)

    def is_own_header(self, titles: list[str]) -> bool:
        is_form = titles[:2] + titles[-2:] == list(RESERVED) and "confidence" not in titles
        return is_form or self.is_header(titles)

    def is_own_text(self, lines: Sequence[str]) -> bool:
        return all(map(LINE.match, lines[:-1] or lines))  # The last may have been cut short.

    def is_own_book(self, sheets: Sequence[str], properties: str) -> bool:
        return list(sheets) == [SHEET] and "form" in properties
