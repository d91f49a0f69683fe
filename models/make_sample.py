"""Draw the bundled sample picture, from the project's own cursive forms."""

import cv2
import numpy as np
from PIL import Image

from inkdigit.files import ASSETS
from inkdigit.scenes.canvas import Canvas, Dice, Pen
from inkdigit.scenes.library import Library, cursive_hand
from inkdigit.scenes.writer import Writer

LINES = (("2027", "3.14159", "-40"), ("0086", "1,250.75", "3/4"))
HEIGHT, WIDTH, SIZE = 280, 900, 46


def main() -> None:
    dice, canvas = Dice(4), Canvas(HEIGHT, WIDTH)
    library = Library([(cursive_hand(), 1)], [], [{}])
    for row, numbers in enumerate(LINES):
        for left, text in zip((50, 310, 700), numbers, strict=True):
            writer = Writer(canvas, library, dice, SIZE)
            writer.font, writer.hasty, writer.joins, writer.pen = None, False, 0, Pen(3.2)
            writer.slant, writer.stretch, writer.gap, writer.unevenness = 0.14, 0.95, 0.14, 0.4
            writer.tilt = -0.01
            writer.move_to(left, 112 + 112 * row)
            writer.number(text)
    rules = np.zeros((HEIGHT, WIDTH, 1), np.float32)
    rules[4::56] = 1
    ink = canvas.ink()[..., None] * (
        0.9 + 0.08 * dice.noise(HEIGHT, 700)[:, np.arange(WIDTH) % 700, None]
    )
    page = (1 - rules * (0.3, 0.2, 0.05)) * (1 - ink * (0.9, 0.82, 0.45)) * (250, 246, 234)
    light = np.linspace(1, 0.8, WIDTH)[:, None] + 0.015 * dice.clouds(HEIGHT, WIDTH, 150)[..., None]
    picture = cv2.GaussianBlur(np.clip(page * light, 0, 255).astype(np.uint8), (0, 0), 0.6)
    Image.fromarray(picture).save(ASSETS / "sample.jpg", quality=85)


if __name__ == "__main__":
    main()
