"""Pictures of numbers among signs, marks and clutter. None of it comes from the reader's scenes."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from support import blank, write

SIZE, LEFT, TOP = 40, 60, 60
# Pen strokes on a grid 10 high. Each stroke is a run of x,y points, and | lifts the pen.
STROKES = {
    "$": "5,2.5 3,1.3 1,2 1,4 5,6 5,8 3,8.8 0.5,7.7|3,-0.5 3,10.5",
    "€": "7,1 5,0 3,0.7 1.5,3 1.5,7 3,9.3 5,10 7,9|0,4 5.5,4|0,6.2 5,6.2",
    "£": "6,1.5 4.5,0 3,0.5 2.3,2.5 2.3,7 0.5,10 6.5,10|0,5 4.5,5",
    "₹": "0,0 6.5,0|0,2.5 6.5,2.5|2,0 4,1.3 4,3.7 2.5,5.2 0.5,5.5 5,10",
    "%": "7,0 1,10|1.5,0.5 0,2 1.5,3.5 3,2 1.5,0.5|6.5,6.5 5,8 6.5,9.5 8,8 6.5,6.5",
    "°": "1.3,0 0,1.3 1.3,2.6 2.6,1.3 1.3,0",
    "#": "3,0 1.5,10|6,0 4.5,10|0.5,3.3 7.5,3.3|0,6.7 7,6.7",
    "+": "0,5 6,5|3,2 3,8",
    "×": "0,2.5 5,7.5|0,7.5 5,2.5",
    "=": "0,3.7 5.5,3.7|0,6.5 5.5,6.5",
    "<": "5,2 0,5 5,8",
    ">": "0,2 5,5 0,8",
    "(": "2.5,-1.3 0.7,1.5 0,5 0.7,8.5 2.5,11.3",
    ")": "0,-1.3 1.8,1.5 2.5,5 1.8,8.5 0,11.3",
    "✓": "0,6 2.5,10 9,0",
    "·": "0.3,4.8 0.7,5",
    "|": "0.2,0 0,10",  # A 1 that is a bare stroke.
    "\\": "0,13 3,-3",  # A steep slash.
    "C": "6.5,1.3 4.5,0 2,0.7 0.3,3.5 0.3,7 2,9.5 4.5,10 6.5,8.7",
    "R": "0,10 0,0 4,0.3 5.3,2.3 4,4.6 0,5 5.5,10",
    "c": "4.3,5.3 2.5,4.3 0.5,5.5 0,7.7 1.3,9.8 4.3,9.3",
    "g": "4.2,5 2,4.3 0.2,6 0.3,8.7 2,9.7 4.2,8|4.3,4.3 4.3,12.5 2.7,14.3 0.3,13.3",
    "h": "0,0 0,10|0,6.5 2.3,4.4 4.2,5.3 4.4,10",
    "k": "0,0 0,10|4,4.3 0,7.3 4.3,10",
    "l": "0,8.5 2.3,5 3.3,1.5 2.4,0 1.2,1.5 0.9,7.5 1.8,10 3.5,9",
    "m": "0,4.3 0,10|0,6 1.8,4.4 3.3,5.3 3.4,10|3.3,6 5,4.4 6.7,5.3 6.8,10",
    "s": "3.7,5 2,4.3 0.4,5.4 1,6.7 3.3,7.6 3.6,9.2 2,10 0,9.2",
}


def pen(page, points, shade=0, width=3):
    cv2.polylines(page, [np.rint(points).astype(np.int32)], False, shade, width, cv2.LINE_AA)


def inscribe(page, text, left=LEFT, top=TOP, size=SIZE, style=0):
    """Write digits, marks and the characters of `STROKES`. Returns where the text ends."""
    for index, character in enumerate(text):
        if character in STROKES:
            paths = [
                np.array([p.split(",") for p in s.split()], float) * size / 10
                for s in STROKES[character].split("|")
            ]
            for path in paths:
                pen(page, path + np.array([left, top]), width=5 if character == "·" else 3)
            left += round(max(path[:, 0].max() for path in paths) + 0.25 * size)
        elif character.isdigit():
            left = write(page, character, left, top, size, style=style + index)[0][2] + round(
                0.2 * size
            )
        else:
            write(page, character.replace("_", " "), left, top, size)
            left += round(size * {" ": 0.9, "_": 0.3, "-": 0.7, "/": 0.8}.get(character, 0.35))
    return left


def sheet(text=""):
    """A page with the text on it, and where that ends."""
    page = blank(180, 460)
    return page, inscribe(page, text)


def printed(page, text, left, top, size, shade=0):
    image = Image.fromarray(page)
    ImageDraw.Draw(image).text((left, top), text, shade, ImageFont.load_default(size))
    page[:] = np.asarray(image)
    return page


def coloured(*layers, paper=(250, 248, 240)):
    """Lay inks on paper. Each layer is a grey page with its ink's colour."""
    page = np.broadcast_to(np.array(paper, float), (*layers[0][0].shape, 3))
    for grey, colour in layers:
        cover = (1 - grey / 255)[..., None]
        page = page * (1 - cover) + np.array(colour) * cover
    return page.astype(np.uint8)


