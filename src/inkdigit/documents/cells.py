"""Read one cell, as often and in as many ways as its doubt calls for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inkdigit.documents.contents import NOTHING, WORDS
from inkdigit.documents.levels import levels_of
from inkdigit.documents.probing import line_in
from inkdigit.documents.sharing import STRAYING_DIGIT
from inkdigit.documents.words import Word
from inkdigit.documents.writing import BLANK, LEGIBLE, Writing, averaged, together, weigh_frames
from inkdigit.reading.detector import FRINGE
from inkdigit.reading.layout import Layout
from inkdigit.reading.lines import TextLine
from inkdigit.reading.page import Points
from inkdigit.reading.pipeline import REREADINGS, Pipeline
from inkdigit.reading.recogniser import Frames

ROOM = 0.75  # In heights. A point or a sign lies within this of the writing that was read.
NO_NUMBER = 0.05  # Writing that is less likely than this to be a number is not read again.
HOPELESS = 0.08  # Nor is writing whose best reading is less likely than this.
SETTLED = 0.8  # Below this chance, the ink is examined for a better outline of the writing.
FAINT = 0.4  # Of the usual contrast. Fainter ink that the detector passed over is show-through.
SURE_WRITING = 0.6  # A score. In a cell, even a weak line is likely to be writing.
PRINTED = 0.0  # A logit.


class Share(NamedTuple):
    """The words that belong to one cell."""

    words: Sequence[Word]
    outline: Points | None  # Its corners on the page, if all the ink within them is its own.
    limits: tuple[float, float]  # Across the page: where its neighbours' room begins.


@dataclass(frozen=True)
class CellReader:
    pipeline: Pipeline
    layout: Layout
    faintest: float  # Ink of less contrast may be on the paper's other side.

    @staticmethod
    def among(words: Sequence[Word], pipeline: Pipeline, layout: Layout) -> "CellReader":
        contrasts = [word.frames.strip.contrast for word in words[:: 1 + len(words) // 20]]
        return CellReader(pipeline, layout, FAINT * float(np.median(contrasts or [0.4])))

    def weigh(self, share: Share) -> Writing:
        tallest = max((word.height for word in share.words), default=0)
        levels = levels_of(share.words, tallest) if len(share.words) > 1 else [share.words]
        lines = [self._weigh_line(share._replace(words=level)) for level in levels if level]
        if len(lines) > 1:
            return together(lines, [max(w.height for w in each) / tallest for each in levels])
        writing = lines[0] if lines else BLANK
        if share.outline is None or (
            writing.chance > SETTLED
            and writing.best != NOTHING
            and (writing.best != WORDS or writing.legibility > LEGIBLE)
        ):
            return writing
        line = line_in(self.layout.page, share.outline)
        if line is None or (lines and _is_like(line, _line_through(share))):
            return writing
        frames = self._frames(line)
        if frames.strip.contrast < self.faintest:
            return writing
        first = weigh_frames(frames.probabilities, frames.alphabet)
        if lines and first.chance * first.legibility < writing.chance * writing.legibility:
            return writing
        printed = frames.printed @ (1 - frames.probabilities[:, 0]) > PRINTED
        found = self._read_again(first, line)._replace(is_printed=bool(printed))
        if not lines:
            return found
        return (
            averaged([found, found, writing])
            if found.best.text or not writing.best.text
            else writing
        )

    def _frames(self, line: TextLine, zoom: float = 1, stretch: float = 1) -> Frames:
        layout = self.layout
        return self.pipeline.recogniser.frames(layout.page, line, layout.skew, zoom, stretch)

    def _weigh_line(self, share: Share) -> Writing:
        words, line = share.words, _line_through(share)
        frames = words[0].frames
        if all(word.frames is frames for word in words):  # Its neighbours are useful context.
            start, end = frames.xs.searchsorted(line.limits)
            own = slice(min(start, words[0].places[0]), max(end, words[-1].places[-1] + 1))
        else:
            frames, own = self._frames(line), slice(None)
        writing = self._read_again(weigh_frames(frames.probabilities[own], frames.alphabet), line)
        printed = np.concatenate([word.frames.printed[word.places] for word in words]).mean()
        middles = np.concatenate(
            [word.spots[:, :, 0].mean(1) for word in words if word.is_number] or [[]]
        )
        beyond = np.maximum(share.limits[0] - middles, middles - share.limits[1]).max(initial=0)
        doubt = "It strays out of its cell." * bool(beyond > STRAYING_DIGIT * line.height)
        return writing._replace(is_printed=bool(printed > PRINTED), doubt=doubt)

    def _read_again(self, writing: Writing, line: TextLine) -> Writing:
        """Add other views of a doubtful number, and allow for the line's not being writing."""
        readings = [writing]
        for settled, views in REREADINGS.items():
            is_clear = writing.chance > settled and not writing.details[writing.best].spaced
            if is_clear or writing.chance_of_number < NO_NUMBER or writing.chance < HOPELESS:
                break
            others = (self._frames(line, *view) for view in views)
            readings += [weigh_frames(each.probabilities, each.alphabet) for each in others]
            writing = averaged(readings)
        there = min(1.0, (line.score - FRINGE) / (SURE_WRITING - FRINGE)) ** 0.5
        chances = {content: there * chance for content, chance in writing.chances.items()}
        chances[NOTHING] = chances.get(NOTHING, 0) + 1 - there
        return writing._replace(chances=chances, details=BLANK.details | writing.details)


def _is_like(line: TextLine, other: TextLine) -> bool:
    ends = np.abs(line.middle[[0, -1]] - other.middle[[0, -1]]) / line.height
    return bool(abs(math.log(line.height / other.height)) < 0.2 and (ends < (0.5, 0.2)).all())


def _line_through(share: Share) -> TextLine:
    """A line that holds these words and no others."""
    words = share.words
    lengths = [len(word.text) * (0.1 if word.is_mark else 1) for word in words]
    height = float(np.average([word.height for word in words], None, lengths))
    middle = np.concatenate([word.middle for word in words])
    middle = middle[np.argsort(middle[:, 0])]
    main = words[int(np.argmax(lengths))].line
    if any(word.line is not main for word in words):  # A point lies low, but its line does not.
        solid = np.concatenate(
            [word.middle for word in words if not word.is_mark or word.line is main]
        )
        middle[:, 1] = np.interp(middle[:, 0], *solid[np.argsort(solid[:, 0])].T)
    left, right = middle[[0, -1], 0]
    limits = (
        max(left - 2 * ROOM * height, min(share.limits[0], left - 0.1 * height)),
        min(right + 2 * ROOM * height, max(share.limits[1], right + 0.1 * height)),
    )
    return TextLine(middle, height, max(word.line.score for word in words), main.light_ink, limits)
