"""Cut a line out of its page: straight, dark on light, and at the height that a network wants."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.model.file import Floats
from inkdigit.pictures.ink import Grey, shades
from inkdigit.reading.lines import TextLine
from inkdigit.reading.maps import STRIP_HEIGHT, WRITING_HEIGHT
from inkdigit.reading.page import Page, Points

MARGIN = 1.3  # In heights, at each end. A point, a sign or a 1 may lie beyond the outlined writing.
SMOOTHING = 1.5  # In heights. The strip follows the line's bends, but not each letter's.


class Strip(NamedTuple):
    picture: Grey  # [rows, columns], with the line along its middle.
    path: Points  # [columns, 2]: where the middle of each column is on the page.
    down: Points  # [2]: the step on the page from one row to the next.

    @property
    def contrast(self) -> float:
        """How much darker than its paper the line's darkest ink is, from 0 to 1."""
        middle = self.picture[len(self.picture) // 4 : -len(self.picture) // 4]
        ink, paper = shades(middle, 0.01, 0.7)
        return float((paper - ink) / (paper + 1))

    def on_page(self, boxes: Floats) -> Points:
        """The corners [N, 4, 2] of boxes [N, 4] in the strip."""
        xs, ys = boxes[:, [0, 2, 2, 0]], boxes[:, [1, 1, 3, 3]] - len(self.picture) / 2
        columns = np.arange(len(self.path)) + 0.5
        middles = np.stack([np.interp(xs, columns, each) for each in self.path.T], -1)
        return np.asarray(middles + ys[..., None] * self.down)


def cut(
    page: Page,
    line: TextLine,
    skew: float,
    zoom: float = 1,
    stretch: float = 1,
    rows: int = STRIP_HEIGHT,
) -> Strip:
    """`zoom` enlarges the writing beyond `WRITING_HEIGHT`, and `stretch` widens it further."""
    angle, scale = line.angle(skew), zoom * WRITING_HEIGHT / line.height
    cos, sin = math.cos(angle), math.sin(angle)
    x, y = line.middle.T
    xs = np.arange(
        x[0] - MARGIN * line.height, x[-1] + MARGIN * line.height, cos / (scale * stretch)
    )
    bends = np.interp(xs, x, y - x * sin / cos)[None]
    reach = round(SMOOTHING * WRITING_HEIGHT) | 1
    path = np.array([xs, cv2.blur(cv2.blur(bends, (reach, 1)), (reach, 1))[0] + xs * sin / cos]).T
    down = np.array([-sin, cos]) / scale
    reach_out = np.abs(down) * (rows / 2 + 2)
    part, origin, pixel = page.view((*(path.min(0) - reach_out), *(path.max(0) + reach_out)), scale)
    offsets = np.arange(rows)[:, None] + 0.5 - rows / 2
    across, along = (
        ((path[:, axis] + offsets * down[axis] - origin[axis]) / pixel[axis] - 0.5).astype(
            np.float32
        )
        for axis in range(2)
    )
    part = ~part if line.light_ink else part
    # Beyond a tight crop there is more of its paper.
    (paper,) = shades(part[::2, ::2], 0.65)
    picture = cv2.remap(part, across, along, cv2.INTER_CUBIC, borderValue=(paper,))
    start, end = xs.searchsorted(line.limits)
    if 0 < end - start < len(xs):
        picture[:, :start] = picture[:, end:] = shades(picture[::2, start:end], 0.6)[0]
    return Strip(np.asarray(picture, np.uint8), path, down)
