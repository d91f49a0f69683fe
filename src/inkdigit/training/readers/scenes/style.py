"""How an imagined writer writes. Lengths are in writing heights."""

from typing import NamedTuple

from inkdigit.training.readers.scenes.inscription import Pen
from inkdigit.training.readers.scenes.library import Hand, Library
from inkdigit.training.readers.scenes.rng import Rng


class Style(NamedTuple):
    hand: Hand  # The letters.
    pen: Pen
    gap: float  # Between digits.
    printed: bool = False
    hasty: bool = False
    own_digits: bool = True  # The digits come from `hand` too, and not from the collections.
    unevenness: float = 0.0
    slant: float = 0.0
    stretch: float = 1.0
    joins: float = 0.0  # The chance that the pen stays down between digits.
    letter_gap: float = 0.0
    narrowest: float = 0.0  # The least room for a digit. Careful hands keep an even pitch.
    small_letters: float = 1.0  # Below 1, they are low beside their stems, as in old hands.
    tails: float = 1.0  # How far letters reach below the line, against the font's own.
    digit_height: float = 1.0  # Among words, digits are often lower than capitals.


def printed_style(library: Library, rng: Rng) -> Style:
    gap, stretch = rng.uniform(0, 0.08), rng.log_uniform(0.8, 1.15)
    return Style(
        rng.choice(library.fonts), Pen(0.09), gap + 0.1, True, stretch=stretch, letter_gap=gap
    )


def handwritten_style(library: Library, rng: Rng, wordy: bool = False) -> Style:
    hasty = rng.chance(0.6)
    bold = not hasty and not wordy and rng.chance(0.13)
    width = rng.uniform(0.13, 0.24) if bold else rng.log_uniform(0.028, 0.1 if wordy else 0.135)
    pen = Pen(width)
    if rng.chance(0.25 if hasty else 0.1):
        pen = Pen(width * 0.6, (width * 0.6, width * rng.uniform(-0.2, 0.4)))
    loose = rng.log_uniform(0.06, 0.3 if wordy or rng.chance(0.5) else 1.15)
    return Style(
        rng.choice(library.scripts),
        pen,
        gap=rng.uniform(-0.14, 0.25) if hasty else loose,
        hasty=hasty,
        own_digits=rng.chance(0.35 if wordy else 0.08),
        unevenness=rng.uniform(0.3, 1.25),
        slant=rng.gauss(0.25, 0.25) if hasty else rng.gauss(0.04, 0.13),
        stretch=rng.log_uniform(0.68, 1.7) if hasty else rng.log_uniform(0.7, 1.3),
        joins=rng.choice((0, 0, 0.15, 0.6)) if hasty else 0,
        letter_gap=rng.uniform(-0.07, 0.1),
        narrowest=0 if hasty else rng.uniform(0.3, 0.75) * rng.chance(0.5),
        small_letters=rng.uniform(0.65, 1.3),
        tails=rng.log_uniform(0.9, 2),
        digit_height=rng.uniform(0.68, 1.08) if wordy else 1,
    )
