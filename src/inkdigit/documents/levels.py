"""Sort words into the levels at which they are written, and a level's words into phrases."""

import itertools
from collections.abc import Sequence

import numpy as np

from inkdigit.documents.words import Word

SPREAD = 0.3  # In heights. The words of one level stray about this far from it.
NEAREST = 0.85  # In heights. No two levels are closer.
# A level with under this share of the usual writing, and within this share of the usual distance
# from another, is a note or a correction squeezed in beside it.
WEAK, SQUEEZED = 0.4, 0.68
GUTTER = 1.0  # In heights. Words this far apart may be in two columns.


def levels_of(words: Sequence[Word], height: float) -> list[list[Word]]:
    """From the top, each from the left."""
    if not words:
        return []
    at = np.array([word.level for word in words]) / height
    weights = [
        min(1, word.height / height) ** 2 * (1 if word.is_number else 0.3 if word.is_mark else 0.6)
        for word in words
    ]
    bins = np.arange(at.min() - 2, at.max() + 2, SPREAD / 4)
    bell = np.exp(-0.5 * np.linspace(-3, 3, 25) ** 2)
    profile = np.convolve(np.histogram(at, bins, weights=weights)[0], bell, "same")
    tops = np.flatnonzero((profile[1:-1] > profile[:-2]) & (profile[1:-1] >= profile[2:])) + 1
    peaks: list[tuple[float, float]] = []  # Each with its strength, the strongest first.
    for top in tops[np.argsort(-profile[tops])]:
        if all(abs(bins[top] - other) > NEAREST for other, _ in peaks):
            peaks.append((bins[top], profile[top]))
    usual = float(np.quantile([strength for _, strength in peaks], 0.7))
    kept = [level for level, strength in peaks if strength > WEAK * usual]
    pitch = np.quantile(np.diff(sorted(kept)), 0.35) if len(kept) > 2 else 0
    for level, _ in peaks[len(kept) :]:
        if all(abs(level - other) > SQUEEZED * min(pitch, 3) for other in kept):
            kept.append(level)
    between = [(a + b) / 2 for a, b in itertools.pairwise(sorted(kept))]
    levels: list[list[Word]] = [[] for _ in kept]
    for word in sorted(words, key=lambda each: each.left):
        levels[np.searchsorted(between, word.level / height)].append(word)
    return [level for level in levels if level]


def position_of(level: Sequence[Word]) -> float:
    return float(np.median([word.level for word in level]))


def segments_of(level: Sequence[Word]) -> list[list[Word]]:
    """The runs of words that no gutter parts. Marks are left out."""
    segments: list[list[Word]] = []
    for word in (word for word in level if not word.is_mark):
        if segments and word.left - segments[-1][-1].right < GUTTER * word.height:
            segments[-1].append(word)
        else:
            segments.append([word])
    return segments
