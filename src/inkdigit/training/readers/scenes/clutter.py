"""What lies on paper beside the writing: rules, leaders, stamps, holes and specks."""

import math
from typing import Any

import cv2
import numpy as np

from inkdigit.pictures.ink import Grey
from inkdigit.training.readers.scenes.glyph import curve
from inkdigit.training.readers.scenes.inscription import FRACTION_BITS
from inkdigit.training.readers.scenes.rng import Rng


def draw(sheet: Grey, paths: Any, thickness: int, shade: float) -> None:
    """Add paths, [paths, points, 2] in pixels, without lightening what is there."""
    fixed = (np.asarray(paths) * (1 << FRACTION_BITS)).astype(np.int32)
    layer = np.zeros_like(sheet)
    cv2.polylines(layer, list(fixed), False, (shade,), thickness, cv2.LINE_AA, FRACTION_BITS)
    np.maximum(sheet, layer, out=sheet)


def rule(sheet: Grey, start: tuple[float, float], end: tuple[float, float], rng: Rng) -> None:
    draw(sheet, [[start, end]], rng.choice((1, 1, 1, 1, 2, 2, 3)), rng.randint(70, 255))


def grid(sheet: Grey, xs: list[float], ys: list[float], rng: Rng, faint: bool) -> None:
    """Rules down and across the whole sheet. Those of squared paper are `faint`."""
    (height, width), lean, tilt = sheet.shape, rng.gauss(0, 1.2), rng.gauss(0, 0.8)
    paths = [[(x - lean, -3), (x + lean, height + 3)] for x in xs]
    paths += [[(-3, y - tilt), (width + 3, y + tilt)] for y in ys]
    if paths:
        thickness = 1 if faint else rng.choice((1, 1, 1, 2, 2, 3))
        draw(sheet, paths, thickness, rng.randint(40, 150) if faint else rng.randint(70, 255))


def leader(sheet: Grey, left: float, right: float, level: float, size: float, rng: Rng) -> None:
    """A dotted or dashed line to write on."""
    dashed = rng.chance(0.25)
    period = max(2.5, size * (rng.log_uniform(0.3, 0.7) if dashed else rng.log_uniform(0.17, 0.45)))
    xs = np.arange(left, max(right, left + 1), period)
    starts = np.c_[xs, level + rng.gauss(0, 0.012) * (xs - xs.mean())]
    ends = starts + np.array([period * rng.uniform(0.4, 0.7) if dashed else 0.4, 0])
    thickness = 2 if period > 4.5 and rng.chance(0.6) else 1
    draw(sheet, np.stack([starts, ends], 1), thickness, rng.randint(150, 255))


def stamp(sheet: Grey, size: float, rng: Rng) -> float:
    """Draw a stamp's frame. Returns the column of its centre."""
    height, width = sheet.shape
    centre = np.array([rng.uniform(0, width), rng.uniform(0, height)])
    angles = np.linspace(0, math.tau, rng.choice((40, 40, 5))) + rng.gauss(0.8, 0.15)
    outline = (
        np.c_[np.cos(angles) * rng.uniform(1, 1.5), np.sin(angles)] * size * rng.uniform(0.9, 2.5)
    )
    rings = [centre + outline * scale for scale in (1, rng.uniform(0.75, 0.92))]
    draw(sheet, rings[: rng.randint(1, 2)], rng.choice((1, 1, 2)), rng.randint(70, 220))
    return float(centre[0])


def blot(sheet: Grey, x: float, y: float, size: float, rng: Rng) -> None:
    """A punched hole, a bullet or a drop of ink."""
    draw(
        sheet,
        [[(x, y), (x + rng.gauss(0, 0.5), y)]],
        max(3, round(size * rng.uniform(0.4, 1.1))),
        rng.randint(80, 255),
    )


def specks(sheet: Grey, size: float, rng: Rng) -> None:
    """Dust, and the ends of strokes that stray in from outside."""
    height, width = sheet.shape
    if count := rng.choice((0, 0, 0, 0, 1, 3, 10, 25)):
        places = np.array([(rng.uniform(0, width), rng.uniform(0, height)) for _ in range(count)])
        ends = places + rng.noise(count, 2) * rng.log_uniform(0.1, 1.2)
        draw(sheet, np.stack([places, ends], 1), 1, rng.randint(40, 230 if count < 10 else 130))
    if rng.chance(0.08):
        edge = np.array((rng.uniform(0, width), rng.choice((0, height))))
        if rng.chance(0.4):
            edge = np.array((rng.choice((0, width)), rng.uniform(0, height)))
        draw(sheet, [curve(edge + rng.noise(4, 2) * size * 0.22)], rng.randint(1, 2), 230)
