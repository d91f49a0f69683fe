"""Run the finder's network on a picture at one scale, and decode what it saw."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.model.file import Floats, Model
from inkdigit.pictures.ink import Grey
from inkdigit.reading import maps
from inkdigit.reading.maps import STRIDE, Maps

TILE, OVERLAP = 768, 64  # Pixels. Tiles bound the network's memory on large pages.
STROKES = [maps.SYMBOLS.index(symbol) for symbol in "1/"]
IS_TALL = np.array([symbol in maps.TALL for symbol in maps.SYMBOLS])


@dataclass(frozen=True)
class Finds:
    """Candidate symbols."""

    boxes: Floats  # [N, 4]: left, top, right, bottom
    heats: Floats  # [N]: the probability that a symbol is there at all
    names: Floats  # [N, symbols]: the probability of each, if one is

    def __len__(self) -> int:
        return len(self.heats)

    def take(self, chosen: NDArray[Any]) -> "Finds":
        return Finds(self.boxes[chosen], self.heats[chosen], self.names[chosen])

    @property
    def centres(self) -> Floats:
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @property
    def heights(self) -> Floats:
        return self.boxes[:, 3] - self.boxes[:, 1]

    @cached_property
    def tall(self) -> NDArray[np.bool_]:
        return np.asarray(IS_TALL[self.names.argmax(1)])

    @cached_property
    def scores(self) -> Floats:
        """The probability that the likeliest symbol is there. A slash may be a leaning 1."""
        leaning = self.names[:, STROKES].sum(1)
        return np.asarray(self.heats * np.maximum(self.names.max(1), leaning))

    @cached_property
    def evidence(self) -> float:
        """About how many digits are surely there."""
        return float((self.scores[self.tall] ** 3).sum())

    @property
    def upright_evidence(self) -> float:
        """The same without 1s, which a dash on its side would pass for."""
        return self.take(~np.isin(self.names.argmax(1), STROKES)).evidence

    @staticmethod
    def joined(parts: Sequence["Finds"]) -> "Finds":
        return Finds(
            np.concatenate([NOTHING.boxes, *(part.boxes for part in parts)]),
            np.concatenate([NOTHING.heats, *(part.heats for part in parts)]),
            np.concatenate([NOTHING.names, *(part.names for part in parts)]),
        )


NOTHING = Finds(*(np.empty(shape, np.float32) for shape in ((0, 4), 0, (0, len(maps.SYMBOLS)))))


@dataclass(frozen=True)
class View:
    """What one look at a picture shows, in the pixels of that look."""

    finds: Finds
    small: Floats  # [N, 2]: points with writing that is too small to read
    turned: Floats  # [3]: about how many digits are turned by 1, 2 and 3 right angles


@dataclass(frozen=True)
class Finder:
    model: Model
    faintest: float = -2.5  # A logit: 8%. Weaker peaks neither count as symbols nor cast doubt.

    def look(self, picture: Grey) -> View:
        output = _run(self.model, maps.network_input(picture))
        # Once some writing is surely too small, every hint of more is worth the same closer look.
        least = -2.5 if output[maps.SMALL_HEAT].max() > 0 else 0
        small = np.argwhere(output[maps.SMALL_HEAT] > least)[:, ::-1].astype(np.float32)
        turned = [
            _sigmoid(heat[_peaks(heat, -2.0)]).sum() if heat.max() > -2 else 0
            for heat in output[maps.TURNED_HEAT]
        ]
        kinds = ((maps.TALL_HEAT, IS_TALL), (maps.MARK_HEAT, ~IS_TALL))
        finds = [_decode(output, channel, allowed, self.faintest) for channel, allowed in kinds]
        return View(Finds.joined(finds), (small + 0.5) * STRIDE, np.array(turned))


def nearest(points: Floats, among: Floats, count: int) -> NDArray[np.int32]:
    """[len(points), count] positions in `among`, the nearest first."""
    return np.asarray(cv2.batchDistance(points, among, -1, K=min(count, len(among)))[1])


def _run(model: Model, ink: Maps) -> Maps:
    _, height, width = ink.shape
    if height * width <= (TILE + 2 * OVERLAP) ** 2:
        return np.asarray(model.session.run(None, {"ink": ink[None]})[0][0])
    output = np.empty((maps.CHANNELS, height // STRIDE, width // STRIDE), np.float32)
    for y, x in itertools.product(range(0, height, TILE), range(0, width, TILE)):
        top, left = max(0, y - OVERLAP), max(0, x - OVERLAP)
        tile = _run(model, ink[:, top : y + TILE + OVERLAP, left : x + TILE + OVERLAP])
        output[:, _span(y), _span(x)] = tile[:, _span(y - top), _span(x - left)]
    return output


def _span(start: int) -> slice:
    return slice(start // STRIDE, (start + TILE) // STRIDE)


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def _peaks(heat: Maps, least: float) -> tuple[NDArray[np.intp], ...]:
    return np.nonzero((heat > least) & (heat >= cv2.dilate(heat, np.ones((3, 3), np.uint8))))


def _decode(output: Maps, channel: int, allowed: NDArray[np.bool_], faintest: float) -> Finds:
    rows, columns = _peaks(output[channel], faintest)
    if not len(rows):
        return NOTHING
    cells = output[:, rows, columns].T  # [N, CHANNELS]
    box = cells[:, maps.BOX]
    centres = (np.stack([columns, rows], 1, dtype=np.float32) + 0.5 + box[:, :2]) * STRIDE
    halves = np.exp(np.minimum(box[:, 2:], 4)) * (STRIDE / 2)
    logits = np.where(allowed, cells[:, maps.NAMES], -np.inf)
    names = np.exp(logits - logits.max(1, keepdims=True))
    boxes = np.concatenate([centres - halves, centres + halves], 1)
    heats = _sigmoid(cells[:, channel])
    # A wide or tall symbol can raise two peaks, which then describe the same box.
    kept = cv2.dnn.NMSBoxes(
        np.concatenate([centres - halves, 2 * halves], 1).tolist(), heats.tolist(), 0, 0.55
    )
    return Finds(boxes, heats, names / names.sum(1, keepdims=True)).take(np.asarray(kept, np.intp))
