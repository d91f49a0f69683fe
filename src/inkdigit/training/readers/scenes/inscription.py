"""A line of ink with its text, which can be laid on any sheet."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Grey, resized
from inkdigit.training.readers.scenes.glyph import Points

FRACTION_BITS = 3  # OpenCV takes points as fixed-point numbers.
SMALL = 34  # Pixels. Writing up to this height is drawn 3 times finer and averaged; the rest twice.


class Inscription(NamedTuple):
    ink: Grey  # Coverage, from 0 to 255.
    text: str
    size: float  # The writing's height, in pixels.
    middle: float  # The row of the writing's middle.
    spans: NDArray[np.float32]  # [N, 2]: the first and last column of each piece of writing.
    boxes: NDArray[np.float32] | None = None  # [len(text), 4]. A row is NaN if it is not known.
    printed: tuple[float, float] = (0, 0)  # The columns between these are type.

    def scaled(self, size: float, stretch: float = 1) -> "Inscription":
        ink = resized(self.ink, size / self.size, stretch)
        down, across = np.divide(ink.shape, self.ink.shape).tolist()
        boxes = (
            None if self.boxes is None else self.boxes * np.array([across, down] * 2, np.float32)
        )
        printed = self.printed[0] * across, self.printed[1] * across
        return Inscription(
            ink, self.text, size, self.middle * down, self.spans * across, boxes, printed
        )

    def lay_on(self, sheet: Grey, left: int, middle: float, shade: float = 1) -> None:
        top = round(middle - self.middle)
        y, x = max(0, top), max(0, left)
        part = self.ink[
            y - top : max(0, len(sheet) - top), x - left : max(0, sheet.shape[1] - left)
        ]
        under = sheet[y : y + part.shape[0], x : x + part.shape[1]]
        np.maximum(under, part if shade == 1 else (part * shade).astype(np.uint8), out=under)


def joined(parts: Sequence[Inscription], gaps: Sequence[float], text: str) -> Inscription:
    """Parts of one size in a row, each after its gap, which is in writing heights."""
    size = parts[0].size
    lefts, end = [], float(parts[0].spans[0, 0])
    for part, gap in zip(parts, gaps, strict=True):
        lefts.append(round(end + gap * size - part.spans[0, 0]))
        end = lefts[-1] + part.spans[-1, 1]
    ink = np.zeros((round(3 * size), round(end + size)), np.uint8)
    for part, left in zip(parts, lefts, strict=True):
        part.lay_on(ink, left, 1.5 * size)
    spans = np.concatenate([part.spans + left for part, left in zip(parts, lefts, strict=True)])
    return Inscription(ink, text, size, 1.5 * size, spans)


class Pen(NamedTuple):
    width: float  # In writing heights.
    nib: tuple[float, float] = (0.0, 0.0)  # A broad nib draws again at this offset.


class Stroke(NamedTuple):
    points: Points  # In writing heights, with the baseline at y = 0 and the top at -1.
    ends: tuple[int, ...]
    pen: Pen | None  # None fills the outlines.
    shade: int
    owners: Sequence[int] = ()  # The positions in the text of the characters that it draws.
    slanted: bool = True  # Printed boxes and rules do not lean with the writing.


def inscribed(strokes: Sequence[Stroke], text: str, size: float, slant: float) -> Inscription:
    counts = [len(stroke.points) for stroke in strokes]
    starts = np.cumsum([0, *counts[:-1]])
    points = np.concatenate([stroke.points for stroke in strokes], dtype=np.float32)
    points[:, 0] -= np.repeat([slant * s.slanted for s in strokes], counts) * (points[:, 1] + 0.5)
    widths = np.array(
        [0 if stroke.pen is None else stroke.pen.width for stroke in strokes], np.float32
    )
    origin = points.min(0) - widths.max() - 1 / size
    points = (points - origin) * np.float32(size)
    width, height = (points.max(0) + widths.max() * size + 2).astype(int).tolist()
    fine = 3 if size <= SMALL else 2
    sheet = np.zeros((height * fine, width * fine), np.uint8)
    fixed = ((points * fine - 0.5) * (1 << FRACTION_BITS)).astype(np.int32)
    for stroke, start in zip(strokes, starts.tolist(), strict=True):
        _draw(sheet, fixed[start:], stroke, size * fine)
    margin = widths[:, None] * (size / 2)
    edges = np.hstack(
        [np.minimum.reduceat(points, starts) - margin, np.maximum.reduceat(points, starts) + margin]
    )
    boxes = np.full((len(text), 4), np.nan, np.float32)
    for stroke, box in zip(strokes, edges, strict=True):
        if len(stroke.owners) == 1:
            boxes[stroke.owners[0]] = box
    spans = edges[[bool(stroke.owners) for stroke in strokes]][:, ::2]
    ink = np.asarray(cv2.resize(sheet, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
    return Inscription(ink, text, size, float((-0.5 - origin[1]) * size), spans, boxes)


def _draw(sheet: Grey, fixed: NDArray[Any], stroke: Stroke, size: float) -> None:
    paths = [fixed[start:end] for start, end in zip((0, *stroke.ends), stroke.ends, strict=False)]
    style = (cv2.LINE_8, FRACTION_BITS)
    if stroke.pen is None:
        cv2.fillPoly(sheet, paths, (stroke.shade,), *style)
        return
    thickness = max(1, round(stroke.pen.width * size - 0.5))
    cv2.polylines(sheet, paths, False, (stroke.shade,), thickness, *style)
    if any(stroke.pen.nib):
        offset = np.array(
            [round(step * size * (1 << FRACTION_BITS)) for step in stroke.pen.nib], np.int32
        )
        cv2.polylines(sheet, [p + offset for p in paths], False, (stroke.shade,), thickness, *style)
