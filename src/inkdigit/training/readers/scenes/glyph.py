"""A glyph is a set of paths, so that any pen can draw it at any size."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.morphology import skeletonize

from inkdigit.pictures.ink import Grey

Points = NDArray[np.float32]  # [N, 2]: x to the right, y downwards


class Glyph(NamedTuple):
    points: Points  # The box's left edge is at x = 0. A digit runs from y = -1 to its base at 0.
    ends: tuple[int, ...]  # Where each path ends in `points`.
    width: float
    filled: bool = False  # The paths are outlines to fill, not strokes to follow.
    bearings: tuple[float, float] = (0.05, 0.05)  # The room that it wants before and after it.


def glyph_of(
    paths: Sequence[NDArray[Any]], filled: bool = False, frame: tuple[float, float] | None = None
) -> Glyph:
    """`frame` is the baseline and a digit's height. Without it, the paths' own box is used."""
    points = np.concatenate(paths).astype(np.float32)
    low, high = points.min(0), points.max(0)
    base, height = frame or (high[1], max(high[1] - low[1], 0.5 * (high[0] - low[0]), 1e-3))
    points = ((points - (low[0], base)) / height).astype(np.float32)
    ends = tuple(np.cumsum([len(path) for path in paths]).tolist())
    return Glyph(points, ends, float(points[:, 0].max()), filled)


def slant_of(glyph: Glyph) -> float:
    x, y = (glyph.points - glyph.points.mean(0)).T
    return float(-(x @ y) / (y @ y + 1e-6))


def sheared(glyph: Glyph, slant: float) -> Glyph:
    points = glyph.points.copy()
    points[:, 0] -= slant * points[:, 1]
    points[:, 0] -= points[:, 0].min()
    return glyph._replace(points=points, width=float(points[:, 0].max()))


def trace(mask: Grey, filled: bool, frame: tuple[float, float] | None = None) -> Glyph | None:
    """Follow a mask's outlines, or the middle of its strokes. None if it is blank."""
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return None
    mask = np.pad(mask[top : top + height, left : left + width], 1)
    # The outline of a skeleton runs along every stroke and back, which spares a graph search.
    shape = mask if filled else skeletonize(mask).view(np.uint8)  # type: ignore[no-untyped-call]
    contours, _ = cv2.findContours(shape, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    paths = [_smoothed(contour[:, 0] + (left - 1, top - 1)) for contour in contours]
    return glyph_of(paths, filled, frame) if paths else None


def _smoothed(loop: NDArray[Any]) -> NDArray[Any]:
    ring = loop[np.arange(-2, len(loop) + 4) % len(loop)].astype(np.float32)
    return np.asarray(cv2.blur(ring, (1, 5))[2:-2:2])


def curve(knots: NDArray[Any]) -> NDArray[Any]:
    """A smooth path through the knots, by two rounds of four-point subdivision."""
    for _ in range(2):
        wide = np.concatenate([2 * knots[:1] - knots[1:2], knots, 2 * knots[-1:] - knots[-2:-1]])
        finer = np.empty((2 * len(knots) - 1, 2))
        finer[::2] = knots
        finer[1::2] = (9 * (wide[1:-2] + wide[2:-1]) - wide[:-3] - wide[3:]) / 16
        knots = finer
    return knots
