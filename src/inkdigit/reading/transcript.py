"""Turn the phrases of a page into its reading: numbers with boxes, confidences and statuses."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from inkdigit.model.file import Classifier, Floats
from inkdigit.model.probability import logit, sigmoid
from inkdigit.pictures.ink import Grey, to_mnist_form
from inkdigit.reading.alphabet import DIGITS
from inkdigit.reading.detector import FRINGE
from inkdigit.reading.lines import TextLine
from inkdigit.reading.page import Page, Points
from inkdigit.reading.phrases import Phrase, Placed
from inkdigit.reading.results import Box, Digit, Guess, Line, Number, Reading

OK_CONFIDENCE = 0.75  # On real paper, about 2 in 100 of the numbers that reach this are wrong.
PRESENT = 0.6  # The probability from which a phrase counts as a number.
SEEN = 0.4  # The probability from which a page counts as having writing.
SHOW_THROUGH = 0.2  # Of the strongest line's contrast. Fainter lines may be on the other side.
SURE_WRITING = 0.85  # A line's score from which the detector's doubt no longer counts.
RUNNERS_UP = 2
LEFT_OUT = "Something that was left out may be a number."
DIGIT_MARGIN = 0.12  # In heights, around a digit that is cut out for a classifier.


class ReadLine(NamedTuple):
    line: TextLine
    phrases: list[Phrase]
    characters: float  # About how many it has.
    contrast: float
    uprightness: float  # The evidence, as a log of odds, that it is the right way up.


class SeenDigit(NamedTuple):
    outline: Points  # [4, 2], on the page.
    light_ink: bool
    probabilities: dict[str, float]


class Transcript:
    """`classifier`, if given, names the digits that the recogniser has located.

    `upright` is the probability that the page was read the right way up.
    """

    def __init__(
        self,
        page: Page,
        rows: Sequence[Sequence[ReadLine]],
        calibration: Mapping[str, float],
        classifier: Classifier | None = None,
        upright: float = 1.0,
    ) -> None:
        self.page, self.calibration, self.classifier = page, calibration, classifier
        self.upright = upright
        self.seen: list[SeenDigit] = []  # In reading order.
        self.doubts: list[tuple[float, str]] = []  # A confidence, and what to say if it is lowest.
        if upright < OK_CONFIDENCE:
            self.doubts.append((0.0, "The picture may be meant another way up."))
        self.complete = 1.0  # The probability that no number is left out.
        every = [each for row in rows for each in row]
        self.has_writing = any(each.line.score * min(1, each.characters) > SEEN for each in every)
        self.best_score = min(SURE_WRITING, max((each.line.score for each in every), default=1))
        strongest = (each.contrast for each in every if each.line.score >= self.best_score)
        self.faintest = SHOW_THROUGH * max(strongest, default=0) + 1e-6
        self.lines = []
        for row in rows:
            if numbers := [n for each in row for p in each.phrases for n in self._numbers(p, each)]:
                text = " ".join(number.text for number in numbers)
                box = _bounds([number.box for number in numbers])
                self.lines.append(Line(text, _product(numbers), box, numbers))

    def reading(self) -> Reading:
        doubts = self.doubts
        if self.has_writing and not self.lines:
            doubts = doubts or [(0.0, "There is writing, but no number was read in it.")]
        width, height = self.page.picture_size
        return Reading(
            text=" / ".join(line.text for line in self.lines),
            confidence=round(_product(self.lines) * self.complete, 4),
            status="review" if doubts else "ok" if self.lines else "empty",
            message=min(doubts)[1] if doubts else "",
            width=width,
            height=height,
            rotation=90 * self.page.turns,
            lines=self.lines,
        )

    def mnist_form(self, digit: SeenDigit) -> Grey:
        low, high = digit.outline.min(0), digit.outline.max(0)
        margin = DIGIT_MARGIN * (high[1] - low[1])
        return to_mnist_form(
            self.page.view((*(low - margin), *(high + margin)), 1)[0], digit.light_ink
        )

    def _numbers(self, phrase: Phrase, read: ReadLine) -> Iterator[Number]:
        line, best = read.line, phrase.best
        # Beside surer or darker writing, a weak line is more likely to be a stain.
        there = min(1.0, (line.score - FRINGE) / (self.best_score - FRINGE))
        there *= min(1.0, read.contrast / self.faintest) ** 2
        some = there * phrase.chance_of_number
        if not best or some < PRESENT:
            self._leave_out(1 - some)
            return
        self._leave_out(1 - phrase.chance_of_more)
        for position, placed in enumerate(phrase.placings[best]):
            confidence = calibrated(there * phrase.chance_of(position), self.calibration)
            yield self._number(placed, line, self.upright * confidence)

    def _leave_out(self, rightly: float) -> None:
        self.complete *= rightly
        if rightly < OK_CONFIDENCE:
            self.doubts.append((rightly, LEFT_OUT))

    def _number(self, placed: Placed, line: TextLine, confidence: float) -> Number:
        spelled, frames, places = placed
        outlines = frames.strip.on_page(frames.boxes[places])
        boxes = self.page.boxes_in_picture(outlines)
        columns = [frames.alphabet.index(digit) for digit in DIGITS]
        characters, digits = list(spelled.text), []
        for index in (index for index, character in enumerate(characters) if character in DIGITS):
            row = frames.probabilities[places[index]]
            seen = SeenDigit(
                outlines[index], line.light_ink, _named(DIGITS, row[columns] / row[1:].sum())
            )
            if self.classifier is not None:
                answer = self.classifier.run(self.mnist_form(seen)[None])[0]
                seen = seen._replace(probabilities=_named(self.classifier.classes, answer))
                characters[index] = self.classifier.classes[answer.argmax()]
                confidence = min(confidence, float(answer.max()))
            self.seen.append(seen)
            digits.append(_digit(characters[index], seen.probabilities, boxes[index]))
        text, sure = "".join(characters), confidence >= OK_CONFIDENCE
        if not sure:
            self.doubts.append((confidence, f"The least certain number is {text}."))
        elif spelled.loose_sign:
            self.doubts.append(
                (confidence, f"The {spelled.loose_sign} beside {text} may change its value.")
            )
        status: Literal["ok", "review"] = "ok" if sure and not spelled.loose_sign else "review"
        return Number(
            text,
            round(confidence, 4),
            _bounds(boxes),
            digits,
            status,
            spelled.before,
            spelled.after,
        )


def calibrated(chance: float, calibration: Mapping[str, float]) -> float:
    """Platt scaling, with the slope and offset that the model's file holds."""
    scaled = calibration.get("slope", 1.0) * logit(chance)
    return float(sigmoid(scaled + calibration.get("offset", 0.0)))


def _named(names: Sequence[str], probabilities: Floats) -> dict[str, float]:
    return dict(zip(names, probabilities.tolist(), strict=True))


def _digit(text: str, probabilities: Mapping[str, float], box: Box) -> Digit:
    others = sorted(probabilities.keys() - {text}, key=lambda name: (-probabilities[name], name))
    guesses = [Guess(name, round(probabilities[name], 4)) for name in others[:RUNNERS_UP]]
    return Digit(text, round(probabilities[text], 4), box, guesses)


def _bounds(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _product(parts: Sequence[Number | Line]) -> float:
    return round(math.prod((part.confidence for part in parts), start=1.0), 4)
