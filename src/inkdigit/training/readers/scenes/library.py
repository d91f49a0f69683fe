"""Collect glyphs from handwriting collections, pen strokes, cursive forms and fonts."""

import io
import string
import tomllib
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from inkdigit.datasets.load import load_data
from inkdigit.pictures.ink import Grey, ink_of, resized
from inkdigit.runtime.files import ASSETS
from inkdigit.training.readers.scenes.glyph import Glyph, glyph_of, sheared, slant_of, trace

Hand = dict[str, list[Glyph]]  # The ways that one source writes each character.

PRINTED = string.ascii_letters + string.digits + "$€£#%&()?+*="
FONT_SIZE = 64
TRACING_SIDE = 56


@dataclass(frozen=True)
class Library:
    digits: list[tuple[Hand, float]]  # Handwritten digits, each source with its share of scenes.
    letters: list[Hand]  # Handwritten letters.
    fonts: list[Hand]  # Printed letters and digits.

    def part(self, held_out: bool) -> "Library":
        """One handwritten digit in twenty is held out, for calibration."""
        digits = [
            ({d: [g for i, g in enumerate(h[d]) if (i % 20 == 0) == held_out] for d in h}, share)
            for h, share in self.digits
        ]
        return Library(digits, self.letters, self.fonts)


def build_library(
    data: Path | None, fonts: Sequence[Path], script_fonts: Sequence[Path], mnist_images: int
) -> Library:
    """`data` is the folder of collections that the model card lists; None makes do without."""
    mnist = load_data().train.take(slice(mnist_images))
    named = [(str(label), image) for label, image in zip(mnist.labels, mnist.images, strict=True)]
    digits = [
        (_upright(_traced(named, filled=False)), 0.2),
        (_upright(_traced(named[: mnist_images // 4], filled=True)), 0.05),
        (cursive_hand(), 0.36),
    ]
    letters = [_font(path, filled=False) for path in script_fonts]
    if data is not None:
        scanned = [*collection(data, "bhmsds"), *collection(data, "hwd1000")]
        digits += [
            (_upright(_traced(scanned, filled=False)), 0.13),
            (_upright(_traced(scanned[::4], filled=True)), 0.03),
            (_upright(_traced(collection(data, "swiss"), filled=False)), 0.15),
            (_upright(_pen_strokes(data / "pendigits-strokes.npz")), 0.14),
        ]
        letters += [_emnist_letters(data / "emnist-letters.npz")] * max(1, len(letters) // 3)
    return Library(digits, letters, [_font(path, filled=True) for path in (*fonts, *script_fonts)])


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
    forms = tomllib.loads((ASSETS / "cursive.toml").read_text())
    return {
        digit: [
            varied(form, random, random.uniform(0.15, 0.5))
            for _ in range(variations)
            for form in forms[digit]
        ]
        for digit in forms
    }


def varied(form: str, random: np.random.Generator, spread: float) -> Glyph:
    """A form of cursive.toml, with each of its points moved by about `spread`."""
    moved = {
        point: np.array(point.split(","), float) + random.normal(0, spread, 2)
        for point in dict.fromkeys(form.replace("|", " ").split())
    }
    return glyph_of([curve(np.array([moved[p] for p in s.split()])) for s in form.split("|")])


def curve(knots: NDArray[Any]) -> NDArray[Any]:
    """A smooth path through the knots, by two rounds of four-point subdivision."""
    for _ in range(2):
        wide = np.concatenate([2 * knots[:1] - knots[1:2], knots, 2 * knots[-1:] - knots[-2:-1]])
        finer = np.empty((2 * len(knots) - 1, 2))
        finer[::2] = knots
        finer[1::2] = (9 * (wide[1:-2] + wide[2:-1]) - wide[:-3] - wide[3:]) / 16
        knots = finer
    return knots


def _emnist_letters(path: Path) -> Hand:
    with np.load(path) as arrays:
        names = arrays["class_names"][arrays["labels"]].tolist()
        hand = _traced(zip(names, arrays["images"], strict=True), filled=False)
    for letter in "acemnorsuvwxz":  # The collection scales every letter to the same height.
        glyphs = hand.get(letter) or hand[letter.upper()]
        hand[letter] = [g._replace(points=g.points * 0.6, width=g.width * 0.6) for g in glyphs]
    return hand


def _font(path: Path, filled: bool) -> Hand:
    font = ImageFont.truetype(path, FONT_SIZE)
    base = 2 * FONT_SIZE
    height = -font.getbbox("H8", anchor="ls")[1]
    hand = {}
    for character in PRINTED if filled else string.ascii_letters:
        page = Image.new("L", (3 * FONT_SIZE, 3 * FONT_SIZE))
        ImageDraw.Draw(page).text((FONT_SIZE // 2, base), character, 255, font, "ls")
        frame = None if character.isdigit() else (base, height)
        if glyph := trace((np.asarray(page) > 100).view(np.uint8), filled, frame):
            hand[character] = [glyph]
    return hand
