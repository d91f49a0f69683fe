"""Build an xlsx file in which text stays text, and doubtful cells show their handwriting."""

import io
import itertools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import xlsxwriter
from msgspec import UNSET
from PIL import Image

from inkdigit.documents.results import Cell
from inkdigit.documents.values import quantity
from inkdigit.documents.writing import LEGIBLE
from inkdigit.runtime.errors import LimitError

LONGEST_NAME = 31  # Of a sheet.
NOT_IN_NAMES = re.compile(r"[][:*?/\\'\x00-\x1f]")
DOUBTFUL, GUESSED = {"bg_color": "#FFD9B0"}, {"font_color": "#777777", "italic": True}
PICTURE_SCALE = 0.7
LINE, PADDING, CHARACTER, USUAL_WIDTH = 20, 3, 7, 64  # Pixels.


class Entry(NamedTuple):
    value: str | float
    style: dict[str, Any]
    note: str = ""
    picture: bytes = b""


class Workbook:
    def __init__(self, subject: str) -> None:
        self.buffer = io.BytesIO()
        # In memory, because a failed temporary file would end in XlsxWriter's own tracebacks.
        self.book = xlsxwriter.Workbook(self.buffer, {"in_memory": True})
        self.book.set_properties({"author": "inkdigit", "subject": subject})
        self.names = {"history"}  # Excel keeps this one for itself.
        self.styles: dict[object, Any] = {}

    def sheet(self, name: str, header: Sequence[str] = (), widths: Sequence[int] = ()) -> "Sheet":
        """The name is made one that a sheet may have. `widths` are in characters."""
        name = NOT_IN_NAMES.sub("_", name) or "table"
        endings = (f" ({count})" * (count > 1) for count in itertools.count(1))
        # A long name's end, with its number, tells it from the others.
        names = (name[len(ending) - LONGEST_NAME :] + ending for ending in endings)
        name = next(each for each in names if each.lower() not in self.names)
        self.names.add(name.lower())
        sheet = Sheet(self, name)
        for column, width in enumerate(widths):
            sheet.widen(column, width * CHARACTER)
        if header:
            sheet.add_row([Entry(title, {"bold": True}) for title in header], name)
            sheet.sheet.freeze_panes(1, 0)
        return sheet

    def style(self, style: dict[str, Any]) -> Any:
        key = frozenset(style.items())
        if key not in self.styles:
            self.styles[key] = self.book.add_format(style)
        return self.styles[key]

    def finished(self) -> bytes:
        self.book.close()
        return self.buffer.getvalue()


class Sheet:
    def __init__(self, book: Workbook, name: str) -> None:
        self.book, self.name, self.sheet = book, name, book.book.add_worksheet(name)
        self.row, self.widths = 0, dict[int, float]()

    @staticmethod
    def entry(cell: Cell, decimal_mark: str, is_quantity: bool = True) -> Entry:
        style: dict[str, Any] = dict(DOUBTFUL) if cell.status == "review" else {}
        if cell.status == "words" and cell.confidence < LEGIBLE:
            style |= GUESSED
        value: str | float = cell.text
        if is_quantity and cell.status != "words" and (found := quantity(cell.text, decimal_mark)):
            value = float(found.value)
            style["num_format"] = "0." + "0" * found.decimals if found.decimals else "General"
        note = cell.message * (cell.status != "empty" or cell.first_reading is not UNSET)
        return Entry(value, style, note, b"" if cell.picture is UNSET else cell.picture)

    def add_row(self, entries: Sequence[Entry | str | float], origin: str) -> None:
        """`origin` names the row in an error."""
        tallest = 0.0
        for column, given in enumerate(entries):
            entry = given if isinstance(given, Entry) else Entry(given, {})
            if not isinstance(entry.value, str):
                failed = self.sheet.write_number(
                    self.row, column, entry.value, self.book.style(entry.style)
                )
            elif entry.value:
                style = self.book.style(entry.style | {"num_format": "@"})
                failed = self.sheet.write_string(self.row, column, entry.value, style)
            else:  # A number that is typed here later must not become text.
                failed = self.sheet.write_blank(
                    self.row, column, None, self.book.style(entry.style)
                )
            if failed:
                raise LimitError(f"{origin} does not fit in a spreadsheet. Use CSV.")
            if entry.note:
                self.sheet.write_comment(self.row, column, entry.note)
            if entry.picture:
                tallest = max(tallest, self._show(column, entry.picture))
        if tallest:
            self.sheet.set_row_pixels(self.row, tallest + LINE + PADDING)
        self.row += 1

    def widen(self, column: int, pixels: float) -> None:
        if pixels > self.widths.get(column, 0):
            self.widths[column] = pixels
            self.sheet.set_column_pixels(column, column, pixels)

    def _show(self, column: int, picture: bytes) -> float:
        """Put a picture in a cell, above its text. Returns its height."""
        width, height = (side * PICTURE_SCALE for side in Image.open(io.BytesIO(picture)).size)
        self.widen(column, max(USUAL_WIDTH, width + 2 * PADDING))
        options = {
            "image_data": io.BytesIO(picture),
            "description": "The writing in this cell",
            "object_position": 2,  # It moves with its cell when rows are sorted.
            "x_offset": PADDING,
            "y_offset": PADDING,
            "x_scale": PICTURE_SCALE,
            "y_scale": PICTURE_SCALE,
        }
        self.sheet.insert_image(self.row, column, "writing.jpg", options)
        return height
