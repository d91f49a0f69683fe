"""Scenes for the detector: part of a page, with what the detector should answer."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.pictures.ink import Grey
from inkdigit.reading.maps import ALIGNMENT, HIGHEST, LOWEST, STRIDE, USUAL_HEIGHT, Maps
from inkdigit.training.readers.scenes import clutter, layouts
from inkdigit.training.readers.scenes.camera import Layers, margin_mask, photograph
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.sheet import HEIGHT_UNIT, TOO_HIGH, Sheet
from inkdigit.training.readers.scenes.supply import Supply

# Ranges of height in pixels, with their shares: usual, large, too small, too large.
SIZES = (((LOWEST, 28), 60), ((26, HIGHEST), 20), ((1.8, LOWEST), 12), ((TOO_HIGH, 220), 15))
LAYOUTS = (
    (layouts.rows, 36), (layouts.scattered, 24), (layouts.table, 40), (layouts.form, 10),
    (layouts.close_up, 10), (layouts.column, 9),
)  # fmt: skip
CROP = 64  # Pixels. A scene with a side up to this is a whole picture of one value.
CUT_OFF = 0.3  # A line whose middle is within this many heights of the edge cannot be read.


class PageScene(NamedTuple):
    picture: Grey
    # [7, rows, columns]: the bands, rules across, rules down, the log of the height, whether the
    # first and the next two count, and whether the ink is light.
    targets: Maps
    turns: int


def make_page(supply: Supply, height: int, width: int) -> PageScene:
    rng = supply.rng
    is_crop, turns = min(height, width) <= CROP, rng.weighted(((0, 79), (1, 7), (2, 7), (3, 7)))
    if is_crop and height != width:  # A crop's writing runs along it.
        turns = rng.weighted(((0, 9), (2, 1)) if width > height else ((0, 4), (1, 3), (3, 3)))
    if is_crop or rng.chance(0.3):  # Real pictures are padded to the network's alignment.
        height, width = (
            side - rng.randrange(min(ALIGNMENT, side // 3)) for side in (height, width)
        )
    sheet = Sheet(*((width, height) if turns % 2 else (height, width)), rng)
    size = rng.log_uniform(*rng.weighted(SIZES))
    if is_crop and size < TOO_HIGH:
        size = min(size, sheet.height * rng.uniform(0.55, 1.03))
    if not rng.chance(0.05):
        arrange = layouts.close_up if is_crop and rng.chance(0.85) else rng.weighted(LAYOUTS)
        (layouts.too_close if size > TOO_HIGH else arrange)(sheet, supply, size)
    size = min(size, HIGHEST)
    _litter(sheet, size, rng)
    if sheet.count and rng.chance(0.14):
        _show_through(sheet, supply)
    layers = _bent(sheet.layers, rng) if rng.chance(0.3 if is_crop else 0.7) else sheet.layers
    desk = margin_mask(sheet.height, sheet.width, rng) if rng.chance(0.22) else None
    if desk is not None and is_crop and desk[layers[2] > 0].any():
        desk = None
    if not is_crop and rng.chance(0.04):  # The sheet is out of view.
        desk = np.ones(sheet.pen.shape, np.float32)
    pen, printed = layers[:2] / np.float32(255)
    picture = photograph(
        Layers(pen, printed if printed.any() else None, desk), rng, size, supply.papers
    )
    if desk is not None:
        layers[2:5, desk > 0.5] = 0
    layers[2] *= _clear_of_edges(layers[5])
    layers = np.rot90(layers, turns, (1, 2))
    light_ink = rng.chance(0.2 if is_crop else 0.07)
    picture = np.ascontiguousarray(np.rot90(~picture if light_ink else picture, turns))
    return PageScene(picture, _targets(layers, turns, light_ink), turns)


def _litter(sheet: Sheet, size: float, rng: Rng) -> None:
    clutter.specks(sheet.pen, size, rng)
    for upright, (along, across) in enumerate((sheet.pen.shape[::-1], sheet.pen.shape)):
        if rng.chance(0.15):  # A margin, a fold or the edge of a frame.
            # Down the middle of a small picture, a bare stroke is a 1.
            edge = rng.gauss(0, 0.05) % 1 if across <= CROP or rng.chance(0.5) else rng.random()
            sheet.rules([edge * across], -5, along + 5, bool(upright), False)
    if rng.chance(0.04):
        clutter.stamp(sheet.printed, size, rng)
    if rng.chance(0.05):
        clutter.blot(
            sheet.printed, rng.uniform(0, sheet.width), rng.uniform(0, sheet.height), size, rng
        )
    if rng.chance(0.2):  # Foxing and dirt.
        spots = np.maximum(
            rng.clouds(sheet.height, sheet.width, rng.log_uniform(1.5, 6)) - rng.uniform(2, 3), 0
        )
        np.maximum(
            sheet.pen,
            np.minimum(spots * rng.log_uniform(30, 200), 200).astype(np.uint8),
            out=sheet.pen,
        )


def _show_through(sheet: Sheet, supply: Supply) -> None:
    """The other side of the sheet: mirrored, soft and faint."""
    rng, back = supply.rng, Sheet(sheet.height, sheet.width, supply.rng)
    rng.weighted(LAYOUTS)(back, supply, rng.log_uniform(5, 30))
    ink = np.maximum(back.pen, back.printed)[:, ::-1]
    faint = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.4, 1.2)) * rng.log_uniform(0.04, 0.25)
    np.maximum(sheet.pen, faint.astype(np.uint8), out=sheet.pen)


def _bent(layers: Grey, rng: Rng) -> Grey:
    """Askew, in perspective and not quite flat."""
    _, height, width = layers.shape
    angle = rng.gauss(0, rng.choice((0.02, 0.05, 0.2)))
    y, x = np.mgrid[:height, :width].astype(np.float32)
    x, y = x - width / 2, y - height / 2
    depth = 1 + rng.gauss(0, 0.0005) * x + rng.gauss(0, 0.0005) * y
    xs = (x * math.cos(angle) - y * math.sin(angle)) / depth + width / 2
    ys = (x * math.sin(angle) + y * math.cos(angle)) / depth + height / 2
    ys += rng.uniform(0, 3) * rng.clouds(height, width, 80)
    methods = (cv2.INTER_LINEAR,) * 5 + (cv2.INTER_NEAREST,) * 3
    return np.stack(
        [cv2.remap(each, xs, ys, method) for each, method in zip(layers, methods, strict=True)]
    )


def _clear_of_edges(heights: Grey) -> Grey:
    rows = np.arange(len(heights))[:, None]
    clear = np.minimum(rows + 1, len(heights) - rows) * HEIGHT_UNIT > CUT_OFF * heights
    return np.asarray(clear, np.uint8)


def _targets(layers: Grey, turns: int, light_ink: bool) -> Maps:
    _, height, width = layers.shape
    padded = np.pad(layers[2:], ((0, 0), (0, -height % ALIGNMENT), (0, -width % ALIGNMENT)))
    shrink = 1 / STRIDE
    bands, across, down = (
        cv2.resize(each, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) / 255
        for each in padded[:3]
    )
    heights, unruled, in_band = padded[3:, 2::STRIDE, 2::STRIDE] / HEIGHT_UNIT
    if turns % 2:
        across, down = down, across
    log_height = np.log(np.maximum(heights, 1) / USUAL_HEIGHT)
    bands *= heights > 0
    rules_count = (unruled == 0) | (across + down > 0)
    return np.stack(
        [
            bands,
            across,
            down,
            log_height,
            heights <= HIGHEST,
            rules_count,
            (in_band > 0) != light_ink,
        ],
        dtype=np.float32,
    )
