"""Read every table on a page."""

import numpy as np
from msgspec.structs import replace
from PIL import Image

from inkdigit.documents.cells import CellReader, Share
from inkdigit.documents.clippings import clipping
from inkdigit.documents.grid import Grid, grids_on
from inkdigit.documents.habits import Habit
from inkdigit.documents.results import Cell, Table, TablePage, overall
from inkdigit.documents.sharing import corners_of, shared_out
from inkdigit.documents.survey import Survey, survey
from inkdigit.documents.verdicts import Verdict
from inkdigit.documents.writing import BLANK
from inkdigit.reading.layout import Layout
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.transcript import OK_CONFIDENCE
from inkdigit.runtime.errors import LimitError

MOST_CELLS = 20_000  # On a page. A sheet of A3 holds about 8,000 that a pen can fill.
TELLING_LINES = 12  # So many lines show which way up a page is.


def read_tables_on(pipeline: Pipeline, picture: Image.Image, clippings: bool) -> TablePage:
    """With `clippings`, cells of words and doubtful cells keep a picture of their writing."""
    (layout, _), upright = pipeline.upright(picture, TELLING_LINES)
    if len(layout.pieces) > MOST_CELLS:
        raise _too_many()
    page = survey(pipeline, layout)
    grids = grids_on(page)
    if sum(grid.owners.size for grid in grids) > MOST_CELLS:
        raise _too_many()
    tables = [_table(pipeline, layout, page, grid, clippings) for grid in grids]
    if not tables:
        if any(word.is_number for word in page.words):
            return TablePage(status="review", message="It has numbers, but no table. Try `read`.")
        return TablePage(status="empty", message="No table was found.")
    if upright < OK_CONFIDENCE:
        message = "The picture may be meant another way up."
        return TablePage(status="review", message=message, tables=tables)
    return TablePage(status=overall(table.status for table in tables), tables=tables)


def _too_many() -> LimitError:
    return LimitError(f"The page is past the limit of {MOST_CELLS:,} cells. Scan it in parts.")


def _table(pipeline: Pipeline, layout: Layout, page: Survey, grid: Grid, clippings: bool) -> Table:
    boxes, (rows, columns) = grid.boxes(), grid.owners.shape
    owners = np.unique(grid.owners)
    shares = dict(zip(owners.tolist(), shared_out(boxes[owners], page.words), strict=True))
    outlines = page.mesh.on_page(corners_of(boxes))  # [cells, 4, 2]
    sides = outlines[:, [[0, 3], [1, 2]], 0].mean(2).tolist()
    reader = CellReader.among(page.words, pipeline, layout)
    writings = [
        reader.weigh(Share(shares[index], outlines[index], (left, right)))
        if index in shares
        else BLANK
        for index, (left, right) in enumerate(sides)
    ]
    habits = [Habit.of(writings[column::columns]) for column in range(columns)]
    calibration = pipeline.recogniser.model.metadata.calibration
    cells: list[Cell] = []
    for index, box in enumerate(layout.page.boxes_in_picture(outlines)):
        cell = Verdict.of(writings[index], habits[index % columns]).cell(box, calibration)
        if clippings and cell.status in ("words", "review"):
            cell = replace(cell, picture=clipping(layout.page, outlines[index]))
        cells.append(cell)
    return Table.of(
        [cells[row * columns : (row + 1) * columns] for row in range(rows)],
        90 * layout.page.turns,
        layout.page.boxes_in_picture(np.reshape(outlines, (1, -1, 2)))[0],
    )
