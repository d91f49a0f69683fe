"""Draw the bundled sample picture, from strokes of our own."""

import cv2
import numpy as np
from PIL import Image

from inkdigit.runtime.files import ASSETS
from inkdigit.training.readers.scenes.inscription import Pen
from inkdigit.training.readers.scenes.library import Library, varied
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.style import Style
from inkdigit.training.readers.scenes.texts import Word
from inkdigit.training.readers.scenes.writer import Writer

LINES = (("2027", "3.14", "-40"), ("0086", "62.5", "3/4"))
SHAPES = {  # In the notation of cursive.toml.
    "0": "4,0 1,2 0,6 2.5,10 5.5,8 6.3,3.5 4,0 2.5,0.7",
    "1": "0,3 2,1.5 3,0|3,0 2.9,5 2.8,10",
    "2": "0.5,2.3 3,0 5.7,1.5 4.3,5.5 0,10|0,10 3,9.6 6.5,9.8",
    "3": "0.7,1.3 3.3,0 5.5,1.8 2.5,4.5|2.5,4.5 5.5,5.7 5.7,8.5 3,10 0,9",
    "4": "2,0 1.2,3.3 0,6.3|0,6.3 3,6.3 6.7,6|5,1.5 4.8,6 4.7,10",
    "5": "1.5,0.2 1,4.3|1,4.3 4,4 5.8,6.7 4,9.7 0,9|1.5,0.2 6.2,0",
    "6": "5,0 2,2 0,6.5 1.7,10 5.2,9 5.5,6 3,5.3 0.5,7.3",
    "7": "0,0.4 3,0.3 6,0|6,0 4,5 2.5,10|1.5,5.3 6.5,5",
    "8": "5.3,1.5 3.3,0 0.8,1.7 3,4.7 5.5,7.7 3,10 0.3,8 3,4.7 5.5,1.3",
    "9": "5.5,1 3,0 0.3,2 1,4.9 3.7,4.5 5.6,1.3|5.6,1 5.2,5.5 4.7,10",
}
HEIGHT, WIDTH, SIZE = 280, 700, 46


def main() -> None:
    rng, sheet = Rng(0), np.zeros((HEIGHT, WIDTH), np.uint8)
    hand = {
        digit: [varied(shape, np.random.default_rng(0), 0.1)] for digit, shape in SHAPES.items()
    }
    style = Style(hand, Pen(0.07), gap=0.14, unevenness=0.4, slant=0.14, stretch=0.95)
    writer = Writer(Library([], [], [], {}), rng, style)
    for row, numbers in enumerate(LINES):
        for left, text in zip((45, 300, 530), numbers, strict=True):
            writer.write([Word(text)], SIZE).lay_on(sheet, left, 89 + 112 * row)
    rules = np.zeros((HEIGHT, WIDTH, 1), np.float32)
    rules[4::56] = 1
    ink = (sheet / 255 * (0.9 + 0.08 * rng.noise(HEIGHT, WIDTH)))[..., None]
    page = (1 - rules * (0.3, 0.2, 0.05)) * (1 - ink * (0.9, 0.82, 0.45)) * (250, 246, 234)
    light = np.linspace(1, 0.8, WIDTH)[:, None] + 0.015 * rng.clouds(HEIGHT, WIDTH, 150)[..., None]
    picture = cv2.GaussianBlur(np.clip(page * light, 0, 255).astype(np.uint8), (0, 0), 0.6)
    Image.fromarray(picture).save(ASSETS / "sample.jpg", quality=85)


if __name__ == "__main__":
    main()
