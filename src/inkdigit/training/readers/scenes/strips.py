"""Scenes for the recogniser: one line in a strip, as the layout stage would cut it."""

import math
import re
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Grey, resized
from inkdigit.reading.maps import STRIP_HEIGHT, WRITING_HEIGHT
from inkdigit.training.readers.scenes import clutter, texts
from inkdigit.training.readers.scenes.camera import Layers, captured, margin_mask, photograph
from inkdigit.training.readers.scenes.inscription import Inscription, joined
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.supply import Supply

WIDEST = 1000  # Pixels. Longer lines are squeezed.
SIZE_ERROR, LEVEL_ERROR = (
    0.12,
    1.6,
)  # How far the detector's heights (a share) and middles (pixels) stray.
# Shares of the strips. Real lines of words are long, so they fill far more than their share.
KINDS = (
    ("spliced", 5), ("digits", 8), ("number", 2.5), ("mixed", 5.5), ("words", 7.5), ("pasted", 2),
    ("synthetic", 52), ("entry", 12), ("print", 2), ("junk", 4),
    ("upside down", 3.5), ("sideways", 2.5),
)  # fmt: skip
WITHOUT_REAL = KINDS[6:]


class StripScene(NamedTuple):
    picture: Grey  # [STRIP_HEIGHT, width]
    text: str | None  # None if the writing is not upright.
    boxes: NDArray[np.float32] | None = None  # As an inscription's.
    untaught: str = ""  # Characters that may be there although the text leaves them out.


def make_strip(supply: Supply) -> StripScene:
    rng = supply.rng
    size = WRITING_HEIGHT * math.exp(rng.gauss(0, SIZE_ERROR))
    match kind := rng.weighted(KINDS if supply.real_lines else WITHOUT_REAL):
        case "synthetic":
            words = texts.line(rng, supply.library.words)
            ruled = len(words) > 1 and rng.chance(0.35 * all(w.text[-1].isdecimal() for w in words))
            if words[0].decoration == "circled" and rng.chance(
                0.4
            ):  # The ring was taken for the writing.
                return composed(supply.written(words[:1], size * 0.58)._replace(size=size), supply)
            return composed(supply.written(words, size, ruled), supply)
        case "spliced":
            return composed(supply.spliced(size), supply)
        case "pasted":
            return composed(supply.pasted(size), supply)
        case "entry":
            line = supply.written(texts.entry(rng, supply.library.words), size * 0.95)
            return composed(line, supply, cramped=True, seen_at=rng.uniform(10, 19))
        case "print":
            return composed(supply.label(size), supply, seen_at=rng.uniform(5.5, 11))
        case "junk":
            return _junk(supply, size)
        case "upside down":
            return StripScene(np.ascontiguousarray(make_strip(supply).picture[::-1, ::-1]), None)
        case "sideways":
            return StripScene(composed(_sideways(supply, size), supply).picture, None)
    picture, inscription, _ = supply.real(kind)
    if rng.chance(0.45):
        return StripScene(relit(warped(picture, inscription, size, rng), rng), inscription.text)
    ink = warped(inscription.ink, inscription, size, rng, margin=0.15)
    spans = np.array([(0, ink.shape[1])], np.float32)
    return composed(Inscription(ink, inscription.text, size, STRIP_HEIGHT / 2, spans), supply)


def _junk(supply: Supply, size: float) -> StripScene:
    """What the detector may take for writing: show-through, or paper seen close up."""
    rng = supply.rng
    if rng.chance(0.25):
        line = supply.reused(rng.choice((supply.prose, supply.label, supply.line)), size)
        mirrored = composed(line._replace(boxes=None), supply).picture[:, ::-1]
        page = cv2.GaussianBlur(mirrored / np.float32(255), (0, 0), rng.uniform(0.6, 1.6))
        page = 1 - (page.max() - page) * rng.uniform(0.03, 0.14) / (np.ptp(page) + 1e-3)
        return StripScene(captured(np.asarray(page * 0.85, np.float32), rng, size, 0.1), "")
    nothing = np.zeros((1, round(size * rng.uniform(0.5, 4))), np.uint8)
    bare = Inscription(nothing, "", size, 0, np.array([(0, nothing.size)], np.float32))
    picture = composed(bare, supply).picture
    if rng.chance(0.3):
        speck = np.zeros_like(picture)
        clutter.blot(
            speck, picture.shape[1] / 2, STRIP_HEIGHT / 2, size * rng.uniform(0.2, 0.7), rng
        )
        picture = np.asarray(
            picture * (1 - cv2.blur(speck, (3, 3)) / rng.uniform(300, 1500)), np.uint8
        )
    elif rng.chance(0.6):
        close = resized(picture, rng.uniform(1.5, 3))
        top = rng.choice((0, len(close) - STRIP_HEIGHT))  # Rules, leaders and edges lie there.
        picture = close[top : top + STRIP_HEIGHT]
    return StripScene(picture, "")


