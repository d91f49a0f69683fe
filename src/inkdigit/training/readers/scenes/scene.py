"""Compose one scene."""

from typing import NamedTuple

import numpy as np

from inkdigit.pictures.ink import Grey
from inkdigit.reading.maps import HIGHEST, LOWEST
from inkdigit.training.readers.scenes import layout
from inkdigit.training.readers.scenes.camera import margin_mask, photograph
from inkdigit.training.readers.scenes.canvas import Canvas, Dice, Written
from inkdigit.training.readers.scenes.library import Library

READING_SIZES = (21, 33)
# Ranges of height in pixels, with their shares: as finally read, as searched, too small, too large.
SIZES = ((READING_SIZES, 68), ((LOWEST, HIGHEST), 21), ((3, LOWEST), 7), ((1.4 * HIGHEST, 220), 4))
LAYOUTS = ((layout.lines, 74), (layout.sparse, 14), (layout.form, 7), (layout.table, 5))


class Scene(NamedTuple):
    picture: Grey
    written: list[Written]
    turns: int = 0  # Right angles anticlockwise. `written` describes the picture before them.
    marks_known: bool = True  # If not, a point that `written` lacks may be there all the same.


def make_scene(library: Library, dice: Dice, height: int, width: int) -> Scene:
    turns = dice.weighted(((0, 94), (1, 2.2), (2, 1.6), (3, 2.2)))
    if turns % 2:
        height, width = width, height
    if not turns and dice.chance(0.3):  # Real pictures are padded to the network's alignment.
        height, width = height - dice.randrange(min(15, height // 4)), width - dice.randrange(15)
    canvas = Canvas(height, width)
    size = dice.spread(*dice.weighted(SIZES))
    if size <= HIGHEST:
        size = min(size, height * 0.97)
    if not dice.chance(0.04):
        arrange = dice.weighted(LAYOUTS) if max(height, width) > 64 else layout.close_up
        arrange(canvas, library, dice, size)
    if canvas.written or dice.chance(0.5):  # Bare paper shows its grain at full strength.
        layout.clutter(canvas, library, dice, min(size, HIGHEST))
    ink, written, margins = canvas.ink(), canvas.written, None
    if dice.chance(0.13 if size > LOWEST else 0.4):
        margins = margin_mask(height, width, dice)
        written = [each for each in written if not _under(margins, each)]
        for each in set(canvas.written) - set(written):  # Leave no half-covered glyph behind.
            left, top, right, bottom = (max(0, round(edge)) for edge in each.box)
            ink[top : bottom + 1, left : right + 1] = 0
    picture = photograph(ink, dice, min(size, HIGHEST), margins)
    if dice.chance(
        0.015
    ):  # The reader may guess the ink's polarity wrongly, and must find nothing.
        picture, written = ~picture, []
    return Scene(np.ascontiguousarray(np.rot90(picture, turns)), written, turns)


def _under(margins: np.ndarray, written: Written) -> bool:
    left, top, right, bottom = (max(0, round(edge)) for edge in written.box)
    covered = margins[top : bottom + 1, left : right + 1]
    return bool(covered.size and covered.mean() > 0.15)
