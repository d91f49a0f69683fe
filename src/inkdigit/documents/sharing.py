"""Share a page's words out among the boxes of its cells or fields."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkdigit.documents.words import Word
from inkdigit.reading.page import Points

Boxes = NDArray[Any]  # [N, 4]: left, top, right, bottom.

# In heights. A word's end may stray this far over an edge, and still belong with the rest of it.
STRAYING_DIGIT, STRAYING_LETTERS = 0.3, 2.0
OUTSIDE = 0.3  # In heights. Writing whose middle is further from every box belongs to none.
FITTING = 0.7  # A word that is narrower than this share of its box is never two boxes' words.
NO_BOX = -1


def corners_of(boxes: Boxes) -> Points:
    """[N, 4, 2], clockwise from the top left."""
    return boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def shared_out(boxes: Boxes, words: Sequence[Word]) -> list[list[Word]]:
    """The words of each box, from the left."""
    shares: list[list[Word]] = [[] for _ in boxes]
    order = np.argsort(boxes[:, 1])
    tops, tallest = boxes[order, 1], (boxes[:, 3] - boxes[:, 1]).max()
    for word in sorted(words, key=lambda each: each.left):
        reach = OUTSIDE * word.height
        near = order[slice(*tops.searchsorted((word.level - tallest - reach, word.level + reach)))]
        for owner, part in _parts(word, boxes[near]) if len(near) else ():
            shares[near[owner]].append(part)
    return shares


def _parts(word: Word, boxes: Boxes) -> Iterator[tuple[int, Word]]:
    """Two cells' numbers can run together, so a word is cut where an edge passes through it."""
    xs = np.append(word.centres, (word.left + word.right) / 2)[:, None]
    across = np.maximum(boxes[:, 0] - xs, xs - boxes[:, 2])
    down = np.maximum(boxes[:, 1] - word.level, word.level - boxes[:, 3])
    distances = np.maximum(across, down) / word.height  # [characters + 1, boxes], negative within.
    owners = np.where(distances.min(1) < OUTSIDE, distances.argmin(1), NO_BOX)
    owners, main = owners[:-1], owners[-1]
    if main != NO_BOX and (owners != main).any():
        solid = np.array([character.isalnum() for character in word.text])
        reach = STRAYING_DIGIT if word.is_number else STRAYING_LETTERS
        if word.right - word.left < FITTING * (boxes[main, 2] - boxes[main, 0]):
            reach = np.inf
        for side in (xs[:-1, 0] < boxes[main, 0], xs[:-1, 0] > boxes[main, 2]):
            # With no other box to take it, the end of a number is never left out.
            claimed = side & solid & ((owners != NO_BOX) | (not word.is_number))
            if distances[:-1, main][claimed].max(initial=0) < reach:
                owners[side] = main
    return ((owner, part) for owner, part in word.runs(owners.tolist()) if owner != NO_BOX)
