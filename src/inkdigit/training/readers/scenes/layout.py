"""What is written where: lines of numbers and words, lone digits, and forms."""

import itertools
import string

import numpy as np

from inkdigit.training.readers.scenes.canvas import Canvas, Dice, Pen
from inkdigit.training.readers.scenes.library import Library, curve
from inkdigit.training.readers.scenes.writer import Writer

MOST_GLYPHS = 45  # Tiny writing would otherwise take most of the time that scenes cost.
DIGITS = "1" + string.digits  # A 1 is the hardest to tell from rules and letters.
VOWELS, CONSONANTS = "aaeeeiioouy", "bcddfgghhklmnnnpqrrsssttvwz"
UNLIKE_DIGITS = "AEFHKMNRVWXkmnwx$€£#%+*"  # Alone, the other letters may well be digits.


def number_text(dice: Dice) -> str:
    digits = dice.choices(DIGITS, k=dice.choice((1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 8)))
    if dice.chance(0.22):
        digits[3:] = "0" * dice.randint(1, 4)
    if dice.chance(0.22):  # Runs of one digit, and of 1 above all, are easy to miscount.
        index = dice.randrange(len(digits))
        digits[index : index + 1] = dice.choice((digits[index], "1")) * dice.choice((2, 2, 3))
    if len(digits) > 1 and dice.chance(0.4):
        sign = dice.weighted(((".", 9), (",", 5), ("/", 2), ("-", 2), (":", 1), (" ", 2)))
        digits.insert(dice.randrange(1, len(digits)), sign)
    before = dice.weighted((("", 90), ("-", 8), (".", 2)))
    after = dice.weighted((("", 72), (".", 13), (".-", 4), ("-", 3), ("=", 4), ("_", 2), (",", 2)))
    return before + "".join(digits) + after


def word_text(dice: Dice) -> str:
    start = dice.randrange(2)
    count = dice.randint(3, 8)
    word = "".join(dice.choice((VOWELS, CONSONANTS)[(start + i) % 2]) for i in range(count))
    if dice.chance(0.15):
        word = word[:2] + word[1:]
    return dice.weighted(((word, 5), (word.capitalize(), 4), (word.upper(), 1.5)))


def lines(canvas: Canvas, library: Library, dice: Dice, size: float) -> None:
    """Rows of numbers, with words, signs and scribbles among them."""
    wordy = dice.choice((0.0, 0.0, 0.0, 0.0, 0.1, 0.2, 0.65))
    room = canvas.height - size
    baseline = size + dice.uniform(
        -0.08 * size, max(1.0, room if room < 1.2 * size else 0.6 * size)
    )
    if size < 14:
        baseline += dice.uniform(0, room / 2)
    writer = Writer(canvas, library, dice, size)
    while True:
        writer.move_to(dice.uniform(-0.1, 1) * size, baseline - writer.tilt * canvas.width / 2)
        while writer.position < canvas.width - 0.5 * size and len(canvas.written) < MOST_GLYPHS:
            _phrase(writer, dice, wordy)
            writer.x += dice.spread(0.55, 1.8) + max(0, writer.gap)
        baseline += size * dice.spread(1.25, 2.1)
        if baseline > canvas.height + 0.2 * size or len(canvas.written) >= MOST_GLYPHS:
            return
        if dice.chance(0.5):
            tilt, writer = (
                writer.tilt,
                Writer(canvas, library, dice, size * dice.spread(0.85, 1.15)),
            )
            writer.tilt = tilt


def _phrase(writer: Writer, dice: Dice, wordy: float) -> None:
    start = writer.x
    if not dice.chance(wordy):
        writer.number(number_text(dice))
    elif dice.chance(0.7):
        writer.word(word_text(dice))
    elif dice.chance(0.45):
        writer.scribble()
    elif dice.chance(0.7):
        writer.word(dice.choice(UNLIKE_DIGITS))
    else:
        writer.number(dice.choice("-_="))
    if dice.chance(0.1):
        writer.underline(start)


