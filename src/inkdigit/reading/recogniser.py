"""Run a recogniser along a line."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from inkdigit.model.file import Floats, Model
from inkdigit.model.probability import softmax
from inkdigit.reading import maps
from inkdigit.reading.alphabet import SCRAWL
from inkdigit.reading.ctc import Candidate, ranked
from inkdigit.reading.lines import TextLine
from inkdigit.reading.maps import STRIDE, STRIP_HEIGHT, WRITING_HEIGHT
from inkdigit.reading.page import Page
from inkdigit.reading.strip import Strip, cut


class Frames(NamedTuple):
    """What a recogniser saw at each step along a strip."""

    strip: Strip
    alphabet: tuple[str, ...]
    probabilities: Floats  # [frames, characters]
    columns: Floats  # [frames]: where each is in the strip.
    boxes: Floats  # [frames, 4]: the box, in the strip, of a character that is written there.
    turned: Floats  # [frames]: the logit that the writing is upside down or on its side.
    printed: Floats  # [frames]: the logit that it is type.

    @property
    def xs(self) -> Floats:
        """Where each frame is across the page."""
        return np.asarray(
            np.interp(self.columns, np.arange(len(self.strip.path)), self.strip.path[:, 0])
        )

    @property
    def legibility(self) -> float:
        """How sure it is of the characters that it sees, from 0 to 1. A scrawl is none."""
        named = self.probabilities[:, 1:] * [
            each not in (SCRAWL, " ") for each in self.alphabet[1:]
        ]
        seen = float(
            (1 - self.probabilities[:, 0] - self.probabilities[:, self.alphabet.index(" ")]).sum()
        )
        return float((named.max(1, initial=0) * named.sum(1)).sum()) / max(1.0, seen)

    def candidates(self, pattern: str | None = None) -> list[Candidate]:
        """The strip's likeliest texts. `pattern` is a regular expression that they must match."""
        return ranked(self.probabilities, self.alphabet, pattern)


class LineReader(Protocol):
    @property
    def model(self) -> Model: ...

    def frames(
        self, page: Page, line: TextLine, skew: float, zoom: float = 1, stretch: float = 1
    ) -> Frames: ...


@dataclass(frozen=True)
class Recogniser:
    model: Model

    def frames(
        self, page: Page, line: TextLine, skew: float, zoom: float = 1, stretch: float = 1
    ) -> Frames:
        return self.run(cut(page, line, skew, zoom, stretch))

    def run(self, strip: Strip) -> Frames:
        ink = maps.ink_maps(strip.picture, STRIDE)
        output = self.model.session.run(None, {"ink": ink[None]})[0][
            0, :, 0
        ].T  # [frames, channels]
        columns = (np.arange(len(output), dtype=np.float32) + 0.5) * STRIDE
        boxes = output[:, maps.BOX] * WRITING_HEIGHT
        boxes[:, ::2] += columns[:, None]
        boxes[:, 1::2] += STRIP_HEIGHT / 2
        probabilities = softmax(output[:, : -maps.EXTRA_CHANNELS])
        turned, printed = output[:, maps.TURNED], output[:, maps.PRINTED]
        return Frames(strip, self.model.classes, probabilities, columns, boxes, turned, printed)
