"""Lay a copy of a form over its template's picture, however it was turned, photographed or bent."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Grey
from inkdigit.reading.page import Page, Points
from inkdigit.runtime.errors import InkdigitError

MATCHED_PIXELS = (
    300_000,
    1_200_000,
)  # Sizes at which to match keypoints. The first nearly always does.
MOST_KEYPOINTS = 2500
DISTINCT = 0.8  # Lowe's ratio: a match must be this much nearer than the next.
FEWEST_MATCHES = 10
TRACKED_PIXELS = 900_000  # The size at which corners are then tracked, for the paper's bends.
MOST_CORNERS, WINDOW = 700, 21  # The window's side is in pixels at that size.
ALIKE = 0.6  # The correlation from which two windows show the same thing.
# A copy shows at least this share of the picture's corners. The rest may be another's handwriting.
SAME_FORM = 0.35
BEND = 0.06  # Of the diagonal. The paper is about flat over this distance.
NODES = 24  # Along each side of the lattice of shifts.


class Keypoints(NamedTuple):
    points: Points
    descriptors: NDArray[np.float32]


class Alignment(NamedTuple):
    """From the upright template's pixels to the copy's."""

    homography: NDArray[Any]
    shifts: NDArray[np.float32]  # [NODES, NODES, 2]: what to add first, over the template.
    size: Points
    corners: Points  # The template's corners that are within the copy's picture,
    found: NDArray[np.bool_]  # and whether the copy shows each.

    def on_copy(self, points: Points) -> Points:
        """`points` is [rows, columns, 2]."""
        places = (points * ((NODES - 1) / self.size)).astype(np.float32)
        shifts = cv2.remap(
            self.shifts, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )  # type: ignore[call-overload]
        return np.asarray(
            cv2.perspectiveTransform((points + shifts).astype(np.float32), self.homography)
        )

    def agreement(self, points: Points, nearest: int = 25) -> NDArray[Any]:
        """The share of the corners around each point that the copy shows."""
        distances = np.linalg.norm(points[:, None] - self.corners, axis=2)
        return np.asarray(self.found[np.argsort(distances, 1)[:, :nearest]].mean(1))


class Reference:
    """What is kept of a template's upright picture."""

    def __init__(self, page: Page) -> None:
        self.size = np.array([page.width, page.height], float)
        self.keypoints = _keypoints(page, MATCHED_PIXELS[0])
        picture, _, self.pixel = page.view(page.whole, _scale(page, TRACKED_PIXELS))
        self.ink = _ink(picture)
        spacing = math.sqrt(picture.size / MOST_CORNERS) / 2.5
        corners = cv2.goodFeaturesToTrack(self.ink, MOST_CORNERS, 0.02, spacing, blockSize=7)
        if corners is None or len(self.keypoints.points) < 2 * FEWEST_MATCHES:
            raise InkdigitError("The picture shows too little print for copies to be laid over it.")
        self.corners = np.asarray(corners)[:, 0]

    def align(self, copy: Page) -> Alignment | None:
        """None if it is not this form."""
        for pixels in MATCHED_PIXELS:
            homography = _matched(self.keypoints, _keypoints(copy, pixels), copy)
            if homography is not None and (found := self._tracked(copy, homography)) is not None:
                return found
        return None

    def _tracked(self, copy: Page, homography: NDArray[Any]) -> Alignment | None:
        starts = (self.corners + 0.5) * self.pixel
        for _ in range(2):  # The keypoints may all lie in one part, so the first fit is rough.
            on_copy = cv2.perspectiveTransform(starts[None], homography)[0]
            in_view = ((on_copy > 0) & (on_copy < copy.whole[2:])).all(1)
            if in_view.sum() < FEWEST_MATCHES or not _is_plausible(homography, self.size):
                return None
            ink = _ink(self._warped(copy, homography))
            moved, _, _ = cv2.calcOpticalFlowPyrLK(
                self.ink, ink, self.corners, None, winSize=(WINDOW, WINDOW), maxLevel=2
            )  # type: ignore[call-overload]
            found = in_view & (_correlations(self.ink, self.corners, ink, moved) > ALIKE)
            if found.sum() < FEWEST_MATCHES:
                return None
            ends = cv2.perspectiveTransform(((moved + 0.5) * self.pixel)[None], homography)[0]
            homography = cv2.findHomography(starts[found], ends[found], cv2.LMEDS)[0]
            if homography is None:
                return None
            errors = cv2.perspectiveTransform(ends[None], np.linalg.inv(homography))[0] - starts
            if (
                np.quantile(np.abs(moved - self.corners)[found], 0.9) < WINDOW / 6
                and found.mean() > 0.5
            ):
                break
        shifts, fits = _smoothed(starts[found], errors[found], self.size, 2 * self.pixel[0])
        found[found] = fits
        if found.sum() < SAME_FORM * max(in_view.sum(), len(found) / 2):
            return None
        return Alignment(homography, shifts, self.size, starts[in_view], found[in_view])

    def _warped(self, copy: Page, homography: NDArray[Any]) -> Grey:
        scale = 1 / (magnification(homography, self.size / 2) * self.pixel[0])
        picture, _, pixel = copy.view(copy.whole, min(1, scale))
        transform = np.linalg.inv(_from_indices(pixel)) @ homography @ _from_indices(self.pixel)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(
            cv2.warpPerspective(
                picture, transform, self.ink.shape[::-1], None, flags, cv2.BORDER_REPLICATE
            )
        )


