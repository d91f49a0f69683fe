"""Lay a line in a strip, among what lies around it on real paper."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Grey
from inkdigit.reading.maps import STRIP_HEIGHT
from inkdigit.training.readers.scenes import clutter
from inkdigit.training.readers.scenes.camera import Layers, margin_mask, photograph
from inkdigit.training.readers.scenes.inscription import Inscription
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.supply import Supply

WIDEST = 1000  # Pixels. Longer lines are squeezed.
LEVEL_ERROR = 1.6  # Pixels by which the detector's middles stray.


class StripScene(NamedTuple):
    picture: Grey  # [STRIP_HEIGHT, width]
    text: str | None  # None if the writing is not upright.
    boxes: NDArray[np.float32] | None = None  # As an inscription's.
    untaught: str = ""  # Characters that may be there although the text leaves them out.
    printed: tuple[float, float] = (0, 0)  # The columns between these are type.


def composed(
    line: Inscription, supply: Supply, cramped: bool = False, seen_at: float | None = None
) -> StripScene:
    """Lay a line on paper among its neighbours, and photograph it.

    A `cramped` line is small writing in a form's narrow gap, where all its troubles come at once.
    `seen_at` is its height in the picture, if that was small.
    """
    rng, size = supply.rng, line.size
    if line.ink.shape[1] > WIDEST - 4 * size:
        line = line.scaled(size, (WIDEST - 4 * size) / line.ink.shape[1])
    pen, left, middle, (before, after) = _laid(line, rng, 0.4)
    printed, width = np.zeros_like(pen), pen.shape[1]
    if rng.chance(0.27):
        add_neighbours(pen, supply, middle, size)
    if cramped or rng.chance(0.4 if line.text else 0.8):
        add_form(printed, supply, middle, size, (before, width - after), 2.3 if cramped else 1)
    if re.match(r"[\d/]{4}", line.text) and rng.chance(0.3 if cramped else 0.03):
        # A label's full stop. Before so long a number, it is no decimal point.
        stop = before - size * rng.uniform(0.1, 0.6), middle + size * rng.uniform(0.25, 0.6)
        clutter.blot(printed, *stop, size * rng.uniform(0.1, 0.25), rng)
    clutter.specks(pen, size, rng)
    desk = None
    if rng.chance(0.06):
        desk = margin_mask(STRIP_HEIGHT, width, rng)
        desk *= float(desk[8:-8, round(before) : round(width - after) + 1].max() < 0.2)
    layers = Layers(
        pen / np.float32(255), printed / np.float32(255) if printed.any() else None, desk
    )
    picture = photograph(layers, rng, size, supply.papers, seen_at)
    if rng.chance(0.7 if cramped else 0.3):
        picture = _cropped(picture, middle, size, (before, after), rng)
    return _scene(picture, line, left, middle)


def in_cell(line: Inscription, supply: Supply) -> StripScene:
    """One cell of a close table or of squared paper, cut out near its sides."""
    rng, size = supply.rng, line.size
    pen, left, middle, (before, after) = _laid(line, rng, 1)
    printed, width = np.zeros_like(pen), pen.shape[1]
    # Negative room is writing that strays over a rule.
    west, east, north, south = (size * (rng.log_uniform(0.15, 1.3) - 0.27) for _ in range(4))
    start, end = float(line.spans.min()), float(line.spans.max())
    spare = max(0, 1.25 * size - (west + end - start + east)) / 2  # No cell is narrower.
    sides = before - west - spare, width - after + east + spare
    levels = middle - (size + north) / 2, middle + (size + south) / 2
    for way, level in zip((-1, 1), levels, strict=True):
        if rng.chance(0.5):
            other = supply.reused(supply.cell, size * rng.uniform(0.85, 1.05))
            away = max(abs(level - middle) + size * rng.uniform(0.4, 0.8), 1.05 * size)
            other.lay_on(pen, round(before + size * rng.gauss(-0.2, 0.3)), middle + way * away)
    for way, side in zip((-1, 1), sides, strict=True):
        if rng.chance(0.4):
            other = supply.reused(supply.cell, size)
            edge = side + way * size * rng.uniform(0.05, 0.5)
            other.lay_on(pen, round(edge - (other.spans.max(), other.spans.min())[way > 0]), middle)
    xs, ys = [*sides], [*levels]
    if squared := rng.chance(0.2):
        pitch = size * rng.uniform(0.7, 1.6)
        xs, ys = (
            np.arange(rng.uniform(0, pitch), side, pitch).tolist() for side in (width, STRIP_HEIGHT)
        )
    clutter.grid(printed, xs * rng.chance(0.9), ys * rng.chance(0.85), rng, faint=squared)
    clutter.specks(pen, size, rng)
    seen_at = rng.uniform(9, 19) if rng.chance(0.4) else None
    layers = Layers(pen / np.float32(255), printed / np.float32(255))
    picture = photograph(layers, rng, size, supply.papers, seen_at)
    first, last = (
        side + way * size * rng.uniform(-0.1, 0.25) for way, side in ((-1, sides[0]), (1, sides[1]))
    )
    kept = np.s_[:, max(0, round(min(first, before + 1))) : round(max(last, width - after - 1))]
    return _scene(_only(picture, kept), line, left, middle)


def _laid(
    line: Inscription, rng: Rng, least: float
) -> tuple[Grey, int, float, tuple[float, float]]:
    """A strip of its ink, where it lies there, and its margins of `least` heights or more."""
    start, end = float(line.spans.min()), float(line.spans.max())
    before, after = (line.size * rng.uniform(least, 1.5) for _ in range(2))
    left, middle = round(before - start), STRIP_HEIGHT / 2 + rng.gauss(0, LEVEL_ERROR)
    pen = np.zeros((STRIP_HEIGHT, round(before + end - start + after)), np.uint8)
    line.lay_on(pen, left, middle)
    return pen, left, middle, (before, after)


def _scene(picture: Grey, line: Inscription, left: int, middle: float) -> StripScene:
    shift = np.array([left, round(middle - line.middle)] * 2, np.float32)
    boxes = None if line.boxes is None else line.boxes + shift
    return StripScene(
        picture, line.text, boxes, printed=(line.printed[0] + left, line.printed[1] + left)
    )


def add_neighbours(pen: Grey, supply: Supply, middle: float, size: float) -> None:
    """The lines above and below, which reach into the strip."""
    rng = supply.rng
    for way in rng.choice(((1,), (-1,), (1, -1))):
        x, level = rng.uniform(-2, 1) * size, middle + way * size * rng.uniform(1.08, 1.6)
        make = rng.choice((supply.value, supply.prose))
        while x < pen.shape[1]:
            other = supply.reused(make, size * rng.uniform(0.85, 1.05))
            other.lay_on(pen, round(x), level)
            x += other.ink.shape[1] + size * rng.uniform(0, 2)
        if rng.chance(0.15):  # The bar of a sum.
            bar = (middle + level) / 2
            clutter.rule(
                pen, (rng.uniform(0, size), bar), (pen.shape[1] - rng.uniform(0, size), bar), rng
            )


def add_form(
    printed: Grey,
    supply: Supply,
    middle: float,
    size: float,
    span: tuple[float, float],
    crowding: float = 1,
) -> None:
    """Rules, leaders, labels and stamps. `span` is where the writing starts and ends."""
    rng, (height, width) = supply.rng, printed.shape
    base = middle + size * rng.gauss(0.57, 0.15)
    if rng.chance(0.35 * crowding):
        clutter.leader(
            printed, rng.uniform(-10, span[0]), width - rng.uniform(-10, size / 2), base, size, rng
        )
    elif rng.chance(0.55):
        for level in (base, middle - size * rng.uniform(0.55, 1.1), rng.uniform(0, height))[
            : rng.choice((1, 1, 1, 2, 2, 3))
        ]:
            tilt = rng.gauss(0, 1.5)
            clutter.rule(printed, (-3, level - tilt), (width + 3, level + tilt), rng)
    if rng.chance(0.06):  # Writing that strays across a rule is not struck out.
        level, tilt = middle + rng.gauss(0, size / 5), rng.gauss(0, size / 4)
        clutter.rule(printed, (-3, level - tilt), (width + 3, level + tilt), rng)
    for x in (span[0] - rng.uniform(0.05, 1) * size, span[1] + rng.uniform(0.05, 1) * size):
        if rng.chance(0.22 / crowding):  # The side of a cell.
            lean = rng.gauss(0, 1)
            clutter.rule(printed, (x - lean, -3), (x + lean, height + 3), rng)
    if rng.chance(
        0.3 * crowding
    ):  # Print that is cut off above or below, or that the writing runs over.
        label = supply.reused(supply.label, size * rng.uniform(0.4, 0.85))
        away = (
            (size + label.size)
            / 2
            * rng.choice((-1, 1))
            * rng.choice((rng.uniform(0.9, 1.4),) * 2 + (rng.uniform(0.1, 0.9),))
        )
        if span[1] - span[0] > size or abs(away) > 0.7 * size:
            label.lay_on(
                printed,
                round(rng.uniform(-label.ink.shape[1] / 2, width - size)),
                middle + away,
                rng.uniform(0.5, 1),
            )
    if rng.chance(0.15 * crowding):  # The end of a label, with too little of it in view to read.
        label = supply.reused(supply.label, size * rng.uniform(0.5, 0.9))
        shown = rng.uniform(0.15, 0.9) * size
        x = rng.choice(
            (
                min(shown, span[0]) - label.spans.max(),
                max(width - shown, span[1]) - label.spans.min(),
            )
        )
        label.lay_on(printed, round(x), base - label.size / 2)
    if span[1] - span[0] > 3 * size and rng.chance(0.05 * crowding):  # It runs into the next label.
        label = supply.reused(supply.label, size * rng.uniform(0.5, 0.9))
        x = span[1] - size * rng.uniform(0.1, 1.3) - label.spans.min()
        label.lay_on(printed, round(x), base - label.size / 2)
    if rng.chance(0.05):
        x = clutter.stamp(printed, size, rng)
        label = supply.reused(supply.label, size * rng.uniform(0.4, 0.7))
        label.lay_on(
            printed, round(x - size), middle + rng.gauss(0, size / 3), rng.uniform(0.3, 0.7)
        )
    if rng.chance(0.03):
        clutter.blot(
            printed,
            rng.choice((span[0] - 0.8 * size, span[1] + 0.8 * size)),
            middle + rng.gauss(0, 5),
            size,
            rng,
        )


def _cropped(
    picture: Grey, middle: float, size: float, margins: tuple[float, float], rng: Rng
) -> Grey:
    """Beyond the edges of a tight crop, the reader fills a strip with plain paper."""
    top, bottom = (max(0, round(middle + way * size * rng.uniform(0.5, 1))) for way in (-1, 1))
    left, right = (round(max(0, margin - size * rng.uniform(-0.05, 0.7))) for margin in margins)
    return _only(picture, np.s_[top:bottom, left : picture.shape[1] - right])


def _only(picture: Grey, kept: tuple[slice, slice]) -> Grey:
    cropped = np.full_like(picture, np.median(picture[::3, ::3]))
    cropped[kept] = picture[kept]
    return cropped
