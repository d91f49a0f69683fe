"""Weigh what each part of a line may say, as numbers. Its words only matter for not being any."""

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkdigit.model.file import Floats
from inkdigit.reading.alphabet import DIGITS, FRACTIONS
from inkdigit.reading.ctc import Candidate, best_path, ranked
from inkdigit.reading.recogniser import Frames
from inkdigit.reading.spelling import AFFIXES, NEARBY, Spelled, numbers_in, with_points

NO_DIGIT = 0.08  # A word whose frames hold less probability of digits than this has none.
SURE_SPACE = 0.995  # Numbers with a less certain space between them are weighed together.
LETTER = "x"
# Frames are judged apart, so they put digits against letters far more often than writers do. Each
# such place makes a text this much less likely, unless the letters are a unit or the like.
MIXED, AGAINST_LETTERS = re.compile(r"[^\W\d½¼¾]+(?=\d)|(?<=\d)[^\W\d½¼¾]+"), 0.05

Values = tuple[str, ...]  # The texts of a phrase's numbers, with points for decimal commas.


class Placed(NamedTuple):
    spelled: Spelled
    frames: Frames
    places: list[int]  # The frame of each of its characters.


class Phrase(NamedTuple):
    """A word that may hold a number, or several that may be one."""

    left: float  # Across the page.
    right: float
    context: tuple[str, str]  # The text before and after it, with letters in place of digits.
    chances: dict[Values, float]
    placings: dict[Values, list[Placed]]

    @property
    def best(self) -> Values:
        return max(self.chances, key=self.chances.__getitem__)

    @property
    def chance_of_number(self) -> float:
        """The probability that it holds any number at all."""
        return 1 - self.chances.get((), 0) / max(sum(self.chances.values()), 1e-30)

    @property
    def chance_of_more(self) -> float:
        """The probability that it holds the best reading's numbers and another."""
        best = Counter(self.best)
        return sum(chance for values, chance in self.chances.items() if Counter(values) > best)

    def chance_of(self, position: int) -> float:
        """The probability that a number of the best reading is right, whatever the others are."""
        best = self.best
        return sum(
            chance
            for values, chance in self.chances.items()
            if values.count(best[position]) >= best.count(best[position])
        )


def phrases_of(frames: Frames) -> Iterator[Phrase]:
    probabilities, xs = frames.probabilities, frames.xs
    digits = probabilities @ _is_in(frames.alphabet, DIGITS + FRACTIONS)
    if digits.sum() < NO_DIGIT:
        return
    text, places = best_path(probabilities, frames.alphabet)
    spaces = probabilities[:, frames.alphabet.index(" ")]
    cuts = [place for character, place in zip(text, places, strict=True) if character == " "]
    spans: list[list[int]] = []
    for start, end in itertools.pairwise([-1, *cuts, len(probabilities)]):
        if digits[start + 1 : end].sum() < NO_DIGIT:
            continue
        unsure = 1 - np.prod(1 - spaces[max(0, start - 3) : start + 4]) < SURE_SPACE
        if spans and spans[-1][1] == start and unsure:
            spans[-1][1] = end
        else:
            spans.append([start + 1, end])
    wordy = re.sub(rf"[\d{FRACTIONS}]", LETTER, text)
    for start, end in spans:
        first, last = np.searchsorted(places, (start, end))
        context = wordy[:first][-NEARBY:], wordy[last:][:NEARBY]
        left, right = xs[start - 1] if start else -np.inf, xs[end] if end < len(xs) else np.inf
        yield weighed(frames, float(left), float(right), context)


class Spelling(NamedTuple):
    """A text that some frames may hold, with one `LETTER` for each run of letters."""

    candidate: Candidate
    chance: float
    letters: Floats  # [frames, characters]: the probabilities of the letters alone.
    alphabet: tuple[str, ...]

    def spelled_out(self) -> tuple[str, list[int]]:
        return _spelled_out(self.candidate, self.letters, self.alphabet)


def spellings(
    probabilities: Floats, alphabet: tuple[str, ...], mixed: float = AGAINST_LETTERS
) -> list[Spelling]:
    # All letters count as one, or their spellings would fill the beam.
    letters = probabilities * _is_letter(alphabet)
    merged = np.hstack([probabilities - letters, letters.sum(1, keepdims=True)])
    candidates = ranked(merged, (*alphabet, LETTER), run=LETTER)
    weights = [each.probability * mixed ** _mixings(each, letters, alphabet) for each in candidates]
    scale = sum(each.probability for each in candidates) / max(sum(weights), 1e-30)
    return [
        Spelling(candidate, weight * scale, letters, alphabet)
        for candidate, weight in zip(candidates, weights, strict=True)
    ]


def weighed(frames: Frames, left: float, right: float, context: tuple[str, str]) -> Phrase:
    """Read the frames between two places across the page."""
    xs, (before, after) = frames.xs, context
    start, end = int(xs.searchsorted(left, "right")), int(xs.searchsorted(right))
    chances: dict[Values, float] = defaultdict(float)
    placings: dict[Values, list[Placed]] = {}
    for spelling in spellings(frames.probabilities[start:end], frames.alphabet):
        brief = spelling.candidate.text
        # One space may lie across the phrase's first frame and the frame before it.
        skipped = brief.startswith(" ") and before.endswith(" ")
        found = numbers_in(before + brief[skipped:] + after)
        values = tuple(with_points(each.text) for each in found)
        chances[values] += spelling.chance
        if values not in placings:
            text, places = spelling.spelled_out() if values else ("", [])
            # A minus sign may belong to the context, which is further left.
            placings[values] = [
                Placed(
                    each,
                    frames,
                    [start + places[max(0, p - len(before)) + skipped] for p in each.places],
                )
                for each in numbers_in(before + text[skipped:] + after)
            ]
    return Phrase(left, right, context, dict(chances), placings)


def _mixings(candidate: Candidate, letters: Floats, alphabet: Sequence[str]) -> int:
    """In how many places it has digits against letters."""
    if not MIXED.search(candidate.text):
        return 0
    touching = MIXED.findall(_spelled_out(candidate, letters, alphabet)[0])
    return sum(word not in AFFIXES for word in touching)


def _spelled_out(
    candidate: Candidate, letters: Floats, alphabet: Sequence[str]
) -> tuple[str, list[int]]:
    """The candidate's text and frames, with the likeliest letters in place of each run of them."""
    text, places = "", []
    spans = itertools.pairwise((*candidate.frames, len(letters)))
    for character, (start, end) in zip(candidate.text, spans, strict=True):
        if character == LETTER:
            own = letters[max(0, start - 1) : end].copy()
            own[:, 0] = np.minimum(1 - own.sum(1), 0.99 * own.max())  # There is at least one.
            character = best_path(own, alphabet)[0] or character
        text += character
        places += [start] * len(character)
    return text, places


def averaged(phrases: Sequence[Phrase]) -> Phrase:
    """Several readings of the same phrase as one."""
    chances: dict[Values, float] = defaultdict(float)
    placings: dict[Values, list[Placed]] = {}
    for phrase in phrases:
        placings = phrase.placings | placings
        for values, chance in phrase.chances.items():
            chances[values] += chance / len(phrases)
    return phrases[0]._replace(chances=dict(chances), placings=placings)


@functools.cache
def _is_letter(alphabet: tuple[str, ...]) -> NDArray[np.float32]:
    return np.array([character.isalpha() for character in alphabet], np.float32)


@functools.cache
def _is_in(alphabet: tuple[str, ...], characters: str) -> NDArray[np.float32]:
    return np.array([character in set(characters) for character in alphabet], np.float32)