def _sideways(supply: Supply, size: float) -> Inscription:
    """A column of short numbers on its side, which passes for a line."""
    rng, parts = supply.rng, []
    turns, length = rng.choice((1, 3)), rng.choice((1, 1, 2))
    for _ in range(rng.choice((1, 1, 2, 4))):
        upright = supply.written([texts.Word(texts.digits(rng, length))], size / length**0.7)
        ink = np.ascontiguousarray(np.rot90(upright.ink, turns))
        parts.append(
            Inscription(ink, "", size, len(ink) / 2, np.array([(0, ink.shape[1])], np.float32))
        )
    return joined(parts, [rng.uniform(0.1, 1)] * len(parts), "")


def warped(
    picture: Grey,
    line: Inscription,
    size: float,
    rng: Rng,
    margin: float = 0.6,
    lean: float = -0.08,
) -> Grey:
    """A strip of a real picture, in a slightly other hand.

    `margin` is in writing heights. The usual `lean` is to the left, since old hands lean right.
    """
    scale, (left, right) = size / line.size, (line.spans.min(), line.spans.max())
    across = min(scale * rng.log_uniform(0.8, 1.4), (WIDEST - 4 * size) / (right - left))
    slant = rng.gauss(lean, 0.2)
    before, after = (size * (margin * rng.uniform(0.6, 1.6) + abs(slant) / 2) for _ in range(2))
    width = round(before + (right - left) * across + after)
    y, x = np.ogrid[:STRIP_HEIGHT, :width]
    y = (
        y
        - STRIP_HEIGHT / 2
        + rng.gauss(0, LEVEL_ERROR / 2)
        + rng.clouds(1, width, 3 * size) * rng.uniform(0, 1.2)
    )
    bend, reach = rng.uniform(0, 0.055) * size, rng.uniform(0.45, 0.9) * size
    xs = left + (x - before + slant * y + bend * rng.clouds(STRIP_HEIGHT, width, reach)) / across
    ys = line.middle + (y + bend * rng.clouds(STRIP_HEIGHT, width, reach)) / scale - 0.5
    if (pen := rng.weighted(((None, 6), (cv2.erode, 1), (cv2.dilate, 1)))) is not None:
        picture = np.asarray(
            cv2.addWeighted(picture, 0.35, pen(picture, np.ones((2, 2), np.uint8)), 0.65, 0)
        )
    if scale < 0.8:  # Sampling alone would break fine strokes.
        picture = np.asarray(cv2.GaussianBlur(picture, (3, 3), 0.35 / scale))
    paper = float(np.median(picture[::4, ::4]))
    strip = cv2.remap(
        picture,
        xs.astype(np.float32),
        ys.astype(np.float32),
        cv2.INTER_LINEAR,
        borderValue=(paper,),
    )
    return np.asarray(strip, np.uint8)


def relit(picture: Grey, rng: Rng) -> Grey:
    page = (picture / np.float32(max(1, np.median(picture[::3, ::3])))) ** rng.log_uniform(0.6, 1.6)
    return captured(page * 0.85, rng, WRITING_HEIGHT, 0.5 * float(1 - page.min()))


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
    start, end = float(line.spans.min()), float(line.spans.max())
    before, after = (size * rng.uniform(0.4, 1.5) for _ in range(2))
    left, width = round(before - start), round(before + end - start + after)
    middle = STRIP_HEIGHT / 2 + rng.gauss(0, LEVEL_ERROR)
    pen, printed = np.zeros((2, STRIP_HEIGHT, width), np.uint8)
    line.lay_on(pen, left, middle)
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
    shift = np.array([left, round(middle - line.middle)] * 2, np.float32)
    return StripScene(picture, line.text, None if line.boxes is None else line.boxes + shift)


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
    kept = np.s_[top:bottom, left : picture.shape[1] - right]
    cropped = np.full_like(picture, np.median(picture[::3, ::3]))
    cropped[kept] = picture[kept]
    return cropped
