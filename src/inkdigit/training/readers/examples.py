"""Turn a user's picture and its text into strips to learn from."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from rapidfuzz.distance import Levenshtein

from inkdigit.pictures.ink import Grey
from inkdigit.reading.alphabet import ALPHABET, DIGITS, FRACTIONS, MARKS
from inkdigit.reading.ctc import best_path
from inkdigit.reading.lines import TextLine
from inkdigit.reading.maps import STRIDE, WRITING_HEIGHT
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.strip import MARGIN, cut
from inkdigit.reading.transcript import SURE_WRITING
from inkdigit.training.readers.scenes.inscription import Inscription
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.strips import SIZE_ERROR, relit, warped
from inkdigit.training.readers.scenes.surroundings import StripScene

ZOOM, ROWS = 1.3, 72  # Lines are kept larger and taller than a strip, to leave room for warping.
MOST_A_LINE = 30  # Numbers.
NOT_NUMBERS = "".join(each for each in ALPHABET if each not in DIGITS + FRACTIONS + MARKS + " ")


class Example(NamedTuple):
    picture: Grey
    line: Inscription  # Where the line is in the picture, and its text.
    untaught: str

    def strip(self, rng: Rng) -> StripScene:
        size = WRITING_HEIGHT * np.exp(rng.gauss(0, SIZE_ERROR))
        picture = warped(self.picture, self.line, size, rng, MARGIN, lean=0)
        return StripScene(
            relit(picture, rng) if rng.chance(0.7) else picture, self.line.text, None, self.untaught
        )


def examples_in(
    pipeline: Pipeline, picture: Image.Image, numbers: Sequence[str], with_marks: bool
) -> list[Example]:
    """One for each line. There are none if the numbers cannot be there."""
    layout = pipeline.upright(picture)[0].layout
    page, lines = layout.page, layout.lines
    if not lines and page.width > page.height:  # A crop that is nothing but its writing.
        ends = np.array([(0, page.height / 2), (page.width, page.height / 2)])
        lines = [TextLine(ends, 0.7 * page.height, 1.0, False)]
    seen = [pipeline.recogniser.frames(page, line, layout.skew) for line in lines]
    read = [best_path(frames.probabilities, frames.alphabet)[0] for frames in seen]
    shares = _shared_out(numbers, read, [line.score for line in lines])
    examples = []
    for line, frames, said, share in zip(lines, seen, read, shares, strict=False):
        text = " ".join(share)
        if 2 * len(text) > frames.strip.picture.shape[1] / STRIDE + 2:
            return []
        strip, size = cut(page, line, layout.skew, ZOOM, rows=ROWS).picture, ZOOM * WRITING_HEIGHT
        span = np.array([(MARGIN * size, strip.shape[1] - MARGIN * size)], np.float32)
        # A text leaves out words and signs, and their spaces and marks. Those are not taught.
        untaught = NOT_NUMBERS + MARKS * (not with_marks)
        if set(said) & set(NOT_NUMBERS):
            untaught += " " + "".join(mark for mark in MARKS if said.count(mark) > text.count(mark))
            text = "".join(character for character in text if character not in untaught)
        if text or line.score > SURE_WRITING / 2:
            examples.append(
                Example(strip, Inscription(strip, text, size, ROWS / 2, span), untaught)
            )
    return examples


def _shared_out(
    numbers: Sequence[str], read: Sequence[str], scores: Sequence[float]
) -> list[Sequence[str]]:
    """Give each line the run of numbers that is most like what was read in it."""
    digits = functools.partial(filter, str.isdecimal)
    best: dict[int, tuple[float, list[Sequence[str]]]] = {
        0: (0.0, [])
    }  # By how many are given out.
    for text, score in zip(read, scores, strict=True):
        own, following = "".join(digits(text)), dict[int, tuple[float, list[Sequence[str]]]]()
        for start, (cost, shares) in best.items():
            for end in range(start, min(len(numbers), start + MOST_A_LINE) + 1):
                share = numbers[start:end]
                # A tie goes to the line that is more surely writing.
                total = (
                    cost
                    + Levenshtein.distance(own, "".join(digits("".join(share))))
                    + (1 - score) * len(share)
                )
                if end not in following or total < following[end][0]:
                    following[end] = total, [*shares, share]
        best = following
    return best[len(numbers)][1] if len(numbers) in best else []
