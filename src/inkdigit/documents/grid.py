"""A table's rows and columns, and the cells that are merged."""

import itertools
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkdigit.documents.columns import column_edges
from inkdigit.documents.levels import levels_of, position_of, segments_of
from inkdigit.documents.regions import NOWHERE, TOUCHING, Area, bare_areas, ruled_areas
from inkdigit.documents.rows import row_edges
from inkdigit.documents.rules import Rule, gathered
from inkdigit.documents.survey import Survey
from inkdigit.documents.words import Word

NEXT_ROW = 3.2  # In heights. A heading or a total outside the rules is at most this far from them.
MISSING = 0.25  # A rule that runs along less of a cell's side than this is missing there.
REACHED = 0.45  # An empty outer column is the table's if the rules across cover this much of it.
ALONGSIDE = 0.75  # A share of their height.
WRAPPED = 0.7  # Of a row. The lines of one merged cell are closer together than this.
BLANK_CELLS = 11  # A ruled grid of more cells than this is a table even with no writing.
LOW = 0.7  # An empty outer row or column under this share of the usual one is the margin.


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

    def placed(self, words: Iterable[Word]) -> Iterator[tuple[tuple[int, int], Word]]:
        """The words within it, each with the row and column of its middle."""
        us, vs, area = self.us, self.vs, self.area
        for word in words:
            if area.holds(word) and not word.is_mark:
                middle = (word.left + word.right) / 2
                yield (bisect(vs, word.level) - 1, bisect(us, middle) - 1), word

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
    ruled = (_grid(area, [*filter(area.holds, page.words)], free, page) for area in areas)
    grids = _apart(ruled, [], page.words)
    taken = [grid.area for grid in grids]
    free = [word for word in page.words if not any(area.holds(word) for area in taken)]
    bare = (
        _grid(area, [*filter(area.holds, free)], free, page)
        for area in bare_areas(free, page.height)
    )
    grids = _apart((grid for grid in bare if _has_column_of_numbers(grid, free)), grids, free)
    grids = _with_halves_joined(grids, page)
    # A lone list of numbers is a table only if the page has no better one.
    wide = [grid for grid in grids if len(grid.columns) > 2]
    return sorted(wide or grids, key=lambda grid: (grid.vs[0] // (4 * page.height), grid.us[0]))


def _with_halves_joined(grids: list[Grid], page: Survey) -> list[Grid]:
    """Two that touch along most of their sides are one, parted by a fold or a missed rule."""
    for first, second in itertools.combinations(grids, 2):
        a, b = first.area, second.area
        gap, shared = (
            max(a.left, b.left) - min(a.right, b.right),
            min(a.bottom, b.bottom) - max(a.top, b.top),
        )
        whole = Area(
            min(a.left, b.left),
            min(a.top, b.top),
            max(a.right, b.right),
            max(a.bottom, b.bottom),
            True,
        )
        if gap < TOUCHING * page.height and shared > ALONGSIDE * (whole.bottom - whole.top):
            joined = _grid(whole, [*filter(whole.holds, page.words)], [], page)
            others = [grid for grid in grids if grid is not first and grid is not second]
            return _with_halves_joined([*others, joined], page)
    return grids


def _apart(candidates: Iterable[Grid], kept: list[Grid], words: Sequence[Word]) -> list[Grid]:
    """Add those that overlap no better one. The best has the most cells with writing in them."""
    filled = [
        (len({place for place, _ in grid.placed(words)}), grid)
        for grid in candidates
        if grid.owners.size > 2
    ]
    for count, grid in sorted(filled, key=lambda each: -each[0]):
        is_blank_form = not words or (grid.owners.size > BLANK_CELLS and not kept)
        if (count > 2 or is_blank_form) and not any(grid.area.overlaps(each.area) for each in kept):
            kept = [*kept, grid]
    return kept


def _has_column_of_numbers(grid: Grid, words: Sequence[Word]) -> bool:
    numbers = {place for place, word in grid.placed(words) if word.is_number}
    counts = Counter(column for _, column in numbers)
    return max(counts.values(), default=0) > max(1, len(grid.owners) / 3)


def _grid(area: Area, words: list[Word], free: Sequence[Word], page: Survey) -> Grid:
    height = page.height
    near = [rule for rule in page.down if rule.start < area.bottom and rule.end > area.top]
    down, levels = gathered(near, height), levels_of(words, height)
    if not area.ruled and len(levels) > 4:  # A title or a sum may have passed for a row.
        us = [edge.position for edge in column_edges(area, levels[1:-1], down, height)]
        levels = levels[
            not _fits(levels[0], us, False) : None if _fits(levels[-1], us, False) else -1
        ]
        words = [word for level in levels for word in level]
        area = NOWHERE.around([word for word in words if not word.is_mark] or words)
    columns = column_edges(area, levels, down, height)
    for level in _outer_rows(area, free, [edge.position for edge in columns], height):
        area, words = area.around(level)._replace(left=area.left, right=area.right), words + level
    near = [rule for rule in page.across if rule.start < area.right and rule.end > area.left]
    rows = row_edges(area, words, gathered(near, height), columns, height)
    solid = [word for word in words if not word.is_mark]
    columns = _trimmed(columns, rows, [word.centres.mean() for word in solid])
    rows = _trimmed(rows, columns, [word.level for word in solid])
    shape = len(rows) - 1, len(columns) - 1
    grid = Grid(columns, rows, np.arange(shape[0] * shape[1]).reshape(shape))
    if grid.owners.size:
        _merge(grid, solid)
    return grid


def _trimmed(edges: list[Rule], crossing: Sequence[Rule], written: Sequence[float]) -> list[Rule]:
    """Without the empty rows, or columns, at each end that the rules across them do not reach."""
    drawn = [rule for rule in crossing if rule.length]
    usual = np.median(np.diff([edge.position for edge in edges])) if len(edges) > 1 else 0

    def is_spare(start: Rule, end: Rule) -> bool:
        shares = [rule.share_of(start.position, end.position) for rule in drawn]
        is_empty = not any(start.position < each < end.position for each in written)
        is_margin = end.position - start.position < LOW * usual
        return is_empty and (is_margin or sum(shares) <= REACHED * len(shares))

    while len(edges) > 2 and is_spare(*edges[:2]):
        edges = edges[1:]
    while len(edges) > 2 and is_spare(*edges[-2:]):
        edges = edges[:-1]
    return edges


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
            if abs(position_of(level) - edge) > NEXT_ROW * height or not _fits(
                level, us, area.ruled
            ):
                break
            edge = position_of(level)
            yield level


def _fits(level: Sequence[Word], us: Sequence[float], ruled: bool) -> bool:
    """Whether it fills about half of the columns, and few of their edges pass through its words."""
    inner, filled, crossed = np.array(us[1:-1]), set(), set()
    for segment in segments_of(level):
        for word in segment:
            filled |= {
                *inner.searchsorted(word.centres if word.is_number else [word.centres.mean()])
            }
        # Numbers in narrow cells run together.
        if not (ruled and all(word.is_number for word in segment)):
            margin = segment[0].height / 2
            crossed |= {
                *range(*inner.searchsorted((segment[0].left + margin, segment[-1].right - margin)))
            }
    columns = len(us) - 1
    return len(filled) >= max(min(2, columns), 0.45 * columns) and len(crossed) <= max(
        columns < 6 and len(segments_of(level)) >= columns, 0.25 * len(inner)
    )


def _merge(grid: Grid, words: Sequence[Word]) -> None:
    """Merge cells with no rule between them, if they share one heading or one number."""
    us, vs, owners = grid.us, grid.vs, grid.owners
    held: dict[tuple[int, int], list[Word]] = {}
    for place, word in grid.placed(sorted(words, key=lambda each: each.left)):
        held.setdefault(place, []).append(word)
    for row, (top, bottom) in enumerate(itertools.pairwise(vs)):
        for span in _unruled_spans(grid.columns, top, bottom):
            own = [word for column in span for word in held.get((row, column), ())]
            if len(segments := segments_of(own)) == 1 and _is_shared(
                segments[0], us[span[0] : span[-1] + 2], False
            ):
                owners[row, span] = owners[row, span[0]]
    for column, (left, right) in enumerate(itertools.pairwise(us)):
        for span in _unruled_spans(grid.rows, left, right):
            own = [word for row in span for word in held.get((row, column), ())]
            gaps = np.diff(sorted(word.level for word in own))
            is_one = own and gaps.max(initial=0) < WRAPPED * np.diff(vs)[span].min()
            if is_one and _is_shared(own, vs[span[0] : span[-1] + 2], True):
                owners[np.isin(owners, owners[span, column])] = owners[span[0], column]


def _unruled_spans(edges: Sequence[Rule], start: float, end: float) -> Iterator[list[int]]:
    """Runs of cells that are parted elsewhere by rules, but not between `start` and `end`."""
    start, end = np.interp((0.25, 0.75), (0, 1), (start, end))  # Traced rules overshoot their ends.
    is_open = [edge.length > 0 and edge.share_of(start, end) < MISSING for edge in edges[1:-1]]
    for opened, run in itertools.groupby(range(len(is_open)), is_open.__getitem__):
        if opened:
            span = list(run)
            yield [*span, span[-1] + 1]


def _is_shared(words: Sequence[Word], sides: NDArray[Any], down: bool) -> bool:
    """A faint rule can be missed, so a number moves only if it stands right on an edge."""
    if not any(word.is_number for word in words):
        return True
    edges, narrowest = sides[1:-1], np.diff(sides).min()
    middle = words[0].level if down else words[0].centres.mean()
    if len(words) > 1 or (not down and words[0].right - words[0].left > narrowest):
        return False
    return bool(np.abs(edges - middle).min() < words[0].height / 5)
