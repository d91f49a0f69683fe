"""Put ink on paper, light it, and photograph or scan it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.pictures.ink import Grey
from inkdigit.training.readers.scenes.rng import Field, Rng


class Layers(NamedTuple):
    """What lies on a sheet, each as its coverage in 0..1."""

    pen: Field
    printed: Field | None = None  # Rules, leaders and labels, whose ink has a strength of its own.
    desk: Field | None = None  # What shows beyond the paper's edges.


def photograph(
    layers: Layers, rng: Rng, size: float, papers: Sequence[Grey] = (), seen_at: float | None = None
) -> Grey:
    """`size` is the writing's height in pixels, and `seen_at` its height before it was enlarged.

    `papers` are blank patches of real pages.
    """
    ink, printed, desk = layers
    height, width = ink.shape
    ink = ink / max(0.2, float(ink.max()))
    if rng.chance(0.14) and desk is None and seen_at is None:
        return _drawing(ink if printed is None else np.maximum(ink, printed), rng, size)
    if rng.chance(0.6):  # The pen's pressure varies, and it sometimes skips.
        pressure = rng.clouds(height, width, rng.log_uniform(2.5, 14)) * rng.uniform(0.05, 0.28)
        ink = ink * np.clip(0.85 + pressure, 0.2, 1.1)
    contrast = rng.log_uniform(0.3, 0.9) if rng.chance(0.85) else rng.log_uniform(0.06, 0.3)
    page = 1 - contrast * ink
    # A fine stroke fades in the lens, and what disturbs it must fade too, or nobody could read it.
    blurred = cv2.blur(ink, (3, 3))
    if (strokes := blurred[ink > 0.25]).size:
        contrast *= min(1.0, max(0.3, 1.7 * float(strokes.mean())))
    page *= _paper(ink, rng, size, contrast, papers)
    if printed is not None:
        page *= 1 - min(0.95, contrast * rng.log_uniform(0.55, 3.5)) * printed
    if desk is not None:
        page += desk * (_desk(height, width, rng) - page)
    if rng.chance(0.5):
        page *= 1 + rng.uniform(0, 0.1) * rng.clouds(height, width, rng.log_uniform(40, 200))
    if rng.chance(0.1):  # A shadow with an edge.
        edge = np.clip(rng.clouds(height, width, 90) * rng.log_uniform(2, 15), 0, 1)
        page *= 1 - rng.uniform(0.1, 0.5) * edge
    return captured(page, rng, size, contrast, seen_at)


def captured(
    page: Field, rng: Rng, size: float, contrast: float, seen_at: float | None = None
) -> Grey:
    """A lit page, with brightness near 1, as a lens, a sensor and a file format leave it."""
    height, width = page.shape
    brightest = max(1.0, float(cv2.blur(page, (5, 5)).max()))
    if rng.chance(0.35):  # Grain that is enlarged with the writing.
        page = page + rng.log_uniform(0.02, 0.11) * contrast * rng.noise(height, width)
    if seen_at is None and size > 16 and rng.chance(0.22):
        seen_at = rng.uniform(10, 20)
    if seen_at is not None:
        page, contrast = _enlarged(page, rng, min(1.0, seen_at / size)), contrast / 3
    elif rng.chance(0.5):
        page = np.asarray(cv2.GaussianBlur(page, (0, 0), rng.uniform(0.3, 0.45 + size / 42)))
    page = page + rng.log_uniform(0.004, 0.05) * contrast * rng.noise(height, width)
    # Scanners often burn the paper out, but not the ink.
    exposure = min(rng.uniform(90, 320), 255 * (1 + 0.2 * contrast) / brightest)
    picture: Grey = np.clip(page * exposure, 0, 255).astype(np.uint8)
    if rng.chance(0.2):
        _, encoded = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, rng.randint(40, 90)))
        picture = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE), np.uint8)
    return picture


def _paper(ink: Field, rng: Rng, size: float, contrast: float, papers: Sequence[Grey]) -> Field:
    """The brightness of the sheet under the ink. Its patterns are fainter than the writing."""
    height, width = ink.shape
    page: Field = np.ones_like(ink)
    if papers and rng.chance(0.2):
        patch = np.rot90(rng.choice(papers), rng.randrange(4))[rng.randrange(128) :]
        page = np.pad(patch, ((0, height), (0, width)), "reflect")[:height, :width] / page
        page = page / page.mean() - 1
        page = 1 + page * min(1.0, 0.45 * contrast / (float(np.ptp(page)) + 1e-3))
    elif rng.chance(0.14):
        page -= contrast * rng.log_uniform(0.12, 0.6) * _ruling(height, width, rng, size)
    elif rng.chance(0.3):
        page -= contrast * rng.log_uniform(0.08, 0.5) * _waves(height, width, rng)
    if rng.chance(0.1):
        page *= 1 - contrast * rng.log_uniform(0.04, 0.28) * _show_through(ink, rng)
    if rng.chance(0.6):
        mottle = rng.clouds(height, width, rng.log_uniform(2, 20))
        page *= 1 + rng.log_uniform(0.01, 0.09) * contrast * mottle
    return page


def _desk(height: int, width: int, rng: Rng) -> Field:
    """The brightness of a scanner's lid, wood, cloth or a cluttered table."""
    desk = np.ones((height, width), np.float32)
    if rng.chance(0.35):
        return desk * rng.choice((0.03, 0.1, rng.uniform(0.1, 1.3)))
    if rng.chance(0.5):  # Grain, which is noise drawn out one way.
        fine, long = rng.randint(2, 8), rng.randint(30, 200)
        down, across = rng.sample((fine, long), 2)
        grain = rng.noise(height // down + 2, width // across + 2)
        desk += rng.uniform(0.05, 0.3) * cv2.resize(
            grain, (width, height), interpolation=cv2.INTER_CUBIC
        )
    for _ in range(rng.randrange(3)):
        desk += rng.uniform(0.03, 0.25) * rng.clouds(height, width, rng.log_uniform(1.5, 30))
    if rng.chance(0.2):
        desk += rng.uniform(-0.6, 0.6) * _ruling(height, width, rng, rng.log_uniform(4, 30))
    for _ in range(rng.choice((0, 0, 1, 3, 6))):  # Pens, fingers, keys and cables.
        start, end = ((rng.randrange(width), rng.randrange(height)) for _ in range(2))
        shape = rng.choice((cv2.line, cv2.line, cv2.rectangle))
        shape(desk, start, end, (rng.uniform(0.1, 2),), round(rng.log_uniform(2, 30)))
    return desk * rng.log_uniform(0.1, 1.1)


def margin_mask(height: int, width: int, rng: Rng) -> Field:
    """1 where the desk or the scanner's lid shows beyond the paper's edges."""
    y, x = np.ogrid[:height, :width]
    mask = np.zeros((height, width), np.float32)
    for side in rng.sample(range(4), rng.choice((1, 1, 2, 3, 4))):
        inward, along = ((x, y), (width - 1 - x, y), (y, x), (height - 1 - y, x))[side]
        depth = rng.log_uniform(1, (width, height)[side // 2] * 0.35)
        beyond = depth + rng.gauss(0, 0.05) * (along - along.mean()) - inward
        if rng.chance(0.3):  # A torn or worn edge.
            beyond = beyond + rng.uniform(0.3, 1.5) * rng.clouds(height, width, 3)
        mask = np.maximum(mask, np.clip(beyond / rng.log_uniform(0.7, 4), 0, 1), dtype=np.float32)
        if rng.chance(0.3):  # The edges of the pages underneath.
            ridge = np.clip(1 - np.abs(beyond + rng.uniform(3, 9)), 0, 1) * rng.uniform(0.1, 0.6)
            mask = np.maximum(mask, ridge, dtype=np.float32)
    return mask


def _show_through(ink: Field, rng: Rng) -> Field:
    """Writing on the other side of the sheet: mirrored, soft, and often smaller."""
    copies = rng.choice((1, 2))
    tiled = np.tile(np.roll(ink[:, ::-1], rng.randrange(len(ink)), 0), (copies, copies))
    behind = cv2.resize(tiled, ink.shape[::-1], interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(behind, (0, 0), rng.uniform(0.4, 1.2)), np.float32)


def _drawing(ink: Field, rng: Rng, size: float) -> Grey:
    """Clean ink from a screen, sometimes in the hard square pixels of a tiny canvas."""
    if rng.chance(0.4) and size > 16:
        shrink = min(1.0, rng.uniform(14, 26) / size)
        small = cv2.resize(ink, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        if rng.chance(0.6):
            small = (small > 0.3 * small.max()).astype(np.float32)
        method = rng.choice((cv2.INTER_CUBIC, cv2.INTER_CUBIC, cv2.INTER_NEAREST_EXACT))
        ink = np.asarray(cv2.resize(small, ink.shape[::-1], interpolation=method), np.float32)
    depth = rng.choice((255, 320, rng.uniform(15, 255)))
    return np.asarray(np.clip(255 - ink * depth, 0, 255), np.uint8)


def _enlarged(page: Field, rng: Rng, shrink: float) -> Field:
    """Small writing, which the reader has brought up to size."""
    coarse = [max(2, round(side * shrink)) for side in page.shape[::-1]]
    small = cv2.resize(page, coarse, interpolation=cv2.INTER_AREA)
    if rng.chance(0.5):  # Scanners and phones sharpen, and darken fine strokes.
        small += rng.uniform(0.3, 1.5) * (small - cv2.GaussianBlur(small, (0, 0), 0.9))
        small = np.maximum(small, 0) ** rng.uniform(1, 2)
    return np.asarray(cv2.resize(small, page.shape[::-1], interpolation=cv2.INTER_CUBIC))


def _ruling(height: int, width: int, rng: Rng, size: float) -> Field:
    """Lined, squared or dotted paper, in 0..1."""
    period, angle = size * rng.log_uniform(0.25, 1.6) + 3, rng.gauss(0, rng.choice((0.03, 0.15)))
    thickness = rng.uniform(0.7, 1.4)
    first = _stripes(height, width, rng, period, angle, thickness, 0)
    if rng.chance(0.25):
        return first
    second = _stripes(height, width, rng, period, angle + math.pi / 2, thickness, 0)
    return first * second if rng.chance(0.1) else np.maximum(first, second)


def _waves(height: int, width: int, rng: Rng) -> Field:
    """The fine patterns that are printed on cheques, in 0..1."""
    layers = []
    for _ in range(rng.choice((1, 1, 2))):
        angle = rng.gauss(0, 0.25) if rng.chance(0.6) else rng.uniform(0, math.pi)
        period, waviness = rng.log_uniform(2.3, 8), rng.choice((0, 0.5, 1.5, 4))
        layers.append(_stripes(height, width, rng, period, angle, rng.uniform(0.7, 1.5), waviness))
    if rng.chance(0.15):  # A screen of dots.
        return layers[0] * _stripes(height, width, rng, period, angle + math.pi / 2, 1.5, 0) * 1.5
    return np.asarray(np.mean(layers, 0) * len(layers) ** 0.5, np.float32)


def _stripes(
    height: int, width: int, rng: Rng, period: float, angle: float, thickness: float, wave: float
) -> Field:
    y, x = np.arange(height, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)
    across = y * math.cos(angle) + (x * math.sin(angle) + rng.uniform(0, period))
    if wave:
        across += wave * rng.clouds(height, width, rng.log_uniform(8, 25) * (1 + wave / 2))
    turns = across / period
    return np.asarray(np.maximum(1 - np.abs(turns - np.rint(turns)) * (period / thickness), 0))
