"""Settle on a cell's text, and say whether a person needs to look at it."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from inkdigit.documents.contents import Content, parsed
from inkdigit.documents.results import Cell
from inkdigit.documents.writing import Chances, Writing, likeliest
from inkdigit.reading.results import Box
from inkdigit.reading.transcript import OK_CONFIDENCE, calibrated

CLEAR = 0.95  # Nothing that is expected of a cell changes a reading that is this likely.
GUESS = 0.35  # A number is not given if it is less likely than this, and than there being none.
PERHAPS_NUMBER = 0.2  # A cell with this chance of holding a number is not just words, or empty.


class Expectation(Protocol):
    """What is known of a cell before it is read: a column's habit, or a field's type."""

    @property
    def reason(self) -> str:
        """What to say has settled a cell."""

    def prior(self, content: Content) -> float:
        """1 for what is expected, and less for what is not."""

    def objection(self, writing: Writing, content: Content) -> str:
        """Why this reading needs a look, or nothing."""


class Verdict(NamedTuple):
    writing: Writing
    expected: Expectation
    chances: Chances
    content: Content
    settled_by: str = ""

    @property
    def chance(self) -> float:
        return self.chances[self.content]

    @staticmethod
    def of(writing: Writing, expected: Expectation) -> "Verdict":
        chances, plain = writing.given(expected.prior), writing.best
        best = likeliest(chances)
        if writing.chances[plain] > CLEAR and best != plain:
            return Verdict(writing, expected, writing.chances, plain)
        return Verdict(writing, expected, chances, best, expected.reason * (best != plain))

    def cell(self, box: Box, calibration: Mapping[str, float]) -> Cell:
        writing, content = self.writing, self.content
        confidence = round(calibrated(self.chance, calibration), 4)
        detail, objection = writing.details[content], self.expected.objection(writing, content)
        others = sum(chance for each, chance in self.chances.items() if not each.text)
        if content.text and self.chance >= min(GUESS, others):
            unsure = "It is hard to read." * (confidence < OK_CONFIDENCE)
            doubt = objection or writing.doubt or detail.doubt or unsure
            notes = (
                doubt,
                f"Settled by {self.settled_by}." * bool(self.settled_by),
                f"Written with {detail.beside}." * bool(detail.beside),
            )
            message = " ".join(filter(None, notes))
            return Cell(detail.text, confidence, "review" if doubt else "ok", box, message)
        if content.kind == "scrawl":
            return Cell("", confidence, "review", box, "It is struck out, or cannot be read.")
        numbers = {each: chance for each, chance in self.chances.items() if each.text}
        if sum(numbers.values()) > PERHAPS_NUMBER or content.text:
            objection = f"It may be {max(numbers, key=numbers.__getitem__).text}."
        elif content.kind != "words" and sum(self.chances.values()) < 0.5:
            objection = objection or "It has marks that cannot be read."
        if objection:
            parts = (parsed(word).text for word in writing.transcript.split())
            among = [part for part in parts if part] if content.kind == "words" else []
            return Cell("".join(among) * (len(among) == 1), 0.0, "review", box, objection)
        if content.kind == "words":
            return Cell(writing.transcript, round(writing.legibility, 4), "words", box)
        filler = "It holds only a dash or the like." * (content.kind == "filler")
        return Cell("", confidence, "empty", box, filler)
