"""What a person's edit makes of one value."""

import re
from collections.abc import Callable
from typing import Literal

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from inkdigit.documents.results import Cell, CellStatus
from inkdigit.reading.spelling import numbers_in

State = Literal["sure", "doubtful", "invalid", "confirmed", "corrected"]
Judge = Callable[[str, Cell], CellStatus]  # A typed text's status. `review` if it is not valid.

LONGEST = 2000  # Characters.
INVALID = "It is not a number. Use digits, with . , - : / ½ ¼ ¾ only where they belong."


class Edit(msgspec.Struct, frozen=True):
    text: str
    checked: bool = False  # The person has confirmed it.


def _is_number(text: str) -> bool:
    is_plain = len(text) < LONGEST and re.fullmatch(r"[-0-9.,:/½¼¾]+", text)
    return bool(is_plain) and [each.text for each in numbers_in(text)] == [text]


def as_line(text: str, cell: Cell) -> CellStatus:
    """Any number of numbers. A slash with spaces around it starts another line."""
    words = [word for word in text.split() if word != "/"]
    return "ok" if words and all(map(_is_number, words)) else "review"


def as_field(text: str, cell: Cell) -> CellStatus:
    return "ok" if _is_number(text) else "review"


def as_cell(text: str, cell: Cell) -> CellStatus:
    """A number, or words. What only starts like a number is a slip, unless words were read."""
    if _is_number(text):
        return "ok"
    is_words = cell.status == "words" or (
        any(map(str.isalpha, text)) and not re.match(r"\W*\d\d", text)
    )
    return "words" if is_words and len(text) < LONGEST else "review"


def edited(cell: Cell, edit: Edit | None, judge: Judge) -> Cell:
    text = cell.text if edit is None else " ".join(edit.text.split())
    if edit is None or (text == cell.text and not edit.checked):
        return cell
    status = judge(text, cell) if text else "empty"
    first = f"The machine read {cell.text or 'nothing'}."
    if status == "review" and text != cell.text:
        return replace(
            cell, text=text, confidence=0.0, status="review", message=f"{INVALID} {first}"
        )
    if not edit.checked:
        return replace(
            cell, text=text, status="review", message=f"It is changed, but not confirmed. {first}"
        )
    return replace(
        cell,
        text=text,
        confidence=1.0,
        status="ok" if status == "review" else status,
        message="A person confirmed it."
        if text == cell.text
        else f"A person corrected it. {first}",
        picture=cell.picture if status == "words" else UNSET,
        first_reading=cell.text,
    )


def state_of(cell: Cell) -> State:
    if cell.first_reading is not UNSET:
        return "confirmed" if cell.first_reading == cell.text else "corrected"
    if cell.status != "review":
        return "sure"
    return "invalid" if cell.message.startswith(INVALID) else "doubtful"
