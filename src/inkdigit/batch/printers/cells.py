"""How a cell is shown where there is only room for text."""

from collections.abc import Iterable, Mapping

from msgspec import UNSET

from inkdigit.batch.printer import Label
from inkdigit.documents.results import Cell
from inkdigit.documents.writing import LEGIBLE


def plain(cell: Cell) -> str:
    return cell.text + " (?)" * (cell.status == "words" and cell.confidence < LEGIBLE)


def marked(cell: Cell) -> str:
    """For a person to read."""
    return plain(cell) + "?" * (cell.status == "review")


def settled_by_people(cells: Mapping[str, Cell]) -> str:
    """For a row's message, since its columns have room only for texts."""
    return "".join(
        f" A person confirmed {name}."
        if cell.first_reading == cell.text
        else f" A person corrected {name} from {cell.first_reading or 'nothing'}."
        for name, cell in cells.items()
        if cell.first_reading is not UNSET
    )


def labels_of(cells: Iterable[Cell], rotation: int) -> list[Label]:
    return [
        Label(cell.box, cell.text * (cell.status != "words"), cell.status, rotation, inside=True)
        for cell in cells
    ]
