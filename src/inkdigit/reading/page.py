"""A picture set upright and flat, with the way back to the user's pixels."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Grey, resized
from inkdigit.reading.results import Box

Region = tuple[float, float, float, float]  # left, top, right, bottom
Points = NDArray[Any]  # [..., 2]: x and y, from the top left corner of the first pixel.

SMALLEST_LEVEL = 32  # Pixels.
# Its longer side in pixels, and its margin as a share of its height.
SMALL_COPY, MARGIN = (160, 0.25)
MOST_SQUASHED = 4.5  # A file that claims longer pixels than this is mistaken.


class Page:
    def __init__(self, picture: Grey) -> None:
        self.levels = [picture]  # Each is half the size of the one before.
        while min(self.levels[-1].shape) >= 2 * SMALLEST_LEVEL:
            height, width = self.levels[-1].shape
            even = self.levels[-1][
                : height & ~1, : width & ~1
            ]  # Exact halving is several times faster.
            self.levels.append(resized(even, 0.5))
        self.height, self.width = picture.shape
        self.whole: Region = (0, 0, self.width, self.height)
        self.picture_size = self.width, self.height
        # A homography, from the page to the user's pixels.
        self.to_picture: NDArray[Any] = np.eye(3)
        self.turns = 0  # The right angles, anticlockwise, that set the picture upright.

    def with_square_pixels(self, dpi: tuple[float, float]) -> "Page":
        """A standard fax has half as many rows to the inch as columns."""
        across, down = map(float, dpi)
        if not (
            0 < across < MOST_SQUASHED * down and down < MOST_SQUASHED * across
        ) or math.isclose(across, down, rel_tol=0.1):
            return self
        picture = resized(self.levels[0], max(1, across / down), down / across)
        return self._derived(
            picture, np.diag([self.width / picture.shape[1], self.height / len(picture), 1]), 0
        )

    def with_margin(self) -> "Page":
        """A small copy, continued beyond its edges."""
        small, _, (across, down) = self.view(self.whole, min(1, SMALL_COPY / max(self.whole)))
        margin = round(MARGIN * len(small))
        back = np.array([[across, 0, -margin * across], [0, down, -margin * down], [0, 0, 1]])
        return self._derived(np.pad(small, margin, "edge"), back, 0)

    def turned(self, turns: int) -> "Page":
        if not turns:
            return self
        way = (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)[turns - 1]
        back = (
            [[0, -1, self.width], [1, 0, 0], [0, 0, 1]],
            [[-1, 0, self.width], [0, -1, self.height], [0, 0, 1]],
            [[0, 1, 0], [-1, 0, self.height], [0, 0, 1]],
        )[turns - 1]
        return self._derived(np.asarray(cv2.rotate(self.levels[0], way)), np.array(back), turns)

    def flattened(self, corners: Points) -> "Page":
        """The part within four corners, clockwise from the top left, as a rectangle."""
        sides = np.linalg.norm(corners - np.roll(corners, -1, 0), axis=1)
        width, height = round(max(sides[::2])), round(max(sides[1::2]))
        flat = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
        back = cv2.getPerspectiveTransform(flat, corners.astype(np.float32))
        picture = cv2.warpPerspective(
            self.levels[0],
            back,
            (width, height),
            None,
            cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            cv2.BORDER_REPLICATE,
        )
        return self._derived(np.asarray(picture, np.uint8), back, 0)

    def _derived(self, picture: Grey, back: NDArray[Any], turns: int) -> "Page":
        page = Page(picture)
        page.picture_size, page.to_picture = self.picture_size, self.to_picture @ back
        page.turns = (self.turns + turns) % 4
        return page

    def view(self, region: Region, scale: float) -> tuple[Grey, Points, Points]:
        """A region at about `scale`, with its origin and the size of its pixels on the page."""
        depth = min(max(0, int(-math.log2(scale))), len(self.levels) - 1)
        level, step = self.levels[depth], 1 << depth
        left, top, right, bottom = (max(0, int(edge / step)) for edge in region)
        left, top = min(left, level.shape[1] - 1), min(top, level.shape[0] - 1)
        part = level[top : bottom + 1, left : right + 1]
        seen = resized(part, scale * step)
        return (
            seen,
            np.array([left, top]) * step,
            np.divide(part.shape[::-1], seen.shape[::-1]) * step,
        )

    def boxes_in_picture(self, outlines: Points) -> list[Box]:
        """The boxes, in the user's pixels, around outlines [N, corners, 2] on the page."""
        moved = cv2.perspectiveTransform(outlines.astype(np.float64), self.to_picture)
        moved = np.clip(np.rint(moved), 0, self.picture_size).astype(int)
        return [tuple(box) for box in np.hstack([moved.min(1), moved.max(1)]).tolist()]