def struck(*strokes):
    """58 under strokes that are given in shares of its box, and then 37."""
    page, end = sheet("58")
    for points in strokes:
        pen(page, np.array(points) * (end - LEFT - 8, SIZE) + (LEFT, TOP))
    inscribe(page, "37", end + SIZE)
    return page


def struck_in_red():
    page, strike = struck(), blank(180, 460)
    pen(strike, [(LEFT - 8, TOP + 24), (LEFT + 82, TOP + 16)])
    return coloured((page, (20, 30, 110)), (strike, (210, 30, 30)))


def circled(text):
    page, end = sheet(text)
    return cv2.ellipse(
        page,
        ((LEFT + end - 8) // 2, TOP + 20),
        ((end - LEFT) // 2 + 16, 36),
        0,
        0,
        360,
        0,
        2,
        cv2.LINE_AA,
    )


def stacked():
    page = blank(200, 200)
    inscribe(page, "5", 85, 50, 34)
    pen(page, [(62, 95), (132, 95)])
    inscribe(page, "32", 67, 106, 34)
    return page


def with_half():
    page, end = sheet("6")
    inscribe(page, "1", end + 4, TOP - 2, 19)
    pen(page, [(end + 4, TOP + 40), (end + 28, TOP)], width=2)
    inscribe(page, "2", end + 22, TOP + 23, 19)
    return page


def with_raised_cents():
    page, end = sheet("12")
    pen(page, [(end, TOP + 27), (inscribe(page, "75", end, TOP - 2, 22), TOP + 27)], width=2)
    return page


def with_ditto():
    page, _ = sheet("46")
    for x in (LEFT + 24, LEFT + 36):
        pen(page, [(x + 3, TOP + 68), (x, TOP + 82)])
    return page


def overwritten():
    page, under = sheet("53")[0], blank(180, 460)
    inscribe(under, "2")
    return np.minimum(page, 255 - (255 - under) // 3)


def in_boxes(text, top, apart):
    """A digit to a box. Low boxes are the teeth of a comb."""
    page = blank(180, 460)
    for index, digit in enumerate(text):
        left, right = LEFT + 54 * index + apart, LEFT + 54 * (index + 1) - apart
        corners = [(left, top), (left, TOP + 50), (right, TOP + 50), (right, top), (left, top)]
        pen(page, corners[: 5 if top < TOP else 4], width=1)
        inscribe(page, digit, LEFT + 54 * index + 13)
    return page


def in_cells():
    page, end = sheet("57")
    inscribe(page, "78", end + 8)
    for x in (LEFT - 10, end, 2 * end - LEFT + 12):
        pen(page, [(x, 0), (x, 180)], width=2)
    for y in (TOP - 14, TOP + 54):
        pen(page, [(0, y), (460, y)], width=2)
    return page


def on_leader(dash, period):
    page, _ = sheet("588")
    for x in range(15, 300, period):
        pen(page, [(x, TOP + 41), (x + dash, TOP + 41)], width=2)
    return page


def column_sum():
    page = blank(260, 220)
    for text, left, top in (("37", 90, 30), ("+25", 56, 88), ("62", 90, 162)):
        inscribe(page, text, left, top)
    pen(page, [(50, 145), (175, 145)])
    return page


def stamped():
    stamp = printed(blank(180, 460), "PAID", 165, TOP + 10, 24)
    cv2.circle(stamp, (190, TOP + 24), 52, 0, 2, cv2.LINE_AA)
    return coloured((stamp, (225, 90, 90)), (sheet("590")[0], (20, 30, 110)))


def red_over_print():
    label = printed(blank(180, 460), "for office use", 30, TOP + 12, 18)
    return coloured((label, (20, 20, 20)), (sheet("94")[0], (200, 25, 25)))


def beside_hole():
    return cv2.circle(sheet("72")[0], (25, TOP + 20), 13, 30, -1, cv2.LINE_AA)


def voided():
    page = cv2.rectangle(blank(120, 200), (10, 10), (190, 110), 0, 1)
    pen(page, [(14, 106), (186, 14)])
    return page


def scribble():
    page = blank(140, 200)
    pen(page, [(50 + 6 * step + 9 * (step % 3), 45 + 50 * (step % 2)) for step in range(16)])
    return page
