"""Find the same spots on two pictures of a form, by SIFT (Lowe 2004)."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.reading.page import Page, Points

DISTINCT = 0.8  # A match must be this much nearer than the next.
FEWEST_MATCHES = 10
TOLERANCE = 0.01  # Of the diagonal. Perspective and bends put matches this far from a plain fit.
TRIES = 3


class Keypoints(NamedTuple):
    points: Points
    descriptors: NDArray[np.float32]
    diagonal: float  # Of their page.


def scale_for(page: Page, pixels: float) -> float:
    return min(1.5, math.sqrt(pixels / (page.width * page.height)))


def keypoints_of(page: Page, pixels: float, most: int) -> Keypoints:
    """The strongest that show when the page has so many pixels."""
    picture, _, pixel = page.view(page.whole, scale_for(page, pixels))
    sift, diagonal = cv2.SIFT.create(most, 3, 0.02), math.hypot(page.width, page.height)
    found, descriptors = sift.detectAndCompute(picture, None)
    if not found:
        return Keypoints(np.empty((0, 2)), np.empty((0, 128), np.float32), diagonal)
    # RootSIFT (Arandjelović and Zisserman 2012), whose likeness is a dot product.
    roots = np.sqrt(descriptors / (descriptors.sum(1, keepdims=True) + 1e-6))
    return Keypoints(np.add(cv2.KeyPoint.convert(found), 0.5) * pixel, roots, diagonal)


def matches(ours: Keypoints, theirs: Keypoints) -> Iterator[tuple[Points, Points]]:
    """Sets of matching points that agree on a way to lay the two together, the largest first.

    The first may be wrong where one hand wrote the same words in other rows.
    """
    if len(theirs.points) < FEWEST_MATCHES:
        return
    likeness = ours.descriptors @ theirs.descriptors.T
    rows, nearest = np.arange(len(likeness)), likeness.argmax(1)
    best = likeness[rows, nearest]
    is_mutual = best >= likeness.max(0)[nearest]
    likeness[rows, nearest] = 0
    kept = is_mutual & (1 - best < DISTINCT**2 * (1 - likeness.max(1)))
    starts, ends = ours.points[kept], theirs.points[nearest[kept]]
    for _ in range(TRIES):
        if len(starts) < FEWEST_MATCHES:
            return
        # The matches may lie in one band, from which perspective cannot be told.
        tolerance = TOLERANCE * theirs.diagonal
        affine, inliers = cv2.estimateAffine2D(starts, ends, None, cv2.RANSAC, tolerance, 5000)
        if affine is None or (agree := inliers[:, 0] > 0).sum() < FEWEST_MATCHES:
            return
        stretches = np.linalg.svd(affine[:, :2], compute_uv=False)
        if np.linalg.det(affine[:, :2]) > 0 and stretches[0] < 3 * stretches[1]:
            yield starts[agree], ends[agree]
        starts, ends = starts[~agree], ends[~agree]
