"""The parts of a form that hold its fields, cut flat out of each copy."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.documents.sharing import Boxes
from inkdigit.pictures.ink import Grey
from inkdigit.reading.page import Page, Points

FIELD_HEIGHT = 64  # Pixels, in a patch. Writing that fills a third of a field is still legible.
MARGIN = 0.5  # Of a field's height, for writing that strays and for the rules around it.
MOST_PIXELS = 16_000_000
STEP = 16  # Pixels. The paper's bends are followed at points this far apart.


class Window(NamedTuple):
    """A rectangle of the upright template, and the size at which it is cut out."""

    origin: Points
    scale: float
    steps: tuple[int, int]  # Its width and height, in `STEP`s.

    @staticmethod
    def over(origin: Points, extent: Points, scale: float) -> "Window":
        across, down = np.ceil(extent * scale / STEP).astype(int).tolist()
        return Window(origin, scale, (across, down))

    def cut(self, page: Page, onto: Callable[[Points], Points] = np.asarray) -> Grey:
        """`onto` takes the template's points to the page."""
        # Resizing puts these at the middles of their squares, so one more is added on each side.
        axes = (np.arange(-0.5, count + 1) * STEP for count in self.steps)
        places = onto(self.origin + np.stack(np.meshgrid(*axes), -1) / self.scale)
        scale = STEP / float(np.linalg.norm(np.diff(places, axis=1), axis=2).mean())
        part, origin, pixel = page.view((*places.min((0, 1)), *places.max((0, 1))), min(1, scale))
        indices = ((places - origin) / pixel - 0.5).astype(np.float32)
        x, y = (
            cv2.resize(each, None, None, STEP, STEP)[STEP:-STEP, STEP:-STEP]
            for each in cv2.split(indices)
        )
        return np.asarray(cv2.remap(part, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


class Patch(NamedTuple):
    """Some neighbouring fields."""

    fields: list[int]
    window: Window
    boxes: Boxes  # In the window's pixels.


def patches_around(boxes: Boxes, size: Points) -> list[Patch]:
    """Fields whose margins touch share a patch, if their heights are alike."""
    heights = boxes[:, 3] - boxes[:, 1]
    margins = MARGIN * np.minimum(heights, 2 * (boxes[:, 2] - boxes[:, 0]))
    padded = boxes + margins[:, None] * (-1, -1, 1, 1)
    cell = size.max() / 1000
    spans = np.clip(padded / cell, 0, 1000).astype(int)
    classes = np.log2(heights / np.median(heights)) / 1.5
    patches = []
    for kind in np.unique(np.rint(classes)):
        members = np.flatnonzero(np.rint(classes) == kind)
        covered = np.zeros((1001, 1001), np.uint8)
        for left, top, right, bottom in spans[members]:
            covered[top : bottom + 1, left : right + 1] = 1
        groups = cv2.connectedComponents(covered)[1][spans[members, 1], spans[members, 0]]
        for own in (members[groups == group] for group in np.unique(groups)):
            origin, extent = padded[own, :2].min(0), padded[own, 2:].max(0) - padded[own, :2].min(0)
            scale = min(
                FIELD_HEIGHT / np.median(heights[own]),
                np.sqrt(MOST_PIXELS / extent.prod()),
                16_000 / extent.max(),
            )
            placed = (boxes[own] - np.tile(origin, 2)) * scale
            patches.append(Patch(own.tolist(), Window.over(origin, extent, float(scale)), placed))
    return patches
