"""The stages of reading one picture, in order."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from inkdigit.model.file import Classifier, Model
from inkdigit.pictures.colour import ink_in_grey
from inkdigit.reading.ctc import UNLIKELY
from inkdigit.reading.layout import Layout, find_layout
from inkdigit.reading.lines import TextLine
from inkdigit.reading.maps import WRITING_HEIGHT
from inkdigit.reading.page import Page
from inkdigit.reading.paper import paper_corners
from inkdigit.reading.phrases import Phrase, averaged, phrases_of, weighed
from inkdigit.reading.recogniser import Frames, LineReader
from inkdigit.reading.renaming import Renaming
from inkdigit.reading.transcript import ReadLine, Transcript
from inkdigit.reading.turns import Attempt, likeliest_way_up

# A phrase whose best reading is less likely than each of these is read again, at two more zooms
# and stretches, and with `CONTEXT` heights of its line on each side.
REREADINGS = {0.9: ((0.86, 1.05), (1.12, 0.92)), 0.6: ((1.0, 1.2), (0.9, 0.9))}
NO_NUMBER = 0.1  # A phrase that is less likely than this to hold any is not.
CONTEXT = 2
BEYOND_SLASH = 1.5  # In heights from a line's middle. Only a rule reaches this far.
PERHAPS_SPACE = 0.005
RULED_SPACE = 100  # A rule that passes right through the line makes a space so much likelier.
CLEAREST = 8.0  # A logit. No one character says more than this about which way is up.


def page_of(picture: Image.Image) -> Page:
    return Page(ink_in_grey(picture)).with_square_pixels(picture.info.get("dpi", (1, 1)))


@dataclass(frozen=True)
class Pipeline:
    detector: Model
    recogniser: LineReader
    classifier: Classifier | None = None  # Names the digits in the recogniser's place.

    def transcribe(self, picture: Image.Image) -> Transcript:
        (layout, rows), certainty = self.upright(picture)
        rows = [[self._read_again(layout, each) for each in row] for row in rows]
        calibration = self.recogniser.model.metadata.calibration
        return Transcript(layout.page, rows, calibration, self.classifier, certainty)

    def for_cells(self) -> "Pipeline":
        """Cells choose among candidates, so a classifier has its say before they are ranked."""
        if self.classifier is None:
            return self
        return replace(self, recogniser=Renaming(self.recogniser, self.classifier))

    def upright(self, picture: Image.Image, sample: int | None = None) -> tuple[Attempt, float]:
        """The page read flat and the likeliest way up, with the probability of that way.

        With a `sample`, only so many of its lines are read.
        """
        page = page_of(picture)
        layout = self.layout(page)
        if (corners := paper_corners(page, layout.lines)) is not None:
            layout = self.layout(page.flattened(corners))
        elif not layout.rows and page.width < 2 * page.height:
            # A 1 that stops just short of the picture's edges must not pass for a rule.
            layout = self.layout(page.with_margin())
        return likeliest_way_up(
            layout.turns,
            lambda turns: self._attempt(
                self.layout(layout.page.turned(turns)) if turns else layout, sample
            ),
        )

    def layout(self, page: Page) -> Layout:
        return find_layout(self.detector, page, lambda line: self.recogniser.frames(page, line, 0))

    def _attempt(self, layout: Layout, sample: int | None) -> Attempt:
        rows = layout.rows
        if sample is not None:
            rows = [layout.lines[:: 1 + len(layout.lines) // sample]]
        return Attempt(layout, [[self._read(layout, line) for line in row] for row in rows])

    def frames(self, layout: Layout, line: TextLine, zoom: float = 1, stretch: float = 1) -> Frames:
        """A strip is too low to tell a table's rule from a slash or a box, but the layout can."""
        frames = self.recogniser.frames(layout.page, line, layout.skew, zoom, stretch)
        slashes, spaces = (frames.probabilities[:, frames.alphabet.index(each)] for each in "/ ")
        is_open = (slashes > UNLIKELY) | ((spaces > PERHAPS_SPACE) & (spaces < 1 - PERHAPS_SPACE))
        if len(where := np.flatnonzero(is_open)):
            path = frames.strip.path
            middles = path[np.clip(frames.columns[where].astype(int), 0, len(path) - 1)]
            beyond = np.outer((-1, 1), frames.strip.down) * BEYOND_SLASH * zoom * WRITING_HEIGHT
            above, below = (layout.rule_down(middles + way, line.height) for way in beyond)
            ruled = slashes[where] * np.maximum(above, below)
            slashes[where] -= ruled
            spaces[where] += ruled + RULED_SPACE * above * below * spaces[where]
            frames.probabilities[where] /= frames.probabilities[where].sum(1, keepdims=True)
        return frames

    def _read(self, layout: Layout, line: TextLine) -> ReadLine:
        frames = self.frames(layout, line)
        inked = 1 - frames.probabilities[:, 0]
        return ReadLine(
            line,
            list(phrases_of(frames)),
            characters=float(inked.sum()),
            contrast=frames.strip.contrast,
            uprightness=-float(inked @ np.clip(frames.turned, -CLEAREST, CLEAREST)),
        )

    def _read_again(self, layout: Layout, read: ReadLine) -> ReadLine:
        return read._replace(
            phrases=[self._settled(layout, read.line, each) for each in read.phrases]
        )

    def _settled(self, layout: Layout, line: TextLine, phrase: Phrase) -> Phrase:
        xs, reach = line.middle[:, 0], CONTEXT * line.height
        near = line._replace(
            middle=line.middle[(xs > phrase.left - reach) & (xs < phrase.right + reach)]
        )
        readings = [phrase]
        for settled, views in REREADINGS.items():
            if phrase.chances[phrase.best] > settled or phrase.chance_of_number < NO_NUMBER:
                break
            others = (self.frames(layout, near, *view) for view in views)
            readings += [
                weighed(frames, phrase.left, phrase.right, phrase.context) for frames in others
            ]
            phrase = averaged(readings)
        return phrase
