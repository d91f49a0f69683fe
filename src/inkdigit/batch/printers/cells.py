"""How a cell is shown where there is only room for text."""

from collections.abc import Iterable

from inkdigit.batch.printer import Label
from inkdigit.documents.results import Cell
from inkdigit.documents.writing import LEGIBLE


def plain(cell: Cell) -> str:
    return cell.text + " (?)" * (cell.status == "words" and cell.confidence < LEGIBLE)


def marked(cell: Cell) -> str:
    """For a person to read."""
    return plain(cell) + "?" * (cell.status == "review")


def labels_of(cells: Iterable[Cell], rotation: int) -> list[Label]:
    return [
        Label(cell.box, cell.text * (cell.status != "words"), cell.status, rotation, inside=True)
        for cell in cells
    ]