def magnification(homography: NDArray[Any], point: Points) -> float:
    """How many of the copy's pixels match one of the template's, there."""
    corners = cv2.perspectiveTransform(
        (point + np.array([(0.0, 0), (1, 0), (0, 1)]))[None], homography
    )[0]
    return math.sqrt(abs(np.linalg.det(corners[1:] - corners[0])))


def _from_indices(pixel: Points) -> NDArray[Any]:
    return np.array([[pixel[0], 0, pixel[0] / 2], [0, pixel[1], pixel[1] / 2], [0, 0, 1]])


def _scale(page: Page, pixels: int) -> float:
    return min(1.5, math.sqrt(pixels / (page.width * page.height)))


def _ink(picture: Grey) -> Grey:
    """Contrast against the neighbourhood, in which shadows and faded print make little difference."""
    detail = cv2.GaussianBlur(picture, (5, 5), 0.9).astype(np.float32) - cv2.boxFilter(
        picture, cv2.CV_32F, (15, 15)
    )
    spread = cv2.boxFilter(np.abs(detail), -1, (31, 31)) + 3
    return np.asarray(np.clip(128 + 35 * detail / spread, 0, 255), np.uint8)


def _keypoints(page: Page, pixels: int) -> Keypoints:
    picture, _, pixel = page.view(page.whole, _scale(page, pixels))
    found, descriptors = cv2.SIFT.create(MOST_KEYPOINTS, contrastThreshold=0.02).detectAndCompute(
        picture, None
    )
    if not found:
        return Keypoints(np.empty((0, 2)), np.empty((0, 128), np.float32))
    # RootSIFT (Arandjelović and Zisserman 2012), whose likeness is a dot product.
    roots = np.sqrt(descriptors / (descriptors.sum(1, keepdims=True) + 1e-6))
    return Keypoints((cv2.KeyPoint.convert(found) + 0.5) * pixel, roots)


def _matched(ours: Keypoints, theirs: Keypoints, copy: Page) -> NDArray[Any] | None:
    if len(theirs.points) < FEWEST_MATCHES:
        return None
    likeness = ours.descriptors @ theirs.descriptors.T
    rows, nearest = np.arange(len(likeness)), likeness.argmax(1)
    best = likeness[rows, nearest]
    is_mutual = best >= likeness.max(0)[nearest]
    likeness[rows, nearest] = 0
    kept = is_mutual & (1 - best < DISTINCT**2 * (1 - likeness.max(1)))
    if kept.sum() < FEWEST_MATCHES:
        return None
    tolerance = 0.005 * math.hypot(copy.width, copy.height)
    homography, inliers = cv2.findHomography(
        ours.points[kept], theirs.points[nearest[kept]], cv2.USAC_MAGSAC, tolerance
    )
    return None if homography is None or inliers.sum() < FEWEST_MATCHES else np.asarray(homography)


def _is_plausible(homography: NDArray[Any], size: Points) -> bool:
    """Whether a camera could see the paper so: from its front, and not nearly edge on."""
    depths = np.c_[np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size, np.ones(4)] @ homography[2]
    depths *= np.sign(depths[0])
    return bool(
        depths.min() > depths.max() / 4 and np.linalg.det(homography) * homography[2, 2] > 0
    )


def _correlations(first: Grey, starts: Points, second: Grey, ends: Points) -> NDArray[Any]:
    offsets = (np.indices((WINDOW, WINDOW)).reshape(2, -1).T - WINDOW // 2).astype(np.float32)
    windows = []
    for picture, points in ((first, starts), (second, ends)):
        x, y = np.moveaxis(points[:, None] + offsets, 2, 0)
        window = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderValue=(128,)).astype(np.float32)
        window -= window.mean(1, keepdims=True)
        windows.append(window / (np.linalg.norm(window, axis=1, keepdims=True) + 1e-3))
    return np.asarray((windows[0] * windows[1]).sum(1))


def _smoothed(
    points: Points, errors: Points, size: Points, tolerance: float
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """A smooth shift at each node, by robust kernel regression, and the points that agree with it."""
    nodes = np.stack(np.meshgrid(*(np.linspace(0, side, NODES) for side in size)), -1).reshape(
        -1, 2
    )
    every, reach = np.concatenate([points, nodes]).astype(np.float32), BEND * math.hypot(*size)
    squares = (
        (every[:, :1] - every[: len(points), 0]) ** 2
        + (every[:, 1:] - every[: len(points), 1]) ** 2
    ) / reach**2
    kernel, weights = 1 / (1 + 2 * squares) ** 3, np.ones(len(points))
    np.fill_diagonal(kernel, 0)  # A point has no say in whether it agrees.
    for loosened in (4, 2, 1, 1):
        shifts = kernel @ (errors * weights[:, None]) / (kernel @ weights)[:, None]
        misfits = np.linalg.norm(shifts[: len(points)] - errors, axis=1) / tolerance
        weights = 1 / (1 + (misfits / loosened) ** 2) ** 2
    return shifts[len(points) :].reshape(NODES, NODES, 2).astype(np.float32), misfits < 2
