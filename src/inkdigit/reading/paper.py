"""Find a sheet that lies askew or in perspective on a darker desk."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from inkdigit.reading.lines import TextLine
from inkdigit.reading.page import Page, Points

SMALLEST_PHOTO = 400  # Pixels. Anything smaller is a crop.
THUMBNAIL_SIDE = 160
WRITING_WIDTH = np.ones((5, 5), np.uint8)  # At that size, closing with this wipes the writing away.
SHEET_SHARES = 0.08, 0.9  # Of the picture's area.
ROUNDED = 0.03  # Of the outline's length. Corners may be this far off, as a folded one is.
ASKEW = math.radians(5)  # Lines are followed one by one, so a straighter sheet is left as it lies.
SURE_LINE = 0.8  # A score. Flattening must not cut such a line away.
EDGE = 0.025  # Of the sheet's size, kept around it, so that writing at its edge stays whole.


def paper_corners(page: Page, lines: Sequence[TextLine]) -> Points | None:
    """Clockwise from the top left, or None if flattening would not help or might lose writing."""
    if min(page.width, page.height) < SMALLEST_PHOTO:
        return None
    small, _, pixel = page.view(page.whole, THUMBNAIL_SIDE / max(page.width, page.height))
    bare = cv2.morphologyEx(small, cv2.MORPH_CLOSE, WRITING_WIDTH)
    light = cv2.morphologyEx(
        cv2.threshold(bare, 0, 1, cv2.THRESH_OTSU)[1], cv2.MORPH_OPEN, WRITING_WIDTH
    )
    outlines, _ = cv2.findContours(light, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return None
    hull = cv2.convexHull(max(outlines, key=cv2.contourArea))
    corners = cv2.approxPolyDP(hull, ROUNDED * cv2.arcLength(hull, True), True)[:, 0]
    # A corner on the picture's edge is where the sheet, or a shadow, leaves the picture.
    in_view = (corners > 0).all() and (corners < np.array(small.shape[::-1]) - 1).all()
    if (
        len(corners) != 4
        or not in_view
        or not SHEET_SHARES[0] < cv2.contourArea(corners) / small.size < SHEET_SHARES[1]
    ):
        return None
    across, down = (np.roll(corners, -1, 0) - corners).T
    directions = np.arctan2(down, across)
    if np.abs((directions + math.pi / 4) % (math.pi / 2) - math.pi / 4).max() < ASKEW:
        return None
    sheet = (np.roll(corners, -int(np.abs(directions).argmin()), 0) + 0.5) * pixel
    sheet = _around(sheet, (hull[:, 0] + 0.5) * pixel)
    middles = (line.middle.mean(0).tolist() for line in lines if line.score > SURE_LINE)
    is_outside = (
        cv2.pointPolygonTest(sheet.astype(np.float32), middle, False) < 0 for middle in middles
    )
    return None if any(is_outside) else np.asarray(sheet)


def _around(corners: Points, outline: Points) -> Points:
    """Move the sides out until they hold all of the outline, which bulges where paper curls."""
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    flatten = cv2.getPerspectiveTransform(corners.astype(np.float32), square)
    flat = cv2.perspectiveTransform(outline[None], flatten)[0]
    low, high = flat.min(0) - EDGE, flat.max(0) + EDGE
    grown = low + square * (high - low)
    return np.asarray(cv2.perspectiveTransform(grown[None], np.linalg.inv(flatten))[0])
