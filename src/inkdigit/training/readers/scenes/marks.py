"""The pen's paths for marks, strikes and rings. The baseline is at y = 0 and the top at -1."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkdigit.training.readers.scenes.glyph import curve
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.texts import (
    BULLET,
    LONG_DASH,
    RAISED_POINT,
    STAR,
    TRIANGLE,
    VOID,
)

Paths = list[Any]  # Each is a series of x, y points.

DOTS = ".:" + RAISED_POINT
DRAWN = DOTS + LONG_DASH + VOID + BULLET + TRIANGLE + STAR + ',-=/()+×<>"°_%'


def mark(symbol: str, rng: Rng) -> Paths:
    low, level, length = rng.gauss(-0.04, 0.08), rng.gauss(-0.47, 0.1), rng.uniform(0.3, 0.8)
    if symbol in DOTS:
        flick = rng.uniform(0, rng.choice((0.04, 0.04, 0.12, 0.2))), rng.gauss(0, 0.045)
        levels = {".": [low], ":": [low - 0.12, low - rng.uniform(0.5, 0.7)]}
        return [
            [(0, y), (flick[0], y + flick[1])]
            for y in levels.get(symbol, [rng.uniform(-0.8, -0.3)])
        ]
    if symbol in "-=_" + LONG_DASH:
        length = rng.uniform(1.2, 3) if symbol == LONG_DASH else length
        levels = {"=": [level - 0.12, level + 0.14], "_": [low + 0.1]}
        return [[(0, y), (length, y + rng.gauss(-0.02, 0.05))] for y in levels.get(symbol, [level])]
    if symbol == VOID:
        return (
            [[(0, 0.05), (rng.uniform(1.2, 3), -1.05)]]
            if rng.chance(0.8)
            else [[(0, -1.05), (rng.uniform(1, 3), 0.05)]]
        )
    if symbol == BULLET:  # A spiral, which the pen fills.
        angles, reach = (
            np.linspace(0, 5 * math.tau, 60),
            np.linspace(0, rng.uniform(0.14, 0.26), 60),
        )
        return [np.c_[reach * np.cos(angles), level + reach * np.sin(angles)]]
    if symbol in TRIANGLE + STAR:
        steps = np.arange(4) / 3 if symbol == TRIANGLE else np.arange(6) * 0.4
        corners = np.c_[np.sin(math.tau * steps), -np.cos(math.tau * steps)] * rng.uniform(0.4, 0.6)
        return [corners + (0, -0.4) + 0.05 * rng.noise(len(steps), 2)]
    half = rng.uniform(0.2, 0.38)
    top, bottom = -1 - rng.uniform(0.03, 0.3), rng.uniform(0.03, 0.3)
    match symbol:
        case ",":
            # From a tick on the baseline to a long stroke that starts between the digits.
            drop = rng.log_uniform(0.22, 0.85)
            start, lean = low - drop * rng.uniform(0, 0.6), drop * rng.gauss(0.3, 0.25)
            bow = lean / 2 + drop * rng.gauss(0.04, 0.11)
            return [curve(np.array([(lean, start), (bow, start + drop / 2), (0, start + drop)]))]
        case "/" if rng.chance(0.5):  # Steep, and so only its length tells it from a 1.
            top, bottom, lean = (
                top - rng.uniform(0.1, 0.35),
                bottom + rng.uniform(0.2, 0.55),
                rng.uniform(-0.03, 0.5),
            )
            return [
                curve(np.array([(0, bottom), (lean / 2 + rng.gauss(0, 0.03), -0.5), (lean, top)]))
            ]
        case "/":
            return [[(0, bottom), (rng.uniform(0.4, 0.8), top)]]
        case "(" | ")":
            bow = rng.uniform(0.15, 0.35) * (1 if symbol == ")" else -1)
            return [curve(np.array([(0, top), (bow, -0.5), (rng.gauss(0, 0.05), bottom)]))]
        case "%":
            lean, small = rng.uniform(0.4, 0.85), rng.uniform(0.1, 0.22)
            upper, lower = (0, top + 0.15 + small), (lean + rng.uniform(-0.1, 0.15), -small)
            slash = [(lean + 0.05, top + 0.05), (0.05, bottom - 0.05)]
            joined = [(small, upper[1])] * rng.chance(0.5)  # Then it is nearly a 9 and a 0.
            return [
                *ring(*upper, small, small, rng),
                joined + slash,
                *ring(*lower, small, small, rng),
            ]
        case "+":
            return [[(-half, level), (half, level)], [(0, level - half), (0, level + half)]]
        case "×":
            return [[(-half, level - way), (half, level + way)] for way in (half, -half)]
        case "<" | ">":
            return [
                [
                    (0, level - half),
                    (length if symbol == ">" else -length, level),
                    (0, level + half),
                ]
            ]
        case '"':
            high, long = rng.uniform(-1.1, -0.6), rng.uniform(0.22, 0.42)
            return [[(x + 0.06, high), (x, high + long)] for x in (0, half * 0.7)]
    return ring(0, -0.9, half / 2, half / 2, rng)


def hasty_half(rng: Rng) -> Paths:
    """A half whose 1, slash and 2 run into one another, with a tail."""
    top, waist, foot = rng.uniform(-1.15, -0.7), rng.uniform(-0.6, -0.3), rng.uniform(-0.1, 0.25)
    tail = rng.log_uniform(0.3, 1.1), foot + rng.gauss(-0.03, 0.08)
    one = [(rng.uniform(0.05, 0.3), top), (rng.uniform(0, 0.1), waist)]
    if rng.chance(0.55):  # The slash is only the pen's way from the 1 to the 2.
        head = [one[1], (0.25, waist - rng.uniform(0, 0.15)), (0.35, waist + 0.05), (0.15, foot)]
        paths = [one, curve(np.array(head)), [head[-1], (0.15 + tail[0], tail[1])]]
    else:
        slash = [(rng.uniform(0.45, 0.7), top + rng.uniform(0, 0.3)), (0.1, foot)]
        head = [(0.3, waist + 0.15), (0.48, waist + 0.08), (0.54, waist + 0.2), (0.38, foot)]
        paths = [
            one + [slash[0]] * rng.chance(0.5),
            slash + [head[0]] * rng.chance(0.5),
            curve(np.array(head)),
            [head[-1], (0.38 + tail[0], tail[1])],
        ]
    widened = np.array([rng.uniform(0.85, 1.3), 1], np.float32)
    return [np.array(path, np.float32) * widened for path in paths]


def ring(x: float, y: float, across: float, down: float, rng: Rng) -> Paths:
    angles = rng.uniform(0, math.tau) + np.linspace(0, rng.uniform(0.95, 1.12) * math.tau, 28)
    reach = 1 + 0.05 * np.sin(angles * rng.uniform(0.5, 2) + rng.uniform(0, math.tau))
    return [np.c_[x + across * reach * np.cos(angles), y + down * reach * np.sin(angles)]]


def wavering(left: float, right: float, start: float, end: float, rng: Rng) -> NDArray[Any]:
    """A freehand line from the level `start` to the level `end`."""
    knots = np.linspace((left, start), (right, end), 4)
    return curve(knots + 0.04 * rng.noise(4, 2))


def underline(left: float, right: float, rng: Rng) -> Paths:
    left, right = left + rng.uniform(-0.4, 0.2), right + rng.uniform(-0.2, 0.6)
    depths = rng.uniform(0.1, 0.5) + rng.uniform(0.15, 0.3) * np.arange(1 + rng.chance(0.25))
    return [wavering(left, right, depth, depth + rng.gauss(0, 0.1), rng) for depth in depths]


def strike(left: float, right: float, rng: Rng) -> Paths:
    left, right = left - rng.uniform(0.08, 0.3), right + rng.uniform(0.08, 0.3)
    steep = rng.uniform(0.3, 0.65)
    match rng.choice(("level", "level", "diagonal", "cross", "scribble")):
        case "level":
            count = rng.choice((1, 1, 1, 2, 2, 3, 5))
            levels = -0.5 + rng.gauss(0, 0.06) + (np.arange(count) - (count - 1) / 2) * 0.5 / count
            return [wavering(left, right, y, y + rng.gauss(0, 0.08), rng) for y in levels]
        case "diagonal":
            steep *= rng.choice((1, 1, -1))
            return [wavering(left, right, -0.5 + steep, -0.5 - steep, rng)]
        case "cross":
            return [wavering(left, right, -0.5 + way, -0.5 - way, rng) for way in (steep, -steep)]
    if rng.chance(0.5):
        return scribble(left, right, rng)
    levels = np.linspace(-1, 0, rng.randint(5, 11))
    return [np.c_[np.resize((left, right), len(levels)), levels] + 0.06 * rng.noise(len(levels), 2)]


def scribble(left: float, right: float, rng: Rng) -> Paths:
    """A tangle, a zigzag or a row of loops."""
    count, width = rng.randint(6, 24), right - left
    advance, wander = rng.choice(((0, width), (width, 0.1), (width, 0.5)))
    knots = [
        (
            left + advance * index / count + rng.uniform(0, wander),
            -rng.random() if rng.chance(0.4) else -(index % 2) * rng.uniform(0.6, 1),
        )
        for index in range(count)
    ]
    return [curve(np.array(knots)) if rng.chance(0.7) else knots]


def boxes(left: float, pitch: float, count: int, rng: Rng) -> Paths:
    """A form's box for each digit: apart, side by side, or as the teeth of a comb."""
    top, bottom = -1 - rng.uniform(0.08, 0.4), rng.uniform(0.08, 0.4)
    comb, apart = rng.chance(0.35), rng.chance(0.45) * rng.uniform(0.04, 0.12)
    top = rng.uniform(-0.5, -0.05) if comb else top
    starts = left + pitch * np.arange(count)
    return [
        [(a, top), (a, bottom), (b, bottom), (b, top), (a, top)][: 4 if comb else 5]
        for a, b in zip(starts + apart, starts + pitch - apart, strict=True)
    ]
