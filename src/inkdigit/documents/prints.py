"""Tell a form's own print from what was written on it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.documents.cells import PRINTED
from inkdigit.documents.patches import FIELD_HEIGHT
from inkdigit.documents.sharing import Boxes
from inkdigit.documents.words import Word, words_on
from inkdigit.reading.layout import Layout
from inkdigit.reading.page import Page, Points
from inkdigit.reading.pipeline import Pipeline

SAME_PLACE = 0.6  # In heights, between a character on a copy and one on the template.
PERHAPS_PRINTED = -2.0  # A logit. Where the template has print, a copy's need not be as clear.
# Reading all of a picture is slow, and needless if so many lines have this little handwriting.
SAMPLE, LITTLE_WRITING = 24, 0.2
SURELY_PRINTED, SMALL_TYPE = 4.0, 0.25  # A logit, and a share of a field's height.
SERIAL = 3  # A printed number of so many digits may differ from copy to copy, so it is read.


class Print(NamedTuple):
    """The characters of type in one part of the template's picture."""

    places: Points
    characters: NDArray[np.str_]

    @staticmethod
    def among(words: Sequence[Word]) -> "Print":
        typed = [
            (place, character)
            for word in words
            if not _may_be_a_value(word)
            for place, character, logit in zip(
                word.sides.mean(1), word.text, word.frames.printed[word.places], strict=True
            )
            if logit > PRINTED
        ]
        places = np.array([place for place, _ in typed]).reshape(-1, 2)
        return Print(places, np.array([character for _, character in typed], str))

    def is_within(self, box: Boxes) -> bool:
        return bool(((self.places > box[:2]) & (self.places < box[2:])).all(1).any())

    def taken_from(self, word: Word) -> Iterator[Word]:
        """The parts of a copy's word that are not this print."""
        own = np.array([*word.text])[:, None]
        distances = np.linalg.norm(word.sides.mean(1)[:, None] - self.places, axis=2)
        # Letters are often misread, but one digit in another's place is a typed value.
        differs = (
            np.char.isdecimal(own) & np.char.isdecimal(self.characters) & (own != self.characters)
        )
        is_print = ((distances < SAME_PLACE * word.height) & ~differs).any(1)
        is_print &= word.frames.printed[word.places] > PERHAPS_PRINTED
        return (part for dropped, part in word.runs(is_print.tolist()) if not dropped)


def _may_be_a_value(word: Word) -> bool:
    """Neat digits can pass for type, and must not be lost for it."""
    if not word.is_number or word.text.startswith("/"):
        return False
    is_plainly_type = (
        word.frames.printed[word.places].mean() > SURELY_PRINTED
        or word.height < SMALL_TYPE * FIELD_HEIGHT
    )
    return len(word.text) >= SERIAL or not is_plainly_type


def handwriting(pipeline: Pipeline, layout: Layout, page: Page) -> Points:
    """The outlines, on `page`, of the words that are not type, unless there are few."""
    sample = words_on(
        pipeline, layout._replace(pieces=layout.pieces[:: 1 + len(layout.pieces) // SAMPLE])
    )
    written = [len(word.text) * _is_written(word) for word in sample]
    if sum(written) <= LITTLE_WRITING * sum(len(word.text) for word in sample):
        return np.empty((0, 4, 2))
    outlines = [
        word.middle[[0, 1, 1, 0]] + np.array([(0, -1), (0, -1), (0, 1), (0, 1)]) * 0.6 * word.height
        for word in filter(_is_written, words_on(pipeline, layout))
    ]
    transform = np.linalg.inv(page.to_picture) @ layout.page.to_picture
    return np.asarray(cv2.perspectiveTransform(np.array(outlines), transform))


def _is_written(word: Word) -> bool:
    return bool(word.frames.printed[word.places].mean() < PRINTED)


def room_for(own: Sequence[Word], every: Sequence[Word], box: Boxes) -> tuple[float, float]:
    """A field's sides, or the print that stands beside its writing."""
    left, right = float(box[0]), float(box[2])
    for word in every if own else ():
        if abs(word.level - own[0].level) < own[0].height:
            starts, ends = word.sides[:, :, 0].T
            left = ends[word.centres < own[0].left].max(initial=left)
            right = starts[word.centres > own[-1].right].min(initial=right)
    return left, right
