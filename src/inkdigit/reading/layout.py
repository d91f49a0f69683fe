"""Find every line of writing on a page, without being told how large it is."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.model.file import Floats, Model
from inkdigit.model.probability import sigmoid
from inkdigit.reading import lines
from inkdigit.reading.ctc import best_path
from inkdigit.reading.detector import CORE, Look, look
from inkdigit.reading.lines import TextLine
from inkdigit.reading.maps import HIGHEST, LOWEST, USUAL_HEIGHT
from inkdigit.reading.page import Page, Points, Region
from inkdigit.reading.recogniser import Frames

FIRST_SIDE = 34  # The first look's shorter side, which suits a digit that fills the picture.
ZOOM = 2.8  # From one look to the next. The detector's range of heights spans a factor of nearly 5.
OVERVIEW_PIXELS = 220_000  # At this size, 2 mm writing on an A4 page still leaves a trace.
MOST_PIXELS = 16_000_000  # In one look. This bounds memory and time.
CLOSEST = 1.6  # Enlarging further shows nothing new.
CLEAR_HEIGHT = 13  # Pixels. A closer look brings small writing to this height.
# A ditto mark's greatest height and distance, in heights of what it repeats.
DITTO, DITTO_REACH = 0.62, 3
# How far to trust a piece by its height in the look that found it.
TRUST = ((LOWEST - 2, LOWEST + 3, HIGHEST - 10, HIGHEST + 10), (0.5, 1, 1, 0.6))


class Layout(NamedTuple):
    page: Page
    rows: list[list[TextLine]]  # In reading order.
    skew: float  # The usual direction of the writing, in radians below the horizontal.
    looks: list[Look]
    pieces: list[TextLine]  # The lines before they were joined across their gaps.

    @property
    def lines(self) -> list[TextLine]:
        return [line for row in self.rows for line in row]

    def rule_down(self, points: Points, height: float) -> Floats:
        """The probability that an upright rule passes each point, beside writing of this height."""
        seen = min(self.looks, key=lambda each: abs(math.log(each.scale * height / USUAL_HEIGHT)))
        cells = ((points - seen.origin) / seen.cell - 0.5).astype(np.float32)[None]
        x, y = cv2.split(cells + np.array([[(-1, 0)], [(0, 0)], [(1, 0)]], np.float32))
        logits = cv2.remap(seen.rules[1], x, y, cv2.INTER_LINEAR, borderValue=(-9,))
        return sigmoid(logits.max(0))

    @property
    def turns(self) -> Floats:
        """About how many digits' worth of writing is turned by each right angle, anticlockwise."""
        return np.asarray(np.max([each.turns for each in self.looks], 0))


def find_layout(detector: Model, page: Page, read: Callable[[TextLine], Frames]) -> Layout:
    """Where an outline is in doubt, what the recogniser can `read` in it settles it."""
    overview = min(CLOSEST, math.sqrt(OVERVIEW_PIXELS / (page.width * page.height)))
    first = min(overview, FIRST_SIDE / min(page.width, page.height))
    steps = math.ceil(math.log(overview / first, ZOOM) - 0.2)
    looks = [
        look(detector, page, page.whole, scale)
        for scale in np.geomspace(overview, first, steps + 1)[::-1]
    ]
    while closer := _closer(page, looks[-1]):
        looks.append(look(detector, page, *closer))
    trusted = [
        (piece.score * np.interp(height, *TRUST), piece)
        for each in looks
        for piece in each.pieces
        if (height := piece.height * each.scale) > LOWEST - 2 or each is looks[-1]
    ]
    pieces = lines.without_repeats(
        [piece for _, piece in sorted(trusted, key=lambda each: -each[0])],
        lambda line: read(line).legibility,
    )
    pieces = _with_dittos_enlarged(pieces, read)
    whole = lines.joined(pieces, lines.skew_of(pieces))
    skew = lines.skew_of(whole)
    return Layout(page, lines.in_rows(whole, skew), skew, looks, pieces)


def _with_dittos_enlarged(
    pieces: list[TextLine], read: Callable[[TextLine], Frames]
) -> list[TextLine]:
    """At its own height a ditto mark is an 11, so it is tried at that of the writing above it."""
    if len(pieces) < 2:
        return pieces
    left, right, level, heights = np.array(
        [(*each.middle[[0, -1], 0], each.middle[0, 1], each.height) for each in pieces]
    ).T
    is_small = (heights < DITTO * np.quantile(heights, 0.9, method="higher")) & (
        right - left < 1.5 * heights
    )
    for index in np.flatnonzero(is_small)[np.argsort(level[is_small])]:
        gaps = (level[index] - level) / heights
        above = (left < right[index]) & (right > left[index]) & (gaps > 0.8) & (gaps < DITTO_REACH)
        if above.any() and heights[index] < DITTO * (usual := heights[above].max()):
            larger = pieces[index]._replace(height=float(usual))
            frames = read(larger)
            if best_path(frames.probabilities, frames.alphabet)[0] == '"':
                pieces[index], heights[index] = larger, usual
    return pieces


def _closer(page: Page, last: Look) -> tuple[Region, float] | None:
    """Where to look next, and at what scale, if some writing was too small to outline."""
    small = [
        piece for piece in last.pieces if piece.height * last.scale < LOWEST and piece.score > CORE
    ]
    if not small:
        return None
    points = np.concatenate([piece.middle for piece in small])
    margin = 4 * LOWEST / last.scale
    left, top = np.maximum(points.min(0) - margin, 0).tolist()
    right, bottom = np.minimum(points.max(0) + margin, page.whole[2:]).tolist()
    lowest = np.quantile([piece.height for piece in small], 0.25)
    affordable = math.sqrt(MOST_PIXELS / ((right - left) * (bottom - top)))
    scale = min(CLEAR_HEIGHT / float(lowest), CLOSEST, affordable)
    return ((left, top, right, bottom), scale) if scale > 1.25 * last.scale else None
