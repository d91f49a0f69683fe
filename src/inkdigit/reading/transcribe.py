"""Turn candidate symbols into text, with boxes and confidences."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inkdigit.model.file import Classifier, Floats
from inkdigit.reading.crops import mnist_forms
from inkdigit.reading.grouping import Indices, group
from inkdigit.reading.maps import MARKS, SYMBOLS
from inkdigit.reading.results import Box, Digit, Guess, Line, Number, Reading
from inkdigit.reading.search import Found

PRESENT = 0.45  # The heat from which a candidate is read.
POINT_PRESENT = 0.3  # Between digits, a spot is far likelier to be a point than a speck.
LEGIBLE = 0.22  # The score below which it is no more like one digit than like several others.
OK_CONFIDENCE = 0.7
RUNNERS_UP = 2
SLASH = SYMBOLS.index("/")


def calibrated(scores: Floats, calibration: Mapping[str, float], kind: str = "") -> Floats:
    """Platt scaling, with the slope and offset that the finder's file holds."""
    scores = np.clip(scores, 1e-6, 1 - 1e-6)
    logits = calibration.get(f"{kind}slope", 1.0) * np.log(scores / (1 - scores))
    return np.asarray(1 / (1 + np.exp(-logits - calibration.get(f"{kind}offset", 0.0))), np.float32)


@dataclass
class Transcriber:
    found: Found
    calibration: Mapping[str, float]
    classifier: Classifier | None = None  # Names the digits in the finder's place.

    def __post_init__(self) -> None:
        finds = self.found.finds
        legible = (finds.heats > PRESENT) & (finds.scores > LEGIBLE)
        self.passed_over = finds.heats[finds.tall & ~legible]
        self.finds = finds = finds.take(~finds.tall | legible)
        self.symbols = [SYMBOLS[index] for index in finds.names.argmax(1).tolist()]
        self.heats: list[float] = finds.heats.tolist()
        self.boxes = _upright_boxes(finds.boxes, self.found)
        self.classes, names = tuple(SYMBOLS[:SLASH]), finds.names[:, :SLASH].copy()
        names[:, 1] += finds.names[:, SLASH]  # A slash that divides nothing is a leaning 1.
        if self.classifier is not None:
            forms = mnist_forms(self.found.picture, finds.boxes)
            self.classes, names = self.classifier.classes, self.classifier.run(forms)
        self.mark_confidences = calibrated(finds.scores, self.calibration, "mark_")
        self.slash_confidences = calibrated(finds.heats * finds.names[:, SLASH], self.calibration)
        self.names = names
        self.named: list[int] = []  # The finds that became digits, in reading order.
        self.ranking = np.argsort(-names, 1)[:, : 1 + RUNNERS_UP]
        self.digit_scores = np.take_along_axis(names, self.ranking, 1) * finds.heats[:, None]
        self.digit_confidences = calibrated(self.digit_scores, self.calibration)

    def reading(self) -> Reading:
        lines = []
        for runs in group(self.finds):
            read = itertools.starmap(self._number, itertools.zip_longest(runs, runs[1:]))
            if numbers := [number for number in read if number is not None]:
                text = " ".join(number.text for number in numbers)
                lines.append(Line(text, _product(numbers), _union(numbers), numbers))
        nothing_missed = float(np.prod(1 - calibrated(self.passed_over, self.calibration)))
        confidence = round(_product(lines) * nothing_missed, 4)
        height, width = np.rot90(self.found.picture, self.found.turns).shape
        sure = confidence >= OK_CONFIDENCE
        return Reading(
            text=" / ".join(line.text for line in lines),
            confidence=confidence,
            status="review" if not sure else "ok" if lines else "empty",
            message="" if sure else _doubt(lines, nothing_missed),
            width=width,
            height=height,
            rotation=90 * self.found.turns,
            lines=lines,
        )

    def _number(self, run: Indices, following: Indices | None) -> Number | None:
        tall = [place for place, index in enumerate(run) if self.symbols[index] not in MARKS]
        if not tall:
            return None
        text, confidence, digits, boxes = "", 1.0, [], []
        # Marks after the last digit mean nothing, unless the next number is close enough to belong.
        gap = (
            self.finds.boxes[following[0], 0] - self.finds.boxes[run[-1], 2]
            if following
            else math.inf
        )
        joins = gap < 1.5 * self.finds.heights[run[tall[-1]]]
        for place, index in enumerate(run[: tall[-1] + 1 + joins]):
            symbol, heat = self.symbols[index], self.heats[index]
            divides = symbol == "/" and text[-1:].isalnum() and place < tall[-1]
            if symbol not in MARKS and not divides:
                digits.append(self._digit(index))
                symbol, sure = digits[-1].text, digits[-1].confidence
            elif (symbol == ":" and not digits) or self._tops_a_five(index, text):
                continue
            elif heat > (POINT_PRESENT if digits else PRESENT):
                sure = float((self.slash_confidences if divides else self.mark_confidences)[index])
            else:  # A faint point may be a real one, and would change the value.
                confidence *= 1 - (2 * heat if digits else heat)
                continue
            text += symbol
            confidence *= sure
            boxes.append(self.boxes[index])
        return Number(text, round(confidence, 4), _bounds(boxes), digits)

    def _tops_a_five(self, mark: int, text: str) -> bool:
        if self.symbols[mark] != "-" or not text.endswith("5"):
            return False
        _, top, _, bottom = self.finds.boxes[self.named[-1]]
        return bool(self.finds.boxes[mark, 1::2].mean() < top + 0.22 * (bottom - top))

    def _digit(self, index: int) -> Digit:
        self.named.append(index)
        best, *others = (
            Guess(self.classes[name], round(confidence, 4))
            for name, confidence in zip(
                self.ranking[index].tolist(), self.digit_confidences[index].tolist(), strict=True
            )
        )
        return Digit(best.text, best.confidence, self.boxes[index], others)


def _upright_boxes(boxes: Floats, found: Found) -> list[Box]:
    """From the turned picture that was read, back to the picture as its owner sees it."""
    height, width = found.picture.shape
    left, top, right, bottom = np.clip(np.rint(boxes), 0, (width, height) * 2).astype(int).T
    for _ in range(found.turns):  # Undo each anticlockwise turn.
        left, top, right, bottom = height - bottom, left, height - top, right
        height, width = width, height
    return list(zip(left.tolist(), top.tolist(), right.tolist(), bottom.tolist(), strict=True))


def _bounds(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _union(parts: Sequence[Number]) -> Box:
    return _bounds([part.box for part in parts])


def _product(parts: Sequence[Number | Line]) -> float:
    return round(math.prod((part.confidence for part in parts), start=1.0), 4)


def _doubt(lines: Sequence[Line], nothing_missed: float) -> str:
    numbers = [number for line in lines for number in line.numbers]
    weakest = min(numbers, key=lambda number: number.confidence, default=None)
    if weakest is None or nothing_missed < weakest.confidence:
        return "A mark that was left out may be a digit."
    return f"The least certain number is {weakest.text}."
