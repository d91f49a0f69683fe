"""One imagined writer: a style and a pen, writing numbers and words on a canvas."""

import math
from typing import Any

import numpy as np

from inkdigit.reading.maps import SYMBOLS
from inkdigit.training.readers.scenes.canvas import Canvas, Dice, Pen, Written
from inkdigit.training.readers.scenes.glyph import Glyph, Points
from inkdigit.training.readers.scenes.library import Hand, Library, curve


class Writer:
    """Lengths are in digit heights until `_on_page` turns them into pixels."""

    def __init__(self, canvas: Canvas, library: Library, dice: Dice, size: float) -> None:
        self.canvas, self.library, self.dice, self.size = canvas, library, dice, size
        self.font = dice.choice(library.fonts) if dice.chance(0.07) else None
        self.hasty = self.font is None and dice.chance(0.6)
        self.unevenness = 0.1 if self.font else dice.uniform(0.3, 1.3)
        self.slant = dice.gauss(0.27, 0.27) if self.hasty else dice.gauss(0.05, 0.13)
        self.stretch = dice.spread(0.65, 1.55) if self.hasty else dice.spread(0.7, 1.25)
        self.gap = dice.uniform(-0.1, 0.25) if self.hasty else dice.spread(0.08, 1.5)
        self.joins = dice.choice((0, 0, 0.15, 0.6)) if self.hasty else 0
        self.tilt = dice.gauss(0, 0.12 if dice.chance(0.15) else 0.03)
        width = (
            dice.spread(0.03, 0.13) if dice.chance(0.9) or self.hasty else dice.uniform(0.13, 0.23)
        )
        nib = (size * width * 0.6, size * width * dice.uniform(-0.2, 0.4))
        self.pen = Pen(size * width)
        if dice.chance(0.3 if self.hasty else 0.1):
            self.pen = Pen(size * width * 0.6, nib)
        self.habits: dict[str, Glyph] = {}
        self.origin = (0.0, 0.0)
        self.x = 0.0

    def move_to(self, left: float, baseline: float) -> None:
        self.origin, self.x = (left, baseline), 0.0

    @property
    def position(self) -> float:
        return self.origin[0] + self.x * self.size

    def number(self, text: str) -> None:
        dice = self.dice
        zero_size = dice.uniform(0.45, 0.9) if self.hasty and dice.chance(0.5) else 1.0
        previous: tuple[str, Points] | None = None
        for index, symbol in enumerate(text):
            if self.position > self.canvas.width:
                return
            if not symbol.isdigit():
                self._sign(symbol)
                previous = None
                continue
            points = self.digit(symbol, zero_size if symbol == "0" and index else 1.0)
            flowing = previous is not None and previous[0] + symbol in ("00", "50", "11")
            if previous is not None and dice.chance(self.joins * (2 if flowing else 0.6)):
                self._join(previous[0], previous[1], points)
            previous = symbol, points

    def digit(self, symbol: str, scale: float = 1.0) -> Points:
        dice, uneven = self.dice, self.unevenness
        if self.font and symbol in self.font:
            glyph = self.font[symbol][0]
        elif symbol not in self.habits or dice.chance(0.5):
            glyph = dice.choice(dice.weighted(self.library.digits)[symbol])
        else:
            glyph = self.habits[symbol]
        self.habits[symbol] = glyph
        height = scale * math.exp(dice.gauss(0, 0.1 * uneven))
        base = dice.gauss(0, 0.06 * uneven) - (1 - scale) * dice.uniform(0, 0.5)
        if self.hasty and symbol in "1345679" and dice.chance(0.2):  # A long stem or tail.
            extra = dice.uniform(0.1, 0.45)
            height, base = height + extra, base + extra * (0 if symbol == "6" else dice.random())
        width = scale**0.3 * self.stretch * math.exp(dice.gauss(0, 0.12 * uneven))
        width = min(width, 1.25 / max(glyph.width, 0.1))
        start = self.x
        points = self._glyph(glyph, symbol, width, height, base)
        if symbol == "5" and self.hasty and glyph.width > 0.7:  # Its bar flies over the next digit.
            self.x -= dice.uniform(0, 0.3) * glyph.width * width
        self.x = max(self.x + self.gap + dice.gauss(0, 0.06 * uneven), start + 0.33)
        return points

    def word(self, text: str) -> None:
        dice, library = self.dice, self.library
        printed = self.font is not None or not library.letters or dice.chance(0.3)
        hand = self.font or dice.choice(library.fonts if printed else library.letters)
        gap = dice.uniform(-0.08, 0.15)
        for letter in text:
            if self.position < self.canvas.width:
                self.letter(letter, hand, gap)

    def letter(self, letter: str, hand: Hand, gap: float) -> None:
        glyph = self.dice.choice(hand.get(letter) or hand.get(letter.upper()) or hand["a"])
        self._glyph(glyph, "", self.stretch**0.5, self.dice.gauss(1, 0.04 * self.unevenness), 0)
        self.x += gap + 0.08 * glyph.filled

    def underline(self, start: float) -> None:
        dice = self.dice
        left, right = start + dice.uniform(-0.4, 0.2), self.x + dice.uniform(-0.2, 0.6)
        depth = dice.uniform(0.1, 0.6)
        for _ in range(1 + dice.chance(0.2)):
            xs = np.linspace(left, right, dice.randint(3, 4))
            self._stroke(curve(np.array([(x, depth + dice.gauss(0, 0.08)) for x in xs])))
            depth += dice.uniform(0.15, 0.3)

    def scribble(self) -> None:
        """A tangle, a zigzag or a row of loops."""
        dice, width = self.dice, self.dice.uniform(0.8, 3)
        count = dice.randint(11, 24)
        advance, wander = dice.choice(((0, width), (width, 0.1), (width, 0.6)))
        knots = [
            (
                self.x + advance * index / count + dice.uniform(0, wander),
                -dice.random() if dice.chance(0.4) else -(index % 2) * dice.uniform(0.6, 1),
            )
            for index in range(count)
        ]
        self._stroke(curve(np.array(knots)))
        self.x += advance + wander

    def _sign(self, symbol: str) -> None:
        dice = self.dice
        self.x += max(0, -self.gap) + dice.uniform(0.02, 0.2) - max(0, self.gap) * 0.4
        x, low = self.x, dice.gauss(-0.04, 0.08)
        dot = Pen(
            max(1.4, self.pen.width * dice.uniform(1, 1.7), self.size * dice.uniform(0.04, 0.12))
        )
        flick = dice.uniform(0, 0.08), dice.uniform(-0.04, 0.04)
        level, length = dice.gauss(-0.45, 0.1), dice.uniform(0.3, 0.8)
        pen, paths = self.pen, []
        if symbol in ".:":
            pen = dot
            levels = (low,) if symbol == "." else (low - 0.12, low - dice.uniform(0.5, 0.7))
            paths = [[(x, y), (x + flick[0], y + flick[1])] for y in levels]
        elif symbol == ",":
            drop = dice.uniform(0.25, 0.5)
            paths = [
                [(x + 0.08, low - 0.08), (x + 0.09, low + drop / 3), (x - 0.03, low + drop - 0.08)]
            ]
        elif symbol in "-=_":
            length = dice.uniform(1.2, 3.5) if symbol == "_" else length
            levels = (level - 0.12, level + 0.14) if symbol == "=" else (level,)
            paths = [[(x, y), (x + length, y + dice.gauss(-0.02, 0.05))] for y in levels]
        elif symbol == "/":
            over = dice.uniform(0.08, 0.3)
            paths = [[(x, over), (x + dice.uniform(0.4, 0.75), -1 - over)]]
        else:
            self.x += dice.uniform(0.1, 0.4)
            return
        points = np.concatenate(paths)
        ends = tuple(np.cumsum([len(path) for path in paths]).tolist())
        self._ink(points, ends, symbol if symbol in SYMBOLS else None, pen)
        self.x = points[:, 0].max() + dice.uniform(0.1, 0.3) + max(0, self.gap) * 0.4

    def _glyph(self, glyph: Glyph, symbol: str, width: float, height: float, base: float) -> Points:
        dice, uneven = self.dice, self.unevenness
        # A sine wave along each axis bends the strokes as a hand does.
        waves = np.array([dice.gauss(0, 3) for _ in range(4)], np.float32).reshape(2, 2)
        phases = (dice.uniform(0, 6.3), dice.uniform(0, 6.3))
        bent = glyph.points + 0.05 * uneven * np.sin(glyph.points @ waves + phases)
        if symbol:  # Heads and stems vary in proportion.
            bent[:, 1] -= dice.gauss(0, 0.3 * uneven) * bent[:, 1] * (1 + bent[:, 1])
        turn, lean = dice.gauss(0, 0.07 * uneven), dice.gauss(0, 0.07 * uneven)
        shape = np.array([[width, turn * width], [lean - turn, height]], np.float32)
        points = bent @ shape + (self.x + (lean - turn) / 2, base)
        self._ink(points, glyph.ends, symbol, self.pen, glyph.filled)
        self.x += glyph.width * width + (0 if glyph.filled else self.pen.width / self.size * 0.7)
        return np.asarray(points, np.float32)

    def _join(self, symbol: str, first: Points, second: Points) -> None:
        """The stroke that a pen leaves when it is not lifted between two digits."""
        rise = 1 if symbol in "12346" else 0 if symbol == "7" else -1
        start = first[np.argmax(first @ (1.0, rise * 1.2))]
        end = second[np.argmax(second @ (self.dice.uniform(-0.8, 0.2), -1.0))]
        middle = (start + end) / 2 + (0, self.dice.uniform(-0.05, 0.15))
        self._stroke(curve(np.array([start, middle, end])), self.dice.uniform(0.5, 1))

    def _stroke(self, points: Any, weight: float = 1.0) -> None:
        self._ink(points, (len(points),), None, Pen(self.pen.width * weight))

    def _ink(
        self, points: Any, ends: tuple[int, ...], symbol: str | None, pen: Pen, filled: bool = False
    ) -> None:
        page = self._on_page(points)
        self.canvas.draw(page, ends, pen, self.dice.randint(200, 255), filled)
        if symbol is not None:
            margin = 0 if filled else pen.width / 2
            (left, top), (right, bottom) = page.min(0).tolist(), page.max(0).tolist()
            box = left - margin, top - margin, right + margin, bottom + margin
            # Halfway to the centre of mass, which a flying bar or a long tail moves less.
            x, y = page.mean(0).tolist()
            middle = (2 * x + left + right) / 4, (2 * y + top + bottom) / 4
            self.canvas.written.append(Written(symbol, box, middle, self.size))

    def _on_page(self, points: Any) -> Points:
        shape = np.array([[1, self.tilt], [-self.slant - self.tilt, 1]]) * self.size
        return np.asarray(points @ shape + self.origin, np.float32)
