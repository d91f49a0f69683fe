"""Collect glyphs from handwriting collections, pen strokes, cursive shapes and fonts."""

import io
import statistics
import tomllib
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from inkdigit.datasets.load import load_data
from inkdigit.pictures.ink import Grey, ink_of, resized
from inkdigit.reading.alphabet import CURRENCIES, DIGITS, LETTERS, MARKS, SIGNS
from inkdigit.runtime.files import ASSETS
from inkdigit.training.readers.scenes.glyph import Glyph, curve, glyph_of, sheared, slant_of, trace

Hand = dict[str, list[Glyph]]  # The ways that one source writes each character.

SET_IN_FONTS = LETTERS + DIGITS + MARKS + CURRENCIES + SIGNS
FONT_SIZE = 64
TRACING_SIDE = 56
HELD_OUT = 20  # One handwritten digit in this many is kept from training.


@dataclass(frozen=True)
class Library:
    digits: list[tuple[Hand, float]]  # Handwritten digits, each source with its share of scenes.
    scripts: list[Hand]  # Handwritten letters, digits and signs.
    fonts: list[Hand]  # Printed ones.
    signs: Hand  # Every source's handwritten signs.
    words: Sequence[str] = ()

    def part(self, held_out: bool) -> "Library":
        digits = [
            ({d: [g for i, g in enumerate(h[d]) if (i % HELD_OUT == 0) == held_out] for d in h}, s)
            for h, s in self.digits
        ]
        return replace(self, digits=digits)


