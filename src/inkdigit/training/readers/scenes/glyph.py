"""A glyph is a set of paths, so that any pen can draw it at any size."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Grey

Points = NDArray[np.float32]  # [N, 2]: x to the right, y downwards


class Glyph(NamedTuple):
    points: Points  # The box's left edge is at x = 0. A digit runs from y = -1 to its base at 0.
    ends: tuple[int, ...]  # Where each path ends in `points`.
    width: float
    filled: bool = False  # The paths are outlines to fill, not strokes to follow.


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
    shape = mask if filled else _thinned(mask)
    contours, _ = cv2.findContours(shape, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    paths = [_smoothed(contour[:, 0] + (left - 1, top - 1)) for contour in contours]
    return glyph_of(paths, filled, frame) if paths else None


def _smoothed(loop: NDArray[Any]) -> NDArray[Any]:
    ring = loop[np.arange(-2, len(loop) + 4) % len(loop)].astype(np.float32)
    return np.asarray(cv2.blur(ring, (1, 5))[2:-2:2])


def _removable(first_pass: bool) -> Grey:
    """Zhang and Suen's thinning rule, as a table over the 256 rings of neighbours."""
    ring = (np.arange(256)[:, None] >> np.arange(8)) & 1  # Clockwise from north.
    north, east, south, west = ring[:, ::2].T
    one_run = ((ring == 0) & (np.roll(ring, -1, 1) == 1)).sum(1) == 1
    inner = east * south * (north | west) if first_pass else north * west * (east | south)
    return np.asarray(one_run & (ring.sum(1) >= 3) & (ring.sum(1) <= 6) & (inner == 0), np.uint8)


RING_BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)
THINNING_PASSES = (_removable(True), _removable(False))


def _thinned(mask: Grey) -> Grey:
    area = -1
    while area != (area := cv2.countNonZero(mask)):
        for table in THINNING_PASSES:
            rings = cv2.filter2D(mask, -1, RING_BITS, borderType=cv2.BORDER_CONSTANT)
            mask = np.asarray(cv2.subtract(mask, cv2.LUT(rings, table)), np.uint8)
    return mask
