"""Draw the bundled sample pictures, from strokes of our own."""

from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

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
FONT = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
TABLE = (
    ("Plot", "Plants", "Height", "Weight", "Score"),
    ("North", "24", "13.5", "2.40", "7"),
    ("East", "31", "18.2", "3.15", "9"),
    ("South", "8", "9.6", "", "4"),
    ("West", "47", "20.3", "5.62", "8"),
    ("Centre", "19", "12.8", "1.97", "6"),
)
# Each copy has a number, a date, four marks and their total. The second total is a slip.
COPIES = (
    ("0427", "3/5/27", "7", "8.5", "4", "9", "28.5"),
    ("0386", "4/5/27", "6", "", "9", "5", "21"),
)
BOXES = (
    (190, 130, 400, 200),
    (530, 130, 780, 200),
    *((60 + 144 * k, 310, 204 + 144 * k, 400) for k in range(5)),
)


def writer(rng: Rng) -> Writer:
    hand = {
        digit: [varied(shape, np.random.default_rng(0), 0.1)] for digit, shape in SHAPES.items()
    }
    style = Style(hand, Pen(0.07), gap=0.14, unevenness=0.4, slant=0.14, stretch=0.95)
    return Writer(Library([], [], [], {}), rng, style)


def lit(page: np.ndarray, ink: np.ndarray, rng: Rng) -> np.ndarray:
    """Blue ink on a page whose own shades run from 0 to 1, in uneven light."""
    height, width = ink.shape
    cover = (ink / 255 * (0.9 + 0.08 * rng.noise(height, width)))[..., None]
    page = page * (1 - cover * (0.9, 0.82, 0.45)) * (250, 246, 234)
    light = np.linspace(1, 0.8, width)[:, None] + 0.015 * rng.clouds(height, width, 150)[..., None]
    return cv2.GaussianBlur(np.clip(page * light, 0, 255).astype(np.uint8), (0, 0), 0.6)


def photo(printed: Image.Image, entries: dict[tuple[int, ...], str], seed: int) -> Image.Image:
    """The sheet on a desk, with each text written in its box."""
    rng, (width, height) = Rng(seed), printed.size
    hand, ink = writer(rng), np.zeros((height, width), np.uint8)
    for (left, top, right, bottom), text in entries.items():
        if text:
            line = hand.write([Word(text)], 36)
            start = (left + right - line.ink.shape[1]) / 2 + rng.gauss(0, 5)
            line.lay_on(ink, round(start), (top + bottom) / 2 + rng.gauss(0, 3))
    sheet = lit(np.asarray(printed)[..., None] / 255, ink, rng)
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    seen = (corners + 50 + np.clip(25 * rng.noise(4, 2), -40, 40)).astype(np.float32)
    view, size = cv2.getPerspectiveTransform(corners, seen), (width + 100, height + 100)
    return Image.fromarray(cv2.warpPerspective(sheet, view, size, borderValue=(96, 74, 56)))


def numbers() -> Image.Image:
    rng, ink = Rng(0), np.zeros((280, 700), np.uint8)
    hand = writer(rng)
    for row, texts in enumerate(LINES):
        for left, text in zip((45, 300, 530), texts, strict=True):
            hand.write([Word(text)], 46).lay_on(ink, left, 89 + 112 * row)
    rules = np.zeros((*ink.shape, 1), np.float32)
    rules[4::56] = 1
    return Image.fromarray(lit(1 - rules * (0.3, 0.2, 0.05), ink, rng))


def table() -> Image.Image:
    printed, entries = Image.new("L", (900, 540), 255), {}
    draw, font = ImageDraw.Draw(printed), ImageFont.truetype(FONT, 28)
    for row, texts in enumerate(TABLE):
        for column, text in enumerate(texts):
            box = 50 + 160 * column, 45 + 75 * row, 210 + 160 * column, 120 + 75 * row
            draw.rectangle(box, None, 70, 1)
            if text.isalpha():
                draw.text((box[0] + 80, box[1] + 38), text, 30, font, "mm")
            else:
                entries[box] = text
    return photo(printed, entries, 1)


def blank_form() -> Image.Image:
    printed = Image.new("L", (840, 560), 255)
    draw = ImageDraw.Draw(printed)
    titles = ("Task 1", "Task 2", "Task 3", "Task 4", "Total")
    for place, size, text in (
        ((60, 45), 38, "Practical test: mark sheet"),
        ((60, 150), 24, "Candidate"),
        ((460, 150), 24, "Date"),
        ((60, 440), 20, "Give each task up to 10 marks. Leave it empty if it was not tried."),
        ((60, 475), 20, "Add the marks up, and hand this sheet in on the same day."),
        *(((box[0] + 32, 268), 24, title) for box, title in zip(BOXES[2:], titles, strict=True)),
    ):
        draw.text(place, text, 30, ImageFont.truetype(FONT, size))
    for box in (*BOXES, *((left, 255, right, top) for left, top, right, _ in BOXES[2:])):
        draw.rectangle(box, None, 60, 2)
    return printed


def main() -> None:
    blank = blank_form()
    pictures = {
        "sample.jpg": numbers(),
        "sample-table.jpg": table(),
        "sample-form/blank.png": blank,
    }
    for number, texts in enumerate(COPIES, 1):
        entries = dict(zip(BOXES, texts, strict=True))
        pictures[f"sample-form/copies/{number}.jpg"] = photo(blank, entries, number + 1)
    for name, picture in pictures.items():
        (ASSETS / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(ASSETS / name, quality=85)


if __name__ == "__main__":
    main()
