"""Apply a person's edits to a page's result, and list the values that they can check."""

import math
from collections.abc import Mapping
from typing import Generic, NamedTuple

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from inkdigit.batch.edits import Edit, State, as_cell, as_field, as_line, edited, state_of
from inkdigit.batch.printer import Result
from inkdigit.documents.results import Cell, FormRow, Table, TablePage, overall
from inkdigit.documents.settling import failures, flagged
from inkdigit.documents.template import Template
from inkdigit.reading.results import Box, Line, Reading
from inkdigit.reading.transcript import LEFT_OUT, OK_CONFIDENCE
from inkdigit.runtime.errors import InkdigitError

PAGE = "page"  # The key of a doubt about the whole page.
WHOLE = (0, 0, 0, 0)  # Its box.
ROUNDED = 0.02  # Confidences are rounded, so a smaller one cannot be divided by.

Edits = Mapping[str, Edit]  # By the value's key. Keys are stored, so they never change.


class Value(msgspec.Struct, frozen=True):
    key: str
    label: str
    first: str  # The machine's reading.
    text: str
    box: Box
    state: State
    message: str
    is_lesson: bool  # A person has settled it, and `teach` can learn from its box.
    place: tuple[int, int, int] | None = None  # Its table, row and column.

    @staticmethod
    def of(key: str, label: str, first: Cell, cell: Cell) -> "Value":
        is_lesson = (
            cell.first_reading is not UNSET and cell.status == "ok" and " / " not in cell.text
        )
        return Value(
            key,
            label,
            first.text,
            cell.text,
            cell.box,
            state_of(cell),
            cell.message,
            is_lesson and key != PAGE,
        )


class Reviewed(NamedTuple, Generic[Result]):
    result: Result
    values: list[Value]


def reviewed_reading(reading: Reading, edits: Edits) -> Reviewed[Reading]:
    if reading.status == "error":
        return Reviewed(reading, [])
    firsts = {str(index): _cell_of(line) for index, line in enumerate(reading.lines)}
    labels = {key: f"Line {int(key) + 1}" for key in firsts}
    if firsts:
        doubt = _doubt_of(reading, any(cell.status == "review" for cell in firsts.values()))
        firsts[PAGE] = Cell("", 1.0, "review" if doubt else "empty", WHOLE, doubt)
    else:
        whole = 0, 0, reading.width, reading.height
        firsts["0"] = Cell(
            "", reading.confidence, "review", whole, reading.message or "Nothing was found."
        )
    cells = {key: edited(first, edits.get(key), as_line) for key, first in firsts.items()}
    values = [
        Value.of(key, labels.get(key, "Missed numbers"), firsts[key], cells[key]) for key in cells
    ]
    if cells == firsts:
        return Reviewed(reading, values)
    text = " / ".join(cell.text for cell in cells.values() if cell.text)
    status = overall(cell.status for cell in cells.values())
    first = f"The machine read {reading.text or 'nothing'}."
    message = (
        "A person confirmed it." if text == reading.text else f"A person corrected it. {first}"
    )
    if any(value.state == "invalid" for value in values):
        message = f"A person typed something that is not a number. {first}"
    elif status == "review":
        message = f"A person has checked only part of it. {first}"
    lines = [
        line if cell.text == line.text else Line(cell.text, cell.confidence, line.box, [])
        for line, cell in zip(reading.lines, cells.values(), strict=False)
    ]
    confidence = round(math.prod(cell.confidence for cell in cells.values()), 4)
    result = replace(
        reading, text=text, confidence=confidence, status=status, message=message, lines=lines
    )
    return Reviewed(result, values)


def _cell_of(line: Line) -> Cell:
    doubtful = ", ".join(number.text for number in line.numbers if number.status != "ok")
    message = f"Check {doubtful}." * bool(doubtful)
    return Cell(line.text, line.confidence, "review" if doubtful else "ok", line.box, message)


def _doubt_of(reading: Reading, has_doubtful_line: bool) -> str:
    """A page's message gives only its worst doubt, but its confidence counts them all."""
    if reading.status == "ok":
        return ""
    if not has_doubtful_line or reading.message == LEFT_OUT:
        return reading.message or LEFT_OUT
    lines = math.prod(line.confidence for line in reading.lines)
    return LEFT_OUT * (lines < ROUNDED or reading.confidence < OK_CONFIDENCE * lines)


def reviewed_tables(page: TablePage, edits: Edits) -> Reviewed[TablePage]:
    if page.status == "error":
        return Reviewed(page, [])
    tables, values = [], []
    for number, table in enumerate(page.tables):
        rows = [list(row) for row in table.rows]
        for row, cells in enumerate(rows):
            for column, first in enumerate(cells):
                key = f"{number}.{row}.{column}"
                cells[column] = edited(first, edits.get(key), as_cell)
                label = f"Table {number + 1}, row {row + 1}, column {column + 1}"
                values.append(
                    replace(Value.of(key, label, first, cells[column]), place=(number, row, column))
                )
        tables.append(Table.of(rows, table.rotation, table.box))
    status = overall(table.status for table in tables)
    if not page.message:
        return Reviewed(replace(page, status=status, tables=tables), values)
    doubt = Cell("", 0.0, "review", WHOLE, page.message)
    answer = edited(doubt, edits.get(PAGE), lambda *_: "review")
    values.append(Value.of(PAGE, "The whole page", doubt, answer))
    if answer.status == "review":
        return Reviewed(replace(page, tables=tables), values)
    message = "" if tables else "A person confirmed that it has no table."
    return Reviewed(replace(page, status=status, message=message, tables=tables), values)


def reviewed_form(template: Template, row: FormRow, edits: Edits) -> Reviewed[FormRow]:
    if row.status == "error":
        return Reviewed(row, [])
    fields, firsts = {field.name: field for field in template.fields}, dict(row.fields)
    if fields.keys() != firsts.keys():
        raise InkdigitError("The row's fields are not those of the template.")
    for check, message in failures(template.checks, fields, row.fields):  # They are made afresh.
        for name in check.names:
            cell = firsts[name]
            if message in cell.message:
                rest = cell.message.replace(message, "").strip()
                clear = "ok" if cell.text else "empty"
                firsts[name] = replace(cell, message=rest, status="review" if rest else clear)
    cells = {name: edited(first, edits.get(name), as_field) for name, first in firsts.items()}
    for name, cell in cells.items():
        if cell.text != firsts[name].text and cell.text and state_of(cell) != "invalid":
            cells[name] = replace(
                cell, message=f"{fields[name].misfit(cell.text)} {cell.message}".strip()
            )
    failed = list(failures(template.checks, fields, cells))
    cells = flagged(cells, failed)
    result = FormRow.of(cells, row.rotation, [message for _, message in failed])
    values = [Value.of(name, name, firsts[name], cell) for name, cell in cells.items()]
    # A tick's text is no digit that was written.
    values = [
        replace(each, is_lesson=False) if fields[each.key].type == "tick" else each
        for each in values
    ]
    return Reviewed(replace(result, file=row.file, page=row.page), values)
