"""What the finder's network should answer for a scene."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkdigit.reading import maps
from inkdigit.reading.maps import HIGHEST, LOWEST, STRIDE, Maps
from inkdigit.training.readers.scenes.canvas import Written
from inkdigit.training.readers.scenes.scene import Scene


class Targets(NamedTuple):
    heats: Maps  # [6, rows, columns], in 0..1
    counted: Maps  # [6, rows, columns]: 0 where either answer would be fair
    boxes: Maps  # [4, rows, columns]
    names: NDArray[np.int64]  # [rows, columns]
    named: Maps  # [rows, columns]: how much each cell's box and name count


def targets_for(scene: Scene) -> Targets:
    height, width = np.rot90(scene.picture, -scene.turns).shape
    grid = (
        (height + -height % maps.ALIGNMENT) // STRIDE,
        (width + -width % maps.ALIGNMENT) // STRIDE,
    )
    targets = Targets(
        np.zeros((maps.HEATS.stop, *grid), np.float32),
        np.ones((maps.HEATS.stop, *grid), np.float32),
        np.zeros((4, *grid), np.float32),
        np.zeros(grid, np.int64),
        np.zeros(grid, np.float32),
    )
    for written in scene.written:
        _paint(targets, written, scene.turns, _visible(written, height, width))
    if not scene.marks_known:
        targets.counted[maps.MARK_HEAT] = 0
    if not scene.turns:
        return targets
    return Targets(*(np.rot90(part, scene.turns, (-2, -1)) for part in targets))  # type: ignore[arg-type]


def _visible(written: Written, height: int, width: int) -> float:
    left, top, right, bottom = written.box
    across, down = min(right, width) - max(left, 0), min(bottom, height) - max(top, 0)
    return max(0, across) * max(0, down) / max((right - left) * (bottom - top), 1e-6)


def _paint(targets: Targets, written: Written, turns: int, visible: float) -> None:
    symbol, (left, top, right, bottom), (x, y), size = written
    if visible < 0.55 or size > 1.3 * HIGHEST:
        return
    covered = _cells(top, bottom), _cells(left, right)
    if size < 1.25 * LOWEST:
        if size < LOWEST and symbol not in tuple(maps.MARKS):
            targets.heats[maps.SMALL_HEAT][covered] = 1
        else:
            targets.counted[maps.SMALL_HEAT][covered] = 0
    if not symbol or size < 0.75 * LOWEST:
        return
    channel = maps.TALL_HEAT if symbol in maps.TALL else maps.MARK_HEAT
    if turns == 2 or (turns and symbol == "-"):  # Turned, these may well look like upright digits.
        targets.counted[maps.TALL_HEAT][covered] = targets.counted[channel][covered] = 0
    if turns:
        if not symbol.isdigit():
            return
        channel = maps.TURNED_HEAT.start + turns - 1
    # A plateau one cell wide always holds a cell's centre, so a sure network can answer 1 there.
    # It is a little wider, and taller still, because a middle is never known to the pixel.
    fade_x, fade_y = max(2.0, 0.1 * (right - left)), max(2.5, 0.13 * (bottom - top))
    reach_x = STRIDE / 2 + max(0.6, 0.07 * (right - left)) + fade_x
    reach_y = STRIDE / 2 + max(0.8, 0.09 * (bottom - top)) + fade_y
    near = _cells(y - reach_y, y + reach_y), _cells(x - reach_x, x + reach_x)
    rows, columns = (
        (np.arange(count)[part] + 0.5) * STRIDE
        for count, part in zip(targets.named.shape, near, strict=True)
    )
    heat = np.outer(
        np.clip((reach_y - np.abs(rows - y)) / fade_y, 0, 1),
        np.clip((reach_x - np.abs(columns - x)) / fade_x, 0, 1),
    )
    if visible < 0.8 or not LOWEST <= size <= HIGHEST:
        targets.counted[channel][near] *= heat == 0
    else:
        np.maximum(targets.heats[channel][near], heat, out=targets.heats[channel][near])
    if turns or visible < 0.8:
        return
    owned = heat > targets.named[near]
    box = np.empty((4, *heat.shape), np.float32)
    box[0], box[1] = (
        ((left + right) / 2 - columns) / STRIDE,
        ((top + bottom) / 2 - rows[:, None]) / STRIDE,
    )
    box[2], box[3] = (math.log(max(side, 2) / STRIDE) for side in (right - left, bottom - top))
    np.copyto(targets.boxes[:, near[0], near[1]], box, where=owned)
    np.copyto(targets.names[near], maps.SYMBOLS.index(symbol), where=owned)
    np.copyto(targets.named[near], heat, where=owned, casting="same_kind")


def _cells(start: float, end: float) -> slice:
    return slice(max(0, int(start / STRIDE)), max(0, int(end / STRIDE) + 1))
