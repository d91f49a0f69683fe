"""What a table's cell is expected to hold, from the others in its column."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from inkdigit.documents.contents import Content
from inkdigit.documents.verdicts import CLEAR
from inkdigit.documents.writing import Writing

FEWEST = 5  # Cells. Fewer show no habit.
HABITUAL = 0.7  # What this share of a column does is its habit.
LEAST_PRIOR = 0.03
LETTERED = 0.15  # With this share of letters, a lone digit is suspect.
HARD, MOSTLY = 0.7, 0.45  # A chance, and the share of such numbers that puts their column in doubt.
SURE = 0.5  # The chance from which a cell counts towards its column's habit.


def shape_of(text: str) -> str:
    """A number's marks and decimals: 0.00 for 3.25, -140.75 and .04 alike."""
    return "0" + re.sub(r"\d", "0", re.sub(r"^-?[\d½¼¾]*", "", text))


class Habit(NamedTuple):
    numbers: float  # The share of the column's written cells that are numbers.
    shapes: Counter[str]
    lengths: Counter[int]  # Of their whole parts.
    units: Counter[str]
    spaced: float  # The share of them that have a gap within.
    letters: float  # The share of its written cells that are a handwritten letter or two.
    hard: float  # The share of its numbers that are hard to read.
    reason: str = "its column's habit"

    @staticmethod
    def of(column: Sequence[Writing]) -> "Habit":
        written = [each for each in column if each.best.kind in ("number", "words")]
        numbers = [each for each in written if each.best.text]
        sure = [each.details[each.best] for each in numbers if each.chances[each.best] > SURE]
        return Habit(
            (len(numbers) + 1) / (len(written) + 2),
            Counter(shape_of(each.content.text) for each in sure),
            Counter(_whole_digits(each.content.text) for each in sure),
            Counter(each.beside for each in sure if each.beside.isalpha()),
            sum(each.spaced for each in sure) / max(FEWEST, len(sure)),
            sum(map(_is_letter, written)) / max(3 * FEWEST, len(written)),
            sum(each.chance < HARD for each in numbers) / max(2 * FEWEST, len(numbers)),
        )

    def prior(self, content: Content) -> float:
        if not content.text:
            return 1.0 if content.kind != "words" else min(1, 1 / self.numbers - 1) ** 0.5
        prior = min(1, self.numbers / (1 - self.numbers)) * (1 if content.kind == "number" else 0.3)
        if self.shapes.total() < FEWEST - 2:
            return float(prior)
        shape = (self.shapes[shape_of(content.text)] + 0.3) / (max(self.shapes.values()) + 0.3)
        length = (self.lengths[_whole_digits(content.text)] + 1) / (max(self.lengths.values()) + 1)
        return float(prior * max(LEAST_PRIOR, min(1, 2 * shape) * min(1, 3 * length)))

    def objection(self, writing: Writing, content: Content) -> str:
        if content.kind == "words" and self.numbers > HABITUAL and not writing.is_printed:
            has_number = any(word.isdecimal() for word in writing.transcript.split())
            return f"It holds a number among words: {writing.transcript}." * has_number
        if content.kind != "number":
            return ""
        detail, shape = writing.details[content], shape_of(content.text)
        usual, count = max(self.shapes.items(), key=lambda each: each[1], default=("", 0))
        is_habit = count >= max(FEWEST - 1, HABITUAL * self.shapes.total())
        if is_habit and shape != usual and not writing.is_printed:
            return f"The rest of its column is written like {usual}."
        if self.letters > LETTERED and len(content.text) == 1 and not writing.is_printed:
            return "Its column has letters, and it may be one."
        if self.hard > MOSTLY and writing.chance < CLEAR:
            return "Much of its column is hard to read."
        # A gap beside a point is nothing unusual, if the column has points.
        if detail.spaced and self.spaced < 1 - HABITUAL and not (is_habit and usual != "0"):
            return "It has a gap, and may be two numbers."
        if detail.beside.isalpha() and self.units[detail.beside] < HABITUAL * self.units.total():
            return "Its column has another unit too."
        return ""


def _is_letter(writing: Writing) -> bool:
    return writing.best.kind == "words" and len(writing.transcript) < 3 and not writing.is_printed


def _whole_digits(text: str) -> int:
    return len(re.split(r"\D", text.removeprefix("-"))[0])
