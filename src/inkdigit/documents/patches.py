"""The parts of a form that hold its fields, cut flat out of each copy."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.documents.sharing import Boxes
from inkdigit.reading.page import Page, Points

FIELD_HEIGHT = 64  # Pixels, in a patch. Writing that fills a third of a field is still legible.
MARGIN = 0.5  # Of a field's height, for writing that strays and for the rules around it.
MOST_PIXELS = 16_000_000
STEP = 16  # Pixels. The paper's bends are followed at points this far apart.


class Patch(NamedTuple):
    """A rectangle of the upright template, around some neighbouring fields."""

    fields: list[int]
    origin: Points
    scale: float
    size: tuple[int, int]
    boxes: Boxes  # The fields', in the patch's own pixels.

    def cut(self, page: Page, onto: Callable[[Points], Points]) -> Page:
        """`onto` takes the template's points [rows, columns, 2] to the page."""
        counts = [side // STEP for side in self.size]
        # Resizing puts these at the middles of their squares, so one more is added on each side.
        lattice = np.stack(
            np.meshgrid(*(np.arange(-0.5, count + 1) * STEP for count in counts)), -1
        )
        places = onto(self.origin + lattice / self.scale)
        scale = STEP / float(np.linalg.norm(np.diff(places, axis=1), axis=2).mean())
        part, origin, pixel = page.view((*places.min((0, 1)), *places.max((0, 1))), min(1, scale))
        indices = ((places - origin) / pixel - 0.5).astype(np.float32)
        x, y = cv2.split(cv2.resize(indices, None, None, STEP, STEP)[STEP:-STEP, STEP:-STEP])
        return Page(np.asarray(cv2.remap(part, x, y, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)))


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
            width, height = (np.ceil(extent * scale / STEP).astype(int) * STEP).tolist()
            placed = (boxes[own] - np.tile(origin, 2)) * scale
            patches.append(Patch(own.tolist(), origin, float(scale), (width, height), placed))
    return patches
