"""Seeded properties of the checks' parser, numbers' values and the mesh."""

import contextlib
import random
from fractions import Fraction

import numpy as np
import pytest

from inkdigit.documents.checks import parse_check
from inkdigit.documents.mesh import mesh_through
from inkdigit.documents.values import decimal_mark, quantity

VALUES = {"a": Fraction(3), "pass": Fraction(-7, 2), "2nd": Fraction(1, 10)}


def expression(rng, depth):
    """A random text and its value."""
    if not depth:
        return rng.choice([*VALUES.items(), ("12", 12), ("0.1", Fraction(1, 10))])
    (a, x), (b, y), (c, z) = (expression(rng, rng.randrange(depth)) for _ in range(3))
    return rng.choice(
        [
            (f"({a} + {b}*{c})", x + y * z),
            (f"({a}-{b} - {c})", x - y - z),
            (f"(-{a} * {b})", -x * y),
        ]
    )


def test_a_check_follows_arithmetic_exactly():
    rng = random.Random(0)
    for _ in range(300):
        (left, x), (right, y) = expression(rng, 3), expression(rng, 2)
        check = parse_check(f"{left} <= {right}", VALUES)
        assert [side.value(VALUES) for side in check.sides] == [x, y]
        assert check.holds(VALUES) == (x <= y)


def test_any_other_text_is_refused_with_a_reason():
    rng, parsed = random.Random(1), 0
    pieces = [*VALUES, *"()+-*<=/. 1", "==", "**", "²", "9" * 5000, "(" * 3000]
    for _ in range(3000):
        with contextlib.suppress(ValueError):
            check = parse_check("".join(rng.choices(pieces, k=rng.randint(0, 6))), VALUES)
            parsed += check.holds(VALUES) in (True, False)
    assert 0 < parsed < 300


@pytest.mark.parametrize(
    ("text", "column", "value"),
    [
        ("-3,25", [], -3.25), (".05", [], 0.05), ("6½", [], 6.5), ("1,234,567", [], 1234567),
        ("1.234,5", [], 1234.5), ("29.921", [], 29.921), ("1,234", ["7,5"], 1.234),
        ("1,234", [], None), ("1.234", ["7,5"], None), ("007", [], None), ("3/4", [], None),
        ("1.2.27", [], None), ("9:30", [], None), ("1" * 16, [], None), ("-", [], None),
        ("0,125", [], 0.125),
    ],
)  # fmt: skip
def test_only_a_plain_number_has_a_value(text, column, value):
    found = quantity(text, decimal_mark([text, *column]))
    assert (found and float(found.value)) == value


@pytest.mark.parametrize("seed", range(5))
def test_a_mesh_follows_a_bent_page_despite_wrong_points(seed):
    rng = np.random.default_rng(seed)
    shape, phase = np.eye(2) + rng.normal(0, 0.1, (2, 2)), rng.uniform(0, 6, 2)

    def bent(points):
        return points @ shape + 12 * np.sin(points[:, ::-1] / 300 + phase)

    starts, others = rng.uniform(0, 1000, (300, 2)), rng.uniform(100, 900, (100, 2))
    ends = bent(starts)
    ends[:30] += rng.choice((-40, 40), (30, 2))
    mesh, fits = mesh_through(starts, ends, (1000, 1000), 2)
    assert np.abs(mesh.flat(others) - bent(others)).max() < 2
    assert np.abs(mesh.on_page(mesh.flat(others)) - others).max() < 0.1
    assert (fits[:30].any(), fits[30:].mean() > 0.97) == (False, True)
