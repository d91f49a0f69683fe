"""Find a cell's writing from its ink alone, where the detector missed or misjudged it."""

import cv2
import numpy as np

from inkdigit.pictures.ink import shades
from inkdigit.reading.lines import TextLine
from inkdigit.reading.page import Page, Points

ROWS, MOST_COLUMNS = 40, 600  # Pixels, in which a cell is examined.
INSET = 0.1  # Of its shorter side, to keep clear of its rules.
FAINTEST, ABOVE_GRAIN = 14, 6  # Ink's contrast: in grey levels, and against the paper's own.
LOWEST = 0.2  # Of the cell's height. Lower ink is a speck or a dash.
SMALLEST = 5  # Pixels of the page. Nothing lower can be read.
SCORE = 0.55  # Ink that the detector passed over is less surely writing.


def line_in(page: Page, outline: Points) -> TextLine | None:
    """`outline` has the cell's corners, clockwise from the top left."""
    across, down = outline[1] - outline[0], outline[3] - outline[0]
    width, height = float(np.hypot(*across)), float(np.hypot(*down))
    if min(width, height) < SMALLEST:
        return None
    inset, scale = INSET * min(width, height), min(ROWS / height, MOST_COLUMNS / width)
    steps = np.array([across / width, down / height]).T  # From the cell's own pixels to the page's.
    start = outline[0] + steps.sum(1) * inset
    part, origin, pixel = page.view((*outline.min(0), *outline.max(0)), min(1, scale))
    size = [max(1, round((side - 2 * inset) * scale)) for side in (width, height)]
    transform = np.column_stack([steps / scale, start - origin]) / pixel[:, None]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture = cv2.warpAffine(part, transform, size, None, flags, cv2.BORDER_REPLICATE)
    darkest, lower, paper, upper, lightest = shades(picture, 0.01, 0.25, 0.5, 0.75, 0.99)
    is_light = lightest - paper > 1.5 * (paper - darkest)
    contrast = lightest - paper if is_light else paper - darkest
    grain = paper - lower if is_light else upper - paper
    if contrast < max(FAINTEST, ABOVE_GRAIN * grain):
        return None
    ink = picture > paper + 0.45 * contrast if is_light else picture < paper - 0.45 * contrast
    left, top, wide, tall, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:].T
    # Rules, and the tails of neighbours, lie along the cell's sides.
    is_own = (np.abs((top + tall / 2) / size[1] - 0.5) < 0.36) & (tall > LOWEST * height * scale)
    is_own &= np.minimum(left + wide, size[0] - left) > LOWEST * size[1]
    if not is_own.any() or tall[is_own].max() < SMALLEST * scale:
        return None
    first, last = top[is_own].min(), (top + tall)[is_own].max()
    ends = np.array(
        [(x, (first + last) / 2) for x in (left[is_own].min(), (left + wide)[is_own].max())]
    )
    middle = start + ends @ steps.T / scale
    sides = outline[[0, 3], 0].mean(), outline[[1, 2], 0].mean()
    return TextLine(
        middle, (tall[is_own].max() + last - first) / 2 / scale, SCORE, bool(is_light), sides
    )
