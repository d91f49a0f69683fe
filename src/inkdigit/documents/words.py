"""The words of a page, numbers included, with the place of each character."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkdigit.documents.mesh import Mesh
from inkdigit.reading.alphabet import FRACTIONS
from inkdigit.reading.ctc import best_path
from inkdigit.reading.layout import Layout
from inkdigit.reading.lines import TextLine
from inkdigit.reading.maps import WRITING_HEIGHT
from inkdigit.reading.page import Points
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.recogniser import Frames
from inkdigit.reading.transcript import SHOW_THROUGH

OVERHANG = 0.55  # In heights. A character further beyond a line's outline belongs to another line.
WIDE_GAP = 1.3  # In heights. It parts two words, whether or not a space was read in it.
DIGIT = re.compile(rf"[\d{FRACTIONS}]")
LETTER = re.compile(rf"[^\W\d_{FRACTIONS}]")


@functools.lru_cache(4096)
def counts_in(text: str) -> tuple[int, int]:
    """How many digits, and how many letters."""
    return len(DIGIT.findall(text)), len(LETTER.findall(text))


class Word(NamedTuple):
    text: str
    line: TextLine
    frames: Frames
    places: list[int]  # The frame of each character.
    sides: Points  # [characters, 2, 2]: the middle of each one's left and right side.
    spots: Points  # The same on the page, which `flattened` leaves as they are.

    @property
    def middle(self) -> Points:
        return self.spots.reshape(-1, 2)[[0, -1]]

    @property
    def height(self) -> float:
        return self.line.height

    @property
    def left(self) -> float:
        return float(self.sides[0, 0, 0])

    @property
    def right(self) -> float:
        return float(self.sides[-1, 1, 0])

    @property
    def level(self) -> float:
        return float(self.sides[0, 0, 1] + self.sides[-1, 1, 1]) / 2

    @property
    def centres(self) -> NDArray[Any]:
        return np.asarray((self.sides[:, 0, 0] + self.sides[:, 1, 0]) / 2)

    @property
    def is_number(self) -> bool:
        digits, letters = counts_in(self.text)
        return digits > letters

    @property
    def is_mark(self) -> bool:
        """A dash, a tick or a speck, which says little about where rows and columns are."""
        return not any(counts_in(self.text))

    def part(self, start: int, end: int) -> "Word":
        own = slice(start, end)
        return Word(
            self.text[own],
            self.line,
            self.frames,
            self.places[own],
            self.sides[own],
            self.spots[own],
        )

    def runs(self, labels: Iterable[int]) -> Iterator[tuple[int, "Word"]]:
        """Its parts whose characters share a label, each with that label."""
        start = 0
        for label, run in itertools.groupby(labels):
            end = start + len(list(run))
            yield label, self.part(start, end)
            start = end

    def flattened(self, mesh: Mesh) -> "Word":
        return self._replace(sides=mesh.flat(self.sides))


def words_on(pipeline: Pipeline, layout: Layout) -> list[Word]:
    """Without those that show through from the paper's other side."""
    read = [(piece, pipeline.frames(layout, piece)) for piece in layout.pieces]
    contrasts = [frames.strip.contrast for _, frames in read]
    faintest = SHOW_THROUGH * float(np.median(contrasts or [0]))
    clear = itertools.compress(read, (contrast >= faintest for contrast in contrasts))
    return [word for piece, frames in clear for word in _words_in(piece, frames)]


def _words_in(line: TextLine, frames: Frames) -> Iterator[Word]:
    text, places = best_path(frames.probabilities, frames.alphabet)
    if not text:
        return
    boxes = frames.boxes[places]
    # Only digits learn their boxes well, so each is kept around the frame that wrote it.
    columns, reach = frames.columns[places], np.array([0.1, 0.7]) * WRITING_HEIGHT
    boxes[:, 0] = np.clip(boxes[:, 0], columns - reach[1], columns - reach[0])
    boxes[:, 2] = np.clip(boxes[:, 2], columns + reach[0], columns + reach[1])
    boxes[:, 1::2] = len(frames.strip.picture) / 2
    sides = frames.strip.on_page(boxes)[:, :2]
    whole = Word(text, line, frames, places, sides, sides)
    centres, margin = whole.centres, OVERHANG * line.height
    own = (centres > line.middle[0, 0] - margin) & (centres < line.middle[-1, 0] + margin)
    own &= [character != " " for character in text]
    gaps = np.append(whole.sides[1:, 0, 0] - whole.sides[:-1, 1, 0], 0) > WIDE_GAP * line.height
    start = 0
    for index in range(len(text)):
        if not own[index]:
            start = index + 1
        elif index + 1 == len(text) or not own[index + 1] or gaps[index]:
            yield whole.part(start, index + 1)
            start = index + 1
