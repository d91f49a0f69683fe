"""What reading a table or a form gives."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from inkdigit.reading.results import Box, Status

CellStatus = Literal["ok", "review", "empty", "words"]

NAMED = 8  # A message names at most so many fields, and so many checks.


class Cell(msgspec.Struct, frozen=True):
    """A table's cell or a form's field. Its confidence is the chance that its text is right."""

    text: str
    confidence: float
    status: CellStatus
    box: Box
    message: str = ""
    picture: bytes | UnsetType = UNSET  # An upright JPEG of its writing, kept for spreadsheets.
    first_reading: str | UnsetType = UNSET  # The machine's text, once a person has settled it.

    def flagged(self, message: str) -> "Cell":
        return replace(self, status="review", message=f"{self.message} {message}".strip())

    def __repr__(self) -> str:
        return f"<Cell {self.text!r}, {self.status}>"


def overall(statuses: Iterable[str]) -> Status:
    """The status of a whole, from those of its parts."""
    found = set(statuses)
    return "review" if "review" in found else "ok" if found - {"empty"} else "empty"


class Table(msgspec.Struct, frozen=True, kw_only=True):
    """One table, as equally long `rows` of cells. A merged cell stands at its top left."""

    file: str = ""
    page: int = 1
    status: Status
    message: str = ""
    rotation: int = 0  # Degrees anticlockwise that would set it upright.
    box: Box = (0, 0, 0, 0)
    rows: list[list[Cell]] = []

    @staticmethod
    def of(rows: list[list[Cell]], rotation: int, box: Box) -> "Table":
        statuses = [cell.status for row in rows for cell in row]
        doubtful = statuses.count("review")
        message = f"Check {doubtful:,} of its cells." * bool(doubtful)
        return Table(
            status=overall(statuses), message=message, rotation=rotation, box=box, rows=rows
        )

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

    @property
    def rotation(self) -> int:
        return self.tables[0].rotation if self.tables else 0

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

    @staticmethod
    def of(fields: dict[str, Cell], rotation: int, failures: Sequence[str]) -> "FormRow":
        """`failures` are the messages of the checks that do not hold."""
        doubtful = [name for name, cell in fields.items() if cell.status == "review"]
        more = f" and {len(doubtful) - NAMED} more" * (len(doubtful) > NAMED)
        request = f"Check {', '.join(doubtful[:NAMED])}{more}." * bool(doubtful)
        return FormRow(
            status="review" if failures else overall(cell.status for cell in fields.values()),
            message=" ".join([request, *failures[:NAMED]]).strip(),
            rotation=rotation,
            fields=fields,
        )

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
