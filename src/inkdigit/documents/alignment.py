"""Lay a copy of a form over its template's picture, however it was turned, photographed or bent.

Matching keypoints give a first fit. Corners of the print are then tracked outwards from them, since
a corner that is far from any known one could slip to the next row of a grid.
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.documents.keypoints import FEWEST_MATCHES, keypoints_of, matches, scale_for
from inkdigit.documents.mesh import Mesh, mesh_through
from inkdigit.documents.patches import Window
from inkdigit.pictures.ink import Grey
from inkdigit.reading.page import Page, Points
from inkdigit.runtime.errors import InkdigitError

MATCHED_PIXELS = 300_000, 1_200_000  # Sizes for matching keypoints. The first nearly always does.
MOST_KEYPOINTS, MOST_MATCHED_PIXELS = 2500, 3_000_000  # SIFT takes about 250 bytes a pixel.
TRACKED_PIXELS = 700_000  # The size at which corners are tracked.
# A fine grid is taken at up to this many times those sizes, until its cells have this many pixels
# along their shorter side. With fewer, one cell's corner is taken for the next's.
MOST_ENLARGED, CELL_PIXELS = 8, 24
MOST_CORNERS, WINDOW = 600, 17  # The side of what is compared around each, in pixels at that size.
FAINTEST = 0.25  # Of the strongest print's contrast. A fainter corner is the paper's grain.
ALIKE = 0.6  # The correlation from which two windows show the same thing.
TOLERANCE = 2.0  # Pixels at that size, by which a corner may miss the fit.
REACH, ROUNDS = 0.13, 9  # A round trusts corners this share of the diagonal from those it knows.
# A copy shows this share of the corners, since the rest may be handwriting or the desk. With the
# larger share, no other fit is tried.
SAME_FORM, SURELY_SAME = 0.45, 0.6
NEIGHBOURS = 25  # So many corners around a field say whether the copy fits there.


class Alignment(NamedTuple):
    mesh: Mesh  # It takes the upright template's points to the copy.
    corners: Points  # The template's corners that are within the copy's picture,
    found: NDArray[np.bool_]  # and whether the copy shows each.

    def on_copy(self, points: Points) -> Points:
        return self.mesh.flat(points)

    def agreement(self, points: Points) -> NDArray[Any]:
        """The share of the corners around each point that the copy shows."""
        nearest = np.argsort(_squares(points, self.corners), 1)[:, :NEIGHBOURS]
        return np.asarray(self.found[nearest].mean(1))


class Reference:
    """What is kept of a template's upright picture.

    `handwriting` has the outlines, [N, 4, 2], of words that other copies will not show.
    `pitch` is the shorter side of the finest block's cells, in pixels.
    """

    def __init__(self, page: Page, handwriting: Points, pitch: float) -> None:
        self.size = np.array([page.width, page.height], float)
        wanted = (CELL_PIXELS / pitch / scale_for(page, TRACKED_PIXELS)) ** 2
        self.enlarged = min(max(1, wanted), MOST_ENLARGED)
        scale = scale_for(page, self.enlarged * TRACKED_PIXELS)
        self.window = Window.over(np.zeros(2), self.size, scale)
        picture = self.window.cut(page)
        contrast = cv2.dilate(np.abs(_detail(picture)), np.ones((5, 5), np.uint8))
        printed = (contrast > FAINTEST * np.quantile(contrast[::3, ::3], 0.995)).view(np.uint8)
        for outline in np.rint(handwriting * self.window.scale).astype(np.int32):
            cv2.fillConvexPoly(printed, outline, (0,))
        self.ink = _ink(picture)
        self.keypoints = keypoints_of(page, self.enlarged * MATCHED_PIXELS[0], MOST_KEYPOINTS)
        spacing = math.sqrt(picture.size / MOST_CORNERS) / 2.5
        corners = cv2.goodFeaturesToTrack(self.ink, MOST_CORNERS, 0.08, spacing, None, printed, 5)
        if corners is None or min(len(corners), len(self.keypoints.points)) < 2 * FEWEST_MATCHES:
            raise InkdigitError("It shows too little print for copies to be laid over it.")
        self.corners = np.asarray(corners)[:, 0]

    def align(self, copy: Page) -> Alignment | None:
        """None if it is not this form."""
        fits = []
        most = round(self.enlarged * MOST_KEYPOINTS)  # A grid full of writing crowds the print out.
        for pixels in MATCHED_PIXELS:
            keypoints = keypoints_of(copy, min(self.enlarged * pixels, MOST_MATCHED_PIXELS), most)
            for starts, ends in matches(self.keypoints, keypoints):
                if (fit := self._tracked(copy, starts, ends)) is not None:
                    fits.append(fit)
                    if fit.found.mean() > SURELY_SAME:
                        return fit
        return max(fits, key=lambda each: each.found.sum(), default=None)

    def _tracked(self, copy: Page, known: Points, ends: Points) -> Alignment | None:
        """`known` points of the template are at `ends` on the copy."""
        scale, size = self.window.scale, tuple(self.size)
        starts, count = (self.corners + 0.5) / scale, 0
        tolerance = TOLERANCE / scale * math.sqrt(ends.var(0).sum() / known.var(0).sum())
        mesh, _ = mesh_through(known, ends, size, 2 * tolerance)
        for _ in range(ROUNDS):
            places = mesh.flat(starts)
            in_view = ((places > 0) & (places < copy.whole[2:])).all(1)
            is_near = _squares(starts, known).min(1) < (REACH * math.hypot(*size)) ** 2
            ink = _ink(self.window.cut(copy, mesh.flat))
            moved = cv2.calcOpticalFlowPyrLK(
                self.ink,
                ink,
                self.corners,
                self.corners.copy(),
                winSize=(WINDOW, WINDOW),
                maxLevel=2,
            )[0]
            found = in_view & is_near & (_correlations(self.ink, self.corners, ink, moved) > ALIKE)
            if found.sum() < FEWEST_MATCHES:
                return None
            ends = mesh.flat((moved[found] + 0.5) / scale)
            mesh, found[found] = mesh_through(starts[found], ends, size, tolerance)
            known = starts[found]
            if len(known) < max(FEWEST_MATCHES, SAME_FORM * (in_view & is_near).sum() / 2):
                return None
            if len(known) < 1.03 * count or len(known) > 0.9 * len(starts):
                break
            count = len(known)
        if len(known) < SAME_FORM * max(in_view.sum(), len(starts) / 2):
            return None
        return Alignment(mesh, starts[in_view], found[in_view])


def _detail(picture: Grey) -> NDArray[np.float32]:
    paper = cv2.boxFilter(picture, cv2.CV_32F, (15, 15))
    return np.asarray(cv2.subtract(cv2.GaussianBlur(picture, (5, 5), 0.9), paper, dtype=cv2.CV_32F))


def _ink(picture: Grey) -> Grey:
    """Contrast against the neighbourhood, which shadows and fading hardly change."""
    detail = _detail(picture)
    spread = cv2.boxFilter(np.abs(detail), -1, (31, 31))
    spread += 4  # Grey levels. Grain is not amplified.
    return np.asarray(cv2.addWeighted(detail / spread, 35, spread, 0, 128, dtype=cv2.CV_8U))


def _squares(points: Points, others: Points) -> NDArray[np.float32]:
    """The squared distance from each point to each other."""
    (x, y), (u, v) = points.astype(np.float32).T, others.astype(np.float32).T
    return np.asarray((x[:, None] - u) ** 2 + (y[:, None] - v) ** 2)


def _correlations(first: Grey, starts: Points, second: Grey, ends: Points) -> NDArray[Any]:
    offsets = (np.indices((WINDOW, WINDOW)).reshape(2, -1).T - WINDOW // 2).astype(np.float32)
    windows = []
    for picture, points in ((first, starts), (second, ends)):
        x, y = np.moveaxis(points[:, None] + offsets, 2, 0)
        window = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderValue=(128,)).astype(np.float32)
        window -= window.mean(1, keepdims=True)
        windows.append(window / (np.linalg.norm(window, axis=1, keepdims=True) + 1e-3))
    return np.asarray((windows[0] * windows[1]).sum(1))
