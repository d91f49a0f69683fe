"""Divide a table into rows, by its rules and by the levels of its words."""

import itertools
from collections.abc import Sequence

import numpy as np

from inkdigit.documents.columns import DRAWN, NARROWEST, spaced, undrawn
from inkdigit.documents.levels import levels_of, position_of
from inkdigit.documents.regions import Area
from inkdigit.documents.rules import Rule
from inkdigit.documents.words import Word

DOUBLE = 1.65  # Of the usual row. A taller one may be two whose rule was missed.
SLIVER = 0.62  # Of the usual row. A lower one with next to nothing in it is no row.


def row_edges(
    area: Area, words: Sequence[Word], rules: Sequence[Rule], columns: Sequence[Rule], height: float
) -> list[Rule]:
    words = sorted(words, key=lambda word: word.level)
    at = np.array([word.level for word in words])
    solid = np.array([word.level for word in words if not word.is_mark])

    def is_ignored(rule: Rule) -> bool:
        """The writing runs over it, as it does over the lines of squared paper."""
        away = np.abs(solid - rule.position) / height
        return bool((away < 0.22).sum() > max(1, 0.5 * (away < 0.9).sum()))

    drawn = [
        rule
        for rule in rules
        if area.top - height < rule.position < area.bottom + height
        and rule.share_of(area.left, area.right) > DRAWN
        and not is_ignored(rule)
    ]
    edges = spaced(
        sorted([*drawn, undrawn(area.top), undrawn(area.bottom)]), 0.75 * NARROWEST * height
    )
    us = [edge.position for edge in columns[1:-1]]
    is_grid = sum(edge.length > 0 for edge in columns) > 1 and area.ruled
    usual = float(np.median(np.diff([edge.position for edge in edges]))) if len(edges) > 2 else 0
    lowest = min(SLIVER * usual, 1.5 * height)  # Of an empty row between two rules.
    rows = edges[:1]
    for top, bottom in itertools.pairwise(edges):
        own = words[slice(*at.searchsorted((top.position, bottom.position)))]
        levels, size = levels_of(own, height), bottom.position - top.position
        if not is_grid or _are_rows(levels, us, size > DOUBLE * usual):
            rows += [
                undrawn((position_of(a) + position_of(b)) / 2)
                for a, b in itertools.pairwise(levels)
            ]
        is_closed = top.length > 0 and bottom.length > 0
        if own or (is_grid and size > lowest * (1 if is_closed else 1.4)):
            rows.append(bottom)
        elif len(rows) == 1:
            rows = [bottom]
    return _without_slivers(rows, words) if len(rows) > 3 else rows


def _without_slivers(rows: list[Rule], words: Sequence[Word]) -> list[Rule]:
    """A note, a stray stroke or a double rule makes a low row with few numbers, or none."""
    levels = np.sort([word.level for word in words if word.is_number])
    vs = np.array([edge.position for edge in rows])
    counts, heights = np.diff(levels.searchsorted(vs)), np.diff(vs)
    if not counts.any():
        return rows
    usual, full = np.median(heights[counts > 0]), np.median(counts[counts > 0])
    dropped = set()
    for index in range(1, len(counts) - 1):
        is_sparse = counts[index] < full / 3 and counts[:index].any()
        if is_sparse and heights[index] < SLIVER * usual and index not in dropped:
            # It joins the row beyond its weaker edge, or else the lower of the two.
            above, below = ((rows[index + k].length, heights[index + 2 * k - 1]) for k in (0, 1))
            dropped.add(index + (below < above))
    return [edge for index, edge in enumerate(rows) if index not in dropped]


def _are_rows(levels: Sequence[Sequence[Word]], us: Sequence[float], is_tall: bool) -> bool:
    """Whether the levels between two rules are rows, and not wrapped words or a correction."""
    filled, valued = (
        [
            {
                int(np.searchsorted(us, word.centres.mean()))
                for word in level
                if word.is_number or (with_words and not word.is_mark)
            }
            for level in levels
        ]
        for with_words in (True, False)
    )
    stacked = [
        (a | b) & above & below
        for (a, b), (above, below) in zip(
            itertools.pairwise(valued), itertools.pairwise(filled), strict=True
        )
    ]
    # One value over another may be a correction, unless there is room for two rows.
    fewest = 1 if is_tall else 3 if len(us) > 4 and len(levels) < 3 else 2
    return sum(map(len, stacked)) >= fewest and sum(map(len, valued)) > 1
