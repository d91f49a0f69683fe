"""Divide a table into columns, by its rules and by the gutters between its words."""

import itertools
from bisect import bisect
from collections.abc import Iterator, Sequence

import numpy as np

from inkdigit.documents.levels import GUTTER
from inkdigit.documents.regions import Area
from inkdigit.documents.rules import Rule
from inkdigit.documents.words import Word

DRAWN = 0.3  # A rule that runs along this share of the table divides it.
IGNORED = 0.35  # A rule that the writing runs over on this share of the levels does not.
NARROWEST = 0.8  # In heights.
SLIVER, FADED = 1.6, 2.5  # In heights: the widest sliver, and the least that shows of a faded rule.
FADED_GAP = 1.3  # In heights, between the middles of the digits on its two sides.
LIKE_WIDTHS = 0.15  # Columns that differ by this share are meant to be equal.
SQUARES = 1.7  # In heights. Rules this close, around mostly empty columns, are squared paper.
CLEAR = 0.2  # A gutter has at most this share of the writing that the columns beside it have.
STRAY, WIDE_GUTTER = 0.125, 3  # Words in so few rows are a column only this many heights apart.
NUMBER_GUTTER = 0.55  # In heights. Between two columns of numbers, less than `GUTTER` will do.

Levels = Sequence[Sequence[Word]]


def column_edges(area: Area, levels: Levels, rules: Sequence[Rule], height: float) -> list[Rule]:
    """From the table's left side to its right. An edge that is not drawn has no length."""
    words = [word for level in levels for word in level if not word.is_mark]
    drawn = [
        rule
        for rule in rules
        if area.left - height < rule.position < area.right + height
        and rule.share_of(area.top, area.bottom) > DRAWN
    ]
    heeded = [rule for rule in drawn if _crossings(rule, words) < max(2, IGNORED * len(levels))]
    if _is_squared([rule.position for rule in drawn], words, height):
        heeded = []
    sides = [undrawn(area.left), undrawn(area.right)]
    edges = spaced(sorted([*heeded, *sides]), NARROWEST * height)
    edges = _without_slivers(edges, words, len(levels), height)
    if area.ruled and heeded:
        faded = [rule for rule in rules if rule not in drawn and rule.length > FADED * height]
        edges = _with_missed_rules(_with_faded_rules(edges, faded, levels, height), levels)
    # Where the rules are the table's own, a label and a number may share a cell.
    wary = area.ruled and len(heeded) > max(2, 0.85 * len(drawn))
    gutters = [
        undrawn(position)
        for left, right in itertools.pairwise(edge.position for edge in edges)
        for position in _gutters(
            [
                [w for w in level if left < (w.left + w.right) / 2 < right and not w.is_mark]
                for level in levels
            ],
            height,
            wary,
        )
    ]
    return _without_strays(sorted(edges + gutters), words, len(levels), height)


def _without_strays(
    edges: list[Rule], words: Sequence[Word], rows: int, height: float
) -> list[Rule]:
    """A few stray words close beside a column make no column of their own."""
    columns: list[list[Word]] = [[] for _ in edges[1:]]
    inner = [edge.position for edge in edges[1:-1]]
    for word in words if columns else ():
        columns[bisect(inner, word.centres.mean())].append(word)
    dropped = set()
    for index, own in enumerate(columns[1:-1], 1):
        before, after = columns[index - 1], columns[index + 1]
        if before and after and 0 < len(own) < STRAY * rows:
            gap, edge = min(
                (
                    min(word.left for word in own) - np.median([word.right for word in before]),
                    index,
                ),
                (
                    np.median([word.left for word in after]) - max(word.right for word in own),
                    index + 1,
                ),
            )
            dropped |= {edge} if gap < WIDE_GUTTER * height and not edges[edge].length else set()
    return [edge for index, edge in enumerate(edges) if index not in dropped]


def undrawn(position: float) -> Rule:
    return Rule(position, ((0, 0),))


def spaced(edges: Sequence[Rule], least: float) -> list[Rule]:
    """Of edges that are too close to hold anything, keep the one that is drawn furthest."""
    kept = [edges[0]]
    for edge in edges[1:]:
        if edge.position - kept[-1].position > least:
            kept.append(edge)
        elif edge.length > kept[-1].length:
            kept[-1] = edge
    return kept


def _without_slivers(
    edges: list[Rule], words: Sequence[Word], rows: int, height: float
) -> list[Rule]:
    """A bracket or a fold beside a rule makes a narrow column with next to nothing in it."""
    middles = np.sort([word.centres.mean() for word in words])
    usual = float(np.median(np.diff([edge.position for edge in edges]))) if len(edges) > 1 else 0
    kept = edges[:1]
    for edge in edges[1:]:
        last = kept[-1]
        count = np.ptp(middles.searchsorted((last.position, edge.position)))
        weaker, stronger = sorted((last, edge), key=lambda each: each.length)
        is_narrow = edge.position - last.position < min(SLIVER * height, usual / 2)
        if is_narrow and count <= rows / 4 and weaker.length < 0.9 * stronger.length:
            kept[-1] = stronger
        else:
            kept.append(edge)
    return kept


