"""Random draws for scenes."""

import random
from collections.abc import Sequence
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.floating[Any]]  # [height, width]
T = TypeVar("T")

# Cutting a window from this is much faster than drawing fresh noise.
NOISE = np.random.default_rng(0).standard_normal((768, 2048), np.float32)


class Rng(random.Random):
    """The standard library's generator, which is much faster than NumPy's for single draws."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self.random())

    def weighted(self, options: Sequence[tuple[T, float]]) -> T:
        return self.choices(options, [weight for _, weight in options])[0][0]

    def noise(self, height: int, width: int) -> Field:
        top, left = self.randrange(NOISE.shape[0] - height), self.randrange(NOISE.shape[1] - width)
        return NOISE[top : top + height, left : left + width]

    def clouds(self, height: int, width: int, size: float) -> Field:
        """Smooth noise with a spread near 1 and features `size` pixels wide."""
        coarse = self.noise(int(height / size) + 2, int(width / size) + 2)
        return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))