def sparse(canvas: Canvas, library: Library, dice: Dice, size: float) -> None:
    """Lone digits and short numbers, which get no help from neighbours."""
    rows, columns = max(1, int(canvas.height / size / 1.7)), max(1, int(canvas.width / size / 2))
    places = [(row, column) for row in range(rows) for column in range(columns)]
    tall, wide = canvas.height / rows, canvas.width / columns
    for row, column in dice.sample(places, dice.randint(1, min(8, len(places)))):
        writer = Writer(canvas, library, dice, size * dice.spread(0.85, 1.15))
        writer.tilt = dice.gauss(0, 0.12)
        top = row * tall + dice.uniform(0, max(0, tall - size * 1.1))
        writer.move_to(column * wide + dice.uniform(0, max(0, wide - 1.7 * size)), top + size)
        digits = "".join(dice.choices(DIGITS, k=dice.choice((1, 1, 1, 2, 2, 3))))
        writer.number(digits + "." * dice.chance(0.2))
        if dice.chance(0.25):
            writer.underline(0)


def close_up(canvas: Canvas, library: Library, dice: Dice, size: float) -> None:
    """One digit that may reach the picture's edges."""
    writer = Writer(canvas, library, dice, size)
    writer.tilt, writer.slant, writer.unevenness = dice.gauss(0, 0.1), writer.slant / 2, 0.6
    left = dice.uniform(0, max(0, canvas.width - 0.8 * size))
    writer.move_to(left, dice.uniform(size, canvas.height))
    writer.digit(dice.choice(DIGITS))


def form(canvas: Canvas, library: Library, dice: Dice, size: float) -> None:
    """Printed boxes, combs or a table, with some cells left empty."""
    writer = Writer(canvas, library, dice, size)
    writer.stretch, writer.slant = min(writer.stretch, 1.1), writer.slant / 2
    per_cell = dice.choice((1, 1, 1, 2, 3))
    wide = size * (per_cell * (0.8 + max(0, writer.gap)) * (per_cell > 1) + dice.uniform(1.05, 2))
    tall = size * dice.uniform(1.2, 2.2)
    apart = dice.uniform(0.1, 0.5) * size if dice.chance(0.3) else 0
    comb = dice.uniform(0.15, 0.3) if dice.chance(0.12) else 1
    pen, shade = Pen(dice.spread(0.4, 2.2)), dice.randint(90, 255)
    wobble = size * 0.05 * dice.chance(0.3)
    left, top = dice.uniform(-0.3, 1) * size, dice.uniform(-0.2, 0.6) * size
    rows = 1 if dice.chance(0.4) else int(canvas.height / tall) + 1
    if rows == 1:
        top = dice.uniform(0, max(0, canvas.height - tall))
    filled = dice.choice((0.0, 0.6, 0.85, 0.85, 1.0, 1.0))
    tilt = writer.tilt = dice.gauss(0, 0.03)
    for row in range(rows):
        for column in range(max(1, int(canvas.width / wide) + dice.randint(-1, 1))):
            x, y = left + column * (wide + apart), top + row * (tall + apart)
            x, y = x - tilt * y, y + tilt * x
            corners = np.array([(0, 1 - comb), (0, 1), (1, 1), (1, 1 - comb), (0, 1 - comb)])
            corners = (corners * (wide, tall)) @ [[1, tilt], [-tilt, 1]] + (x, y)
            canvas.line(corners[: 5 if comb == 1 else 4] + wobble * dice.noise(1, 2), pen, shade)
            if dice.chance(filled) and len(canvas.written) < MOST_GLYPHS:
                slack = max(0.1 * size, wide - per_cell * size * 0.85)
                base = y + (tall + size) / 2 + dice.gauss(0, 0.18) * (tall - size)
                writer.move_to(x + slack * dice.uniform(0.15, 0.75), base)
                writer.number("".join(dice.choices(DIGITS, k=per_cell)))


