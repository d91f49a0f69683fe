"""A recogniser whose digits are named by a classifier."""

import numpy as np

from inkdigit.model.file import Classifier
from inkdigit.pictures.ink import to_mnist_form
from inkdigit.reading.alphabet import DIGITS
from inkdigit.reading.ctc import best_path
from inkdigit.reading.lines import TextLine
from inkdigit.reading.page import Page
from inkdigit.reading.recogniser import Frames, LineReader
from inkdigit.runtime.errors import UsageError

MARGIN = 2  # Pixels of the strip, around a digit's box.


class Renaming:
    def __init__(self, recogniser: LineReader, classifier: Classifier) -> None:
        if not set(classifier.classes) <= set(DIGITS):
            raise UsageError(
                f"{classifier.name} has classes other than 0 to 9, so it cannot read cells."
            )
        self.recogniser, self.classifier, self.model = recogniser, classifier, recogniser.model

    def frames(
        self, page: Page, line: TextLine, skew: float, zoom: float = 1, stretch: float = 1
    ) -> Frames:
        frames = self.recogniser.frames(page, line, skew, zoom, stretch)
        probabilities, picture = frames.probabilities, frames.strip.picture
        text, written = best_path(probabilities, frames.alphabet)
        places = np.array(written, int)[[character in DIGITS for character in text]]
        if not len(places):
            return frames
        starts = np.clip(frames.boxes[places, :2] - MARGIN, 0, np.subtract(picture.shape[::-1], 1))
        ends = np.maximum(frames.boxes[places, 2:] + MARGIN, starts + 1)
        boxes = np.hstack([starts, ends]).astype(int)
        cuts = [
            to_mnist_form(picture[top:bottom, left:right], False)
            for left, top, right, bottom in boxes
        ]
        answers = self.classifier.run(np.stack(cuts))
        # Each frame keeps its chance of holding some digit, shared out as for the nearest one.
        nearest = np.abs(np.arange(len(probabilities))[:, None] - places).argmin(1)
        digits = [frames.alphabet.index(digit) for digit in DIGITS]
        some = probabilities[:, digits].sum(1, keepdims=True)
        probabilities[:, digits] = 0
        probabilities[:, [*map(frames.alphabet.index, self.classifier.classes)]] = (
            some * answers[nearest]
        )
        return frames
