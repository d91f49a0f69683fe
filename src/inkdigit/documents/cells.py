"""Weigh what the writing in one cell may say."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from inkdigit.documents.contents import NOTHING, WORDS, Content, Parsed, parsed
from inkdigit.documents.levels import levels_of
from inkdigit.documents.words import Word
from inkdigit.model.file import Floats
from inkdigit.reading.ctc import best_path
from inkdigit.reading.detector import FRINGE
from inkdigit.reading.layout import Layout
from inkdigit.reading.lines import TextLine
from inkdigit.reading.phrases import spellings
from inkdigit.reading.pipeline import REREADINGS, Pipeline
from inkdigit.reading.transcript import SURE_WRITING

ROOM = 0.75  # In heights. A point or a sign lies within this of the writing that was read.
NO_NUMBER = 0.05  # Writing that is less likely than this to be a number is not read again.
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
        return max(self.chances, key=self.chances.__getitem__)

    @property
    def chance_of_number(self) -> float:
        return sum(chance for content, chance in self.chances.items() if content.text)

    def given(self, prior: Prior) -> Chances:
        """The chances once something is known of the cell. What the search left out stays likely."""
        weights = {content: chance * prior(content) for content, chance in self.chances.items()}
        total = sum(weights.values()) + max(0, 1 - sum(self.chances.values()))
        return {content: weight / total for content, weight in weights.items()}


BLANK = Writing({NOTHING: 1.0}, {NOTHING: Parsed(NOTHING)}, "")


class Share(NamedTuple):
    """The words that belong to one cell."""

    words: Sequence[Word]
    limits: tuple[float, float]  # Across the page: where its neighbours' room begins.


def weigh_cell(pipeline: Pipeline, layout: Layout, share: Share) -> Writing:
    if not share.words:
        return BLANK
    tallest = max(word.height for word in share.words)
    levels = levels_of(share.words, tallest) if len(share.words) > 1 else [share.words]
    lines = [_weigh_line(pipeline, layout, Share(level, share.limits)) for level in levels]
    if len(lines) == 1:
        return lines[0]
    transcript = " ".join(line.transcript for line in lines)
    large = [
        line
        for line, level in zip(lines, levels, strict=True)
        if max(word.height for word in level) > SPECK * tallest
    ]
    numbers = [line for line in large if line.best.text]
    if (
        not numbers
        or sum(line.best == WORDS for line in large) > len(numbers) - large[0].is_printed
    ):
        kinds = [WORDS, Content("scrawl")]
        main = next((line for kind in kinds for line in lines if line.best == kind), lines[0])
        legibility = math.prod(line.legibility for line in lines)
        return main._replace(transcript=transcript, legibility=legibility)
    main = max(numbers, key=lambda line: (not line.is_printed, line.chances[line.best]))
    others = [
        line for line in lines if line is not main and line.best.kind not in ("filler", "nothing")
    ]
    return main._replace(doubt=f"It holds more: {transcript}." if others else main.doubt)


def _weigh_line(pipeline: Pipeline, layout: Layout, share: Share) -> Writing:
    words, line = share.words, _line_through(share)
    first = words[0]
    if all(word.frames is first.frames for word in words):  # Its neighbours are useful context.
        xs = first.frames.xs
        start, end = xs.searchsorted(line.limits)
        views = [
            first.frames.probabilities[
                min(start, first.places[0]) : max(end, words[-1].places[-1] + 1)
            ]
        ]
    else:
        views = [pipeline.frames(layout, line).probabilities]
    there = min(1.0, (line.score - FRINGE) / (SURE_WRITING - FRINGE)) ** 0.5
    readings = [_weigh_frames(views[0], first.frames.alphabet)]
    writing = readings[0]
    for settled, others in REREADINGS.items():
        is_clear = (
            writing.chances[writing.best] > settled and not writing.details[writing.best].spaced
        )
        if is_clear or writing.chance_of_number < NO_NUMBER:
            break
        frames = (pipeline.frames(layout, line, *view) for view in others)
        readings += [_weigh_frames(each.probabilities, each.alphabet) for each in frames]
        writing = _averaged(readings)
    chances = {content: there * chance for content, chance in writing.chances.items()}
    chances[NOTHING] = chances.get(NOTHING, 0) + 1 - there
    printed = np.mean(np.concatenate([word.frames.printed[word.places] for word in words]))
    return writing._replace(
        chances=chances, details=BLANK.details | writing.details, is_printed=bool(printed > PRINTED)
    )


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
    for spelling in sorted(spellings(probabilities, alphabet), key=lambda each: -each.chance):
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
