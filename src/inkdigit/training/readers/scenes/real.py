"""Scenes from real pictures, whose symbols are located by aligning their texts."""

import itertools
import math
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.pictures.ink import Grey, resized
from inkdigit.reading.finder import Finds
from inkdigit.reading.grouping import group
from inkdigit.reading.maps import HIGHEST, LOWEST, SYMBOLS
from inkdigit.reading.search import Found
from inkdigit.training.readers.scenes.canvas import Dice, Written
from inkdigit.training.readers.scenes.scene import READING_SIZES, Scene

STORED_HEIGHT = 32  # Pictures are kept with digits this many pixels high.
BLANK_SIDE = 400
WORST_FIT = -11.0  # A log probability. A symbol that fits worse points to a wrong text.


class Example(NamedTuple):
    picture: Grey
    symbols: str
    boxes: np.ndarray  # [N, 4]

    @property
    def is_one_line(self) -> bool:
        return bool(self.symbols) and float(np.ptp(self.boxes[:, 1::2].mean(1))) < STORED_HEIGHT


def aligned(found: Found, text: str) -> Example | None:
    """Give each symbol of the text the candidate that suits it, or None if that cannot be done."""
    finds = found.finds
    order = np.array([i for line in group(finds) for run in line for i in run], np.intp)
    chosen = _best_subsequence(finds.take(order), text)
    if chosen is None:
        return None
    used = order[chosen]
    # Texts often leave marks out, so one that the finder is sure of stays a mark.
    marks = np.setdiff1d(np.flatnonzero(~finds.tall & (finds.heats > 0.5)), used)
    symbols = text + "".join(SYMBOLS[index] for index in finds.names[marks].argmax(1))
    heights = finds.heights[used][finds.tall[used]]
    scale = (
        STORED_HEIGHT / np.median(heights)
        if len(heights)
        else BLANK_SIDE / max(found.picture.shape)
    )
    boxes = finds.boxes[np.concatenate([used, marks])] * scale
    return Example(resized(found.picture, float(scale)), symbols, boxes)


def _best_subsequence(finds: Finds, text: str) -> list[int] | None:
    """The candidates, in order, that make the text likeliest, counting those that are left out."""
    heats = np.clip(finds.heats, 1e-6, 0.999)
    fits = np.log(heats[:, None] * finds.names[:, [SYMBOLS.index(s) for s in text]] + 1e-12)
    gains = np.where(fits > WORST_FIT, fits, -np.inf) - (np.log1p(-heats) * finds.tall)[:, None]
    best = np.full((len(finds) + 1, len(text) + 1), -np.inf)  # [candidates seen, symbols placed]
    best[:, 0] = 0
    for index in range(len(finds)):
        best[index + 1, 1:] = np.maximum(best[index, 1:], best[index, :-1] + gains[index])
    if best[-1, -1] == -np.inf:
        return None
    chosen, placed = [], len(text)
    for index in reversed(range(len(finds))):
        if placed and best[index + 1, placed] > best[index, placed]:
            chosen.append(index)
            placed -= 1
    return chosen[::-1]


def spliced(first: Example, second: Example, dice: Dice) -> Example:
    """The start of one line and the end of another, so that no digit is known by its company."""
    if not (first.is_one_line and second.is_one_line):
        return first
    left, right = (dice.choice(each.boxes) for each in (first, second))
    cut, start = max(1, round(left[2])), max(0, round(right[0]))
    shift = np.array([cut - start, (left[1::2] - right[1::2]).mean()])
    papers = [float(np.median(each.picture[::4, ::4])) for each in (first, second)]
    size = cut + max(1, second.picture.shape[1] - start), first.picture.shape[0]
    moved = cv2.warpAffine(second.picture, np.c_[np.eye(2), shift], size, borderValue=papers[1:])
    picture = np.asarray(cv2.convertScaleAbs(moved, alpha=papers[0] / max(1, papers[1])), np.uint8)
    kept = first.picture[:, :cut]
    picture[:, : kept.shape[1]] = kept
    symbols = first.symbols + second.symbols
    boxes = np.concatenate([first.boxes, second.boxes + np.tile(shift, 2)])
    shown = (boxes[:, ::2].mean(1) < cut) == (np.arange(len(boxes)) < len(first.boxes))
    return Example(picture, "".join(itertools.compress(symbols, shown)), boxes[shown])


def real_scene(example: Example, dice: Dice, height: int, width: int) -> Scene:
    """A warped and relit part of the picture, usually with writing in it."""
    size = min(dice.spread(*READING_SIZES if dice.chance(0.8) else (LOWEST, HIGHEST)), 0.9 * height)
    turn, scale = dice.gauss(0, 0.03), size / STORED_HEIGHT
    linear = scale * np.array([[dice.spread(0.8, 1.25), dice.gauss(0, 0.15) - turn], [turn, 1]])
    tall, wide = example.picture.shape
    focus = np.array([dice.uniform(0, wide), dice.uniform(0, tall)])
    if example.symbols and dice.chance(0.85):
        focus = example.boxes[dice.randrange(len(example.boxes))].reshape(2, 2).mean(0)
    place = np.array(
        [width * dice.uniform(0.35, 0.65), height / 2 + dice.uniform(-0.4, 0.4) * (height - size)]
    )
    offset = place - linear @ focus
    paper = int(np.median(example.picture[::4, ::4]))
    warped = cv2.warpAffine(
        example.picture, np.c_[linear, offset], (width, height), borderValue=(paper,)
    )
    wobble = np.dstack([dice.clouds(height, width, 0.6 * size) for _ in "xy"]) * dice.uniform(
        0, 0.06 * size
    )
    grid = (np.dstack(np.meshgrid(np.arange(width), np.arange(height))) + wobble).astype(np.float32)
    warped = cv2.remap(
        warped, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    pen = dice.weighted(((None, 8), (cv2.erode, 1), (cv2.dilate, 0.5)))
    if pen is not None:
        warped = cv2.addWeighted(warped, 0.5, pen(warped, np.ones((2, 2), np.uint8)), 0.5, 0)
    lit = 255 * (warped / np.float32(255)) ** dice.spread(0.6, 1.6)
    lit += dice.uniform(0, 0.06) * float(lit.std()) * dice.noise(height, width)
    written = []
    for symbol, box in zip(example.symbols, example.boxes, strict=True):
        x, y = (linear @ (box[:2] + box[2:]) / 2 + offset).tolist()
        across, down = (math.hypot(*(row * (box[2:] - box[:2]))) / 2 for row in linear)
        written.append(Written(symbol, (x - across, y - down, x + across, y + down), (x, y), size))
    return Scene(np.clip(lit, 0, 255).astype(np.uint8), written)
