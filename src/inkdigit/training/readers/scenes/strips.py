"""Scenes for the recogniser: one line in a strip, as the layout stage would cut it."""

import math

import cv2
import numpy as np

from inkdigit.pictures.ink import Grey, resized
from inkdigit.reading.maps import STRIP_HEIGHT, WRITING_HEIGHT
from inkdigit.training.readers.scenes import clutter, texts
from inkdigit.training.readers.scenes.camera import captured
from inkdigit.training.readers.scenes.inscription import Inscription, joined
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.supply import Supply
from inkdigit.training.readers.scenes.surroundings import (
    LEVEL_ERROR,
    WIDEST,
    StripScene,
    composed,
    in_cell,
)

SIZE_ERROR = 0.12  # The share by which the detector's heights stray.
# Shares of the strips. Real lines of words are long, so they fill far more than their share.
KINDS = (
    ("spliced", 5), ("digits", 8), ("number", 2.5), ("mixed", 5.5), ("words", 7.5), ("pasted", 4),
    ("synthetic", 44), ("entry", 13), ("cell", 26), ("filled in", 5), ("print", 3), ("junk", 4),
    ("row", 4), ("upside down", 3.5), ("sideways", 2.5),
)  # fmt: skip
WITHOUT_REAL = KINDS[6:]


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
            if texts.RAISED in words[0].text and rng.chance(0.5):  # The cents set the height.
                line = supply.written(words[:1], size * rng.uniform(1.1, 1.45))
                return composed(line._replace(size=size, middle=line.middle - 0.12 * size), supply)
            return composed(supply.written(words, size, ruled), supply)
        case "row":
            cells = [texts.Word(texts.digits(rng, rng.choice((1, 2, 2, 2, 3)))) for _ in range(5)]
            line = supply.written(cells[: rng.randint(2, 5)], size, ruled=True)
            return composed(line, supply)
        case "spliced":
            return composed(supply.spliced(size), supply)
        case "pasted":
            return composed(supply.pasted(size), supply)
        case "entry":
            line = supply.written(texts.entry(rng, supply.library.words), size * 0.95)
            return composed(line, supply, cramped=True, seen_at=rng.uniform(10, 19))
        case "cell":
            line = supply.cell(size)
            if supply.real_lines and rng.chance(0.1):
                line = supply.real("digits").inscription.scaled(size, rng.log_uniform(0.8, 1.2))
            blank = line._replace(ink=line.ink * 0, text="", boxes=None)
            return in_cell(blank if rng.chance(0.05) else line, supply)
        case "filled in":
            return composed(supply.filled_in(size), supply, cramped=rng.chance(0.25))
        case "print":
            return composed(supply.label(size), supply, seen_at=rng.log_uniform(5.5, 20))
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
