"""Find the parts of a page that are tables: ruled ones first, and then bare columns."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from inkdigit.documents.levels import levels_of, position_of, segments_of
from inkdigit.documents.rules import IN_LINE, Rule, gathered
from inkdigit.documents.survey import Survey
from inkdigit.documents.words import Word

# All these are in writing heights.
BROKEN_DOWN, BROKEN_ACROSS = 3.0, 1.2  # Shading, a heading or a blot may hide this much of a rule.
SHORTEST_DOWN = 2.2
WIDEST_COLUMN = 25
TOUCHING = 0.7
LABELS_WITHIN = 4  # Row labels that are outside the rules end this near them.
BLANK_LINES = 5.5  # So much bare paper ends a table that has no rules.
LONGEST_VALUE = 9  # A wider run of words is a sentence.

OVERLAP = 0.1  # A share of the smaller table.


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    ruled: bool = False

    def holds(self, word: Word) -> bool:
        return (
            self.left < (word.left + word.right) / 2 < self.right
            and self.top < word.level < self.bottom
        )

    def overlaps(self, other: "Area") -> bool:
        """By more than neighbours do whose outer cells were drawn generously."""
        shares = [
            (min(self[side + 2], other[side + 2]) - max(self[side], other[side]))
            / min(self[side + 2] - self[side], other[side + 2] - other[side])
            for side in (0, 1)
        ]
        return min(shares) > 0 and shares[0] * shares[1] > OVERLAP

    def around(self, words: Sequence[Word]) -> "Area":
        """Enlarged to hold these words too."""
        return self._replace(
            left=min(self.left, *(word.left - word.height / 2 for word in words)),
            top=min(self.top, *(word.level - 0.8 * word.height for word in words)),
            right=max(self.right, *(word.right + word.height / 2 for word in words)),
            bottom=max(self.bottom, *(word.level + 0.8 * word.height for word in words)),
        )


NOWHERE = Area(np.inf, np.inf, -np.inf, -np.inf)


def ruled_areas(page: Survey) -> list[Area]:
    height = page.height
    across = gathered(page.across, height, BROKEN_ACROSS)
    down = [
        rule
        for rule in gathered(page.down, height, BROKEN_DOWN)
        if rule.end - rule.start > SHORTEST_DOWN * height
    ]
    families = [each for each in _families(down, across, height) if len(each) > 2]
    merged: list[list[Rule]] = []
    for family in sorted(families, key=lambda each: -sum(rule.end - rule.start for rule in each)):
        if host := next((each for each in merged if _continues(each, family, height)), None):
            host += family
        else:
            merged.append(family)
    areas = [_bounds(family) for family in merged]
    free = [word for word in page.words if not any(area.holds(word) for area in areas)]
    return [_with_open_columns(area, across, free, height) for area in areas]


def _families(down: Sequence[Rule], across: Sequence[Rule], height: float) -> list[list[Rule]]:
    """Upright rules that stand side by side, with rules across that join them, if they have any."""
    reach = TOUCHING * height
    crossing = [
        {
            index
            for index, other in enumerate(across)
            if rule.start - reach < other.position < rule.end + reach
            and other.start - reach < rule.position < other.end + reach
        }
        for rule in down
    ]
    families: list[list[int]] = []
    for index, rule in enumerate(down):
        for family in sorted(families, key=lambda each: -each[-1]):
            last, theirs = down[family[-1]], crossing[family[-1]]
            shared = min(rule.end, last.end) - max(rule.start, last.start)
            alike = shared > 0.45 * max(rule.end - rule.start, last.end - last.start)
            are_bare = (
                len(theirs | crossing[index]) < 2
                and rule.position - last.position < WIDEST_COLUMN * height
            )
            if alike and (theirs & crossing[index] or are_bare):
                family.append(index)
                break
        else:
            families.append([index])
    return [[down[index] for index in family] for family in families]


def _bounds(family: Sequence[Rule]) -> Area:
    """One rule that overshoots does not enlarge the table."""
    positions, starts, ends = (
        sorted(each) for each in zip(*((r.position, r.start, r.end) for r in family), strict=True)
    )
    return Area(positions[0], starts[1], positions[-1], ends[-2], ruled=True)


def _continues(host: Sequence[Rule], other: Sequence[Rule], height: float) -> bool:
    """Whether the other lies within it, or carries its columns on after a short break."""
    a, b = _bounds(host), _bounds(other)
    beside, above = (
        min(a.right, b.right) - max(a.left, b.left),
        min(a.bottom, b.bottom) - max(a.top, b.top),
    )
    if beside > height and above > height:
        return True
    in_line = sum(any(abs(x.position - y.position) < IN_LINE * height for x in host) for y in other)
    return (
        above > -BROKEN_DOWN * height
        and beside > 0
        and in_line > 0.7 * max(len(other), len(host) / 2)
    )


def _with_open_columns(
    area: Area, across: Sequence[Rule], free: Sequence[Word], height: float
) -> Area:
    """Add a first or last column that has no rule on its outer side."""
    own = [
        rule
        for rule in across
        if area.top < rule.position < area.bottom and rule.share_of(area.left, area.right) > 0.5
    ]
    start, end = np.median([(rule.start, rule.end) for rule in own] or [(area.left, area.right)], 0)
    beside = [word for word in free if area.top < word.level < area.bottom and not word.is_mark]
    rows = max(len(own), len(levels_of(beside, height)))
    reach = LABELS_WITHIN * height
    for ruled, near in (
        (
            [word for word in beside if start < word.right < area.left + reach],
            [word for word in beside if area.left - reach < word.right < area.left + reach],
        ),
        (
            [word for word in beside if area.right - reach < word.left < end],
            [word for word in beside if area.right - reach < word.left < area.right + reach],
        ),
    ):
        words = near if len(near) > max(2, rows / 2) else []
        if words := words + ruled * (len(ruled) > 1 or any(word.is_number for word in ruled)):
            area = area.around(words)._replace(top=area.top, bottom=area.bottom)
    return area


def bare_areas(words: Sequence[Word], height: float) -> Iterator[Area]:
    """Runs of levels that have numbers in them, and no sentence."""
    levels = [level for level in levels_of(words, height) if segments_of(level)]
    rows = [level for level in levels if _has_values(level, height)]
    pitch = float(np.median(np.diff([position_of(row) for row in rows]))) if len(rows) > 2 else 0
    runs: list[list[list[Word]]] = [[]]
    for before, level in itertools.pairwise([levels[0], *levels] if levels else []):
        is_sentence = len(segments_of(level)) == 1 and not _has_values(level, height)
        if position_of(level) - position_of(before) > max(BLANK_LINES * height, 2.5 * pitch) or (
            is_sentence and _is_long(segments_of(level)[0], height)
        ):
            runs.append([])
        if _has_values(level, height):
            runs[-1].append(level)
    for run in runs:
        spread = [level for level in run if len(segments_of(level)) > 1]
        if len(spread) > 1 or len(run) > 2:
            yield NOWHERE.around([word for level in run for word in level if not word.is_mark])


def _has_values(level: Sequence[Word], height: float) -> bool:
    """Whether some number stands apart, or with no more than a unit."""
    return any(
        2 * sum(word.is_number for word in segment) >= len(segment)
        and (all(word.is_number for word in segment) or not _is_long(segment, height))
        for segment in segments_of(level)
    ) or (
        len(level) < 4
        and level[-1].is_number
        and not level[0].is_number
        and level[-1].left - level[-2].right > height / 2
    )


def _is_long(segment: Sequence[Word], height: float) -> bool:
    return segment[-1].right - segment[0].left > LONGEST_VALUE * height
