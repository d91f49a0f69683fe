"""What is written where on a sheet. `size` is the height of most of its writing, in pixels."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np

from inkdigit.reading.maps import LOWEST
from inkdigit.training.readers.scenes import clutter, texts
from inkdigit.training.readers.scenes.inscription import SMALL, Inscription
from inkdigit.training.readers.scenes.sheet import Sheet
from inkdigit.training.readers.scenes.supply import Supply
from inkdigit.training.readers.scenes.surroundings import add_form, add_neighbours

MOST_LINES = 90  # Tiny writing would otherwise take most of the time that scenes cost.

LineSource = Callable[[float], Inscription]


def _source(supply: Supply, wordy: bool) -> LineSource:
    """Words or numbers, all real or all synthetic."""
    rng = supply.rng
    if supply.real_lines and rng.chance(0.55 if wordy else 0.2):
        kinds = ("words", "mixed") if wordy else ("digits", "digits", "number")
        return lambda size: supply.real(rng.choice(kinds)).inscription.scaled(
            size, rng.log_uniform(0.85, 1.2)
        )
    make = supply.prose if wordy else rng.choice((supply.value, supply.line))
    return lambda size: make(size) if size > SMALL and not wordy else supply.reused(make, size)


def close_up(sheet: Sheet, supply: Supply, size: float) -> None:
    """One digit or one value, as on a canvas, in a cell or in a crop."""
    rng = supply.rng
    if sheet.width < 2.2 * size or rng.chance(0.15):
        digit = texts.Word(rng.choice(texts.DIGITS + "1"))
        if sheet.height > 1.7 * size and rng.chance(0.3):
            stacked = texts.Word(digit.text + texts.STACKED + texts.digits(rng, rng.randint(1, 2)))
            digit = rng.choice((stacked, digit._replace(decoration="circled")))
        line = supply.written([digit], size)
    else:
        source = _source(supply, rng.chance(0.05))
        choices = [source(size) for _ in range(3)]
        line = min(choices, key=lambda each: abs(np.ptp(each.spans) - 0.8 * sheet.width))
    x = rng.uniform(0, max(0, sheet.width - float(np.ptp(line.spans))))
    middle = sheet.height / 2 + rng.triangular(-0.5, 0.5) * max(0, sheet.height - size)
    end = sheet.write(line, x, middle)
    if rng.chance(0.45):
        add_form(sheet.printed, supply, middle, size, (x, end))
        sheet.unruled[:] = 255
    if sheet.height < 2 * size and rng.chance(0.15):
        add_neighbours(sheet.pen, supply, middle, size)


def too_close(sheet: Sheet, supply: Supply, size: float) -> None:
    """Digits too high for this look, whose loops and ends must not pass for small ones."""
    rng = supply.rng
    line = supply.written([texts.Word(texts.digits(rng, 1 + int(sheet.width / size)))], size)
    x = rng.uniform(-size / 2, max(0, sheet.width - float(np.ptp(line.spans))))
    sheet.write(line, x, sheet.height / 2 + rng.uniform(-0.4, 0.4) * size)


def rows(sheet: Sheet, supply: Supply, size: float) -> None:
    """Prose or rows of numbers, often on lined paper."""
    rng, wordy = supply.rng, supply.rng.chance(0.55)
    pitch, source = size * rng.log_uniform(1.2, 2.8), _source(supply, wordy)
    levels = np.arange(rng.uniform(-0.2, 1) * pitch, sheet.height + size / 2, pitch).tolist()
    if levels and rng.chance(0.35):
        below = size * rng.uniform(0.4, 0.7)
        sheet.rules(
            [y + below for y in levels], rng.uniform(-20, 20), sheet.width + 5, False, False
        )
    filled, margin = rng.choice((0.5, 0.9, 1)), rng.uniform(-1, 3) * size
    apart = rng.log_uniform(0.5, 1 if wordy else 4)
    for level in (y for y in levels if rng.chance(filled)):
        x, end = (
            margin + rng.gauss(0, 0.3) * size,
            sheet.width * rng.choice((1, 1, 1, rng.random())),
        )
        while x < end and sheet.count < MOST_LINES:
            line = source(size * rng.log_uniform(0.92, 1.08))
            x = sheet.write(
                line,
                x - (x < 0) * rng.random() * line.ink.shape[1] / 2,
                level + rng.gauss(0, 0.04) * size,
            )
            x += apart * size * rng.uniform(0.8, 1.3)


def scattered(sheet: Sheet, supply: Supply, size: float) -> None:
    """Short numbers of several sizes and strengths, which get no help from neighbours."""
    rng, source = supply.rng, _source(supply, False)
    varied = rng.chance(0.4)
    for _ in range(rng.choice((1, 1, 2, 4, 8, 14))):
        own = max(
            0.3 * LOWEST, size * (rng.log_uniform(0.3, 1.2) if varied else rng.uniform(0.85, 1.15))
        )
        line = source(own)
        x, y = rng.uniform(-own / 4, sheet.width - own / 2), rng.uniform(0, sheet.height)
        room = np.s_[
            max(0, round(y - 0.7 * own)) : round(y + 0.7 * own),
            max(0, round(x - own / 2)) : round(x + line.ink.shape[1]),
        ]
        if not sheet.pen[room].any():
            sheet.write(line, x, y, rng.uniform(0.35, 1) if varied else 1)


def column(sheet: Sheet, supply: Supply, size: float) -> None:
    """Numbers one above another: a list with ditto marks, a sum, or a stacked fraction."""
    rng = supply.rng
    right, y = rng.uniform(0.5, 1) * sheet.width, rng.uniform(0.6, 1.5) * size
    is_sum, count = rng.chance(0.4), rng.randint(2, 5)
    for index in range(count):
        text = texts.digits(rng, rng.randint(1, 3))
        if is_sum and index == count - 2:
            text = rng.choice(("+", "+", "-", "×", "")) + text
        elif not is_sum and rng.chance(0.45):
            text = (
                '"'
                if index and rng.chance(0.6)
                else text[:2] + texts.STACKED + texts.digits(rng, rng.randint(1, 2))
            )
        line, stacked = supply.written([texts.Word(text)], size), texts.STACKED in text
        y += 0.4 * size * stacked
        sheet.write(
            line, right - float(np.ptp(line.spans)) - rng.uniform(0, size) * (not is_sum), y
        )
        y += size * (rng.uniform(1.2, 1.8) + 0.4 * stacked)
        if is_sum and index == count - 2 and index:
            sheet.rules([y - 0.6 * size], right - 2.8 * size, right + 0.3 * size, False, True)
            y += 0.15 * size


def table(sheet: Sheet, supply: Supply, size: float) -> None:
    """A grid, printed or ruled by hand, with some cells left empty."""
    rng, by_hand = supply.rng, supply.rng.chance(0.25)
    tall, wide = size * rng.log_uniform(1.05, 3.6), size * rng.log_uniform(1.3, 6)
    xs = [rng.uniform(-1, 1) * wide]
    while xs[-1] < sheet.width - wide * rng.random() or len(xs) < 2:
        xs.append(xs[-1] + wide * rng.choice((1, 1, 1, rng.uniform(0.8, 2))))
    top = rng.uniform(-1, 1) * tall
    bottom = max(top + 1.5 * tall, sheet.height + rng.uniform(-1, 1) * tall)
    ys = np.arange(top, bottom, tall).tolist()
    if squared := rng.chance(0.2):  # Its squares are no rules, for the writing ignores them.
        pitch = max(5, tall / round(tall / (size * rng.uniform(0.8, 1.3))))
        lines = (
            np.arange(at % pitch, side, pitch).tolist()
            for at, side in ((xs[0], sheet.width), (top, sheet.height))
        )
        clutter.grid(sheet.printed, next(lines), next(lines), rng, faint=True)
        by_hand = True
    for levels, (start, *_, end), upright in ((xs, ys, True), (ys, xs, False)):
        if rng.chance(0.3 if squared else 0.87):
            dotted = not by_hand and rng.chance(0.08 if upright else 0.2)
            sheet.rules(levels, start, end, upright, by_hand, dotted)
            if rng.chance(0.2):  # Some are heavier, or doubled.
                heavy = [level + rng.choice((0, 0, 3)) for level in levels[:: rng.randint(2, 4)]]
                sheet.rules(heavy, start, end, upright, by_hand)
    source = _source(supply, False) if rng.chance(0.35) else partial(supply.reused, supply.cell)
    filled, typeset = rng.choice((0.1, 0.6, 0.9, 1)), rng.choice((0, 0, 0, 0.5)) * (not by_hand)
    for y in ys[:-1]:
        is_print, small = (
            not by_hand and rng.chance(0.4 if y == top else typeset),
            size * rng.uniform(0.5, 0.9),
        )
        for left, right in itertools.pairwise(xs):
            heading = is_print or (left == xs[0] and rng.chance(0.4))
            if sheet.count > MOST_LINES or not (heading or rng.chance(filled)):
                continue
            for _ in range(3):
                line = (
                    supply.reused(rng.choice((supply.label, supply.figure)), small)
                    if heading
                    else source(size * rng.uniform(0.85, 1.1))
                )
                if (slack := right - left - float(np.ptp(line.spans))) > (
                    0 if heading else -0.3 * size
                ):
                    middle = y + tall / 2 + rng.gauss(0, 0.2) * (tall - 0.7 * size) * (not is_print)
                    sheet.write(line, left + slack * rng.uniform(0.1, 0.9), middle, printed=heading)
                    break
        if not by_hand and rng.chance(0.5 if is_print else 0.04):
            sheet.shade(xs[0], y, xs[-1], y + tall, dark=is_print and rng.chance(0.5))


def form(sheet: Sheet, supply: Supply, size: float) -> None:
    """Printed labels, each with a line to write on."""
    rng, source = supply.rng, _source(supply, supply.rng.chance(0.15))
    small, pitch = size * rng.uniform(0.45, 1), size * rng.uniform(1.25, 2.6)
    for base in np.arange(rng.uniform(0, 1) * pitch, sheet.height + size, pitch).tolist():
        x = rng.uniform(-3, 2) * size
        while x < sheet.width and sheet.count < MOST_LINES:
            start = x = sheet.write(
                supply.reused(supply.label, small), x, base - small / 2, printed=True
            )
            if rng.chance(0.7):
                x = sheet.write(
                    source(size),
                    x + size * rng.log_uniform(0.3, 2),
                    base - size * rng.uniform(0.4, 0.75),
                )
            x += size * rng.uniform(0.5, 4)
            if rng.chance(0.6):
                clutter.leader(sheet.printed, start + 2, x - 2, base, size, rng)
            elif rng.chance(0.7):
                sheet.rules([base], start + 2, x - 2, False, False)
