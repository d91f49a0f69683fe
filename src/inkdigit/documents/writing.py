"""What a cell's writing may say, with the chance of each reading."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from inkdigit.documents.contents import NOTHING, WORDS, Content, Parsed, parsed
from inkdigit.documents.words import DIGIT, counts_in
from inkdigit.model.file import Floats
from inkdigit.reading.ctc import best_path
from inkdigit.reading.phrases import spellings

CODES = 0.3  # A cell has a digit against a letter, as in B4, more often than prose does.
LEGIBLE = 0.5  # Words that are less likely than this to be spelled right are a guess.
PLAINLY_WORDS = 4  # With so many more letters than digits, no number is searched for.
UNLISTED = 0.5  # The prior of the spellings that the search left out.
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
        """The chances once something is known of the cell."""
        weights = {content: chance * prior(content) for content, chance in self.chances.items()}
        # An odd number is no sign that the cell is empty.
        nothing = weights.pop(NOTHING, 0)
        total = sum(weights.values()) + UNLISTED * max(0, 1 - sum(self.chances.values()))
        scale = (1 - nothing) / max(total, 1e-30)
        return {content: scale * weight for content, weight in weights.items()} | {NOTHING: nothing}


def likeliest(chances: Chances) -> Content:
    """Nothing only if that outweighs all else, since hard writing has many unlikely readings."""
    if chances.get(NOTHING, 0) > 0.5:
        return NOTHING
    return max(chances, key=lambda content: chances[content] * (content != NOTHING))


BLANK = Writing({NOTHING: 1.0}, {NOTHING: Parsed(NOTHING)}, "")


def together(lines: Sequence[Writing], sizes: Sequence[float]) -> Writing:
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


def weigh_frames(probabilities: Floats, alphabet: tuple[str, ...]) -> Writing:
    text, places = best_path(probabilities, alphabet)
    surest = probabilities[places].max(1, initial=0) / (1 - probabilities[places, 0])
    chances: Chances = defaultdict(float)
    details: dict[Content, Parsed] = {}
    digits, letters = counts_in(text)
    if letters - digits >= PLAINLY_WORDS:
        return Writing({WORDS: 1.0}, {WORDS: Parsed(WORDS)}, text.strip(), float(surest.prod()))
    for spelling in sorted(
        spellings(probabilities, alphabet, CODES), key=lambda each: -each.chance
    ):
        brief = spelling.candidate.text
        detail = parsed(
            spelling.spelled_out()[0] if DIGIT.search(brief) and not brief.isdecimal() else brief
        )
        chances[detail.content] += spelling.chance
        details.setdefault(detail.content, detail)
    return Writing(dict(chances), details, text.strip(), float(surest.prod()))


def averaged(readings: Sequence[Writing]) -> Writing:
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
