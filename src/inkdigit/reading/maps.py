"""What the reader's networks take and give, for training and reading alike."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Grey

Maps = NDArray[np.float32]  # [channels, height, width]

STRIDE = 4  # Pixels to a cell of the detector's output, and to a frame of the recogniser's.
ALIGNMENT = 16  # A picture is padded until its sides are multiples of this.

# The detector's output channels. All but the height are logits.
WRITING = 0  # The middle of a line of writing runs through this cell.
LOG_HEIGHT = 1  # The logarithm of that writing's height over `USUAL_HEIGHT`.
TURNS = slice(2, 6)  # It is turned by 0, 1, 2 or 3 right angles anticlockwise.
LIGHT_INK = 6  # It is lighter than its paper.
RULES = slice(7, 9)  # A rule, or the edge of a table's shading, runs across this cell, or down it.
DETECTOR_CHANNELS = RULES.stop

# A line's height is that of its digits and capitals, in pixels.
USUAL_HEIGHT = 18
LOWEST, HIGHEST = 9, 44  # The detector outlines lines of these heights, and hints at lower ones.
STRIP_HEIGHT, WRITING_HEIGHT = 40, 22  # The recogniser sees a strip, with the line in its middle.

# The recogniser's output channels, after those of its alphabet.
PRINTED = -6  # The logit that the writing is type, and not by hand.
BOX = slice(-5, -1)  # The character's edges from the frame's middle, in `WRITING_HEIGHT`s.
TURNED = -1  # The logit that the writing is upside down or on its side.
EXTRA_CHANNELS = 6

WIDEST_STROKE = np.ones((15, 15), np.uint8)
PAPER_WINDOW = (21, 21)  # Wide enough that its mean is mostly paper.
NEIGHBOURHOOD = np.ones((7, 7), np.uint8)  # In cells: about one digit.
FAINTEST_INK = 5.0  # Grey levels. Anything fainter is grain, and is not amplified.
FAINTEST_SHARE = 0.15  # Of the strongest ink, for the same reason.


def ink_maps(picture: Grey, alignment: int) -> Maps:
    """The recogniser's input, from dark ink on light paper."""
    ink = cv2.morphologyEx(picture, cv2.MORPH_BLACKHAT, WIDEST_STROKE)
    return _views(picture, ink, alignment)


def contrast_maps(picture: Grey) -> Maps:
    """The detector's input, in which ink may be darker or lighter than its paper."""
    contrast = cv2.boxFilter(picture, cv2.CV_32F, PAPER_WINDOW)
    contrast -= picture
    return _views(picture, contrast, ALIGNMENT)


def _views(picture: Grey, ink: cv2.typing.MatLike, alignment: int) -> Maps:
    """Three views, padded with zeros.

    They are ink against the strongest ink nearby, which evens out shadows and pencil; ink against
    the strongest anywhere, which keeps show-through faint; and brightness, which shows margins.
    """
    height, width = picture.shape
    maps = np.zeros((3, height + -height % alignment, width + -width % alignment), np.float32)
    maps[1, :height, :width] = ink
    peaks = cv2.dilate(np.abs(maps[1]), np.ones((STRIDE, STRIDE), np.uint8))[2::STRIDE, 2::STRIDE]
    strongest = max(float(peaks.max()), FAINTEST_INK)
    nearby = cv2.blur(cv2.dilate(peaks, NEIGHBOURHOOD), (5, 5))
    gain = 1 / np.maximum(nearby, max(FAINTEST_SHARE * strongest, FAINTEST_INK))
    np.multiply(maps[1], cv2.resize(gain, maps.shape[:0:-1]), out=maps[0])
    maps[1] *= 1 / strongest
    maps[2, :height, :width] = picture * np.float32(0.5 / max(1, int(picture.max())))
    return maps
