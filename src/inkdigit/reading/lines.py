"""Lines of writing on a page, and how pieces of them join up."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from inkdigit.reading.page import Points

LONG = 2.5  # In heights. A shorter line says nothing of its own direction.
# Pieces are one line if they are within these: a gap in heights, and a ratio of heights.
WIDEST_GAP, UNLIKE_HEIGHTS = 2.2, 1.7
# A line's next piece is level with it to within this many heights, and more across a gap.
STEP, DRIFT, FARTHEST_STEP = 0.55, 0.15, 0.95
# Two outlines are one if they are this near, in heights, for this share of one's length.
SAME_LINE, MOSTLY = 0.55, 0.6
# A piece this short, and this near the middle of a surer line, is the tail of one of its letters.
TAIL_LENGTH, TAIL_REACH = 1.5, 0.95
LEGIBLE, RIVALS = 0.7, 4  # A high line must read this well beside the best of so many within it.

CLEARLY_LEGIBLE, ORPHAN = 0.8, 0.5  # The legibility and the score that earn a second chance.


class TextLine(NamedTuple):
    middle: Points  # [N, 2]: the curve along its middle, from the left.
    height: float  # Of its digits and capitals.
    score: float  # The probability that it is writing.
    light_ink: bool
    limits: tuple[float, float] = (-math.inf, math.inf)  # Ink beyond these xs is another cell's.

    @property
    def length(self) -> float:
        return float(self.middle[-1, 0] - self.middle[0, 0])

    def angle(self, usual: float) -> float:
        if self.length < LONG * self.height:
            return usual
        x, y = (self.middle - self.middle.mean(0)).T
        return math.atan2(x @ y, x @ x)


def skew_of(lines: Sequence[TextLine]) -> float:
    """The usual direction of the writing, in radians below the horizontal."""
    long = sorted(
        (line.angle(0), line.length) for line in lines if line.length > LONG * line.height
    )
    if not long:
        return 0.0
    angles, lengths = np.array(long).T
    return float(angles[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)])


def without_repeats(
    lines: Sequence[TextLine], legibility: Callable[[TextLine], float]
) -> list[TextLine]:
    """Keep one outline of each piece of writing. The more trusted lines come first.

    A line may lie within a much higher one, as the loop of a 9 does. Or the higher one may be no
    line at all, but a table seen from afar. How well each reads settles which.
    """
    lines = list(lines)
    if len(lines) < 2:
        return lines
    (left, start), (right, end) = (np.array([line.middle[i] for line in lines]).T for i in (0, -1))
    heights, scores = np.array([(line.height, line.score) for line in lines]).T
    kept = np.zeros(len(lines), bool)

    def overlaps(index: int, reach: float) -> Points:
        """The length that each line shares with this one, if they are within `reach` heights."""
        low, high = np.maximum(left, left[index]), np.minimum(right, right[index])
        levels = start + (end - start) * ((low + high) / 2 - left) / (right - left)
        own = np.interp((low + high) / 2, *lines[index].middle.T)
        near = np.abs(levels - own) < reach * np.maximum(heights, heights[index])
        return np.asarray(np.maximum(high - low, 0) * near)

    lengths, trust = right - left, np.sqrt(scores)  # In a conflict, reading counts for more.
    for index, height in enumerate(heights):
        alike = kept & (np.maximum(heights / height, height / heights) < UNLIKE_HEIGHTS)
        kept[index] = overlaps(index, SAME_LINE) @ alike < MOSTLY * lengths[index]
    for index in np.argsort(-heights):
        if not kept[index]:
            continue
        is_short = lengths < np.minimum(TAIL_LENGTH * heights, lengths[index] / 3)
        tails = is_short & (heights < UNLIKE_HEIGHTS * heights[index]) & (scores < scores[index])
        lower = heights * UNLIKE_HEIGHTS <= heights[index]
        shared = overlaps(index, SAME_LINE)
        within = kept & lower & (shared > MOSTLY * np.minimum(lengths, lengths[index]))
        if len(rivals := np.flatnonzero(within)[:RIVALS]):
            # A line's parts may read better than the whole, but a second outline of it may not.
            is_same = len(rivals) == 1 and shared[rivals[0]] > MOSTLY * lengths[index]
            merit = trust[index] * legibility(lines[index]) / (1 if is_same else LEGIBLE)
            if any(
                merit < trust[each] and merit < trust[each] * legibility(lines[each])
                for each in rivals
            ):
                # Its rivals may account for only one end of it, such as a stamp beside a number.
                rest = _before_or_after(lines[index], left[within].min(), right[within].max())
                kept[index] = rest is not None and legibility(rest) > CLEARLY_LEGIBLE
                lines[index] = rest or lines[index]
                continue
        kept &= ~(within | (tails & (overlaps(index, TAIL_REACH) > MOSTLY * lengths)))
    for index in np.flatnonzero(~kept & (scores > ORPHAN)).tolist():  # What beat it may be gone.
        kept[index] = not overlaps(index, TAIL_REACH) @ kept
    return [line for line, keep in zip(lines, kept, strict=True) if keep]


def _before_or_after(line: TextLine, start: float, end: float) -> TextLine | None:
    """Its longer part outside these places, if that could hold a character."""
    xs = line.middle[:, 0]
    middle = max(line.middle[xs < start], line.middle[xs > end], key=len)
    if len(middle) < 2 or np.ptp(middle[:, 0]) < line.height:
        return None
    limits = (-math.inf, start) if middle[0, 0] < start else (end, math.inf)
    return line._replace(middle=middle, limits=limits)


def joined(pieces: Sequence[TextLine], skew: float) -> list[TextLine]:
    """Join the pieces that the recogniser should see together."""
    return [_union(chain) for chain in _chains(pieces, skew, WIDEST_GAP, UNLIKE_HEIGHTS)]


def in_rows(lines: Sequence[TextLine], skew: float) -> list[list[TextLine]]:
    """Reading order: rows from the top, each with its lines from the left."""
    rows = _chains(lines, skew, math.inf, math.inf)
    down = np.array([-math.sin(skew), math.cos(skew)])
    return sorted(rows, key=lambda row: sum(line.middle.mean(0) @ down for line in row) / len(row))


def _chains(
    pieces: Sequence[TextLine], skew: float, widest: float, unlike: float
) -> list[list[TextLine]]:
    """Sweep from the left. A piece joins the chain whose end is nearest and most nearly level."""
    cos, sin = math.cos(skew), math.sin(skew)
    levelled = [piece.middle[[0, -1]] @ np.array([[cos, -sin], [sin, cos]]) for piece in pieces]
    chains: list[list[TextLine]] = []
    tails = np.empty((len(pieces), 3))  # The x, y and height at each chain's end.
    for index in sorted(range(len(pieces)), key=lambda each: levelled[each][0, 0]):
        piece, (first, last) = pieces[index], levelled[index]
        xs, ys, heights = tails[: len(chains)].T
        larger, smaller = np.maximum(heights, piece.height), np.minimum(heights, piece.height)
        gaps = (first[0] - xs) / larger
        steps = np.abs(np.interp(xs, (first[0], last[0]), (first[1], last[1])) - ys) / larger
        allowed = np.clip(STEP + DRIFT * gaps, STEP, FARTHEST_STEP)
        fits = (gaps < widest) & (steps < allowed) & (larger < unlike * smaller)
        if fits.any():
            best = int(np.where(fits, steps + 0.05 * np.abs(gaps), np.inf).argmin())
            chains[best].append(piece)
            if last[0] > xs[best]:
                tails[best] = *last, piece.height
        else:
            tails[len(chains)] = *last, piece.height
            chains.append([piece])
    return chains


def _union(pieces: Sequence[TextLine]) -> TextLine:
    if len(pieces) == 1:
        return pieces[0]
    points = np.empty((0, 2))
    # Where two overlap, the surer leads.
    for piece in sorted(pieces, key=lambda each: -each.score):
        xs = piece.middle[:, 0]
        apart = np.abs(xs[:, None] - points[:, 0]).min(1, initial=np.inf) > piece.height / 3
        points = np.concatenate([points, piece.middle[apart]])
    weights = np.array([piece.length * piece.score**2 for piece in pieces])
    height, light = np.average([(piece.height, piece.light_ink) for piece in pieces], 0, weights)
    score = max(piece.score for piece in pieces)
    return TextLine(points[np.argsort(points[:, 0])], float(height), score, bool(light > 0.5))
