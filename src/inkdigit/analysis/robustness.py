"""How a classifier's accuracy falls as its images are shifted, turned or made noisy."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.datasets.dataset import Images, Split
from inkdigit.model.file import Classifier

Random = np.random.Generator


class Curve(NamedTuple):
    name: str
    unit: str
    amounts: tuple[float, ...]
    accuracy: list[float]


def robustness_curves(model: Classifier, split: Split) -> list[Curve]:
    """The model gets the images as they then are, without centring."""
    curves = []
    for name, unit, amounts, change in CHANGES:
        changed = [change(split.images, amount, np.random.default_rng(0)) for amount in amounts]
        answers = model.run(np.concatenate(changed)).argmax(1).reshape(len(amounts), -1)
        curves.append(Curve(name, unit, amounts, (answers == split.labels).mean(1).tolist()))
    return curves


def _shifted(images: Images, pixels: float, random: Random) -> Images:
    """Up, down, left or right."""
    moves = pixels * random.choice([(1, 0), (-1, 0), (0, 1), (0, -1)], len(images))
    return _warped(images, [np.c_[np.eye(2), move] for move in moves])


def _turned(images: Images, degrees: float, random: Random) -> Images:
    angles = degrees * random.choice([-1.0, 1.0], len(images))
    return _warped(images, [cv2.getRotationMatrix2D((14, 14), angle, 1) for angle in angles])


def _noisy(images: Images, spread: float, random: Random) -> Images:
    noise = random.standard_normal(images.shape, np.float32) * (255 * spread)
    return np.asarray(np.clip(images + noise, 0, 255), np.uint8)


def _warped(images: Images, matrices: list[np.ndarray]) -> Images:
    pairs = zip(images, matrices, strict=True)
    return np.array([cv2.warpAffine(image, matrix, (28, 28)) for image, matrix in pairs], np.uint8)


CHANGES: list[tuple[str, str, tuple[float, ...], Callable[[Images, float, Random], Images]]] = [
    ("Shift", "pixels", (0, 1, 2, 3, 4, 6), _shifted),
    ("Rotation", "degrees", (0, 10, 20, 30, 45, 60), _turned),
    ("Noise", "standard deviation, of white", (0, 0.1, 0.2, 0.3, 0.4, 0.6), _noisy),
]
