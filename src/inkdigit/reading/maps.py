"""What a finder's network takes and gives, for training and reading alike."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Grey

Maps = NDArray[np.float32]  # [channels, height, width]

TALL = "0123456789/"  # A slash is as tall as a digit, and competes with 1 for the same stroke.
MARKS = ".,-:"
SYMBOLS = TALL + MARKS

STRIDE = 4  # Pixels to a cell of the output.
ALIGNMENT = 16  # The input's sides are multiples of this.
LOWEST, HIGHEST = 11, 46  # The heights of digit, in pixels, that the network finds.

# The output's channels. The first six are logits of a probability each.
TALL_HEAT = 0  # The middle of a digit or slash is here.
MARK_HEAT = 1  # The middle of a mark is here.
SMALL_HEAT = 2  # There is writing here that is too small to read at this scale.
TURNED_HEAT = slice(3, 6)  # A digit is here, turned 1, 2 or 3 right angles anticlockwise.
HEATS = slice(0, 6)
BOX = slice(6, 10)  # The centre's offset in cells (x, y), and the log of width and height in cells.
NAMES = slice(10, 10 + len(SYMBOLS))  # Logits of the symbols.
CHANNELS = NAMES.stop

WIDEST_STROKE = np.ones((15, 15), np.uint8)
NEIGHBOURHOOD = np.ones((7, 7), np.uint8)  # In cells: about one digit.
FAINTEST_INK = 5.0  # Grey levels.


def network_input(picture: Grey) -> Maps:
    """Three views of dark ink on light paper, padded with zeros to the alignment.

    They are ink against the strongest ink nearby, which evens out shadows and pencil; ink against
    the strongest anywhere, which keeps show-through faint; and brightness, which shows margins.
    """
    height, width = picture.shape
    maps = np.zeros((3, height + -height % ALIGNMENT, width + -width % ALIGNMENT), np.float32)
    ink = maps[1]
    ink[:height, :width] = cv2.morphologyEx(picture, cv2.MORPH_BLACKHAT, WIDEST_STROKE)
    peaks = cv2.dilate(ink, np.ones((STRIDE, STRIDE), np.uint8))[2::STRIDE, 2::STRIDE]
    strongest = max(float(peaks.max()), FAINTEST_INK)
    nearby = cv2.blur(cv2.dilate(peaks, NEIGHBOURHOOD), (5, 5))
    gain = 1 / np.maximum(nearby, max(0.15 * strongest, FAINTEST_INK))
    np.multiply(ink, cv2.resize(gain, ink.shape[::-1]), out=maps[0])
    ink *= 1 / strongest
    maps[2, :height, :width] = picture * np.float32(0.5 / max(1, int(picture.max())))
    return maps
