"""Read a line with a finder, which sees each digit and mark by itself.

Release 0.1.0 taught finders, and they still read the forms that they were taught.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.model.file import Floats, Model
from inkdigit.model.probability import sigmoid, softmax
from inkdigit.reading import maps
from inkdigit.reading.alphabet import BLANK
from inkdigit.reading.lines import TextLine
from inkdigit.reading.maps import STRIDE, WRITING_HEIGHT, Maps
from inkdigit.reading.page import Page
from inkdigit.reading.recogniser import Frames
from inkdigit.reading.strip import cut

TALL, MARKS = "0123456789/", ".,-:"
ALPHABET = (BLANK, *TALL, *MARKS, " ")
IS_TALL = np.arange(len(TALL + MARKS)) < len(TALL)
# The output's channels, for each cell of 4x4 pixels.
TALL_HEAT, MARK_HEAT = 0, 1  # The logit that the middle of such a symbol is here.
BOX = slice(6, 10)  # The centre's offset in cells (x, y), and the log of width and height in cells.
NAMES = slice(10, None)  # Logits of the symbols.

DIGIT_HEIGHT, ROWS = 27, 64  # Pixels: what a finder reads best, and the strip that it gets.
FAINTEST = -2.5  # A logit: 8%. Weaker peaks neither count as symbols nor cast doubt.
SAME_SYMBOL = 0.55  # A wide or tall symbol can raise two peaks, whose boxes overlap this much.
OFF_LINE = 0.6, 1.0  # In heights from the line's middle: a digit, and a mark, of another line.
NARROWEST = 0.45, 0.3  # In heights. A 1, and a point, take up this much of a line.
LEANING_ONE = 0.05  # The chance that what looks like a slash is a 1.


@dataclass(frozen=True)
class Finder:
    model: Model

    def frames(
        self, page: Page, line: TextLine, skew: float, zoom: float = 1, stretch: float = 1
    ) -> Frames:
        """Two frames a symbol: its own, and then a blank or a space."""
        height = zoom * DIGIT_HEIGHT
        strip = cut(page, line, skew, height / WRITING_HEIGHT, stretch, ROWS)
        ink = maps.ink_maps(strip.picture, maps.ALIGNMENT)
        output = self.model.session.run(None, {"ink": ink[None]})[0][0]
        kinds = (
            (TALL_HEAT, IS_TALL, OFF_LINE[0] * height),
            (MARK_HEAT, ~IS_TALL, OFF_LINE[1] * height),
        )
        found = np.concatenate([_symbols(output, *kind) for kind in kinds])
        found = found[np.argsort(found[:, 0] + found[:, 2])]
        boxes, heats, names = found[:, :4], found[:, 4], found[:, 5:]
        probabilities = np.zeros((len(found), 2, len(ALPHABET)), np.float32)
        probabilities[:, 0, 1:-1] = heats[:, None] * names
        probabilities[:, 1, -1] = _spaces(
            boxes / (height * stretch), heats > 0.4, IS_TALL[names.argmax(1)]
        )
        probabilities[..., 0] = np.maximum(0, 1 - probabilities.sum(2))
        columns = np.repeat(boxes[:, ::2].mean(1), 2)
        never = np.full(len(columns), -np.inf, np.float32)
        return Frames(
            strip,
            ALPHABET,
            probabilities.reshape(-1, len(ALPHABET)),
            columns,
            np.repeat(boxes, 2, 0),
            turned=never,
            printed=never,
        )


def _symbols(output: Maps, channel: int, allowed: NDArray[np.bool_], reach: float) -> Floats:
    """A row for each: its box, the probability that it is there, and that of each name."""
    heat = output[channel]
    rows, columns = np.nonzero(
        (heat > FAINTEST) & (heat >= cv2.dilate(heat, np.ones((3, 3), np.uint8)))
    )
    cells = output[:, rows, columns].T  # [N, channels]
    centres = (np.c_[columns, rows] + 0.5 + cells[:, BOX][:, :2]) * STRIDE
    sides = np.exp(np.minimum(cells[:, BOX][:, 2:], 4)) * STRIDE
    heats = sigmoid(cells[:, channel]) * (np.abs(centres[:, 1] - ROWS / 2) < reach)
    names = softmax(np.where(allowed, cells[:, NAMES], -np.inf))
    leaning = LEANING_ONE * names[:, TALL.index("/")]
    names[:, 1] += leaning
    names[:, TALL.index("/")] -= leaning
    kept = cv2.dnn.NMSBoxes(
        np.c_[centres - sides / 2, sides].tolist(), heats.tolist(), 0, SAME_SYMBOL
    )
    found = np.c_[centres - sides / 2, centres + sides / 2, heats, names]
    return np.asarray(found[np.asarray(kept, np.intp)], np.float32)


def _spaces(boxes: Floats, sure: NDArray[np.bool_], tall: NDArray[np.bool_]) -> Floats:
    """1 after each symbol whose gap is wide in itself, or for this line. Boxes are in heights."""
    spaces = np.zeros(len(boxes), np.float32)
    boxes, tall = boxes[sure], tall[sure]
    widths = np.maximum(boxes[:, 2] - boxes[:, 0], np.where(tall, *NARROWEST))
    gaps = np.diff(boxes[:, ::2].mean(1)) - (widths[1:] + widths[:-1]) / 2
    # These are 0.1.0's limits, so that a taught finder divides its numbers as it did.
    usual = float(np.sort(gaps)[(len(gaps) - 1) // 2]) if len(gaps) > 1 else 0.2
    limit = min(1.3, max(0.5, usual + 0.4, 2.1 * usual))
    spaces[np.flatnonzero(sure)[:-1]] = gaps > np.where(
        tall[1:] & tall[:-1], limit, max(limit, 0.8)
    )
    return spaces
