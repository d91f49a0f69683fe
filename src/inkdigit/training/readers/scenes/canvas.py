"""A sheet of ink that remembers what was written on it."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.training.readers.scenes.glyph import Points

FINE = 3  # Ink is drawn this many times finer than the scene, then averaged.
FRACTION_BITS = 3

T = TypeVar("T")


class Dice(random.Random):
    """The standard library's generator, which is much faster than NumPy's for single draws."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def spread(self, low: float, high: float) -> float:
        """Uniform on a log scale."""
        return float(low * (high / low) ** self.random())

    def weighted(self, options: Sequence[tuple[T, float]]) -> T:
        return self.choices(options, [weight for _, weight in options])[0][0]

    def noise(self, height: int, width: int) -> NDArray[np.float32]:
        top, left = self.randrange(len(NOISE) - height), self.randrange(len(NOISE) - width)
        return NOISE[top : top + height, left : left + width]

    def clouds(self, height: int, width: int, size: float) -> NDArray[np.float32]:
        """Smooth noise with a spread near 1 and features `size` pixels wide."""
        coarse = self.noise(int(height / size) + 2, int(width / size) + 2)
        return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))


NOISE = np.random.default_rng(0).standard_normal((768, 768), np.float32)


class Written(NamedTuple):
    symbol: str  # Empty for a letter.
    box: tuple[float, float, float, float]  # left, top, right, bottom
    middle: tuple[float, float]
    size: float  # The height of the writing that it is part of.


class Pen(NamedTuple):
    width: float  # pixels
    nib: tuple[float, float] = (0.0, 0.0)  # A broad nib draws again at this offset.


class Canvas:
    def __init__(self, height: int, width: int) -> None:
        self.height, self.width = height, width
        self.fine = np.zeros((height * FINE, width * FINE), np.uint8)
        self.written: list[Written] = []

    def draw(
        self, points: Points, ends: Sequence[int], pen: Pen, shade: int = 255, filled: bool = False
    ) -> None:
        unit = FINE << FRACTION_BITS
        fixed = (points * unit - (1 << FRACTION_BITS) / 2).astype(np.int32)
        paths = [fixed[start:end] for start, end in zip((0, *ends), ends, strict=False)]
        if filled:
            cv2.fillPoly(self.fine, paths, (shade,), cv2.LINE_8, FRACTION_BITS)
            return
        thickness = max(1, round(pen.width * FINE - 0.5))
        cv2.polylines(self.fine, paths, False, (shade,), thickness, cv2.LINE_8, FRACTION_BITS)
        if any(pen.nib):
            self.draw(points + np.array(pen.nib, np.float32), ends, Pen(pen.width), shade)

    def line(self, points: Any, pen: Pen, shade: int = 255) -> None:
        self.draw(np.asarray(points, np.float32), (len(points),), pen, shade)

    def ink(self) -> NDArray[np.float32]:
        """Coverage in 0..1, at the scene's own size."""
        coarse = cv2.resize(self.fine, (self.width, self.height), interpolation=cv2.INTER_AREA)
        return np.asarray(coarse * np.float32(1 / 255), np.float32)
