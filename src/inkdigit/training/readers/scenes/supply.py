"""A stream of inscriptions, synthetic and real, for one thread's scenes."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from inkdigit.reading.maps import WRITING_HEIGHT
from inkdigit.training.readers.scenes import texts
from inkdigit.training.readers.scenes.inscription import Inscription, joined
from inkdigit.training.readers.scenes.library import Library
from inkdigit.training.readers.scenes.real import RealLine, RealWriting
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.style import handwritten_style, printed_style
from inkdigit.training.readers.scenes.texts import Word
from inkdigit.training.readers.scenes.writer import Writer

KEPT, RENEWED = 1500, 0.04  # Inscriptions of each kind kept for reuse, and how often one is new.


def kind_of(text: str) -> str:
    has_digit, has_word = re.search(r"\d", text), re.search(r"[^\W\d]", text)
    return (
        "digits"
        if text.isdecimal()
        else "words"
        if not has_digit
        else "mixed"
        if has_word
        else "number"
    )


class Supply:
    def __init__(self, library: Library, writing: RealWriting, rng: Rng) -> None:
        self.library, self.papers, self.rng = library, writing.papers, rng
        by_kind = defaultdict(list)
        for line in writing.lines:
            by_kind[kind_of(line.inscription.text)].append(line)
        self.real_lines = {kind: (lines, _weights(lines)) for kind, lines in by_kind.items()}
        self.kept: dict[str, list[Inscription]] = defaultdict(list)

    def written(self, words: Sequence[Word], size: float, ruled: bool = False) -> Inscription:
        rng, wordy = self.rng, sum(c.isalpha() for word in words for c in word.text) > 3
        printed = rng.chance(0.15 if wordy else 0.05)
        style = (
            printed_style(self.library, rng)
            if printed
            else handwritten_style(self.library, rng, wordy)
        )
        return Writer(self.library, rng, style).write(words, size, ruled)

    def line(self, size: float) -> Inscription:
        return self.written(texts.line(self.rng, self.library.words), size)

    def value(self, size: float) -> Inscription:
        digits = texts.digits(self.rng, self.rng.choice((1, 1, 1, 2, 2, 3)))
        short = [Word(digits, "circled" if self.rng.chance(0.04) else "")]
        return self.written(short if self.rng.chance(0.6) else texts.value(self.rng), size)

    def cell(self, size: float) -> Inscription:
        return self.written(texts.cell(self.rng, self.library.words), size)

    def prose(self, size: float) -> Inscription:
        return self.written(texts.prose(self.rng, self.library.words, self.rng.randint(3, 7)), size)

    def label(self, size: float) -> Inscription:
        """A form's printed words."""
        words = texts.prose(
            self.rng, self.library.words, self.rng.choice((1, 1, 2, 3, 5)), numbers=0
        )
        words[-1] = Word(words[-1].text.rstrip(".") + "." * self.rng.chance(0.3) or "A")
        return self.typeset(words, size)

    def figure(self, size: float) -> Inscription:
        """A table's printed number."""
        return self.typeset([Word(texts.digits(self.rng, self.rng.randint(1, 3)))], size)

    def typeset(self, words: Sequence[Word], size: float) -> Inscription:
        style = printed_style(self.library, self.rng)
        return Writer(self.library, self.rng, style).write(words, size)

    def filled_in(self, size: float) -> Inscription:
        """A value beside the print that asks for it, on one baseline."""
        rng = self.rng
        text, comes_first, space = texts.prompt(rng, self.library.words)
        small = size * rng.uniform(0.55, 1)
        prompt = self.typeset([Word(part) for part in text.split()], small)
        prompt = prompt._replace(size=size, middle=prompt.middle - (size - small) / 2)
        words = texts.entry(rng, self.library.words) if space else [Word(texts.digits(rng, 2))]
        value = Writer(self.library, rng, handwritten_style(self.library, rng)).write(words, size)
        parts = (prompt, value) if comes_first else (value, prompt)
        gap = rng.uniform(0.3, 1.2) if space else rng.uniform(0.1, 0.4)
        line = joined(parts, (0, gap), space.join(part.text for part in parts))
        between = float(line.spans[len(parts[0].spans), 0]) - gap * size / 2
        return line._replace(printed=(-math.inf, between) if comes_first else (between, math.inf))

    def reused(self, make: Callable[[float], Inscription], size: float) -> Inscription:
        """What `make` gives, but usually an earlier one, which costs far less."""
        kept = self.kept[make.__name__]
        if len(kept) < 20 or self.rng.chance(RENEWED):
            kept.append(make(1.2 * WRITING_HEIGHT))
            del kept[:-KEPT]
        return self.rng.choice(kept).scaled(size, self.rng.log_uniform(0.85, 1.15))

    def real(self, kind: str) -> RealLine:
        lines, weights = self.real_lines[kind]
        return self.rng.choices(lines, cum_weights=weights)[0]

    def pasted(self, size: float) -> Inscription:
        """A number among real words, which seldom have one."""
        rng = self.rng
        words = min(
            (self.real("words").inscription for _ in range(3)), key=lambda line: len(line.text)
        )
        number = self.real("digits").inscription.scaled(size)
        if rng.chance(0.7):
            style = handwritten_style(self.library, rng, wordy=True)
            phrase = texts.prose(rng, self.library.words, 1, numbers=1)
            number = Writer(self.library, rng, style).write(phrase, size)
        parts = rng.sample((words.scaled(size), number), 2)
        return joined(parts, (0, rng.uniform(0.3, 1)), " ".join(part.text for part in parts))

    def spliced(self, size: float) -> Inscription:
        """Real numbers, with drawn marks between them that the real ones seldom have."""
        rng = self.rng
        style = handwritten_style(self.library, rng)._replace(slant=rng.gauss(0.25, 0.15))
        writer, between = (
            Writer(self.library, rng, style),
            rng.choice(("", "", "/", "/", ".", ".", ",", "·", "-")),
        )
        parts, stretch = [], rng.log_uniform(0.8, 1.3)
        for index in range(rng.choice((2, 2, 2, 3))):
            if index and between:
                parts.append(writer.write([Word(between)], size))
            parts.append(self.real("digits").inscription.scaled(size, stretch))
        gaps = [rng.uniform(-0.08, 0.2) for _ in parts]
        return joined(parts, gaps, "".join(part.text for part in parts))


def _weights(lines: Sequence[RealLine]) -> list[float]:
    """Running totals. A prolific writer, or a much repeated text, counts for less."""
    groups = Counter(line.group for line in lines)
    repeats = Counter((line.group, line.inscription.text) for line in lines)
    weights = (
        groups[line.group] ** -0.35 * repeats[line.group, line.inscription.text] ** -0.5
        for line in lines
    )
    return list(itertools.accumulate(weights))