def _with_faded_rules(
    edges: list[Rule], faded: Sequence[Rule], levels: Levels, height: float
) -> list[Rule]:
    """A rule that shows only in part divides its column if most rows have digits on both sides."""
    for rule in faded:
        index = bisect(edges, rule)
        if 0 < index < len(edges):
            left, right = edges[index - 1].position, edges[index].position
            is_apart = min(rule.position - left, right - rule.position) > height
            if is_apart and _divides([left, rule.position, right], levels, FADED_GAP * height):
                edges = sorted([*edges, undrawn(rule.position)])
    return edges


def _with_missed_rules(edges: list[Rule], levels: Levels) -> list[Rule]:
    """Among like columns, divide one that is a multiple of them if its digits divide so too."""
    widths = np.diff([edge.position for edge in edges])
    alike = [np.abs(widths / width - 1) < LIKE_WIDTHS for width in widths]
    if not alike or (usual := max(alike, key=np.sum)).sum() < 3:
        return edges
    pitch, added = widths[usual].mean(), []
    for left, width in zip(edges, widths, strict=False):
        count = round(width / pitch)
        if count > 1 and abs(width / count / pitch - 1) < 1.5 * LIKE_WIDTHS:
            cuts = np.linspace(left.position, left.position + width, count + 1).tolist()
            added += [*map(undrawn, cuts[1:-1])] * _divides(cuts, levels, 0.5 * pitch)
    return sorted(edges + added)


def _divides(cuts: Sequence[float], levels: Levels, gap: float) -> bool:
    """Whether about half the rows have digits between all the cuts, a `gap` or more apart."""
    rows = divided = 0
    for level in levels:
        digits = np.sort(np.concatenate([[], *(word.centres for word in level if word.is_number)]))
        firsts = digits.searchsorted(cuts)
        is_lettered = any(
            len(word.text) > 3 and not word.is_number and word.left < cut < word.right
            for word in level
            for cut in cuts[1:-1]
        )
        rows += is_lettered or firsts[0] < firsts[-1]
        if np.diff(firsts).all() and not is_lettered:
            divided += (digits[firsts[1:-1]] - digits[firsts[1:-1] - 1]).min() > gap
    return bool(divided > max(1, 0.4 * rows))


def _crossings(rule: Rule, words: Sequence[Word]) -> int:
    """Two cells' numbers can pass for one, so a number counts only if the rule cuts a digit."""
    count = 0
    for word in words:
        margin = word.height / 2
        if word.left + margin < rule.position < word.right - margin and rule.share_of(
            word.level - margin, word.level + margin
        ):
            count += not word.is_number or np.abs(word.centres - rule.position).min() < margin / 3
    return count


def _is_squared(positions: Sequence[float], words: Sequence[Word], height: float) -> bool:
    if len(positions) < 5 or np.quantile(np.diff(positions), 0.3) > SQUARES * height:
        return False
    centres = np.concatenate([[], *(word.centres for word in words)])
    counts = np.histogram(centres, positions)[0]
    return bool((counts > 0.25 * counts.max()).mean() < 0.7) and len(words) > 2


def _gutters(levels: Levels, height: float, wary: bool) -> Iterator[float]:
    words = [word for level in levels for word in level]
    if len(words) < 3:
        return
    lefts, rights = np.array([(word.left, word.right) for word in words]).T
    xs = np.arange(lefts.min(), rights.max(), height / 8)
    coverage = np.sort(lefts).searchsorted(xs, "right") - np.sort(rights).searchsorted(xs)
    pairs = [pair for level in levels for pair in itertools.pairwise(level)]
    pending = [(0, len(xs))]
    while pending:
        start, end = pending.pop()
        own = coverage[start:end]
        if len(own) < 3:
            continue
        beside = np.minimum(np.maximum.accumulate(own), np.maximum.accumulate(own[::-1])[::-1])
        # Two words make a column, as do a heading and one value.
        depths = np.where(beside > min(1, len(levels) - 2), (own + 0.1) / (beside + 0.1), 1)
        if depths[first := int(depths.argmin())] > CLEAR:
            continue
        last = first + int((depths[first:] != depths[first]).argmax())
        position = float(xs[start + (first + last) // 2])
        pending += [(start, start + first), (start + last, end)]
        parted = [
            (a, b)
            for a, b in pairs
            if a.left < position < b.right and a.centres.mean() < position < b.centres.mean()
        ]
        if not parted:
            yield from [position] * (not wary and (last - first) / 8 > GUTTER)
            continue
        gap = np.median([(b.left - a.right) / max(a.height, b.height) for a, b in parted])
        numbers = np.mean([(a.is_number, b.is_number) for a, b in parted], 0) > 0.6
        if wary:
            is_gutter = numbers.all() and gap > GUTTER and len(parted) > max(2, len(levels) / 4)
        else:
            is_gutter = gap > (
                NUMBER_GUTTER if numbers.all() else 0.8 * GUTTER if numbers.any() else 1.3 * GUTTER
            )
        if is_gutter:
            yield position
