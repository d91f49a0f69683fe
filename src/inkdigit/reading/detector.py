"""Look at a page at one scale, and outline the writing in view."""

import itertools
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.model.file import Floats, Model
from inkdigit.model.probability import sigmoid, softmax
from inkdigit.reading import maps
from inkdigit.reading.lines import TextLine
from inkdigit.reading.maps import STRIDE, Maps
from inkdigit.reading.page import Page, Region

TILE, OVERLAP = 1024, 64  # Pixels. Tiles bound the network's memory on large pages.
CORE, FRINGE = 0.5, 0.25  # Probabilities of writing: in a line's core, and in a faint line's.


class Look(NamedTuple):
    scale: float
    pieces: list[TextLine]  # In the page's pixels.
    turns: Floats  # [4]: about how many digits' worth of writing is turned by each right angle.
    rules: Maps  # [2, rows, columns]: the logits of a rule across each cell, and down it.
    origin: NDArray[np.float64]  # Where the first cell's corner is on the page,
    cell: NDArray[np.float64]  # and a cell's width and height there.


def look(detector: Model, page: Page, region: Region, scale: float) -> Look:
    picture, origin, pixel = page.view(region, scale)
    rows, columns = (-(-side // STRIDE) for side in picture.shape)
    output = _run(detector, maps.contrast_maps(picture))[:, :rows, :columns]
    writing = sigmoid(output[maps.WRITING])
    labels = _labelled(writing)
    y, x = np.nonzero(labels)
    order = np.argsort(labels[y, x], kind="stable")
    y, x = y[order], x[order]
    cells, weights = output[:, y, x].T, writing[y, x]  # [N, channels], [N]
    heights = maps.USUAL_HEIGHT * np.exp(cells[:, maps.LOG_HEIGHT])
    turns = (weights**3 * (heights > maps.LOWEST) / heights**2) @ softmax(cells[:, maps.TURNS])
    averaged, pieces = np.column_stack([heights, cells[:, maps.LIGHT_INK]]), []
    for start, end in itertools.pairwise(
        np.flatnonzero(np.diff(labels[y, x], prepend=0, append=0))
    ):
        own = slice(start, end)
        middle = origin + middle_of(x[own], y[own], weights[own]) * STRIDE * pixel
        height, light = weights[own] @ averaged[own] / weights[own].sum()
        pieces.append(
            TextLine(middle, float(height * pixel[1]), float(weights[own].max()), bool(light > 0))
        )
    # A digit's band covers about a quarter of its height squared.
    return Look(scale, pieces, 4 * STRIDE**2 * turns, output[maps.RULES], origin, STRIDE * pixel)


def _labelled(writing: Floats) -> NDArray[np.int32]:
    """Number the lines' cores, and the faint patches that have none. Fringes would join lines."""
    count, cores = cv2.connectedComponents((writing > CORE).view(np.uint8))
    _, patches = cv2.connectedComponents((writing > FRINGE).view(np.uint8))
    faint = np.isin(patches, np.append(patches[cores > 0], 0), invert=True)
    return np.where(faint, patches + count, cores).astype(np.int32)


def middle_of(x: NDArray[np.intp], y: NDArray[np.intp], weights: Floats) -> NDArray[np.float64]:
    """The curve through a patch of cells, from its left edge to its right."""
    left = x.min()
    levels = np.bincount(x - left, weights * (y + 0.5)) / np.bincount(x - left, weights)
    return np.column_stack([left + np.arange(len(levels) + 1), np.append(levels, levels[-1])])


def _run(model: Model, ink: Maps) -> Maps:
    _, height, width = ink.shape
    if height * width <= (TILE + 2 * OVERLAP) ** 2:
        return np.asarray(model.session.run(None, {"ink": ink[None]})[0][0])
    output = np.empty((maps.DETECTOR_CHANNELS, height // STRIDE, width // STRIDE), np.float32)
    for y, x in itertools.product(range(0, height, TILE), range(0, width, TILE)):
        top, left = max(0, y - OVERLAP), max(0, x - OVERLAP)
        tile = _run(model, ink[:, top : y + TILE + OVERLAP, left : x + TILE + OVERLAP])
        output[:, _span(y), _span(x)] = tile[:, _span(y - top), _span(x - left)]
    return output


def _span(start: int) -> slice:
    return slice(start // STRIDE, (start + TILE) // STRIDE)