def table(canvas: Canvas, library: Library, dice: Dice, size: float) -> None:
    """A grid ruled by hand with the writer's own pen: its lines waver and overshoot."""
    writer = Writer(canvas, library, dice, size)
    writer.stretch, writer.slant, writer.tilt = min(writer.stretch, 1.1), writer.slant / 2, 0
    wide, tall = size * dice.uniform(1.6, 3.6), size * dice.uniform(1.5, 2.4)
    xs = np.arange(dice.uniform(-1, 1.2) * size, canvas.width + dice.uniform(-0.5, 1) * wide, wide)
    ys = np.arange(dice.uniform(-1, 1) * size, canvas.height + dice.uniform(-0.4, 1) * tall, tall)
    if len(xs) < 2 or len(ys) < 2:
        sparse(canvas, library, dice, size)
        return
    for places, (start, end), order in ((xs, ys[[0, -1]], 1), (ys, xs[[0, -1]], -1)):
        for place in places:
            over = [dice.uniform(-0.15, 0.6) * size for _ in range(2)]
            along = np.linspace(start - over[0], end + over[1], 5)
            across = (
                place
                + dice.gauss(0, 0.03) * (along - along.mean())
                + 0.04 * size * dice.noise(1, 5)[0]
            )
            canvas.line(curve(np.c_[across, along][:, ::order]), writer.pen, dice.randint(170, 255))
    for x, y in itertools.product(xs[:-1].tolist(), ys[:-1].tolist()):
        if dice.chance(0.85) and len(canvas.written) < MOST_GLYPHS:
            base = y + (tall + size) / 2 + dice.gauss(0, 0.15) * (tall - size)
            writer.move_to(x + (wide - 0.8 * size) * dice.uniform(0.25, 0.7), base)
            writer.digit(dice.choice(DIGITS))


def clutter(canvas: Canvas, library: Library, dice: Dice, size: float) -> None:
    """Rules, frames, specks and small print, none of which is a digit."""
    height, width = canvas.height, canvas.width
    for _ in range(dice.choice((0, 0, 0, 0, 1, 1, 2))):  # A rule along or across the writing.
        y, slope = dice.choice((dice.random(), dice.uniform(0.75, 1))) * height, dice.gauss(0, 0.04)
        ends = [(-5, y - slope * width / 2), (width + 5, y + slope * width / 2)]
        canvas.line(ends, Pen(dice.spread(0.4, 2)), dice.randint(60, 255))
    for _ in range(dice.choice((0, 0, 0, 0, 1, 2)) if height > 1.7 * size else 0):
        x, slope = (
            dice.choice((dice.random(), dice.gauss(0, 0.05) % 1)) * width,
            dice.gauss(0, 0.04),
        )
        upright = [(x, -5), (x + slope * height, height + 5)]
        canvas.line(upright, Pen(dice.spread(0.4, 2.5)), dice.randint(60, 255))
    if dice.chance(0.06):  # The edge of a cell or a canvas.
        inset = [dice.uniform(0, 4) for _ in range(4)]
        left, top, right, bottom = inset[0], inset[1], width - inset[2], height - inset[3]
        frame = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        canvas.line(frame[dice.randrange(3) :], Pen(dice.spread(0.5, 3)), dice.randint(80, 255))
    for _ in range(dice.choice((0, 0, 0, 1, 3, 10))):
        x, y, reach = dice.uniform(0, width), dice.uniform(0, height), dice.spread(0.2, 2)
        speck = [(x, y), (x + dice.gauss(0, reach), y + dice.gauss(0, reach))]
        canvas.line(speck, Pen(dice.spread(0.4, 1.6)), dice.randint(60, 255))
    if dice.chance(0.08):  # A stroke that strays in from outside.
        edge = np.array((dice.uniform(0, width), dice.choice((0, height))))
        if dice.chance(0.4):
            edge = np.array((dice.choice((0, width)), dice.uniform(0, height)))
        canvas.line(curve(edge + dice.noise(4, 2) * size * 0.25), Pen(dice.spread(0.6, 2)))
    if dice.chance(0.06) and height > 2 * size:
        writer = Writer(canvas, library, dice, dice.uniform(5, 14))
        writer.font, writer.unevenness, writer.slant = dice.choice(library.fonts), 0.1, 0
        writer.move_to(dice.uniform(0, width * 0.6), dice.choice((writer.size + 2, height - 2)))
        for _ in range(2):
            writer.word(word_text(dice))
            writer.x += 0.5