def build_library(
    data: Path | None, fonts: Sequence[Path], script_fonts: Sequence[Path], mnist_images: int
) -> Library:
    """`data` is the folder of collections that the model card lists; None makes do without."""
    mnist = load_data().train.take(slice(mnist_images))
    named = [(str(label), image) for label, image in zip(mnist.labels, mnist.images, strict=True)]
    cursive = cursive_hand()
    digits = [
        (_upright(_traced(named, filled=False)), 0.22),
        (_upright(_traced(named[: mnist_images // 4], filled=True)), 0.04),
        ({digit: cursive[digit] for digit in DIGITS}, 0.3),
    ]
    scripts = [_font(path, filled=False) for path in script_fonts]
    signs = {
        sign: [glyph for hand in scripts for glyph in hand.get(sign, ())] + cursive.get(sign, [])
        for sign in CURRENCIES + SIGNS
    }
    if data is not None:
        scanned = [*collection(data, "bhmsds"), *collection(data, "hwd1000")]
        digits += [
            (_upright(_traced(scanned, filled=False)), 0.12),
            (_upright(_traced(scanned[::4], filled=True)), 0.02),
            (_upright(_traced(collection(data, "swiss"), filled=False)), 0.16),
            (_upright(_pen_strokes(data / "pendigits-strokes.npz")), 0.14),
        ]
        scripts += [_emnist_letters(data / "emnist-letters.npz")] * max(1, len(scripts) // 8)
    return Library(digits, scripts, [_font(path, filled=True) for path in fonts], signs)


def collection(data: Path, name: str) -> Iterator[tuple[str, Grey]]:
    """A collection's digits with their labels, light on black."""
    if name == "swiss":
        with zipfile.ZipFile(data / "swiss.zip") as archive:
            for member in archive.namelist():
                picture = np.asarray(Image.open(io.BytesIO(archive.read(member))).convert("L"))
                yield member[0], ink_of(picture, light_ink=False)
    else:
        with np.load(data / f"{name}.npz") as arrays:
            yield from zip(map(str, arrays["labels"]), ~arrays["images"], strict=True)


def _traced(images: Iterable[tuple[str, Grey]], filled: bool) -> Hand:
    hand = defaultdict(list)
    for name, image in images:
        if max(image.shape) < TRACING_SIDE:
            image = resized(image, TRACING_SIDE / max(image.shape))
            mask = image > 0.45 * image.max()
        else:  # Close the gaps that a pencil leaves on a scan.
            mask = cv2.GaussianBlur(image, (5, 5), 0) > 45
        glyph = trace(mask.view(np.uint8), filled)
        # Many pieces, or a flat shape, mean a broken scan or a stray mark.
        if glyph and len(glyph.ends) <= 4 and glyph.width < 1.7 and len(glyph.points) > 12:
            hand[name].append(glyph)
    return dict(hand)


def _upright(hand: Hand) -> Hand:
    """Take out most of each writer's slant, so that a scene can give a whole number one slant."""
    slants = {name: np.array([slant_of(g) for g in glyphs]) for name, glyphs in hand.items()}
    leaning = np.median(slants["0"])
    return {
        name: [
            sheared(glyph, -0.7 * float(slant))
            for glyph, slant in zip(
                glyphs, slants[name] - np.median(slants[name]) + leaning, strict=True
            )
        ]
        for name, glyphs in hand.items()
    }


def _pen_strokes(path: Path) -> Hand:
    with np.load(path) as arrays:
        points, labels = arrays["points"], arrays["labels"]  # Rows: sample, stroke, x, y upwards.
    hand = defaultdict(list)
    for label, sample in zip(labels, _runs(points, 0), strict=True):
        glyph = glyph_of([stroke[:, 2:] * (1, -1) for stroke in _runs(sample, 1)])
        if glyph.width < 1.7:
            hand[str(label)].append(glyph)
    return dict(hand)


def _runs(rows: NDArray[Any], column: int) -> list[NDArray[Any]]:
    return np.split(rows, np.flatnonzero(np.diff(rows[:, column])) + 1)


def cursive_hand(variations: int = 300) -> Hand:
    random = np.random.default_rng(0)
    shapes = tomllib.loads((ASSETS / "cursive.toml").read_text("utf-8"))
    return {
        character: [
            varied(shape, random, random.uniform(0.15, 0.5))
            for _ in range(variations if character.isdigit() else variations // 15)
            for shape in shapes[character]
        ]
        for character in shapes
    }


def varied(shape: str, random: np.random.Generator, spread: float) -> Glyph:
    """A shape of cursive.toml, with each of its points moved by about `spread`."""
    moved = {
        point: np.array(point.split(","), float) + random.normal(0, spread, 2)
        for point in dict.fromkeys(shape.replace("|", " ").split())
    }
    return glyph_of([curve(np.array([moved[p] for p in s.split()])) for s in shape.split("|")])


def _emnist_letters(path: Path) -> Hand:
    with np.load(path) as arrays:
        names = arrays["class_names"][arrays["labels"]].tolist()
        hand = _traced(zip(names, arrays["images"], strict=True), filled=False)
    for letter in "acemnorsuvwxz":  # The collection scales every letter to the same height.
        glyphs = hand.get(letter) or hand[letter.upper()]
        hand[letter] = [g._replace(points=g.points * 0.6, width=g.width * 0.6) for g in glyphs]
    for letter in "gpqy":
        hand[letter] = [
            g._replace(points=g.points + np.array([0, 0.4], np.float32))
            for g in hand.get(letter, ())
        ]
    return {letter: glyphs for letter, glyphs in hand.items() if glyphs}


def _font(path: Path, filled: bool) -> Hand:
    font = ImageFont.truetype(path, FONT_SIZE)
    with TTFont(path) as tables:
        known = tables.getBestCmap()
    left, base = FONT_SIZE, 2 * FONT_SIZE
    height = statistics.median(-font.getbbox(tall, anchor="ls")[1] for tall in "bdhEH28")
    hand = {}
    for character in (each for each in SET_IN_FONTS if ord(each) in known):
        page = Image.new("L", (3 * FONT_SIZE, 3 * FONT_SIZE))
        ImageDraw.Draw(page).text((left, base), character, 255, font, "ls")
        mask = (np.asarray(page) > (110 if filled else 50)).view(np.uint8)
        if glyph := trace(mask, filled, None if character.isdigit() else (base, height)):
            start, _, width, _ = cv2.boundingRect(mask)
            after = left + font.getlength(character) - start - width
            hand[character] = [glyph._replace(bearings=((start - left) / height, after / height))]
    return hand
