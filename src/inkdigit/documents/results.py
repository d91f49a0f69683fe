"""What reading a table or a form gives."""

from typing import Any, Literal

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from inkdigit.reading.results import Box, Status

CellStatus = Literal["ok", "review", "empty", "words"]


class Cell(msgspec.Struct, frozen=True):
    """A table's cell or a form's field. Its confidence is the chance that its text is right."""

    text: str
    confidence: float
    status: CellStatus
    box: Box
    message: str = ""
    picture: bytes | UnsetType = UNSET  # An upright JPEG of its writing, kept for spreadsheets.

    def flagged(self, message: str) -> "Cell":
        return replace(self, status="review", message=f"{self.message} {message}".strip())

    def __repr__(self) -> str:
        return f"<Cell {self.text!r}, {self.status}>"


class Table(msgspec.Struct, frozen=True, kw_only=True):
    """One table, as equally long `rows` of cells. A merged cell stands at its top left."""

    file: str = ""
    page: int = 1
    status: Status
    message: str = ""
    rotation: int = 0  # Degrees anticlockwise that would set it upright.
    box: Box = (0, 0, 0, 0)
    rows: list[list[Cell]] = []

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row]

    @property
    def texts(self) -> list[list[str]]:
        return [[cell.text for cell in row] for row in self.rows]

    def to_dict(self) -> dict[str, Any]:
        """The table as `--format jsonl` writes it."""
        return dict(msgspec.to_builtins(self))

    def __repr__(self) -> str:
        return f"<Table {len(self.rows)}x{max(map(len, self.rows), default=0)}, {self.status}>"


class TablePage(msgspec.Struct, frozen=True, kw_only=True):
    """The tables of one picture or page."""

    file: str = ""
    page: int = 1
    status: Status
    message: str = ""
    tables: list[Table] = []

    def listed(self) -> list[Table]:
        """Its tables under its name. A page with none has one without rows, which says why."""
        tables = self.tables or [Table(status=self.status)]
        return [
            replace(
                table,
                file=self.file,
                page=self.page,
                status=self.status if self.message else table.status,
                message=f"{self.message} {table.message}".strip(),
            )
            for table in tables
        ]


class FormRow(msgspec.Struct, frozen=True, kw_only=True):
    """One copy of a form, with a cell for each of its `fields`."""

    file: str = ""
    page: int = 1
    status: Status
    message: str = ""
    rotation: int = 0  # Degrees anticlockwise that would set it upright.
    fields: dict[str, Cell] = {}

    @property
    def cells(self) -> list[Cell]:
        return list(self.fields.values())

    @property
    def texts(self) -> dict[str, str]:
        return {name: cell.text for name, cell in self.fields.items()}

    def to_dict(self) -> dict[str, Any]:
        """The row as `--format jsonl` writes it."""
        return dict(msgspec.to_builtins(self))

    def __repr__(self) -> str:
        return f"<FormRow of {len(self.fields)} fields, {self.status}>"
