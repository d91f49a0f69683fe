"""An imagined writer, who turns words into an inscription. Lengths are in writing heights."""

import math
import re
from collections.abc import Sequence

import numpy as np

from inkdigit.reading.alphabet import FRACTIONS, SCRAWL
from inkdigit.training.readers.scenes import marks
from inkdigit.training.readers.scenes.glyph import Glyph, Points, curve
from inkdigit.training.readers.scenes.inscription import Inscription, Pen, Stroke, inscribed
from inkdigit.training.readers.scenes.library import Library
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.style import Style
from inkdigit.training.readers.scenes.texts import RAISED, RAISED_POINT, STACKED, THIN_SPACE, Word

FRACTION_PARTS = dict(zip(FRACTIONS, ("12", "14", "34"), strict=True))
LONE_DIGIT_GAP = 1.3  # Lone digits that stand closer than this are read as one number.
SMALL_LETTER = 0.55  # The usual height of an x.


class Writer:
    def __init__(self, library: Library, rng: Rng, style: Style) -> None:
        self.library, self.rng, self.style = library, rng, style
        self.habits: dict[str, Glyph] = {}
        self.strokes: list[Stroke] = []
        self.x, self.base, self.scale = 0.0, 0.0, 1.0  # Where the next character goes, how large.
        self.position = 0  # In the line's text.

    def write(self, words: Sequence[Word], size: float, ruled: bool = False) -> Inscription:
        """If `ruled`, a table's upright rules stand between the words."""
        self.strokes, self.x, self.position = [], 0.0, 0
        lone = all(word.text[0].isdecimal() and len(word.text) == 1 for word in words)
        for index, word in enumerate(words):
            if index:
                self._space(words[index - 1], word, ruled, lone)
            self._word(word)
        line = inscribed(self.strokes, " ".join(w.label for w in words), size, self.style.slant)
        return line._replace(printed=(-math.inf, math.inf)) if self.style.printed else line

    def _space(self, first: Word, second: Word, ruled: bool, lone: bool) -> None:
        rng, gap = self.rng, max(0.0, self.style.gap)
        self.position += 1
        if ruled:
            near = abs(self.style.slant) / 3 + (0.45 if lone else 0.08)
            self.x += near + rng.log_uniform(0.05, 1) - self.style.gap
            lean, shade = rng.gauss(0, 0.06), rng.randint(90, 255)
            rule = np.array([(self.x - lean, -2.2), (self.x + lean, 1.2)], np.float32)
            self.strokes.append(
                Stroke(rule, (2,), Pen(rng.log_uniform(0.025, 0.11)), shade, (), False)
            )
            self.x += near + rng.log_uniform(0.05, 1)
        elif lone:
            self.x += max(LONE_DIGIT_GAP - self.style.gap, 0.3) + rng.log_uniform(0.02, 1.5)
        elif first.text[-1].isdecimal() and second.text[0].isdecimal():
            self.x += 0.6 * gap + gap - self.style.gap + rng.log_uniform(0.6, 2.2)
        else:
            self.x += rng.log_uniform(0.22, 1.1)

    def _word(self, word: Word) -> None:
        rng, left, first = self.rng, self.x, len(self.strokes)
        position = self.position
        if word.decoration == "boxed":
            self._boxed(word.text)
        elif stack := re.fullmatch(rf"(.*?)(\d+){STACKED}(\d+)(.*)", word.text):
            self._characters(stack[1])
            self._stacked(stack[2], stack[3])
            self._characters(stack[4])
        else:
            self._characters(word.text)
        right = max(left + 0.3, self.x - max(0, self.style.gap))
        match word.decoration:
            case "struck":
                self._paths(marks.strike(left, right, rng), weight=rng.uniform(0.8, 1.4))
            case "underlined":
                self._paths(marks.underline(left, right, rng))
            case "circled":
                across = (right - left) / 2 + rng.uniform(0.3, 0.6)
                self._paths(
                    marks.ring((left + right) / 2, -0.5, across, rng.uniform(0.75, 1.1), rng)
                )
                self.x += 0.4
            case "overwritten":  # A lighter digit lies under one of them.
                under = rng.choice(self.strokes[first:])
                glyph = self._digit_glyph(str(rng.randrange(10)))
                points = glyph.points + np.array([under.points[:, 0].min(), 0], np.float32)
                self.strokes.insert(
                    first, Stroke(points, glyph.ends, Pen(self.style.pen.width * 0.6), 150)
                )
        if word.decoration == "struck" or STACKED in word.text:  # No character has a box to itself.
            owners = [position] * 2
            self.strokes[first:] = [s._replace(owners=owners) for s in self.strokes[first:]]
        self.position = position + len(word.label)

    def _characters(self, text: str) -> None:
        rng, style = self.rng, self.style
        zero_size = rng.uniform(0.45, 0.9) if style.hasty and rng.chance(0.4) else 1.0
        previous: tuple[str, Points] | None = None
        raised_from = None
        for index, symbol in enumerate(text):
            last, previous = previous, None
            if symbol == THIN_SPACE:
                self.x += rng.uniform(0.1, 0.4)
                continue
            if symbol == RAISED:
                self.scale = rng.uniform(0.45, 0.68)
                self.base, raised_from = self.scale - rng.uniform(0.95, 1.15), self.x
                if text[
                    index + 1
                ].isdecimal():  # An unwritten point, which has a place all the same.
                    place = np.array([(self.x - 0.1, -0.1)] * 2, np.float32)
                    self.strokes.append(Stroke(place, (2,), Pen(0.02), 0, (self.position,)))
                    self.position += 1
                continue
            if symbol.isdecimal():
                points = self._digit(symbol, zero_size if symbol == "0" and index else 1.0)
                previous = symbol, points
                flowing = last is not None and last[0] + symbol in ("00", "50", "11", "20", "21")
                if last is not None and rng.chance(style.joins * (2 if flowing else 0.6)):
                    self._join(*last, points)
            elif symbol in FRACTIONS:
                self._fraction(*FRACTION_PARTS[symbol])
            elif symbol == SCRAWL:
                left, self.x = self.x, self.x + rng.uniform(0.8, 3)
                self._paths(marks.scribble(left, self.x, rng), owned=True)
            elif symbol in marks.DRAWN and not (style.printed and symbol in style.hand):
                self._mark(symbol)
            else:
                self._letter(symbol)
            self.position += 1
        if raised_from is not None and rng.chance(0.6):
            self._paths(
                [marks.wavering(raised_from, self.x, self.base + 0.13, self.base + 0.1, rng)]
            )
        self.base, self.scale = 0.0, 1.0

    def _digit_glyph(self, symbol: str) -> Glyph:
        rng = self.rng
        if self.style.own_digits and symbol in self.style.hand:
            return rng.choice(self.style.hand[symbol])
        if symbol not in self.habits or rng.chance(0.5):
            self.habits[symbol] = rng.choice(rng.weighted(self.library.digits)[symbol])
        return self.habits[symbol]

    def _digit(self, symbol: str, scale: float = 1.0) -> Points:
        rng, style, glyph = self.rng, self.style, self._digit_glyph(symbol)
        uneven, start = style.unevenness, self.x
        height = scale * style.digit_height * math.exp(rng.gauss(0, 0.1 * uneven))
        base = rng.gauss(0, 0.06 * uneven) - (1 - scale) * rng.uniform(0, 0.5)
        if (
            not style.printed and symbol in "1345679" and rng.chance(0.22 if style.hasty else 0.1)
        ):  # A long stem or tail.
            extra = rng.uniform(0.1, 0.5)
            height, base = height + extra, base + extra * (0 if symbol == "6" else rng.random())
        elif symbol == "1" and style.hasty and self.scale == 1 and rng.chance(0.25):
            extra = rng.uniform(0.25, 0.7)  # A stroke nearly as long as a slash.
            height, base = height + extra, base + extra * rng.uniform(0.1, 0.8)
        width = (
            scale**0.3
            * style.digit_height**0.5
            * style.stretch
            * math.exp(rng.gauss(0, 0.12 * uneven))
        )
        width = min(width, 1.4 / max(glyph.width, 0.1))
        points = glyph.points.copy()
        # Heads vary.
        points[:, 1] -= rng.gauss(0, 0.3 * uneven) * points[:, 1] * (1 + points[:, 1])
        spare = max(0, style.narrowest - glyph.width * width) * self.scale / 2
        self.x += spare
        points = self._glyph(glyph._replace(points=points), width, height, base)
        self.x += spare
        if (
            symbol == "5" and style.hasty and glyph.width > 0.7
        ):  # Its bar flies over the next digit.
            self.x -= rng.uniform(0, 0.3) * glyph.width * width * self.scale
        gap = (style.gap if self.scale == 1 else 0.1) + rng.gauss(
            0, (0.06 + 0.12 * abs(style.gap)) * uneven
        )
        self.x = max(self.x + gap * self.scale, start + (0.2 + style.pen.width) * self.scale)
        return points

    def _letter(self, symbol: str) -> None:
        rng, style, library = self.rng, self.style, self.library
        if symbol.isalpha() and not style.printed and rng.chance(0.08):  # Hands mix their forms.
            style = style._replace(hand=rng.choice(library.scripts))
        own = style.hand.get(symbol) if style.printed or symbol.isalpha() else None
        others = (hand[symbol] for hand in (*library.scripts, *library.fonts) if symbol in hand)
        glyph = rng.choice(own or library.signs.get(symbol) or next(others))
        if symbol.islower():
            x, y = glyph.points.T
            y = y + (1 - style.small_letters) * np.interp(
                y, (-1, -SMALL_LETTER, 0), (0, SMALL_LETTER, 0)
            )
            glyph = glyph._replace(
                points=np.stack([x, y + (style.tails - 1) * np.maximum(y - 0.08, 0)], 1)
            )
        before, after = glyph.bearings if symbol.isalpha() or style.printed else (0.05, 0.1)
        self.x += before * style.stretch * self.scale
        height = rng.gauss(1, 0.07 * style.unevenness)
        self._glyph(glyph, style.stretch, height, rng.gauss(0, 0.03 * style.unevenness))
        self.x += (after * style.stretch + style.letter_gap) * self.scale

    def _mark(self, symbol: str) -> None:
        rng, gap = self.rng, self.style.gap
        paths = [np.asarray(path, np.float32) for path in marks.mark(symbol, rng)]
        xs = np.concatenate(paths)[:, 0]
        overhang = rng.uniform(0, 0.4) * float(np.ptp(xs)) if symbol == "/" else 0
        if symbol == ",":  # It tucks in under the digits.
            overhang = rng.uniform(0, 0.5) * float(np.ptp(xs))
        self.x += max(0, -gap) + rng.uniform(0.02, 0.2) - max(0, gap) * 0.4 - overhang
        weight = 1.0
        if symbol in marks.DOTS:
            width = rng.uniform(0.06, 0.25 if symbol == RAISED_POINT else 0.15)
            weight = max(rng.uniform(1, 1.7), width / self.style.pen.width)
        shift = np.array([self.x - xs.min(), 0], np.float32)
        self._paths([path + shift for path in paths], weight, owned=True)
        self.x += float(np.ptp(xs)) + rng.uniform(0.1, 0.3) + max(0, gap) * 0.4 - overhang

    def _small(self, text: str, left: float, base: float, scale: float) -> None:
        self.x, self.base, self.scale = left, base, scale
        for symbol in text:
            self._digit(symbol)
        self.base, self.scale = 0.0, 1.0

    def _stacked(self, above: str, below: str) -> None:
        rng, left, scale = self.rng, self.x + 0.1, self.rng.uniform(0.5, 0.7)
        right, widest = left, max(len(above), len(below))
        for text, base in (
            (above, -0.6 - rng.uniform(0, 0.08)),
            (below, scale - rng.uniform(0.3, 0.4)),
        ):
            self._small(text, left + (widest - len(text)) * 0.36 * scale, base, scale)
            right = max(right, self.x)
        self._paths(
            [
                marks.wavering(
                    left - rng.uniform(0, 0.2), right + rng.uniform(0, 0.15), -0.5, -0.5, rng
                )
            ]
        )
        self.x = right + 0.15

    def _fraction(self, above: str, below: str) -> None:
        rng, first, scale = self.rng, len(self.strokes), self.rng.uniform(0.42, 0.62)
        if below == "2" and rng.chance(0.4):
            paths = [path + np.array([self.x, 0], np.float32) for path in marks.hasty_half(rng)]
            self._paths(paths)
            self.x = float(paths[-1][:, 0].max()) + 0.1
        elif rng.chance(0.25):
            self._stacked(above, below)
        else:
            self._small(above, self.x + 0.05, scale - rng.uniform(1, 1.2), scale)
            left, lean = self.x - rng.uniform(0.05, 0.25), rng.uniform(0.4, 0.7)
            self._paths(
                [[(left, rng.uniform(-0.15, 0.1)), (left + lean, rng.uniform(-1.1, -0.85))]]
            )
            self._small(below, left + lean * rng.uniform(0.65, 1), rng.uniform(0, 0.2), scale)
        self.strokes[first:] = [
            s._replace(owners=[self.position] * 2) for s in self.strokes[first:]
        ]

    def _boxed(self, text: str) -> None:
        rng, style, first = self.rng, self.style, len(self.strokes)
        self.style = style._replace(stretch=min(style.stretch, 1.05), slant=style.slant / 2)
        pitch, before = rng.uniform(0.95, 1.6), rng.choice((0, 0, 0, 1, 2))
        count, left = before + len(text) + rng.choice((0, 0, 1, 2)), self.x
        for index, symbol in enumerate(text, before):
            self.x, self.scale = 0.0, 0.999
            points = self._digit(symbol)
            centre = left + pitch * (index + 0.5) + rng.gauss(0, 0.07)
            points[:, 0] += centre - (points[:, 0].min() + points[:, 0].max()) / 2
            self.position += 1
        pen, shade = Pen(rng.log_uniform(0.025, 0.09)), rng.randint(90, 255)
        self.strokes[first:first] = [
            Stroke(np.array(path, np.float32), (len(path),), pen, shade, (), False)
            for path in marks.boxes(left, pitch, count, rng)
        ]
        self.x, self.scale = left + pitch * count, 1.0

    def _glyph(self, glyph: Glyph, width: float, height: float, base: float) -> Points:
        rng, style = self.rng, self.style
        uneven, scale = style.unevenness, self.scale
        # A sine wave along each axis bends the strokes as a hand does.
        waves = 3 * rng.noise(3, 2)
        bent = glyph.points + 0.05 * uneven * np.sin(glyph.points @ waves[:2] + waves[2])
        turn, lean = rng.gauss(0, 0.07 * uneven), rng.gauss(0, 0.07 * uneven)
        shape = np.array([[width, turn * width], [lean - turn, height]]) * scale
        points: Points = bent @ shape + (self.x + (lean - turn) / 2, self.base + base * scale)
        pen = None if glyph.filled else style.pen._replace(width=style.pen.width * scale**0.5)
        shade = 255 if style.printed else rng.randint(190, 255)
        self.strokes.append(Stroke(points, glyph.ends, pen, shade, (self.position,)))
        self.x += (glyph.width * width + (0 if glyph.filled else style.pen.width * 0.6)) * scale
        return points

    def _join(self, symbol: str, first: Points, second: Points) -> None:
        """The stroke that a pen leaves when it is not lifted between two digits."""
        rise = 1 if symbol in "12346" else 0 if symbol == "7" else -1
        start = first[np.argmax(first @ (1.0, rise * 1.2))]
        end = second[np.argmax(second @ (self.rng.uniform(-0.8, 0.2), -1.0))]
        middle = (start + end) / 2 + (0, self.rng.uniform(-0.05, 0.15))
        self._paths([curve(np.array([start, middle, end]))], self.rng.uniform(0.5, 1))

    def _paths(self, paths: marks.Paths, weight: float = 1.0, owned: bool = False) -> None:
        ends = tuple(np.cumsum([len(path) for path in paths]).tolist())
        pen = self.style.pen._replace(width=self.style.pen.width * weight)
        shade, owners = self.rng.randint(190, 255), (self.position,) * owned
        self.strokes.append(Stroke(np.concatenate(paths), ends, pen, shade, owners))
