"""Put symbols into lines and numbers, in reading order."""

import itertools
import math
from statistics import median

import numpy as np

from inkdigit.model.file import Floats
from inkdigit.reading.finder import Finds, nearest

Indices = list[int]  # Positions in a `Finds`.

NEIGHBOURS = 4
STEEPEST = math.radians(35)


def group(finds: Finds) -> list[list[Indices]]:
    """Lines from the top, each with runs of symbols from the left. Stray marks are left out."""
    tall = np.flatnonzero(finds.tall)
    if not len(tall):
        return []
    angle = _skew(finds.centres[tall], finds.heights[tall])
    cos, sin = math.cos(angle), math.sin(angle)
    places = finds.centres @ np.array([[cos, -sin], [sin, cos]], np.float32)  # Lines are now level.
    lines = _lines(places, finds.heights, tall)
    _add_marks(lines, places, finds, tall)
    return [_runs(sorted(line, key=lambda i: places[i, 0]), places, finds) for line in lines]


def _skew(centres: Floats, heights: Floats) -> float:
    """The usual direction from a digit to the next."""
    steps = centres[nearest(centres, centres, NEIGHBOURS + 1)] - centres[:, None]  # [N, K, 2]
    angles = np.arctan2(steps[..., 1], steps[..., 0])
    along = (
        (np.abs(angles) < STEEPEST) & (steps[..., 0] > 0) & (steps[..., 0] < 4 * heights[:, None])
    )
    if along.sum() < 3:
        return 0.0
    return float(median(angles[along].tolist()))


def _lines(places: Floats, heights: Floats, tall: np.ndarray) -> list[Indices]:
    """Sweep from the left. A digit joins the line whose recent digits are most nearly level."""
    lines: list[Indices] = []
    levels, sizes, ends = np.empty((3, len(tall)))
    for index in tall[np.argsort(places[tall, 0])].tolist():
        (x, y), height = places[index], heights[index]
        misfit = np.abs(levels[: len(lines)] - y) / np.maximum(sizes[: len(lines)], height)
        line = int(misfit.argmin()) if lines else 0
        # A hand drifts further across a wide gap.
        if lines and misfit[line] < 0.7 + min(0.4, 0.12 * max(0, (x - ends[line]) / height - 1)):
            ends[line] = x
            levels[line] += 0.6 * (y - levels[line])
            sizes[line] += 0.4 * (height - sizes[line])
            lines[line].append(index)
        else:
            levels[len(lines)], sizes[len(lines)], ends[len(lines)] = y, height, x
            lines.append([index])
    return sorted(lines, key=lambda line: float(places[line, 1].mean()))


def _add_marks(lines: list[Indices], places: Floats, finds: Finds, tall: np.ndarray) -> None:
    marks = np.flatnonzero(~finds.tall)
    if not len(marks):
        return
    line_of = {index: line for line in lines for index in line}
    heights = finds.heights
    # Marks sit low, so look for their digits from a little above them.
    raised = places[marks] - np.array([0, 0.25 * median(heights[tall].tolist())], np.float32)
    owners = tall[nearest(raised, places[tall], 1)[:, 0]]
    for mark, owner in zip(marks.tolist(), owners.tolist(), strict=True):
        across, down = (places[mark] - places[owner]) / heights[owner]
        if abs(across) < 1.6 and -0.6 < down < 1.1:
            line_of[owner].append(mark)


def _runs(line: Indices, places: Floats, finds: Finds) -> list[Indices]:
    """Split a line at gaps that are wide in themselves, or wide for this line."""
    boxes = finds.boxes[line]
    tall = finds.tall[line]
    height = median((boxes[tall, 3] - boxes[tall, 1]).tolist())
    # A narrow 1 takes up nearly as much of a line as any other digit.
    widths = np.maximum(boxes[:, 2] - boxes[:, 0], np.where(tall, 0.45, 0.3) * height)
    gaps = (np.diff(places[line, 0]) - (widths[1:] + widths[:-1]) / 2) / height
    usual = float(np.sort(gaps)[(len(gaps) - 1) // 2]) if len(gaps) > 1 else 0.2
    limit = min(1.3, max(0.5, usual + 0.4, 2.1 * usual))
    limits = np.where(tall[1:] & tall[:-1], limit, max(limit, 0.8))  # Points get more room.
    cuts = [0, *(np.flatnonzero(gaps > limits) + 1).tolist(), len(line)]
    return [line[start:end] for start, end in itertools.pairwise(cuts)]
