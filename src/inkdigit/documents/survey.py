"""Survey a page for tables: its words and its rules, all in flat coordinates."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkdigit.documents.mesh import Mesh, Pairs, fit_mesh
from inkdigit.documents.rules import Rule, straightened, traced
from inkdigit.documents.words import Word, words_on
from inkdigit.reading.detector import Look, look
from inkdigit.reading.layout import CLOSEST, Layout
from inkdigit.reading.maps import STRIDE
from inkdigit.reading.pipeline import Pipeline

RULES_SEEN_AT = 10, 14, 24  # Rules show best beside writing of these heights: least, best, most.
MOST_PIXELS = 6_000_000  # In the look for rules.
LINES_A_PAGE = 60  # This gives the scale of a page that has no writing.
# What two points' being in line counts for: on a rule, on a line of writing, or in two words.
RULE_WEIGHT, LINE_WEIGHT, NEIGHBOUR_WEIGHT = 1.0, 0.1, 0.06
FARTHEST_BESIDE, FARTHEST_BELOW = 14, 4.5  # In heights, from a word to its neighbour.


class Survey(NamedTuple):
    height: float  # Of the usual number.
    mesh: Mesh
    words: list[Word]
    across: list[Rule]
    down: list[Rule]


def survey(pipeline: Pipeline, layout: Layout) -> Survey:
    page = layout.page
    words = words_on(pipeline, layout)
    height = usual_height(words) or max(page.width, page.height) / LINES_A_PAGE
    seen = _look_for_rules(pipeline, layout, height)
    across, down = (traced(seen, way, height) for way in (False, True))
    step = max(1, round(2 * height * seen.scale / STRIDE))
    level, upright = ([Pairs.along(c, step, RULE_WEIGHT) for c in each] for each in (across, down))
    long = (piece for piece in layout.pieces if piece.length > 4 * piece.height)
    level += [Pairs.along(piece.middle, 2 * step, LINE_WEIGHT) for piece in long]
    beside, below = _neighbours([word for word in words if not word.is_mark], height, layout.skew)
    size = page.width, page.height
    mesh = fit_mesh(size, height, layout.skew, [*level, beside], [*upright, below])
    return Survey(
        height,
        mesh,
        [word.flattened(mesh) for word in words],
        straightened(across, False, mesh),
        straightened(down, True, mesh),
    )


def usual_height(words: Sequence[Word]) -> float:
    """Of the numbers, if there are a few, or else of all the words. 0 if there are none."""
    numbers = [word.height for word in words if word.is_number]
    heights = numbers if len(numbers) > 2 else [word.height for word in words]
    return float(np.median(heights)) if heights else 0.0


def _look_for_rules(pipeline: Pipeline, layout: Layout, height: float) -> Look:
    page, (least, best, most) = layout.page, RULES_SEEN_AT
    for seen in layout.looks:
        extent = seen.cell * seen.rules.shape[:0:-1]
        if least < height * seen.scale < most and (extent > 0.98 * np.array(page.whole[2:])).all():
            return seen
    affordable = math.sqrt(MOST_PIXELS / (page.width * page.height))
    return look(pipeline.detector, page, page.whole, min(best / height, affordable, CLOSEST))


def _neighbours(words: Sequence[Word], height: float, skew: float) -> tuple[Pairs, Pairs]:
    """Each word with the next in its row, and with the next in its column."""
    cos, sin = math.cos(skew), math.sin(skew)
    ends = np.array([(word.sides[0, 0], word.sides[-1, 1]) for word in words]).reshape(-1, 2, 2)
    centres = ends.mean(1)
    x, y = (centres @ np.array([[cos, -sin], [sin, cos]]) / height).T
    widths = (ends[:, 1, 0] - ends[:, 0, 0]) / height
    order, beside, below = np.argsort(y), [], []
    firsts, lasts = (y[order].searchsorted(y + reach) for reach in (-1, FARTHEST_BELOW))
    for index, (first, last) in enumerate(zip(firsts, lasts, strict=True)):
        near = order[first:last]
        dx, dy = x[near] - x[index], y[near] - y[index]
        in_row = (dx > 0) & (dx < FARTHEST_BESIDE) & (np.abs(dy) < 0.5 + 0.03 * dx)
        # However two words of one width are aligned, their centres are too.
        in_column = (dy > 0.8) & (np.abs(dx) < 0.8) & (np.abs(widths[near] - widths[index]) < 0.6)
        beside += [(index, near[in_row][dx[in_row].argmin()])] if in_row.any() else []
        below += [(index, near[in_column][0])] if in_column.any() else []
    first_pairs, second_pairs = (
        Pairs(centres[np.array(each, int).reshape(-1, 2)], np.full(len(each), NEIGHBOUR_WEIGHT))
        for each in (beside, below)
    )
    return first_pairs, second_pairs
