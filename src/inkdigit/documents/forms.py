"""Read the copies of one form."""

from collections.abc import Iterator

import cv2
import numpy as np
from msgspec.structs import replace
from PIL import Image

from inkdigit.documents.alignment import Alignment, Reference
from inkdigit.documents.cells import CellReader, Share
from inkdigit.documents.clippings import clipping
from inkdigit.documents.patches import patches_around
from inkdigit.documents.prints import Print, handwriting, room_for
from inkdigit.documents.results import FormRow
from inkdigit.documents.settling import failures, flagged, settled
from inkdigit.documents.sharing import Boxes, corners_of, shared_out
from inkdigit.documents.tables import TELLING_LINES
from inkdigit.documents.template import Template, field_error
from inkdigit.documents.ticks import weigh_tick
from inkdigit.documents.verdicts import Verdict
from inkdigit.documents.words import words_on
from inkdigit.documents.writing import Writing
from inkdigit.pictures.decoding import first_page
from inkdigit.pictures.ink import Grey
from inkdigit.reading.page import Page, Points
from inkdigit.reading.pipeline import Pipeline, page_of
from inkdigit.runtime.errors import InkdigitError

SMALLEST_FIELD = 6  # Pixels, along each side.
OUT_OF_VIEW = 0.15  # A field may reach this share of its size beyond the edge of the picture.
FITTING = 0.15  # Around a field, a copy shows at least this share of the template's corners.


class Form:
    def __init__(self, template: Template, pipeline: Pipeline) -> None:
        self.template, self.pipeline = template, pipeline
        try:
            picture = first_page(template.picture)
            layout = pipeline.upright(picture, TELLING_LINES)[0].layout
            page = page_of(picture).turned(layout.page.turns)
            self.reference = Reference(page, handwriting(pipeline, layout, page), _pitch(template))
        except InkdigitError as error:
            raise InkdigitError(f"{template.name}, picture: {error}") from error
        self.boxes = _boxes_on(page, template)
        self.patches = patches_around(self.boxes, self.reference.size)
        blanks = [Page(patch.window.cut(page)) for patch in self.patches]
        self.pictures = [blank.levels[0] for blank in blanks]
        self.prints = [Print.among(words_on(pipeline, pipeline.layout(blank))) for blank in blanks]

    def read(self, picture: Image.Image, clippings: bool) -> FormRow:
        """With `clippings`, doubtful fields keep a picture of their writing."""
        page, fields = page_of(picture), self.template.fields
        alignment = self.reference.align(page)
        if alignment is None:
            raise InkdigitError("It does not match the template's picture.")
        writings: dict[int, Writing] = {}
        for index, patch in enumerate(self.patches):
            cut = Page(patch.window.cut(page, alignment.on_copy))
            writings.update(zip(patch.fields, self._weigh(index, cut), strict=True))
        verdicts = {
            field.name: Verdict.of(field.without_fillers(writings[index]), field)
            for index, field in enumerate(fields)
        }
        by_name = {field.name: field for field in fields}
        for check in self.template.checks:
            verdicts |= settled(check, by_name, verdicts)
        outlines = alignment.on_copy(corners_of(self.boxes))
        calibration = self.pipeline.recogniser.model.metadata.calibration
        cells = {
            name: verdict.cell(box, calibration)
            for (name, verdict), box in zip(
                verdicts.items(), page.boxes_in_picture(outlines), strict=True
            )
        }
        for name, doubt in zip(by_name, self._misplaced(page, alignment, outlines), strict=True):
            if doubt:
                cells[name] = replace(
                    cells[name], text="", confidence=0.0, status="review", message=doubt
                )
        failed = list(failures(self.template.checks, by_name, cells))
        cells = flagged(cells, failed)
        for (name, cell), outline in zip(cells.items(), outlines, strict=True):
            if clippings and cell.status == "review":
                cells[name] = replace(cell, picture=clipping(page, outline))
        across, down = outlines[0, 1] - outlines[0, 0]
        rotation = 90 * round(np.arctan2(down, across) / (np.pi / 2)) % 360
        return FormRow.of(cells, rotation, [message for _, message in failed])

    def _weigh(self, index: int, cut: Page) -> Iterator[Writing]:
        patch, prints = self.patches[index], self.prints[index]
        layout = self.pipeline.layout(cut)
        words = words_on(self.pipeline, layout)
        by_hand = [part for word in words for part in prints.taken_from(word)]
        written, typeset = shared_out(patch.boxes, by_hand), shared_out(patch.boxes, words)
        reader = CellReader.among(words, self.pipeline, layout)
        for field, box, own, every in zip(patch.fields, patch.boxes, written, typeset, strict=True):
            has_print = prints.is_within(box)
            if self.template.fields[field].type == "tick":
                yield weigh_tick(
                    _within(cut.levels[0], box), _within(self.pictures[index], box), has_print
                )
            else:
                outline = None if has_print else corners_of(box[None])[0]
                yield reader.weigh(Share(own, outline, room_for(own, every, box)))

    def _misplaced(self, page: Page, alignment: Alignment, outlines: Points) -> Iterator[str]:
        """For each field, why the copy may not show it, or nothing."""
        inner = outlines + 2 * OUT_OF_VIEW * (outlines.mean(1, keepdims=True) - outlines)
        in_view = ((inner > 0) & (inner < page.whole[2:])).all((1, 2))
        fits = alignment.agreement(corners_of(self.boxes).mean(1)) > FITTING
        for is_seen, is_alike in zip(in_view, fits, strict=True):
            if not is_seen:
                yield "It is beyond the edge of the picture."
            else:
                yield "The page does not match the template here." * (not is_alike)


def _boxes_on(page: Page, template: Template) -> Boxes:
    """Each field's box on the upright picture. A block's rows run as they do there."""
    given = np.array([field.box for field in template.fields])
    moved = cv2.perspectiveTransform(corners_of(given), np.linalg.inv(page.to_picture))
    counts = np.array([(field.columns or 1, field.rows or 1) for field in template.fields])
    sizes = np.ptp(moved, axis=1) / counts
    starts = moved.min(1) + sizes * [field.place[::-1] for field in template.fields]
    width, height = page.picture_size
    for field, size in zip(template.fields, sizes, strict=True):
        if min(field.box) < 0 or field.box[2] > width or field.box[3] > height:
            cause = f"its box is not within the picture, which is {width} by {height} pixels."
            raise field_error(template.name, field.name, cause)
        if size.min() < SMALLEST_FIELD:
            raise field_error(
                template.name, field.name, f"it is under {SMALLEST_FIELD} pixels across."
            )
    return np.hstack([starts, starts + sizes])


def _within(picture: Grey, box: Boxes) -> Grey:
    left, top, right, bottom = np.rint(box).astype(int)
    return picture[top : max(top + 1, bottom), left : max(left + 1, right)]


def _pitch(template: Template) -> float:
    """The shorter side of the finest block's cells, taking its rows as they are on the picture."""
    sides = (
        (np.subtract(field.box[2:], field.box[:2]) / (field.columns or 1, field.rows or 1)).min()
        for field in template.fields
        if field.rows or field.columns
    )
    return max(SMALLEST_FIELD, float(min(sides, default=np.inf)))
