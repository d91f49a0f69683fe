"""A table's rows and columns, and the cells that are merged."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkdigit.documents.columns import DRAWN, NARROWEST, column_edges, spaced, undrawn
from inkdigit.documents.levels import levels_of, position_of, segments_of
from inkdigit.documents.regions import Area, bare_areas, ruled_areas
from inkdigit.documents.rules import Rule, gathered
from inkdigit.documents.survey import Survey
from inkdigit.documents.words import Word

NEXT_ROW = 3.2  # In heights. A heading or a total outside the rules is at most this far from them.
MISSING = 0.25  # A rule that runs along less of a cell's side than this is missing there.
SLIVER = 0.55  # Of the usual row. An empty row that is lower is the gap between two sections.


class Grid(NamedTuple):
    columns: list[Rule]  # The edges, outer ones included.
    rows: list[Rule]
    owners: NDArray[
        np.intp
    ]  # [rows, columns]: the flat index of the cell that each is merged into.

    @property
    def us(self) -> NDArray[Any]:
        return np.array([edge.position for edge in self.columns])

    @property
    def vs(self) -> NDArray[Any]:
        return np.array([edge.position for edge in self.rows])

    @property
    def area(self) -> Area:
        return Area(self.us[0], self.vs[0], self.us[-1], self.vs[-1])

    def boxes(self) -> NDArray[Any]:
        """[cells, 4], row by row. The first part of a merged cell covers all of it."""
        rows, columns = np.indices(self.owners.shape).reshape(2, -1)
        last_rows, last_columns = rows.copy(), columns.copy()
        np.maximum.at(last_rows, self.owners.ravel(), rows)
        np.maximum.at(last_columns, self.owners.ravel(), columns)
        sides = self.us[columns], self.vs[rows], self.us[last_columns + 1], self.vs[last_rows + 1]
        return np.stack(sides, 1)


def grids_on(page: Survey) -> list[Grid]:
    """From the top of the page."""
    areas = ruled_areas(page)
    free = [word for word in page.words if not any(area.holds(word) for area in areas)]
    grids = []
    for ruled in (True, False):
        for area in areas if ruled else list(bare_areas(free, page.height)):
            own = [word for word in (page.words if ruled else free) if area.holds(word)]
            free = [word for word in free if not area.holds(word)]
            grid = _grid(area, own, free, page)
            if grid.owners.size > 2 and len(grid.owners) > 1 - ruled and (own or not page.words):
                grids.append(grid)
                taken = grid.area
                free = [word for word in free if not taken.holds(word)]
            else:
                free += own
    # A lone list of numbers is a table only if the page has no better one.
    wide = [grid for grid in grids if len(grid.columns) > 2]
    return sorted(wide or grids, key=lambda grid: (grid.vs[0] // (4 * page.height), grid.us[0]))


def _grid(area: Area, words: list[Word], free: Sequence[Word], page: Survey) -> Grid:
    height = page.height
    near = [rule for rule in page.down if rule.start < area.bottom and rule.end > area.top]
    columns = column_edges(area, levels_of(words, height), gathered(near, height), height)
    for level in _outer_rows(area, free, [edge.position for edge in columns], height):
        area, words = area.around(level)._replace(left=area.left, right=area.right), words + level
    near = [rule for rule in page.across if rule.start < area.right and rule.end > area.left]
    rows = _row_edges(area, words, gathered(near, height), columns, height)
    shape = len(rows) - 1, len(columns) - 1
    grid = Grid(columns, rows, np.arange(shape[0] * shape[1]).reshape(shape))
    if grid.owners.size:
        _merge(grid, words)
    return grid


def _outer_rows(
    area: Area, free: Sequence[Word], us: Sequence[float], height: float
) -> Iterator[list[Word]]:
    """Headings above the table, and totals below it, that keep to its columns."""
    reach = 0 if area.ruled else 2 * height
    levels = levels_of(
        [word for word in free if word.right > us[0] - reach and word.left < us[-1] + reach], height
    )
    above = [level for level in levels[::-1] if position_of(level) < area.top]
    below = [level for level in levels if position_of(level) > area.bottom]
    for edge, outer in ((area.top, above), (area.bottom, below)):
        for level in outer:
            spans = [
                np.searchsorted(us[1:-1], (each[0].left + height, each[-1].right - height))
                for each in segments_of(level)
            ]
            fitting = {first for first, last in spans if last <= first}
            if abs(position_of(level) - edge) > NEXT_ROW * height or len(fitting) < max(
                min(2, len(us) - 1), 0.45 * (len(us) - 1), 0.6 * len(spans)
            ):
                break
            edge = position_of(level)
            yield level


def _row_edges(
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
    sliver = (
        SLIVER * float(np.median(np.diff([edge.position for edge in edges])))
        if len(edges) > 2
        else 0
    )
    rows = edges[:1]
    for top, bottom in itertools.pairwise(edges):
        own = words[slice(*at.searchsorted((top.position, bottom.position)))]
        levels = levels_of(own, height)
        if not is_grid or _are_rows(levels, us):
            rows += [
                undrawn((position_of(a) + position_of(b)) / 2)
                for a, b in itertools.pairwise(levels)
            ]
        is_closed = top.length > 0 and bottom.length > 0
        if own or (
            is_grid
            and bottom.position - top.position
            > min(sliver, 1.5 * height) * (1 if is_closed else 1.4)
        ):
            rows.append(bottom)
        elif len(rows) == 1:
            rows = [bottom]
    return rows


def _are_rows(levels: Sequence[Sequence[Word]], us: Sequence[float]) -> bool:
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
    return (
        sum(map(len, stacked)) > 1 + (len(us) > 4) * (len(levels) < 3) and sum(map(len, valued)) > 1
    )


def _merge(grid: Grid, words: Sequence[Word]) -> None:
    """Merge cells with no rule between them, if they share one heading or one number."""
    us, vs, owners = grid.us, grid.vs, grid.owners
    held: dict[tuple[int, int], list[Word]] = {}
    for word in sorted(words, key=lambda each: each.left):
        place = (
            int(vs[1:-1].searchsorted(word.level)),
            int(us[1:-1].searchsorted(word.centres.mean())),
        )
        held.setdefault(place, []).extend([word] * (not word.is_mark))
    for row, (top, bottom) in enumerate(itertools.pairwise(vs)):
        for span in _unruled_spans(grid.columns, top, bottom):
            own = [word for column in span for word in held.get((row, column), ())]
            if len(segments := segments_of(own)) == 1 and _is_shared(
                segments[0], us[span][1:], False
            ):
                owners[row, span] = owners[row, span[0]]
    for column, (left, right) in enumerate(itertools.pairwise(us)):
        for span in _unruled_spans(grid.rows, left, right):
            own = [word for row in span for word in held.get((row, column), ())]
            is_one = own and np.ptp([word.level for word in own]) < 1.2 * own[0].height * (
                len(own) - 0.5
            )
            if is_one and _is_shared(own, vs[span][1:], True):
                owners[np.isin(owners, owners[span, column])] = owners[span[0], column]


def _unruled_spans(edges: Sequence[Rule], start: float, end: float) -> Iterator[list[int]]:
    """Runs of cells that are parted elsewhere by rules, but not between `start` and `end`."""
    is_open = [edge.length > 0 and edge.share_of(start, end) < MISSING for edge in edges[1:-1]]
    for opened, run in itertools.groupby(range(len(is_open)), is_open.__getitem__):
        if opened:
            span = list(run)
            yield [*span, span[-1] + 1]


def _is_shared(words: Sequence[Word], edges: NDArray[Any], down: bool) -> bool:
    """A faint rule can be missed, so a number moves only if it stands right on an edge."""
    if not any(word.is_number for word in words):
        return True
    middle = words[0].level if down else words[0].centres.mean()
    return len(words) == 1 and bool(np.abs(edges - middle).min() < words[0].height / 5)
