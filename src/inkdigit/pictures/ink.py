"""Tell ink from paper, and put a picture of one digit into MNIST form."""

import functools
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]  # [height, width]

DIGIT_BOX = 20  # MNIST fits each digit into a box this size, and centres its mass in 28x28.
MNIST_PEN = 0.1  # The width of MNIST's finer strokes, in digit heights.
LONGEST_SIDE = 768  # Larger pictures of one digit are scaled down first.
DARK_INK_PRIOR = 0.6  # On uneven paper, dark ink is by far the commoner.
FORMING_SECONDS = 0.0002  # About the least that `to_mnist_form` takes.


@functools.cache
def _square(side: int) -> Grey:
    return np.ones((side, side), np.uint8)


def shades(picture: NDArray[Any], *shares: float) -> list[int]:
    """The grey below which each share of the pixels lies. NumPy's quantile is ten times as slow."""
    counts = np.bincount(picture.ravel()).cumsum()
    return [
        int(counts.searchsorted(round(share * (picture.size - 1)), "right")) for share in shares
    ]


def resized(picture: Grey, scale: float, stretch: float = 1) -> Grey:
    height, width = picture.shape
    size = max(1, round(width * scale * stretch)), max(1, round(height * scale))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)


def edge_of(picture: Grey) -> NDArray[np.uint8]:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def lightness_of_ink(picture: Grey) -> float:
    """Positive for light ink on dark paper and negative for the reverse. 1 and -1 are sure."""
    edge = edge_of(picture)
    edge.sort()
    low, paper, high = (edge.item(len(edge) * eighths // 8) for eighths in (1, 4, 7))
    darkest, lightest, _, _ = cv2.minMaxLoc(picture)
    tolerance = 0.15 * (lightest - darkest)
    like_edge = cv2.countNonZero(cv2.inRange(picture, (paper - tolerance,), (paper + tolerance,)))
    # An even edge that matches most of the picture is paper, and ink lies to one side of it.
    above, below = lightest - paper, paper - darkest
    if (
        high - low <= tolerance
        and like_edge > 0.5 * picture.size
        and not 1 / 3 < (above + 1) / (below + 1) < 3
    ):
        return 1.0 if above > below else -1.0
    # Otherwise ink is the rare extreme: the skew of each pixel against its neighbours' median.
    small = resized(picture, min(1.0, (1600 / picture.size) ** 0.5))
    difference = small.astype(np.float32) - cv2.medianBlur(small, max(3, min(small.shape) // 2 | 1))
    cubes = difference * difference * difference
    skew = float(cubes.sum() / (np.abs(cubes).sum() + 1e-6))
    return max(-0.99, skew - DARK_INK_PRIOR)


def ink_of(picture: Grey, light_ink: bool) -> Grey:
    """How much ink each pixel of a picture of one digit holds."""
    dark = ~picture if light_ink else picture
    # The paper is what a closing wider than any stroke leaves. A coarse grid is enough for it.
    step = max(1, max(dark.shape) // 16)
    coarse = cv2.dilate(dark, _square(step))[::step, ::step]
    side = max(coarse.shape) * 2 // 3 | 1
    paper = cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, _square(side))
    ink = cv2.subtract(cv2.resize(paper, dark.shape[::-1]), dark)
    strong = ink[ink > cv2.threshold(ink, 0, 255, cv2.THRESH_OTSU)[0]]
    if not strong.size:
        return np.zeros_like(picture)
    strong.partition(strong.size * 3 // 4)
    full = strong.item(strong.size * 3 // 4)
    grain = 0.15 * full  # Fainter marks are the paper's own.
    gain = 255 / (full - grain)
    return np.asarray(cv2.addWeighted(ink, gain, ink, 0, -gain * grain), np.uint8)


def to_mnist_form(
    picture: Grey, light_ink: bool | None = None, usually_light: bool | None = None
) -> Grey:
    """A picture of one digit, of any size and polarity, as uint8 [28, 28], light on black.

    `light_ink` states the polarity. `usually_light` only settles it if the picture leaves doubt.
    """
    if max(picture.shape) > LONGEST_SIDE:
        picture = resized(picture, LONGEST_SIDE / max(picture.shape))
    if light_ink is None:
        lightness = lightness_of_ink(picture)
        light_ink = lightness > 0 if usually_light is None or abs(lightness) == 1 else usually_light
    form = np.zeros((28, 28), np.uint8)
    digit = _without_specks(ink_of(picture, light_ink))
    if not digit.size:
        return form
    digit = _with_mnist_pen(digit)
    digit = resized(digit, DIGIT_BOX / max(digit.shape))
    moments = cv2.moments(digit)
    mass = max(moments["m00"], 1)
    height, width = digit.shape
    left = min(max(round(14 - moments["m10"] / mass), 0), 28 - width)
    top = min(max(round(14 - moments["m01"] / mass), 0), 28 - height)
    form[top : top + height, left : left + width] = digit * (255 / max(1, cv2.minMaxLoc(digit)[1]))
    return form


def _without_specks(ink: Grey) -> Grey:
    """Crop to the digit: the largest mark, and any other that is not tiny beside it."""
    outlines, _ = cv2.findContours(
        (ink > 50).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    if not outlines:
        return ink[:0]
    least = 0.1 * max(map(len, outlines))
    left, top, width, height = cv2.boundingRect(
        np.concatenate([o for o in outlines if len(o) >= least])
    )
    return ink[top : top + height, left : left + width]


def _with_mnist_pen(ink: Grey) -> Grey:
    """Widen a fine stroke, which would otherwise fade away at 20 pixels."""
    mask = (ink > 100).view(np.uint8)
    inside = cv2.erode(mask, _square(3), borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    area = cv2.countNonZero(mask)
    grow = round(MNIST_PEN * max(ink.shape) - 2 * area / max(1, area - cv2.countNonZero(inside)))
    if grow < 1:
        return ink
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (grow + 1, grow + 1))
    wide = cv2.dilate(cv2.copyMakeBorder(ink, grow, grow, grow, grow, cv2.BORDER_CONSTANT), pen)
    left, top, across, down = cv2.boundingRect(wide)
    return np.asarray(wide[top : top + down, left : left + across], np.uint8)
