"""Seeded properties of decoding, spelling and geometry."""

import itertools
import random
import re
from collections import Counter

import cv2
import numpy as np
import pytest

from inkdigit.reading.ctc import ranked
from inkdigit.reading.lines import TextLine, in_rows, joined, skew_of
from inkdigit.reading.page import Page
from inkdigit.reading.spelling import numbers_in
from inkdigit.reading.strip import cut

ALPHABET = ("", "1", ".")


def every_text(probabilities):
    """Each text's probability, as the sum over all of the paths that spell it."""
    totals = Counter()
    for path in itertools.product(range(len(ALPHABET)), repeat=len(probabilities)):
        text = "".join(ALPHABET[index] for index, _ in itertools.groupby(path))
        totals[text] += probabilities[range(len(path)), path].prod()
    return totals


@pytest.mark.parametrize("pattern", [None, r"1\.1?", r"1{2}"])
@pytest.mark.parametrize("seed", range(10))
def test_candidates_have_the_probabilities_of_all_their_paths(seed, pattern):
    probabilities = np.random.default_rng(seed).dirichlet((4, 4, 4), 3)
    exact = {t: p for t, p in every_text(probabilities).items() if re.fullmatch(pattern or ".*", t)}
    candidates = ranked(probabilities, ALPHABET, pattern)
    assert {
        each.text: each.probability for each in candidates if each.probability
    } == pytest.approx(exact)
    assert candidates[0].text == max(exact, key=exact.get)
    assert all(len(each.frames) == len(each.text) for each in candidates)


@pytest.mark.parametrize("seed", range(30))
def test_numbers_are_picked_out_of_any_line(seed):
    rng, parts = random.Random(seed), []
    for _ in range(5):
        body = rng.choice(".,:/-").join(str(rng.randrange(1000)) for _ in range(rng.randint(1, 3)))
        before = rng.choice(["", "", "$", "(", "No."])
        text = "-" * (before in ("", "(") and rng.random() < 0.3) + body + rng.choice(["", "", "½"])
        parts.append((before, text, rng.choice(["", "", "%", "kg", "/-", ".", ")"])))
    line = " and ".join(map("".join, parts))
    found = numbers_in(line)
    assert [(each.before, each.text, each.after) for each in found] == parts
    assert all("".join(line[place] for place in each.places) == each.text for each in found)


@pytest.mark.parametrize(
    ("line", "texts", "loose"),
    [
        ("- 42", ["-42"], ""),
        ("May - 1424", ["1424"], "-"),
        ("form-12", ["12"], ""),
        ("a .5", [".5"], ""),
    ],
)
def test_a_dash_is_a_minus_only_where_it_can_be_nothing_else(line, texts, loose):
    found = numbers_in(line)
    assert ([each.text for each in found], found[0].loose_sign) == (texts, loose)


@pytest.mark.parametrize("seed", range(20))
def test_rows_are_recovered_from_a_jittered_tilted_table(seed):
    rng = np.random.default_rng(seed)
    rows, columns, angle = rng.integers(1, 7), rng.integers(1, 5), rng.uniform(-0.25, 0.25)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    cells = [
        TextLine(
            (
                np.array([(0, 0), (50, 0), (100, 0)])
                + np.array([200 * column, 55 * row])
                + rng.normal(0, 2, 2)
            )
            @ turn,
            30,
            0.5 + (row * columns + column) / 100,
            False,
        )
        for row, column in np.ndindex(rows, columns)
    ]
    shuffled = [cells[index] for index in rng.permutation(len(cells))]
    skew = skew_of(shuffled)
    found = [[line.score for line in row] for row in in_rows(joined(shuffled, skew), skew)]
    assert found == np.reshape([cell.score for cell in cells], (rows, columns)).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_a_spot_in_a_strip_maps_back_to_the_users_pixels(seed):
    rng, picture = np.random.default_rng(seed), np.full((400, 600), 255, np.uint8)
    spot = rng.integers((200, 150), (400, 250))
    cv2.circle(picture, spot.tolist(), 4, 0, -1)
    page = Page(picture).with_square_pixels((200, rng.choice((100, 200)))).turned(seed % 4)
    frame = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (page.width, page.height)
    page = page.flattened(frame + rng.uniform(-30, 30, (4, 2)))
    centre = np.argwhere(page.levels[0] < 128).mean(0)[::-1]
    line = TextLine(
        centre + np.outer((-60, 0, 60), (1, rng.uniform(-0.3, 0.3))), rng.uniform(20, 40), 1, False
    )
    strip = cut(page, line, 0)
    y, x = np.argwhere(strip.picture < 128).mean(0) + 0.5
    (box,) = page.boxes_in_picture(strip.on_page(np.array([[x, y, x, y]])))
    assert box[:2] == pytest.approx(spot, abs=2)
