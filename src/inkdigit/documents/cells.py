"""Weigh what the writing in one cell may say."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inkdigit.documents.contents import NOTHING, WORDS, Content, Parsed, parsed
from inkdigit.documents.levels import levels_of
from inkdigit.documents.probing import line_in
from inkdigit.documents.sharing import STRAYING_DIGIT
from inkdigit.documents.words import Word
from inkdigit.model.file import Floats
from inkdigit.reading.ctc import best_path
from inkdigit.reading.detector import FRINGE
from inkdigit.reading.layout import Layout
from inkdigit.reading.lines import TextLine
from inkdigit.reading.page import Points
from inkdigit.reading.phrases import spellings
from inkdigit.reading.pipeline import REREADINGS, Pipeline
from inkdigit.reading.recogniser import Frames

ROOM = 0.75  # In heights. A point or a sign lies within this of the writing that was read.
NO_NUMBER = 0.05  # Writing that is less likely than this to be a number is not read again.
SETTLED = 0.8  # Below this chance, the ink is examined for a better outline of the writing.
SHOW_THROUGH = 0.4  # Of the usual contrast.
CODES = 0.3  # A cell has a digit against a letter, as in B4, more often than prose does.
SURE_WRITING = 0.6  # A score. In a cell, even a weak line is likely to be writing.
UNLISTED = 0.5  # The prior of the spellings that the search left out.
PRINTED = 0.0  # A logit.
SPECK = 0.55  # Of the cell's tallest writing. A lower line is a note, or a stray stroke.

Chances = dict[Content, float]
Prior = Callable[[Content], float]


class Writing(NamedTuple):
    chances: Chances
    details: dict[Content, Parsed]  # From the likeliest spelling of each.
    transcript: str  # Letters and all.
    legibility: float = 1.0  # About the chance that the transcript is right.
    is_printed: bool = False
    doubt: str = ""  # Why a person should look, whatever it says.

    @property
    def best(self) -> Content:
        return likeliest(self.chances)

    @property
    def chance(self) -> float:
        return self.chances[self.best]

    @property
    def chance_of_number(self) -> float:
        return sum(chance for content, chance in self.chances.items() if content.text)

    def given(self, prior: Prior) -> Chances:
        """The chances once something is known of the cell. What the search left out stays likely."""
        weights = {content: chance * prior(content) for content, chance in self.chances.items()}
        # An odd number is no sign that the cell is empty.
        nothing = weights.pop(NOTHING, 0)
        total = sum(weights.values()) + UNLISTED * max(0, 1 - sum(self.chances.values()))
        scale = (1 - nothing) / max(total, 1e-30)
        return {content: scale * weight for content, weight in weights.items()} | {NOTHING: nothing}


def likeliest(chances: Chances) -> Content:
    """Nothing only if that is likelier than all else together, for illegible writing is spread thin."""
    if chances.get(NOTHING, 0) > 0.5:
        return NOTHING
    return max(chances, key=lambda content: chances[content] * (content != NOTHING))


BLANK = Writing({NOTHING: 1.0}, {NOTHING: Parsed(NOTHING)}, "")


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
        return CellReader(pipeline, layout, SHOW_THROUGH * float(np.median(contrasts or [0.4])))

    def weigh(self, share: Share) -> Writing:
        tallest = max((word.height for word in share.words), default=0)
        levels = levels_of(share.words, tallest) if len(share.words) > 1 else [share.words]
        lines = [self._weigh_line(share._replace(words=level)) for level in levels if level]
        if len(lines) > 1:
            return _together(lines, [max(w.height for w in each) / tallest for each in levels])
        writing = lines[0] if lines else BLANK
        if share.outline is None or (
            writing.chance > SETTLED
            and writing.best != NOTHING
            and (writing.best != WORDS or writing.legibility > 0.5)
        ):
            return writing
        line = line_in(self.layout.page, share.outline)
        if line is None or (lines and _is_like(line, _line_through(share))):
            return writing
        frames = self._frames(line)
        if frames.strip.contrast < self.faintest:
            return writing
        first = _weigh_frames(frames.probabilities, frames.alphabet)
        if lines and first.chance * first.legibility < writing.chance * writing.legibility:
            return writing
        printed = frames.printed @ (1 - frames.probabilities[:, 0]) > PRINTED
        found = self._read_again(first, line)._replace(is_printed=bool(printed))
        if not lines:
            return found
        return (
            _averaged([found, found, writing])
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
        writing = self._read_again(_weigh_frames(frames.probabilities[own], frames.alphabet), line)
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
            if is_clear or writing.chance_of_number < NO_NUMBER:
                break
            others = (self._frames(line, *view) for view in views)
            readings += [_weigh_frames(each.probabilities, each.alphabet) for each in others]
            writing = _averaged(readings)
        there = min(1.0, (line.score - FRINGE) / (SURE_WRITING - FRINGE)) ** 0.5
        chances = {content: there * chance for content, chance in writing.chances.items()}
        chances[NOTHING] = chances.get(NOTHING, 0) + 1 - there
        return writing._replace(chances=chances, details=BLANK.details | writing.details)


def _together(lines: Sequence[Writing], sizes: Sequence[float]) -> Writing:
    """A cell of several lines: wrapped words, or a number with a note or a correction."""
    transcript = " ".join(line.transcript for line in lines)
    numbers = [
        line for line, size in zip(lines, sizes, strict=True) if line.best.text and size > SPECK
    ]
    words = [line for line in lines if line.best == WORDS]
    main = max(numbers, key=lambda line: (not line.is_printed, line.chance), default=None)
    if main is None or (words and (main.is_printed or len(words) > 1 or main.chance < 0.4)):
        scrawls = [line for line in lines if line.best.kind == "scrawl"]
        legibility = math.prod(line.legibility for line in lines)
        return [*words, *scrawls, *lines][0]._replace(transcript=transcript, legibility=legibility)
    is_alone = all(line is main or line.best.kind in ("filler", "nothing") for line in lines)
    return main if is_alone else main._replace(doubt=f"It holds more: {transcript}.")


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


def _weigh_frames(probabilities: Floats, alphabet: tuple[str, ...]) -> Writing:
    chances: Chances = defaultdict(float)
    details: dict[Content, Parsed] = {}
    for spelling in sorted(
        spellings(probabilities, alphabet, CODES), key=lambda each: -each.chance
    ):
        brief = spelling.candidate.text
        has_digits = any(map(str.isnumeric, brief))
        detail = parsed(spelling.spelled_out()[0] if has_digits else brief)
        chances[detail.content] += spelling.chance
        details.setdefault(detail.content, detail)
    text, places = best_path(probabilities, alphabet)
    likeliest = probabilities[places].max(1, initial=0) / (1 - probabilities[places, 0])
    return Writing(dict(chances), details, text.strip(), float(likeliest.prod()))


def _averaged(readings: Sequence[Writing]) -> Writing:
    chances: Chances = defaultdict(float)
    for content, chance in itertools.chain.from_iterable(each.chances.items() for each in readings):
        chances[content] += chance / len(readings)
    details = {
        content: max(readings, key=lambda each: each.chances.get(content, -math.inf)).details[
            content
        ]
        for content in chances
    }
    return readings[0]._replace(chances=dict(chances), details=details)
