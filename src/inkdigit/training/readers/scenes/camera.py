"""Put ink on paper, light it, and photograph or scan it."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Grey
from inkdigit.training.readers.scenes.canvas import Dice

Field = NDArray[np.float32]  # [height, width]


def photograph(ink: Field, dice: Dice, size: float, margins: Field | None) -> Grey:
    """`ink` is coverage in 0..1, and `size` is the writing's height in pixels."""
    height, width = ink.shape
    ink = ink / max(0.2, float(ink.max()))
    if dice.chance(0.14) and margins is None:
        return _drawing(ink, dice, size)
    if dice.chance(0.6):  # The pen's pressure varies, and it sometimes skips.
        pressure = dice.clouds(height, width, dice.spread(2.5, 14)) * dice.uniform(0.05, 0.3)
        ink = ink * np.clip(0.85 + pressure, 0.15, 1.1)
    contrast = dice.spread(0.3, 0.95) if dice.chance(0.85) else dice.spread(0.06, 0.3)
    page = 1 - contrast * ink
    if dice.chance(0.18):
        page *= 1 - contrast * dice.spread(0.12, 0.7) * _ruling(height, width, dice, size)
    elif dice.chance(0.38):
        page *= 1 - contrast * dice.spread(0.08, 0.55) * _waves(height, width, dice)
    if dice.chance(0.1):
        page *= 1 - contrast * dice.spread(0.04, 0.3) * _show_through(ink, dice)
    if dice.chance(0.6):
        page *= 1 + dice.spread(0.01, 0.1) * contrast * dice.clouds(
            height, width, dice.spread(2, 20)
        )
    if dice.chance(0.5):
        page *= 1 + dice.uniform(0, 0.1) * dice.clouds(height, width, dice.spread(40, 200))
    if dice.chance(0.1):  # A shadow with an edge.
        edge = np.clip(dice.clouds(height, width, 90) * dice.spread(2, 15), 0, 1)
        page *= 1 - dice.uniform(0.1, 0.5) * edge
    if margins is not None:
        page += margins * (dice.choice((0.03, 0.1, dice.uniform(0.1, 1.3))) - page)
    if dice.chance(0.4):  # Grain that is enlarged with the writing.
        page += dice.spread(0.02, 0.12) * contrast * dice.noise(height, width)
    page = _softened(page, dice, size)
    page += dice.spread(0.004, 0.06) * contrast * dice.noise(height, width)
    picture: Grey = np.clip(page * dice.uniform(90, 275), 0, 255).astype(np.uint8)
    if dice.chance(0.2):
        _, encoded = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, dice.randint(40, 90)))
        picture = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE), np.uint8)
    return picture


def margin_mask(height: int, width: int, dice: Dice) -> Field:
    """1 where the desk or the scanner's lid shows beyond the paper's edges."""
    y, x = np.ogrid[:height, :width]
    mask = np.zeros((height, width), np.float32)
    for side in dice.sample(range(4), dice.choice((1, 1, 2, 3, 4))):
        inward, along = ((x, y), (width - 1 - x, y), (y, x), (height - 1 - y, x))[side]
        depth = dice.spread(1, (width, height)[side // 2] * 0.35)
        beyond = depth + dice.gauss(0, 0.05) * (along - along.mean()) - inward
        if dice.chance(0.3):  # A torn or worn edge.
            beyond = beyond + dice.uniform(0.3, 1.5) * dice.clouds(height, width, 3)
        mask = np.maximum(mask, np.clip(beyond / dice.spread(0.7, 4), 0, 1), dtype=np.float32)
        if dice.chance(0.3):  # The edges of the pages underneath.
            ridge = np.clip(1 - np.abs(beyond + dice.uniform(3, 9)), 0, 1) * dice.uniform(0.1, 0.6)
            mask = np.maximum(mask, ridge, dtype=np.float32)
    return mask


def _show_through(ink: Field, dice: Dice) -> Field:
    """Writing on the other side of the sheet: mirrored, soft, and often smaller."""
    copies = dice.choice((1, 2))
    tiled = np.tile(np.roll(ink[:, ::-1], dice.randrange(len(ink)), 0), (copies, copies))
    behind = cv2.resize(tiled, ink.shape[::-1], interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(behind, (0, 0), dice.uniform(0.4, 1.2)), np.float32)


def _drawing(ink: Field, dice: Dice, size: float) -> Grey:
    """Clean ink from a screen, sometimes in the hard square pixels of a tiny canvas."""
    if dice.chance(0.4) and size > 16:
        shrink = min(1.0, dice.uniform(14, 26) / size)
        small = cv2.resize(ink, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        if dice.chance(0.6):
            small = (small > 0.3 * small.max()).astype(np.float32)
        method = dice.choice((cv2.INTER_CUBIC, cv2.INTER_CUBIC, cv2.INTER_NEAREST_EXACT))
        ink = np.asarray(cv2.resize(small, ink.shape[::-1], interpolation=method), np.float32)
    depth = dice.choice((255, 320, dice.uniform(15, 255)))
    return np.asarray(np.clip(255 - ink * depth, 0, 255), np.uint8)


def _softened(page: Field, dice: Dice, size: float) -> Field:
    if dice.chance(0.25) and size > 16:  # Small writing that the reader has enlarged.
        shrink = min(1.0, dice.uniform(10, 22) / size)
        small = cv2.resize(page, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.resize(small, page.shape[::-1], interpolation=cv2.INTER_CUBIC))
    if dice.chance(0.55):
        return np.asarray(cv2.GaussianBlur(page, (0, 0), dice.uniform(0.3, 0.55 + size / 45)))
    return page


def _ruling(height: int, width: int, dice: Dice, size: float) -> Field:
    """Lined, squared or dotted paper, in 0..1."""
    period, angle = size * dice.spread(0.25, 1.6) + 3, dice.gauss(0, dice.choice((0.03, 0.15)))
    thickness = dice.uniform(0.7, 1.4)
    first = _stripes(height, width, dice, period, angle, thickness, 0)
    if dice.chance(0.25):
        return first
    second = _stripes(height, width, dice, period, angle + math.pi / 2, thickness, 0)
    return first * second if dice.chance(0.1) else np.maximum(first, second)


def _waves(height: int, width: int, dice: Dice) -> Field:
    """The fine patterns that are printed on cheques, in 0..1."""
    layers = []
    for _ in range(dice.choice((1, 1, 2))):
        angle = dice.gauss(0, 0.25) if dice.chance(0.6) else dice.uniform(0, math.pi)
        period, waviness = dice.spread(2.3, 8), dice.choice((0, 0.5, 1.5, 4))
        layers.append(
            _stripes(height, width, dice, period, angle, dice.uniform(0.7, 1.5), waviness)
        )
    return np.asarray(np.mean(layers, 0) * len(layers) ** 0.5, np.float32)


def _stripes(
    height: int, width: int, dice: Dice, period: float, angle: float, thickness: float, wave: float
) -> Field:
    y, x = np.arange(height, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)
    across = y * math.cos(angle) + (x * math.sin(angle) + dice.uniform(0, period))
    if wave:
        across += wave * dice.clouds(height, width, dice.spread(8, 25) * (1 + wave / 2))
    turns = across / period
    return np.asarray(np.maximum(1 - np.abs(turns - np.rint(turns)) * (period / thickness), 0))
