"""A picture that can be looked at, in whole or in part, at any scale."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkdigit.model.file import Floats
from inkdigit.pictures.ink import Grey, edge_of, resized
from inkdigit.reading.finder import Finder, Finds, View

Region = tuple[float, float, float, float]  # left, top, right, bottom

MOST_PIXELS = 16_000_000  # In one look. This bounds memory and time.
TIGHT, MARGIN = 48, 5  # Pixels. Looks with a side under the first get the second as more paper.


class Pyramid:
    def __init__(self, levels: list[Grey]) -> None:
        self.levels = levels  # Each is half the size of the one before.
        self.height, self.width = levels[0].shape
        self.whole: Region = (0, 0, self.width, self.height)

    @classmethod
    def of(cls, picture: Grey) -> "Pyramid":
        levels = [picture]
        while min(levels[-1].shape) >= 128:
            height, width = levels[-1].shape
            even = levels[-1][: height & ~1, : width & ~1]  # Exact halving is several times faster.
            levels.append(resized(even, 0.5))
        return cls(levels)

    def inverted(self) -> "Pyramid":
        return Pyramid([~level for level in self.levels])

    def turned(self, turns: int) -> "Pyramid":
        return Pyramid.of(np.ascontiguousarray(np.rot90(self.levels[0], turns)))

    def around(self, points: NDArray[Any], margin: float) -> Region:
        left, top = np.maximum(points.min(0) - margin, 0).tolist()
        right, bottom = np.minimum(points.max(0) + margin, self.whole[2:]).tolist()
        return left, top, right, bottom

    def _bare_edge(self) -> int:
        """The paper's level if no ink reaches the picture's edge, or else 0."""
        edge = edge_of(self.levels[0])
        darkest = int(self.levels[-1].min())
        low, high = int(edge.min()), int(edge.max())
        return int(edge.mean()) if high - low < 0.35 * (high - darkest) else 0

    def look(self, finder: Finder, region: Region, scale: float, stretch: float = 1) -> View:
        """Look at a region at `scale`. The view comes back in the picture's own pixels."""
        area = max(1, (region[2] - region[0]) * (region[3] - region[1]))
        scale = min(scale, (MOST_PIXELS / area) ** 0.5)
        depth = int(np.clip(-np.log2(scale), 0, len(self.levels) - 1))
        step = 1 << depth
        left, top, right, bottom = (int(edge) // step for edge in region)
        level = self.levels[depth]
        left, top = min(left, level.shape[1] - 1), min(top, level.shape[0] - 1)
        part = level[top : bottom + 1, left : right + 1]
        seen = resized(part, scale * step, stretch)
        factor: Floats = np.divide(part.shape[::-1], seen.shape[::-1], dtype=np.float32) * step
        origin = np.array([left, top], np.float32) * step
        if min(seen.shape) < TIGHT and region == self.whole and (paper := self._bare_edge()):
            # A stroke that stops just short of the edge must not look like a rule that crosses it.
            seen, origin = np.pad(seen, MARGIN, constant_values=paper), origin - MARGIN * factor
        view = finder.look(seen)
        boxes = (view.finds.boxes.reshape(-1, 2) * factor + origin).reshape(-1, 4)
        finds = Finds(boxes, view.finds.heats, view.finds.names)
        return View(finds, view.small * factor + origin, view.turned)
